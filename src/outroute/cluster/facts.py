"""What is known about one cluster, and where each piece came from."""

import re
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from enum import IntEnum
from ipaddress import ip_network
from typing import Generic, Self, TypeVar

from outroute.formats.command_line import comma_list
from outroute.location import Location
from outroute.routing.decision import Decision
from outroute.routing.destination import Address, Destination, Network, is_host_name

T = TypeVar("T")
Version = tuple[int, int]

KUBERNETES_DEFAULT = Location("Kubernetes' default")


class Rank(IntEnum):
    DEFAULT = 0  # What the program does when nothing says otherwise.
    PARTIAL = 1  # Seen in passing, and maybe not the whole.
    CONFIGURED = 2
    STATED = 3  # Written in the policy.


class Fact(Generic[T]):
    """The values of one fact. A higher rank replaces what is there, and an equal one adds to it."""

    def __init__(self) -> None:
        self.origins: dict[T, Location] = {}
        self.rank = Rank.DEFAULT

    def add(self, value: T | None, origin: Location, rank: Rank = Rank.CONFIGURED) -> None:
        if value is not None and rank >= self.rank:
            self.supersede(rank)
            self.origins.setdefault(value, origin)

    def supersede(self, rank: Rank) -> None:
        """Forget weaker values. With nothing added after, the fact is unknown."""
        if rank > self.rank:
            self.origins, self.rank = {}, rank

    @property
    def first(self) -> T | None:
        return next(iter(self.origins), None)

    def items(self) -> list[tuple[T, Location]]:
        return list(self.origins.items())

    def copy(self) -> Self:
        twin = copy(self)
        twin.origins = dict(self.origins)
        return twin

    def __iter__(self) -> Iterator[T]:
        return iter(self.origins)

    def __bool__(self) -> bool:
        return bool(self.origins)


class Ranges(Fact[Network]):
    """Address ranges. There may be one for each of thousands of nodes, so they are looked up by their masks."""

    _masks: frozenset[tuple[int, int]] = frozenset()  # IP versions with prefix lengths.

    def add(self, value: Network | None, origin: Location, rank: Rank = Rank.CONFIGURED) -> None:
        super().add(value, origin, rank)
        if value is not None:
            self._masks |= {(value.version, value.prefixlen)}

    def holding(self, address: Address) -> Network | None:
        """The widest range that holds the address."""
        lengths = sorted(length for version, length in self._masks if version == address.version)
        networks = (ip_network((address.packed, length), strict=False) for length in lengths)
        return next((network for network in networks if network in self.origins), None)


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    addresses: tuple[tuple[str, str], ...]  # Pairs of a Kubernetes address type and a host.
    origin: Location
    kubelet_port: int = 10250
    provider_id: str = ""


@dataclass(frozen=True, slots=True)
class Service:
    addresses: tuple[Address, ...]
    origin: Location
    external_name: str = ""
    ports: tuple[int, ...] = ()
    is_headless: bool = False


@dataclass(frozen=True, slots=True)
class Backend:
    """A webhook or an aggregated API: behind a Service, or at a URL."""

    name: str
    origin: Location
    service: tuple[str, str] | None = None  # Namespace and name.
    port: int = 443
    url: Destination | None = None


