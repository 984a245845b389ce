"""The calls that a program's file lists, made concrete from the cluster's facts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from outroute.cluster.calls.call import (
    METADATA_ADDRESS,
    SERVICE_HOST,
    Call,
    Side,
    call_anywhere,
    call_into,
    call_to,
    configured_call,
    unknown_call,
)
from outroute.cluster.calls.own_proxy import own_route
from outroute.cluster.calls.references import Block, Values, fits
from outroute.cluster.calls.service_names import call_from_pod
from outroute.cluster.discovery.flags import in_tree_provider, kubeconfig_proxies, kubeconfig_servers
from outroute.cluster.facts import Fact, Facts, Node
from outroute.cluster.manifest import Manifest, embedded_documents
from outroute.cluster.process import Process
from outroute.cluster.tree import Tree
from outroute.formats.command_line import comma_list, parse_flags
from outroute.formats.untyped import dig, texts_matching
from outroute.location import KeyPath
from outroute.programs.images import has_version, registry_of
from outroute.programs.model import Form, KnownCall, Program
from outroute.routing.destination import Destination, Network

API = "Kubernetes API"
_API_FAILS = 'Forbidden, which reads like an RBAC error, or "Proxy Authentication Required"'


def kubeconfig_calls(component: str, facts: Facts, tree: Tree | None = None, *, is_pod: bool = False) -> Iterator[Call]:
    """The API server in the component's kubeconfig; unseen, the ones that kubeadm may write there."""
    servers = api_servers_of(component, facts, tree)
    likely = facts.control_plane_endpoint.items()
    if not likely or not is_pod:
        # On a control-plane node kubeadm points these at the local API server.
        likely += facts.advertise_addresses.items()
    for server, origin in servers.items() or likely:
        call = call_to(server, API, Side.CLUSTER, "controlPlane", origin, _API_FAILS)
        yield replace(call, stated_route=facts.stated_routes.get(origin)) if servers else call
    if not (servers or likely):
        yield unknown_call("the control plane endpoint", API, "controlPlane", symptom=_API_FAILS)


def in_cluster_calls(facts: Facts) -> Iterator[Call]:
    """A pod dials the API by the address in KUBERNETES_SERVICE_HOST, which no name in a list can match."""
    addresses = facts.api_service_addresses()[:1]
    for address, origin in addresses:
        yield call_to(Destination("https", str(address), 443), API, Side.CLUSTER, "kubernetesAPI", origin, _API_FAILS)
    if not addresses:
        yield unknown_call(f"{SERVICE_HOST}:443", API, "kubernetesAPI", symptom=_API_FAILS)


CLOUD_API = "cloud API"
# vSphere has no metadata service, and OpenStack's current code reaches it without the proxy.
_ASKS_METADATA = ("aws", "azure")


def cloud_calls(cloud: str, facts: Facts) -> Iterator[Call]:
    symptom = "nodes stay uninitialized, or volumes pending"
    for destination, origin in facts.cloud_api.items():
        # Never in-cluster, even when vCenter sits in the nodes' own range.
        side = Side.OUTSIDE if call_anywhere(destination, CLOUD_API, Facts()).side is Side.OUTSIDE else Side.PRIVATE
        yield call_to(destination, CLOUD_API, side, "cloudAPI", origin, symptom)
    if not facts.cloud_api:
        yield unknown_call("the cloud API", CLOUD_API, "cloudAPI", Side.OUTSIDE, symptom)
    if cloud in _ASKS_METADATA:
        yield metadata_call()


def metadata_call() -> Call:
    call = call_to(Destination("http", METADATA_ADDRESS), "instance metadata", Side.CLUSTER, "metadata")
    return replace(call, symptom="no cloud identity, or the proxy machine's own")


_LOGS_FAIL = "kubectl logs: Forbidden, while kubectl exec works"


_UPSTREAM_ADDRESS_ORDER = "Hostname,InternalDNS,InternalIP,ExternalDNS,ExternalIP"


def kubelet_calls(facts: Facts) -> Iterator[Call]:
    """Logs and the node proxy. exec, attach and port-forward dial directly, whatever the variables say."""
    purpose = "logs and node proxy"
    for node in facts.nodes.values():
        if host := kubelet_host(facts, node):
            destination = Destination("https", host, node.kubelet_port)
            yield call_to(destination, purpose, Side.CLUSTER, "nodes", node.origin, _LOGS_FAIL)
    if not any(node.addresses for node in facts.nodes.values()):
        yield from calls_into(facts.node_cidrs, "node addresses", 10250, purpose, "nodes", _LOGS_FAIL)


def kubelet_host(facts: Facts, node: Node) -> str | None:
    """The address of a node that the API server dials."""
    # Every installer puts InternalIP first; only an API server seen to run without the flag does not.
    runs_without = "etcd-servers" in facts.flags.get("kube-apiserver", {})
    fallback = _UPSTREAM_ADDRESS_ORDER if runs_without else "InternalIP,ExternalIP,Hostname"
    order = comma_list(facts.flag("kube-apiserver", "kubelet-preferred-address-types") or fallback)
    return next((host for wanted in order for kind, host in node.addresses if kind == wanted), None)


