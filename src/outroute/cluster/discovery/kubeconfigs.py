"""The API server that a kubeconfig names."""

from outroute.cluster.facts import Fact, Facts
from outroute.cluster.manifest import embedded_documents
from outroute.cluster.tree import Tree
from outroute.formats.untyped import list_at, text_at
from outroute.location import Location
from outroute.routing.destination import Destination


def kubeconfig_servers(text: str | None, file: str) -> list[tuple[Destination, Location]]:
    """The current context's server. One with a `proxy-url` ignores the variables, and is left out."""
    servers = []
    for config, location in embedded_documents(text, file):
        current = {
            text_at(context, "context", "cluster")
            for context in list_at(config, "contexts")
            if text_at(context, "name") == text_at(config, "current-context")
        }
        for index, cluster in enumerate(list_at(config, "clusters")):
            is_used = not current or text_at(cluster, "name") in current
            server = Destination.parse_or_none(_without_stray_brackets(text_at(cluster, "cluster", "server")))
            if server and is_used and not text_at(cluster, "cluster", "proxy-url"):
                servers.append((server, location.at("clusters", index, "cluster", "server")))
    return servers


def _without_stray_brackets(url: str) -> str:
    """CNI installers put brackets round an IPv4 address too, which Go accepts and Python does not."""
    return url.replace("[", "").replace("]", "") if url.count(":") <= 2 else url


def add_api_servers(
    facts: Facts, component: str, servers: list[tuple[Destination, Location]], tree: Tree | None = None
) -> None:
    for server, origin in servers:
        facts.api_servers.setdefault(component, Fact()).add(server, origin)
        if tree:
            facts.api_servers_on_node.setdefault((tree.locate("/").file, component), Fact()).add(server, origin)
