"""What the container runtimes have in common: registries, mirrors, and the CNI plugins that they start."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from outroute.cluster.calls.call import Call, Side, auto_word_for, call_to, configured_call
from outroute.cluster.calls.known import api_servers_of, in_cluster_calls
from outroute.cluster.discovery.flags import add_api_servers, kubeconfig_proxies, kubeconfig_servers
from outroute.cluster.effective.node import KUBELET_CONFIG
from outroute.cluster.facts import Facts
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process
from outroute.cluster.tree import Tree, locate_text, read_json, read_toml
from outroute.formats.command_line import comma_list
from outroute.formats.untyped import dig, list_at, mapping_at, text_at
from outroute.location import Location
from outroute.programs.images import registry_of
from outroute.routing.destination import Destination
from outroute.routing.variables import names_a_proxy

IMAGE_PULLS, _PULL_FAILS = "image pulls", "ImagePullBackOff"
_CNI_CALLS, _CNI_FAILS = "CNI plugin's API calls", "pods stay in ContainerCreating"
_CNI_WITH_API_CALLS = re.compile(r"calico/(node|cni)|calico-(node|cni)|multus|whereabouts")
_SOCKETS = {"cri-dockerd": "docker", "dockershim": "docker", "crio": "crio", "containerd": "containerd"}
# A registry's name, the URL that stands in for it, and the file that says so.
Mirror = tuple[str, str, str]
CNI_DIRECTORIES = tuple(
    f"{root}{part}"
    for root in (
        "/etc/cni/net.d",
        "/etc/kubernetes/cni/net.d",
        "/var/lib/rancher/k3s/agent/etc/cni/net.d",
        "/var/snap/microk8s/current/args/cni-network",
    )
    for part in ("", "/multus.d", "/whereabouts.d")
)


def cni_api_servers(tree: Tree) -> Iterator[tuple[Destination, Location]]:
    for path in _cni_files(tree):
        if "kubeconfig" in path:
            text, file = tree.read(path), tree.locate(path).file
            # One with a `proxy-url` does not go by the runtime's variables.
            yield from () if kubeconfig_proxies(text, file) else kubeconfig_servers(text, file)
    for section in ("policy", "kubernetes"):
        yield from _configured(tree, section, "k8s_api_root")


def cni_etcd_servers(tree: Tree) -> Iterator[tuple[Destination, Location]]:
    """Calico's own datastore. gRPC reads HTTPS_PROXY even without TLS."""
    for server, origin in _configured(tree, "etcd_endpoints"):
        yield Destination("https", server.host, server.port), origin


def _cni_files(tree: Tree) -> list[str]:
    return [f"{directory}/{name}" for directory in CNI_DIRECTORIES for name in tree.names(directory)]


def _configured(tree: Tree, *field: str) -> Iterator[tuple[Destination, Location]]:
    for path in (path for path in _cni_files(tree) if path.endswith((".conf", ".conflist"))):
        config = read_json(tree, path)
        for url in comma_list([dig(plugin, *field) for plugin in (config, *list_at(config, "plugins"))]):
            if server := Destination.parse_or_none(url):
                yield server, locate_text(tree, path, url)


def cni_calls(servers: Iterable[tuple[Destination, Location]], facts: Facts) -> Iterator[Call]:
    for server, origin in servers:
        needs = auto_word_for(server, facts) or "kubernetesAPI"
        yield replace(call_to(server, _CNI_CALLS, Side.CLUSTER, needs, origin, _CNI_FAILS), source="configured")


def learn_from_runtime(facts: Facts, component: str, tree: Tree, paths: Iterable[str]) -> None:
    """`paths` are its TOML files. A CNI plugin is the runtime's child, and calls the API with its variables."""
    for path in paths:
        config = read_toml(tree, path)
        for table in (dig(config, "crio", "image"), *mapping_at(config, "plugins").values()):
            for keys in (("sandbox_image",), ("pinned_images", "sandbox"), ("pause_image",)):
                if image := text_at(table, *keys):
                    facts.registries.add(registry_of(image), locate_text(tree, path, image))
    add_api_servers(facts, component, list(cni_api_servers(tree)), tree)


def is_mirrored(registry: Destination, mirrors: Iterable[Mirror]) -> bool:
    """Whether the registry itself is only a last resort."""
    names = [name for name, url, _ in mirrors if name and Destination.parse_or_none(url)]
    upstreams = (registry_of(f"{name}/") for name in names)
    return bool({"*", "_default"} & set(names)) or any(each and each.host == registry.host for each in upstreams)


def pull_call(registry: Destination, facts: Facts, origin: Location) -> Call:
    return configured_call(registry, IMAGE_PULLS, facts, origin, _PULL_FAILS)


def runtime_calls(
    process: Process, calls: list[Call], inventory: Inventory, mirrors: Sequence[Mirror], *, starts_cni: bool = True
) -> list[Call]:
    facts, tree = inventory.facts, process.tree
    pulls = [pull_call(registry, facts, origin) for registry, origin in facts.registries.items()] or calls
    plugins = list(cni_calls(api_servers_of(process.component, facts, tree).items(), facts))
    if not _serves_the_kubelet(process, inventory):
        return [replace(call, is_optional=True) for call in (*pulls, *plugins) if names_a_proxy(process.env)]
    if tree:
        stand_ins = [
            pull_call(mirror, facts, locate_text(tree, path, url))
            for _, url, path in mirrors
            if (mirror := Destination.parse_or_none(url))
        ]
        hosts = {call.destinations[0].host for call in stand_ins}
        pulls = [c for c in pulls if not (is_mirrored(c.destinations[0], mirrors) or c.destinations[0].host in hosts)]
        pulls += stand_ins
        plugins += cni_calls(cni_etcd_servers(tree), facts) if starts_cni else ()
    if starts_cni and not plugins and any(map(_CNI_WITH_API_CALLS.search, inventory.images)):
        api = in_cluster_calls(facts)
        plugins = [replace(call, purpose=_CNI_CALLS, symptom=_CNI_FAILS, is_optional=True) for call in api]
    return pulls + plugins


def _serves_the_kubelet(runtime: Process, inventory: Inventory) -> bool:
    """A node may have several runtimes, as Docker brings a containerd that never pulls."""
    tree = runtime.tree
    neighbours = inventory.by_node.get(id(tree), [])
    if tree is None or runtime.embedded_in:
        return True
    if any(process.program and process.program.embeds for process in neighbours):
        return False
    present = {process.component for process in neighbours if process.program and process.program.runtime}
    if len(present) < 2:
        return True
    arguments = " ".join(word for p in neighbours if p.component == "kubelet" for word in p.arguments)
    for text in (arguments, tree.read(KUBELET_CONFIG) or ""):
        socket = re.search(r"(?:container-runtime-endpoint|containerRuntimeEndpoint)[=:\s]+(\S+)", text)
        if socket and (named := next((name for word, name in _SOCKETS.items() if word in socket[1]), None)):
            return named == runtime.component
    if reported := present & inventory.facts.running:
        return runtime.component in reported
    return runtime.component != "containerd" or names_a_proxy(runtime.env)