def calls_into(ranges: Fact[Network], label: str, port: int, purpose: str, needs: str, symptom: str) -> Iterator[Call]:
    for network, origin in ranges.items():
        yield call_into(network, port, purpose, needs, origin, symptom)
    if not ranges:
        yield unknown_call(label, purpose, needs, symptom=symptom)


def api_servers_of(component: str, facts: Facts, tree: Tree | None) -> Fact[Destination]:
    """Those in its kubeconfigs on this node, or else on any."""
    on_node = facts.api_servers_on_node.get((tree.locate("/").file, component)) if tree else None
    return on_node or facts.api_servers.get(component) or Fact()


def in_tree_cloud(program: Program, facts: Facts) -> str | None:
    """The cloud whose provider this component runs itself, as was possible until Kubernetes 1.31."""
    return in_tree_provider(facts.flag(program.name, "cloud-provider")) if program.in_tree_cloud_provider else None


def known_calls(values: Values, program: Program) -> Iterator[Call]:
    for known in program.calls:
        yield from _made_calls(known, values, program, None)
    if cloud := in_tree_cloud(program, values.facts):
        yield from cloud_calls(cloud, values.facts)


def _made_calls(known: KnownCall, values: Values, program: Program, within: Block | None) -> Iterator[Call]:
    process = values.process
    image = process.container.image if process.container else ""
    if not (_is_made(known, process) and has_version(image, known.versions)):
        return
    blocks: Sequence[Block | None] = values.blocks(known.each, within) if known.each else [within]
    for block in blocks:
        if not all(values.matches(*pair, block) for pair in known.when.items()):
            continue
        if any(values.matches(*pair, block) for pair in known.unless.items()):
            continue
        own = own_route(known.own_proxy, values, block)
        calls = _calls_to(known, process, program, values.facts) if known.to else _named_calls(known, values, block)
        if known.by_address and has_version(image, known.by_address):
            calls = [each for call in calls for each in _resolved(call, values)]
        for call in calls:
            yield replace(
                call,
                purpose=known.purpose or call.purpose,
                symptom=known.symptom or call.symptom,
                is_optional=known.optional or known.harmless or call.is_optional,
                is_example=known.example or call.is_example,
                is_harmless=known.harmless,
                client=known.client,
                own=own,
                source="configured" if block else call.source,
            )


def _named_calls(known: KnownCall, values: Values, block: Block | None) -> Iterator[Call]:
    workload = values.process.workload
    if "@region" in known.url and not known.optional and not values.filled(known.url, block):
        label = re.sub(r"\{[^{}]*@region\}", "REGION", known.url).removeprefix("https://")
        yield from [unknown_call(label, "known call", "", Side.OUTSIDE)] if "{" not in label else []
    for text, origin in values.filled(known.url or f"{{{known.image}}}", block):
        for word in text.split(",") if known.image or known.url.endswith("}") else [text]:
            if not fits(word, known.only or "*"):
                continue
            to = registry_of(word.strip().removeprefix("oci://")) if known.image else _destination(word)
            at = block.location if block and origin in (None, values.process.location) else origin
            if to and workload:
                call = call_from_pod(to, "known call", values.facts, at, workload.manifest.namespace)
                yield replace(call, source="configured") if origin else call
            elif to:
                yield call_anywhere(to, "known call", values.facts, at)


def _resolved(call: Call, values: Values) -> Iterable[Call]:
    """A call to a Service, as a client sees it that looks the name up first."""
    facts, workload = values.facts, values.process.workload
    if call.needs != "clusterDNS" or workload is None:
        return [call]
    to, at = call.destinations[0], call.origin or values.process.location
    name, namespace, *_ = [*to.host.split("."), workload.manifest.namespace]
    service = facts.services.get((namespace, name))
    needs, ranges = ("pods", facts.pod_cidrs) if service and service.is_headless else ("services", facts.service_cidrs)
    if service and service.addresses:
        found = [call_to(replace(to, host=str(service.addresses[0])), call.purpose, Side.CLUSTER, needs, at)]
    else:
        found = [call_into(network, to.port, call.purpose, needs, at) for network in ranges]
    return [replace(each, label=f"{to.host} at {each.label}") for each in found] or [call]


def _destination(text: str) -> Destination | None:
    """A template may put a scheme before a value that has its own."""
    url = re.sub(r"^https?://(?=[a-z+]+://)", "", text.strip())
    to = Destination.parse_or_none(re.sub(r"^(?:oci|docker|grpcs?|dns):///?", "https://", url))
    return None if to and to.address and to.address.is_unspecified else to


def _is_made(known: KnownCall, process: Process) -> bool:
    if known.if_argument and not set(known.if_argument) & set(process.arguments):
        return False
    if known.unless_flag and parse_flags(process.arguments).keys() & set(known.unless_flag):
        return False
    return not any(
        s.value and fnmatchcase(name, glob) for glob in known.unless_variable for name, s in process.settings.items()
    )


