"""A proxy on loopback, named in a place whose loopback is not the machine on which that proxy listens."""

import re
from collections.abc import Iterator

from outroute.analysis.findings import Finding
from outroute.analysis.model import Analysis
from outroute.cluster.facts import Facts
from outroute.cluster.loaded_files import mounted_files
from outroute.cluster.process import Process
from outroute.cluster.proxy_values import ProxyValue, proxies_in_process
from outroute.cluster.tree import host_name
from outroute.cluster.workloads import Container, Workload
from outroute.formats.untyped import list_at, port_at
from outroute.routing.destination import Destination

_MAY_BE_A_PROXY = re.compile(
    r"proxy|squid|envoy|socat|tunnel|ssh|tailscale|cntlm|socks|relay|privoxy|tor\b|vpn|gost|nginx|linkerd|istio|\bpx\b"
)
_SYMPTOM = "proxyconnect tcp: dial tcp 127.0.0.1: connect: connection refused"


def why_loopback_fails(process: Process, server: Destination, facts: Facts) -> str:
    """Empty where something may listen there."""
    if process.workload:
        is_alone = not process.spec and not _may_listen(process.workload, server, process.container)
        return "loopback is the pod's own, and no sidecar listens there" if is_alone else ""
    tree = process.tree
    if tree is None or process.is_managed:
        return ""
    name = host_name(tree)
    is_container = tree.read("/kind/version") is not None or tree.read("/.dockerenv") is not None
    is_container |= name in facts.nodes and facts.nodes[name].provider_id.startswith("kind://")
    if is_container or name.startswith("k3d-") or name == "minikube":
        return "the node runs inside the workstation, and has a loopback of its own"
    return ""


def _may_listen(workload: Workload, server: Destination, caller: Container | None) -> bool:
    """A mesh or a webhook may add a sidecar that the template only asks for."""
    marks = workload.annotations | workload.labels
    asks = any("inject" in str(key) and str(value).lower() not in ("false", "disabled") for key, value in marks.items())
    if asks or workload.spec.get("hostNetwork"):
        return True
    return any(
        _MAY_BE_A_PROXY.search(f"{other.name} {other.image} {' '.join(other.arguments[:3])}")
        or str(server.port) in " ".join(other.arguments)
        or any(port_at(port, "containerPort") == server.port for port in list_at(other.data, "ports"))
        for other in workload.containers
        if other is not caller and not other.is_init
    )


def own_proxy_on_loopback(analysis: Analysis) -> Iterator[Finding]:
    """In a program's own settings. Those in the usual variables are found with the other faults of an address."""
    inventory = analysis.inventory
    pods = [caller.process for caller in analysis.callers if caller.is_main and caller.process.workload]
    stored = {v.origin: v for _, values in inventory.proxy_values for v in values if _is_on_loopback(v)}
    judged = {setting.origin for caller in analysis.callers if stored for setting in caller.settings.values()}
    loaded = set()
    for process in pods:
        own = [value for value in proxies_in_process(process) if _is_on_loopback(value)]
        own += (
            [stored[f.origin] for f in mounted_files(process, inventory.store) if f.origin in stored] if stored else ()
        )
        loaded |= {value.origin for value in own} | ({s.origin for s in process.settings.values()} if stored else set())
        for value in own:
            if value.origin not in judged and (why := why_loopback_fails(process, value.server, analysis.facts)):
                yield _finding(process.component, value, why)
    for manifest, values in inventory.proxy_values if stored and analysis.is_whole else ():
        for value in values:
            if not _is_on_loopback(value) or value.origin in loaded or not _is_read_by_pods(manifest.kind):
                continue
            neighbours = (w for w in inventory.workloads if w.manifest.namespace == manifest.namespace and w.containers)
            if not any(_may_listen(workload, value.server, workload.containers[0]) for workload in neighbours):
                why = "a pod that reads this has a loopback of its own"
                yield _finding(f"{manifest.namespace}/{manifest.name}", value, why)


def _is_read_by_pods(kind: str) -> bool:
    """A machine's configuration may well name a proxy on that machine."""
    return not re.search(r"Cluster$|ClusterClass|Config$|Template$|ControlPlane|Machine|Node|^Proxy$|^Settings$", kind)


def _is_on_loopback(value: ProxyValue) -> bool:
    return value.is_sure and value.server.is_loopback


def _finding(component: str, value: ProxyValue, why: str) -> Finding:
    message = f"{value.name} points at {value.server}, but {why}."
    fix = f"Name the proxy by an address that pods reach, or remove {value.name}."
    return Finding("proxy-unreachable", "warning", component, message, fix, None, value.origin, _SYMPTOM)
