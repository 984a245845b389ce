"""Which calls are dialled, and by which route."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import product

from outroute.analysis.flows import Flow
from outroute.cluster.calls.call import Side
from outroute.routing.destination import Destination, parse_address, unmapped
from outroute.routing.proxies import Credentials, Proxy

# Besides the link-local ranges: AWS over IPv6, Azure, Alibaba and Google.
_METADATA_HOSTS = ("fd00:ec2::254", "168.63.129.16", "100.100.100.200", "metadata.google.internal", "metadata")


@dataclass(frozen=True)
class Way:
    proxy: Proxy | None = None
    credentials: Credentials | None = None
    is_credentials_unseen: bool = False  # The component may have one that cannot be read from here.
    fallbacks: tuple[Proxy, ...] = ()


@dataclass(frozen=True)
class Attempt:
    destination: Destination
    way: Way
    # In-cluster servers have the cluster's own CA, or no TLS, so reaching them is all that is asked.
    is_inside: bool = False


@dataclass(frozen=True)
class Vantage:
    """Where the probe runs, and what it may contact."""

    is_in_cluster: bool = False
    resolves_services: bool = False  # Only a pod does.
    owns_loopback: bool = False  # The sources are this very machine's files.
    may_ask_metadata: bool = False


@dataclass
class Selection:
    attempts: dict[Attempt, list[Flow]] = field(default_factory=dict)
    skipped: list[tuple[Flow, str]] = field(default_factory=list)


def is_metadata(host: str) -> bool:
    address = parse_address(host.partition("%")[0])
    address = address and unmapped(address)
    return bool(address and address.is_link_local) or str(address or host.rstrip(".")) in _METADATA_HOSTS


def proxy_of(flow: Flow) -> Proxy | None:
    """The proxy that a flow's decision names, which may be written with masked credentials or a path."""
    scheme, _, rest = (flow.decision.proxy or "").rpartition("://")
    server = Destination.parse_or_none(f"{scheme.lower() or 'http'}://{rest.rpartition('@')[2]}")
    return Proxy(server) if server else None


def select(flows: Iterable[Flow], way_of: Callable[[Flow], Way], vantage: Vantage) -> Selection:
    """Calls that share a destination and a way are dialled once, by each of its proxies.

    `way_of` is asked only about proxied ones.
    """
    selection = Selection()
    for flow in flows:
        if reason := _why_not(flow, vantage):
            selection.skipped.append((flow, reason))
            continue
        way = way_of(flow) if flow.decision.route == "proxy" else Way()
        proxies = dict.fromkeys((way.proxy, *way.fallbacks))
        for destination, proxy in product(flow.call.destinations, proxies):
            attempt = Attempt(destination, replace(way, proxy=proxy, fallbacks=()), flow.call.side is Side.CLUSTER)
            selection.attempts.setdefault(attempt, []).append(flow)
    return selection


def _why_not(flow: Flow, vantage: Vantage) -> str | None:
    call, route = flow.call, flow.decision.route
    proxy = proxy_of(flow) if route == "proxy" else None
    servers = [*call.destinations, *([proxy.server] if proxy else [])]
    is_inside = call.side is Side.CLUSTER
    if not vantage.may_ask_metadata and (call.needs == "metadata" or any(is_metadata(s.host) for s in servers)):
        return "metadata addresses are contacted only with --metadata"
    if call.source == "observed":
        return "only a log names it, and shows how it ended"
    if not call.destinations:
        return "the sources do not show the destination"
    if is_inside and call.is_example:
        return "it stands for a kind of in-cluster call, and names no one server"
    if is_inside and not vantage.is_in_cluster:
        return "it is inside the cluster, and this machine is not; probe from a node, or pass --in-cluster"
    if route in ("unknown", "error"):
        return "its route is unknown" if route == "unknown" else "its client cannot use its proxy settings"
    if route == "proxy" and proxy is None:
        return "its proxy is not an HTTP proxy"
    if is_inside and call.needs == "loopback" and not vantage.owns_loopback:
        return "it is on another machine's loopback; probe there, with --root /"
    if route == "direct" and call.needs == "clusterDNS" and not vantage.resolves_services:
        return "only a pod can resolve a Service's name"
    return None