def _calls_to(known: KnownCall, process: Process, program: Program, facts: Facts) -> Iterable[Call]:
    match known.to:
        case "kubernetesAPI":
            return in_cluster_calls(facts)
        case "kubeconfig":
            return kubeconfig_calls(program.name, facts, process.tree, is_pod=program.form is Form.POD)
        case "controlPlaneEndpoint":
            return (
                call_to(to, API, Side.CLUSTER, "controlPlane", at) for to, at in facts.control_plane_endpoint.items()
            )
        case "localAPIServer":
            is_named = facts.api_servers.get(program.name) or facts.advertise_addresses
            ranges = [] if is_named else facts.node_cidrs.items()
            return (call_into(network, 6443, "local API server", "nodes", at, _API_FAILS) for network, at in ranges)
        case "kubelets":
            return kubelet_calls(facts)
        case "pods":
            return (call_into(network, known.port, "its peers", "pods", at) for network, at in facts.pod_cidrs.items())
        case "cloudAPI":
            # An add-on calls the cloud that the cluster runs in, and `auto:cloudAPI` knows these two in full.
            cloud = program.cloud or facts.cloud.first or ""
            return cloud_calls(cloud, facts) if program.is_component or cloud in _ASKS_METADATA else ()
        case "metadata":
            return [metadata_call()]
    return ()


def resource_calls(values: Values, program: Program) -> Iterator[Call]:
    for resource in program.resources:
        purpose, symptom = resource.purpose, f"the {resource.kind} never becomes ready"
        for manifest in values.objects(resource.kind):
            if not fits(manifest.name, resource.name):
                continue
            if resource.unless_field and dig(manifest.data, *resource.unless_field.split(".")):
                continue
            if manifest.group not in (resource.group, "") or not _serves(values.process, manifest):
                continue
            block = Block(manifest.data, manifest.data, manifest.location, "field")
            for pattern in (*resource.urls, *resource.images):
                for path, text in texts_matching(manifest.data, pattern):
                    url = text.replace("oci://", "https://") if "://" in text else None
                    if to := registry_of(text) if pattern in resource.images else Destination.parse_or_none(url):
                        call = call_from_pod(to, purpose, values.facts, manifest.location.at(*path))
                        yield replace(call, symptom=symptom, source="configured")
            for known in resource.calls:
                for call in _made_calls(known, values, program, block):
                    yield replace(call, purpose=known.purpose or purpose, symptom=known.symptom or symptom)


def _serves(process: Process, manifest: Manifest) -> bool:
    """An object for which pods are made speaks only to those."""
    workload, name = process.workload, process.program and process.program.name
    if workload is None:
        return True
    made = workload.catalog.pods_made_for(manifest.group, manifest.kind)
    if not (pods := next((pods for _, pods in made if pods.program == name), None)):
        return True
    if workload.manifest.kind == manifest.kind:
        return (workload.manifest.namespace, workload.manifest.name) == (manifest.namespace, manifest.name)
    is_near = workload.manifest.namespace == manifest.namespace and manifest.name in workload.manifest.name
    return pods.cluster_scoped or is_near


def file_calls(process: Process, program: Program, facts: Facts) -> Iterator[Call]:
    """The calls in the files that its flags name. A path in the place of a URL is that of a kubeconfig."""
    tree, flags = process.tree, parse_flags(process.arguments) if program.files else {}
    for file in program.files:
        if tree is None or file.flag not in flags:
            continue
        text, name = tree.read(flags[file.flag]), tree.locate(flags[file.flag]).file
        if not file.urls:
            yield from _kubeconfig_file_calls(tree, flags[file.flag], file.purpose, facts)
        for config, origin in embedded_documents(text, name):
            # Of the fields of one block, the first that is set counts.
            by_block: dict[KeyPath, tuple[KeyPath, str]] = {}
            for path, url in (found for pattern in file.urls for found in texts_matching(config, pattern)):
                by_block.setdefault(path[:-1], (path, url))
            for path, url in by_block.values():
                if url.startswith("/"):
                    yield from _kubeconfig_file_calls(tree, url, file.purpose, facts)
                elif server := Destination.parse_or_none(url):
                    yield configured_call(server, file.purpose, facts, origin.at(*path))


def _kubeconfig_file_calls(tree: Tree, path: str, purpose: str, facts: Facts) -> Iterator[Call]:
    text, name = tree.read(path), tree.locate(path).file
    proxies = kubeconfig_proxies(text, name)
    for server, origin in kubeconfig_servers(text, name):
        yield replace(configured_call(server, purpose, facts, origin), stated_route=proxies.get(server))


def has_metadata_service(facts: Facts) -> bool:
    is_in_a_cloud = bool(facts.cloud) and any(node.provider_id for node in facts.nodes.values())
    return is_in_a_cloud and facts.cloud.first not in ("vsphere", "vcd", "vmware-cloud-director")