@dataclass(eq=False)
class Facts:
    version: Fact[Version] = field(default_factory=Fact)
    # kubeadm, k3s, rke2, kops or cluster-api.
    installer: Fact[str] = field(default_factory=Fact)
    service_cidrs: Ranges = field(default_factory=Ranges)
    pod_cidrs: Ranges = field(default_factory=Ranges)
    node_cidrs: Ranges = field(default_factory=Ranges)
    dns_domain: Fact[str] = field(default_factory=Fact)
    control_plane_endpoint: Fact[Destination] = field(default_factory=Fact)
    advertise_addresses: Fact[Destination] = field(default_factory=Fact)
    etcd_servers: Fact[Destination] = field(default_factory=Fact)
    etcd_peers: Fact[Destination] = field(default_factory=Fact)
    registries: Fact[Destination] = field(default_factory=Fact)
    # vsphere, azure, openstack, aws, or whatever a providerID starts with.
    cloud: Fact[str] = field(default_factory=Fact)
    cloud_api: Fact[Destination] = field(default_factory=Fact)
    nodes: dict[str, Node] = field(default_factory=dict)
    services: dict[tuple[str, str], Service] = field(default_factory=dict)
    endpoints: dict[tuple[str, str], list[Destination]] = field(default_factory=dict)
    webhooks: list[Backend] = field(default_factory=list)
    aggregated_apis: list[Backend] = field(default_factory=list)
    # The components that the sources show to exist.
    components: dict[str, Location] = field(default_factory=dict)
    # By component: its command-line flags, and the API servers in its kubeconfigs.
    flags: dict[str, dict[str, tuple[str, Location]]] = field(default_factory=dict)
    api_servers: dict[str, Fact[Destination]] = field(default_factory=dict)

    # The same for one node, by its root and the component.
    api_servers_on_node: dict[tuple[str, str], Fact[Destination]] = field(default_factory=dict)
    # By component, the servers that an installer's configuration sends it to, each with the purpose.
    servers: dict[str, list[tuple[Destination, str, Location]]] = field(default_factory=dict)
    # By the place of a kubeconfig's server, the route that a `proxy-url` beside it gives.
    stated_routes: dict[Location, Decision] = field(default_factory=dict)
    # The components that a running cluster shows. The others are only in an installer's configuration.
    running: set[str] = field(default_factory=set)
    _node_hosts: tuple[int, frozenset[str]] = field(default=(0, frozenset()), repr=False, compare=False)

    def __post_init__(self) -> None:
        if not self.dns_domain and self.dns_domain.rank is Rank.DEFAULT:
            self.dns_domain.add("cluster.local", KUBERNETES_DEFAULT, Rank.DEFAULT)

    def flag(self, component: str, name: str) -> str:
        found = self.flags.get(component, {}).get(name)
        return found[0] if found else ""

    def node_hosts(self) -> frozenset[str]:
        """Every name and address of a node. Indexed, since each call is looked up in it."""
        if self._node_hosts[0] != len(self.nodes):
            hosts = (host for node in self.nodes.values() for _, host in node.addresses)
            self._node_hosts = (len(self.nodes), frozenset((*self.nodes, *hosts)))
        return self._node_hosts[1]

    def at_least(self, version: Version) -> bool | None:
        """None while the Kubernetes version is unknown."""
        return None if self.version.first is None else self.version.first >= version

    def api_service_addresses(self) -> list[tuple[Address, Location]]:
        """The address of the `kubernetes` Service, which is the first of the primary service range."""
        service = self.services.get(("default", "kubernetes"))
        if service and service.addresses and self.service_cidrs.rank is not Rank.STATED:
            return [(address, service.origin) for address in service.addresses]
        primary = self.service_cidrs.items()[:1]
        return [(network[min(1, network.num_addresses - 1)], origin) for network, origin in primary]


def add_ranges(fact: Fact[Network], value: object, origin: Location, rank: Rank = Rank.CONFIGURED) -> None:
    """Add a list or a comma string of ranges. A `${VAR}` placeholder makes the fact unknown."""
    for text in comma_list(value):
        fact.supersede(rank)
        try:
            fact.add(ip_network(text.partition("%")[0], strict=False), origin, rank)
        except ValueError:
            continue


def add_destinations(
    fact: Fact[Destination],
    value: object,
    origin: Location,
    rank: Rank = Rank.CONFIGURED,
    port: int | None = None,
) -> None:
    for text in comma_list(value):
        fact.supersede(rank)
        if found := Destination.parse_or_none(text):
            default_port = None if "://" in text else port
            fact.add(Destination(found.scheme, found.host, found.written_port or default_port), origin, rank)


def add_domain(fact: Fact[str], text: str, origin: Location, rank: Rank = Rank.CONFIGURED) -> None:
    if domain := text.lower().strip("."):
        fact.supersede(rank)
        fact.add(domain if is_host_name(domain) else None, origin, rank)


def parse_version(text: str) -> Version | None:
    match = re.match(r"(?:[a-z]+-|v)?(1)\.(\d{1,3})\b", text.rpartition("/")[2])
    return (int(match[1]), int(match[2])) if match else None
