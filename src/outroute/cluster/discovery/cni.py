"""The servers that a node's CNI plugins call."""

from collections.abc import Iterator

from outroute.cluster.discovery.kubeconfigs import kubeconfig_servers
from outroute.cluster.effective.docker import line_of, read_json
from outroute.cluster.tree import Tree
from outroute.formats.command_line import comma_list
from outroute.formats.untyped import dig, list_at
from outroute.location import Location
from outroute.routing.destination import Destination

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
    for path in _files(tree):
        if "kubeconfig" in path:
            yield from kubeconfig_servers(tree.read(path), tree.locate(path).file)
    for section in ("policy", "kubernetes"):
        yield from _configured(tree, section, "k8s_api_root")


def cni_etcd_servers(tree: Tree) -> Iterator[tuple[Destination, Location]]:
    """Calico's own datastore. gRPC reads HTTPS_PROXY even without TLS."""
    for server, origin in _configured(tree, "etcd_endpoints"):
        yield Destination("https", server.host, server.port), origin


def _files(tree: Tree) -> list[str]:
    return [f"{directory}/{name}" for directory in CNI_DIRECTORIES for name in tree.names(directory)]


def _configured(tree: Tree, *field: str) -> Iterator[tuple[Destination, Location]]:
    for path in (path for path in _files(tree) if path.endswith((".conf", ".conflist"))):
        config = read_json(tree, path)
        for url in comma_list([dig(plugin, *field) for plugin in (config, *list_at(config, "plugins"))]):
            if server := Destination.parse_or_none(url):
                yield server, tree.locate(path, line_of(tree, path, url))
