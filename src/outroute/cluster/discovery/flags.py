"""Facts from the command lines and kubeconfigs of Kubernetes' own programs."""

from collections.abc import Iterator, Mapping
from typing import Any

from outroute.cluster.facts import Fact, Facts, Rank, add_destinations, add_domain, add_ranges, parse_version
from outroute.cluster.manifest import embedded_documents
from outroute.cluster.tree import Tree
from outroute.cluster.workloads import Workload
from outroute.formats.command_line import comma_list, parse_flags
from outroute.formats.untyped import dig, list_at, port_at, text_at
from outroute.location import Location
from outroute.programs.images import registry_of, tag_of
from outroute.redaction import mask_url
from outroute.routing.decision import Decision
from outroute.routing.destination import Destination

PROXY_URL = "proxy-url"
_WITH_FACTS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "kubelet", "etcd")


def learn_from_flags(facts: Facts, component: str, flags: Mapping[str, str], origin: Location) -> None:
    facts.components.setdefault(component, origin)
    if component not in _WITH_FACTS:
        return
    facts.flags.setdefault(component, {}).update({name: (value, origin) for name, value in flags.items()})
    add_ranges(facts.service_cidrs, flags.get("service-cluster-ip-range"), origin)
    add_ranges(facts.pod_cidrs, flags.get("cluster-cidr"), origin)
    add_domain(facts.dns_domain, flags.get("cluster-domain", ""), origin)
    add_destinations(facts.etcd_servers, flags.get("etcd-servers"), origin)
    if "master" in flags:
        add_destinations(facts.api_servers.setdefault(component, Fact()), flags["master"], origin)
    peers = [member.partition("=")[2] for member in comma_list(flags.get("initial-cluster"))]
    add_destinations(facts.etcd_peers, peers, origin)
    if component == "kube-apiserver" and flags.get("advertise-address") not in ("0.0.0.0", "::"):
        port = port_at(dict(flags), "secure-port") or 6443
        add_destinations(facts.advertise_addresses, flags.get("advertise-address"), origin, port=port)
    facts.registries.add(registry_of(flags.get("pod-infra-container-image", "")), origin)
    if provider := in_tree_provider(flags.get("cloud-provider", "")):
        facts.cloud.add(provider, origin)


def in_tree_provider(flag: str) -> str | None:
    return None if flag in ("", "external", "true") else flag


def learn_from_workload(facts: Facts, workload: Workload) -> None:
    component = workload.component
    for container in workload.containers:
        facts.registries.add(registry_of(container.image), container.location.at("image"))
        if component and container.name == component.name:
            learn_from_flags(facts, component.name, parse_flags(container.arguments), container.location)
            if component.name == "kube-apiserver":
                facts.version.add(parse_version(tag_of(container.image)), container.location.at("image"))
    if component:
        facts.components.setdefault(component.name, workload.manifest.location)
        facts.cloud.add(component.cloud or None, workload.manifest.location, Rank.PARTIAL)


def extra_args(value: Any) -> dict[str, str]:
    """kubeadm's extra flags: a map up to v1beta3, and a list of names and values after."""
    if isinstance(value, dict):
        return {name: str(text) for name, text in value.items()}
    return {text_at(item, "name"): str(dig(item, "value")) for item in list_at(value)}


def kubeconfig_servers(text: str | None, file: str) -> list[tuple[Destination, Location]]:
    """The current context's server."""
    return [(server, origin) for server, _, origin in _kubeconfig_clusters(text, file)]


def kubeconfig_proxies(text: str | None, file: str) -> dict[Destination, Decision]:
    """The route to each server that has a `proxy-url`, which beats the variables and every bypass list."""
    return {
        server: Decision("proxy", "its kubeconfig has a `proxy-url`", mask_url(proxy), PROXY_URL)
        for server, proxy, _ in (_kubeconfig_clusters(text, file) if PROXY_URL in (text or "") else ())
        if proxy
    }


def _kubeconfig_clusters(text: str | None, file: str) -> Iterator[tuple[Destination, str, Location]]:
    for config, location in embedded_documents(text, file):
        current = {
            text_at(context, "context", "cluster")
            for context in list_at(config, "contexts")
            if text_at(context, "name") == text_at(config, "current-context")
        }
        for index, cluster in enumerate(list_at(config, "clusters")):
            is_used = not current or text_at(cluster, "name") in current
            server = Destination.parse_or_none(_without_stray_brackets(text_at(cluster, "cluster", "server")))
            if server and is_used:
                yield (
                    server,
                    text_at(cluster, "cluster", PROXY_URL),
                    location.at("clusters", index, "cluster", "server"),
                )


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


def learn_from_kubeconfig(facts: Facts, component: str, text: str | None, file: str, tree: Tree) -> None:
    servers, proxies = kubeconfig_servers(text, file), kubeconfig_proxies(text, file)
    add_api_servers(facts, component, servers, tree)
    facts.stated_routes |= {origin: proxies[server] for server, origin in servers if server in proxies}
