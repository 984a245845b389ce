"""What each `auto:` word stands for in a given cluster."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from outroute.cluster.calls.call import METADATA_ADDRESS, METADATA_HOSTS
from outroute.cluster.calls.known import kubelet_host
from outroute.cluster.facts import Fact, Facts
from outroute.location import Location
from outroute.policy.values import AUTO_PREFIX, CLUSTER_WORDS
from outroute.routing.destination import Destination, Network
from outroute.routing.entries import Entry, EntrySet, Kind, parse_entry

_BUILT_IN = Location("built in")
# The field of the policy that settles each word.
_FIELDS = {
    "kubernetesAPI": "serviceCIDRs",
    "controlPlane": "controlPlaneEndpoint",
    "services": "serviceCIDRs",
    "pods": "podCIDRs",
    "nodes": "nodeCIDRs",
    "clusterDNS": "dnsDomain",
    "cloudAPI": "cloudAPI",
}

# Entries with their origins. None among them says that a needed fact is unknown.
Found = Iterator[tuple[Entry, Location] | None]


@dataclass(frozen=True, slots=True)
class Resolved:
    entry: Entry
    origin: Location
    word: str = ""  # The `auto:` word that put it here; "" for the user's own entry.


@dataclass(frozen=True)
class EntryList:
    resolved: tuple[Resolved, ...] = ()
    pending: tuple[str, ...] = ()  # The `auto:` words whose facts are unknown.
    # All its `auto:` words. An entry remembers only the first word that gave it.
    asked: frozenset[str] = frozenset()

    @property
    def entries(self) -> list[Entry]:
        return [item.entry for item in self.resolved]

    @cached_property
    def indexed(self) -> EntrySet:
        return EntrySet(self.entries)

    @cached_property
    def memo(self) -> dict[object, Any]:
        """What has been worked out from it. Many scopes may share one list, and thousands of pods one scope."""
        return {}


def settling_field(word: str) -> str:
    return f"spec.cluster.{_FIELDS[word]}"


def resolve_entries(written: Iterable[tuple[str, Location]], facts: Facts) -> EntryList:
    resolved: dict[Entry, Resolved] = {}
    pending: dict[str, None] = {}
    words: set[str] = set()
    for text, origin in written:
        if not text.startswith(AUTO_PREFIX):
            entry = parse_entry(text)
            resolved[entry] = Resolved(entry, origin)
            continue
        asked = text.removeprefix(AUTO_PREFIX)
        for word in CLUSTER_WORDS if asked == "cluster" else (asked,):
            words.add(word)
            for found in _RESOLVERS[word](facts):
                if found is None:
                    pending[word] = None
                else:
                    resolved.setdefault(found[0], Resolved(*found, word))
    return EntryList(tuple(resolved.values()), tuple(pending), frozenset(words))


def _ranges(fact: Fact[Network]) -> Found:
    yield from ((Entry.for_network(network), origin) for network, origin in fact.items())
    if not fact:
        yield None


def _hosts(destinations: Iterable[tuple[Destination, Location]]) -> Found:
    return ((Entry.for_host(destination.host), origin) for destination, origin in destinations)


def _loopback(facts: Facts) -> Found:
    return ((Entry.for_host(host), _BUILT_IN) for host in ("localhost", "127.0.0.1", "::1"))


def _kubernetes_api(facts: Facts) -> Found:
    addresses = facts.api_service_addresses()
    yield from ((Entry.for_host(str(address)), origin) for address, origin in addresses)
    yield from ((Entry.for_host(name), _BUILT_IN) for name in ("kubernetes.default", "kubernetes.default.svc"))
    for domain, origin in facts.dns_domain.items():
        yield Entry.for_host(f"kubernetes.default.svc.{domain}"), origin
    if not addresses:
        yield None


def _control_plane(facts: Facts) -> Found:
    service_addresses = [address for address, _ in facts.api_service_addresses()]
    servers = facts.control_plane_endpoint.items() + facts.advertise_addresses.items()
    for fact in facts.api_servers.values():
        servers += [(server, origin) for server, origin in fact.items() if server.address not in service_addresses]
    yield from _hosts(servers + facts.etcd_servers.items() + facts.etcd_peers.items())
    if all(server.is_loopback for server, _ in servers):
        yield None


def _services(facts: Facts) -> Found:
    yield from _ranges(facts.service_cidrs)
    if not facts.service_cidrs:
        for service in facts.services.values():
            yield from ((Entry.for_host(str(address)), service.origin) for address in service.addresses)


def _nodes(facts: Facts) -> Found:
    if facts.node_cidrs or not any(node.addresses for node in facts.nodes.values()):
        yield from _ranges(facts.node_cidrs)
    ranges = EntrySet(map(Entry.for_network, facts.node_cidrs))
    for node in facts.nodes.values():
        # Beside a range, a name is listed only if it is dialled, so that the list stays short and stable.
        listed = ("InternalIP",) if ranges else ("InternalIP", "Hostname", "InternalDNS")
        hosts = [host for kind, host in node.addresses if kind in listed] + [kubelet_host(facts, node) or ""]
        for host in filter(None, hosts):
            if not ranges.match(Destination("https", host)):
                yield Entry.for_host(host), node.origin


def _cluster_dns(facts: Facts) -> Found:
    yield Entry(Kind.SUBDOMAINS, "svc"), _BUILT_IN
    # Rooted, since programs end these names with a dot to spare the search list.
    yield from ((Entry(Kind.SUBDOMAINS, domain, rooted=True), origin) for domain, origin in facts.dns_domain.items())
    if not facts.dns_domain:
        yield None


def _metadata(facts: Facts) -> Found:
    yield Entry.for_host(METADATA_ADDRESS), _BUILT_IN
    for cloud, origin in facts.cloud.items():
        yield from ((Entry.for_host(host), origin) for host in METADATA_HOSTS.get(cloud, ()))
    if not facts.cloud:
        # An add-on's manifests show neither the cloud nor that its credentials come from there.
        has_ipv6 = any(network.version == 6 for network in facts.service_cidrs)
        hosts = (*METADATA_HOSTS["aws"], *METADATA_HOSTS["gce"])
        yield from ((Entry.for_host(host), _BUILT_IN) for host in hosts if has_ipv6 or ":" not in host)


def _cloud_api(facts: Facts) -> Found:
    yield from _hosts(facts.cloud_api.items())
    if not facts.cloud_api:
        yield None


_RESOLVERS: dict[str, Callable[[Facts], Found]] = {
    "loopback": _loopback,
    "kubernetesAPI": _kubernetes_api,
    "controlPlane": _control_plane,
    "services": _services,
    "pods": lambda facts: _ranges(facts.pod_cidrs),
    "nodes": _nodes,
    "clusterDNS": _cluster_dns,
    "metadata": _metadata,
    "cloudAPI": _cloud_api,
}
