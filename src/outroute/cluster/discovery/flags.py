"""Facts from the command lines and kubeconfigs of Kubernetes' own programs."""

from collections.abc import Mapping
from typing import Any

from outroute.cluster.facts import Fact, Facts, Rank, add_destinations, add_domain, add_ranges, parse_version
from outroute.cluster.manifest import embedded_documents
from outroute.cluster.tree import Tree
from outroute.cluster.workloads import Workload
from outroute.formats.command_line import comma_list, parse_flags
from outroute.formats.untyped import dig, list_at, port_at, text_at
from outroute.location import Location
from outroute.programs.images import registry_of, tag_of
from outroute.routing.destination import Destination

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
