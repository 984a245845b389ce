"""Where a pod's relay listens. Host-network pods share the node's loopback, so each gets a port of its own."""

from collections.abc import Iterable, Iterator
from zlib import crc32

from outroute.cluster.workloads import SIDECAR, TEMPLATE_PATHS, Workload
from outroute.errors import InputError
from outroute.formats.untyped import list_at, port_at, text_at

PORT_ANNOTATION = "outroute.dev/relay-port"
# Above the ports of the nodes' own relays, and below NodePorts.
HOST_NETWORK_PORTS = range(24128, 30000)
# Kinds whose pods another kind makes, so that one workload is seen under several.
_MAKERS = {"ReplicaSet": "Deployment", "Rollout": "Deployment", "CronJob": "Job"}


def workload_key(workload: Workload) -> str:
    """The same for an owner and its pods. Unlike the name, it tells a Deployment from a DaemonSet called alike."""
    kind = text_at(workload.controller, "kind")
    kind = kind if kind in TEMPLATE_PATHS else workload.manifest.kind
    return f"{_MAKERS.get(kind, kind)} {workload.manifest.namespace}/{workload.owner}"


def uses_host_network(workload: Workload) -> bool:
    return workload.spec.get("hostNetwork") is True


def runs_on_windows(workload: Workload) -> bool:
    systems = (text_at(workload.spec, "os", "name"), text_at(workload.spec, "nodeSelector", "kubernetes.io/os"))
    return "windows" in systems


def host_network_ports(workloads: Iterable[Workload], wishes: dict[str, int]) -> dict[str, int]:
    """By `workload_key`, a different port for each of these. `wishes` are stated ports, each granted once."""
    by_key = {workload_key(workload): workload for workload in workloads}
    taken = {port for workload in by_key.values() for port in (*_declared_ports(workload), annotated_port(workload))}

    def would_move(key: str) -> bool:
        first_choice = wishes.get(key) or next(_ports_for(key, 1))
        return not _listens_on(by_key[key], first_choice)

    ports = {}
    # One that has its port from an earlier run goes first, since it may be running with it.
    for key in sorted(sorted(by_key), key=would_move):
        workload = by_key[key]
        candidates = (*filter(None, [wishes.get(key)]), *_ports_for(key, len(taken) + 1))
        ports[key] = annotated_port(workload) or next(port for port in candidates if port not in taken)
        taken.add(ports[key])
    return ports


def annotated_port(workload: Workload) -> int | None:
    if PORT_ANNOTATION not in workload.annotations:
        return None
    port = port_at(workload.annotations, PORT_ANNOTATION)
    if port is None or port < 1024:
        path = (*workload.template_path, "metadata", "annotations", PORT_ANNOTATION)
        raise InputError('must be a port from 1024 to 65535, such as "24200"', workload.manifest.location.at(*path))
    return port


def _listens_on(workload: Workload, port: int) -> bool:
    return any(c.name == SIDECAR and f"127.0.0.1:{port}" in c.arguments for c in workload.containers)


def _declared_ports(workload: Workload) -> Iterator[int | None]:
    for container in workload.containers:
        yield from (port_at(item, "containerPort") for item in list_at(container.data, "ports"))


def _ports_for(key: str, count: int) -> Iterator[int]:
    start = crc32(key.encode())
    return (HOST_NETWORK_PORTS[(start + step) % len(HOST_NETWORK_PORTS)] for step in range(count))
