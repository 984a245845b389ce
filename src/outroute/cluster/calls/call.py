"""One outbound call, and where its destination lies."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Literal

from outroute.cluster.facts import Facts
from outroute.cluster.process import Setting
from outroute.location import Location
from outroute.programs.model import OwnProxy
from outroute.routing.decision import Decision
from outroute.routing.destination import Destination, Network
from outroute.routing.entries import EntrySet, parse_entry

# What a pod's variables say for the API's address; the kubelet fills it in.
SERVICE_HOST = "$(KUBERNETES_SERVICE_HOST)"
METADATA_ADDRESS = "169.254.169.254"
# By cloud. AWS's others hand out credentials: EKS Pod Identity's agent, and ECS's.
METADATA_HOSTS = {
    "": (METADATA_ADDRESS,),
    "aws": ("169.254.170.23", "169.254.170.2", "fd00:ec2::254", "fd00:ec2::23"),
    "azure": ("168.63.129.16",),
    "gce": ("metadata.google.internal",),
}
# Documentation addresses count as outside, since examples use them for the internet.
_PRIVATE = EntrySet(
    map(parse_entry, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16", "fc00::/7"))
)


class Side(Enum):
    CLUSTER = "cluster"  # The cluster itself, its nodes, loopback and the metadata service.
    PRIVATE = "private"  # A private address outside the cluster.
    OUTSIDE = "outside"


@dataclass(frozen=True)
class OwnRoute:
    """The program's own proxy settings, where they decide a call's route."""

    options: OwnProxy
    settings: tuple[tuple[str, Setting], ...]  # Those that are set, each under the usual variable's name.
    ignores_variables: bool
    # The part of an object in which the opt-in switch could be set.
    switch: Location | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Call:
    purpose: str
    side: Side
    # What the client is asked for. A range is tried at both ends. Empty while the fact is unknown.
    destinations: tuple[Destination, ...]
    label: str  # The destination as it is shown.
    needs: str = ""  # The `auto:` word that stands for the destination.
    origin: Location | None = None
    symptom: str = ""  # What the user sees when a proxy refuses it.
    # Stands for a kind of call; the sources name no such destination, so nothing may dial it.
    is_example: bool = False
    # The program may never make it, so a wrong route is at most a warning.
    is_optional: bool = False
    # Nothing shows that the program makes it, but it could: any pod with a token may call the API.
    is_presumed: bool = False
    source: Literal["known", "configured", "observed"] = "known"
    # Where a setting beside the destination decides, and not the variables, as a kubeconfig's `proxy-url` does.
    stated_route: Decision | None = None
    is_harmless: bool = False  # Nothing breaks if it cannot get out.
    client: str = ""  # Where it is not the program's usual one.
    own: OwnRoute | None = None

    def symptom_on(self, route: str) -> str | None:
        """What the user sees if this route is the wrong one. None where the client itself refuses."""
        if route == "proxy":
            return self.symptom or "Forbidden, 502 or 503 from the proxy, or a time-out"
        effect = self.symptom.partition(": Forbidden")[0]
        return ", with ".join(filter(None, (effect, "a time-out or no such host"))) if route == "direct" else None


def call_to(
    destination: Destination,
    purpose: str,
    side: Side,
    needs: str = "",
    origin: Location | None = None,
    symptom: str = "",
) -> Call:
    needs = "loopback" if destination.is_loopback else needs
    return Call(purpose, side, (destination,), str(destination), needs, origin, symptom)


def call_into(network: Network, port: int, purpose: str, needs: str, origin: Location, symptom: str = "") -> Call:
    """A call to any address of one of the cluster's ranges."""
    last = network.num_addresses - 1
    ends = dict.fromkeys((network[min(2, last)], network[max(last - 1, 0)]))
    destinations = tuple(Destination("https", str(address), port) for address in ends)
    return Call(purpose, Side.CLUSTER, destinations, str(network), needs, origin, symptom, is_example=True)


def unknown_call(label: str, purpose: str, needs: str, side: Side = Side.CLUSTER, symptom: str = "") -> Call:
    return Call(purpose, side, (), label, needs, symptom=symptom, is_example=True)


def call_anywhere(destination: Destination, purpose: str, facts: Facts, origin: Location | None = None) -> Call:
    """A call to a destination that may lie on any side."""
    if needs := auto_word_for(destination, facts):
        return call_to(destination, purpose, Side.CLUSTER, needs, origin)
    return call_to(destination, purpose, Side.PRIVATE if _PRIVATE.match(destination) else Side.OUTSIDE, origin=origin)


def auto_word_for(destination: Destination, facts: Facts) -> str:
    """The `auto:` word that covers an in-cluster destination; "" for any other."""
    host, address = destination.host.removesuffix("."), destination.address
    if destination.is_loopback:
        return "loopback"
    if any(host in hosts for hosts in METADATA_HOSTS.values()):
        return "metadata"
    if host.endswith((".svc", *(f".{domain}" for domain in facts.dns_domain))):
        return "clusterDNS"
    if any(host == known.host for known in (*facts.control_plane_endpoint, *facts.advertise_addresses)):
        return "controlPlane"
    if address:
        if any(address == known for known, _ in facts.api_service_addresses()):
            return "kubernetesAPI"
        for word, ranges in (
            ("services", facts.service_cidrs),
            ("pods", facts.pod_cidrs),
            ("nodes", facts.node_cidrs),
        ):
            if ranges.holding(address):
                return word
    return "nodes" if host in facts.node_hosts() else ""


def distinct(calls: Iterable[Call]) -> list[Call]:
    first_of_each: dict[tuple[str, str, OwnRoute | None], Call] = {}
    for call in calls:
        first_of_each.setdefault((call.purpose, call.label, call.own), call)
    return list(first_of_each.values())


def configured_call(destination: Destination, purpose: str, facts: Facts, origin: Location, symptom: str = "") -> Call:
    """A call to a destination that a node's file names."""
    return replace(call_anywhere(destination, purpose, facts, origin), symptom=symptom, source="configured")
