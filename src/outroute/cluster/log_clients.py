"""Who is behind a client address in a proxy's log."""

from collections.abc import Sequence

from outroute.cluster.activity import Owner, PodAddress
from outroute.cluster.inventory import Inventory
from outroute.cluster.observation import Origin
from outroute.formats.access_log import Request, parse_time
from outroute.routing.destination import Network, parse_address, unmapped

# Clocks differ, and a tunnel is logged when it closes.
_SLACK_SECONDS = 60
_SHARED = "A node's address stands for its own programs, and for pods whose addresses it translates."


class LogClients:
    """`component` made every request. `ranges` are more addresses of this cluster, such as a NAT gateway's."""

    def __init__(self, inventory: Inventory, component: str = "", ranges: Sequence[Network] = ()) -> None:
        self._facts, self._activity = inventory.facts, inventory.activity
        self._component, self._ranges = component, ranges
        self._names = workload_names(inventory)
        self._pods = {
            address: own
            for address, holders in self._activity.addresses.items()
            if (own := [holder for holder in holders if holder.owner in self._names])
        }
        self._nodes = {known.host: known.host for known in self._facts.advertise_addresses}
        for node in self._facts.nodes.values():
            self._nodes |= dict.fromkeys((node.name, *(host for _, host in node.addresses)), node.name)
        self.knows_nodes = bool(self._facts.nodes or self._facts.node_cidrs or ranges)
        self.takes_all = not (self.knows_nodes or self._pods)

    def origin(self, request: Request, time: float | None) -> Origin | None:
        """None for another machine."""
        if self._component:
            return Origin(self._component)
        host = _host_of(request.client)
        address = parse_address(host)
        if host.startswith("pod/"):
            return self.of_pod(host.removeprefix("pod/")) or Origin(
                host.replace("/", " "), "The sources lack that pod."
            )
        if host in self._nodes:
            return Origin(f"node {self._nodes[host]}", _SHARED, request.scope)
        if host in self._pods:
            return self._holder(host, self._pods[host], time)
        if request.route and address and address.is_loopback:
            doubt = "The relay's log does not say which process called; --log-component does."
            return Origin(f"relay {request.scope}".strip(), doubt, request.scope)
        if address and self._facts.pod_cidrs.holding(address):
            return Origin(f"pod {host}", "No pod in the sources has that address.", request.scope)
        if address and self._facts.node_cidrs.holding(address):
            return Origin(f"node {host}", _SHARED, request.scope)
        if self.takes_all or (address and any(address in network for network in self._ranges)):
            return Origin(f"client {host}", "The sources do not show who is behind that address.", request.scope)
        return None

    def of_pod(self, name: str) -> Origin | None:
        """By a pod's name alone, as `kubectl logs --prefix` gives it."""
        owners = {owner for (_, pod), owner in self._activity.owners.items() if pod == name}
        # Without the pods themselves: a pod's name is its workload's, and one or two random parts.
        stems = (name, name.rsplit("-", 1)[0], name.rsplit("-", 2)[0])
        owners = owners or {owner for owner in self._names if owner[1] in stems}
        names = {self._names[owner] for owner in owners if owner in self._names}
        return Origin(names.pop()) if len(names) == 1 else None

    def _holder(self, address: str, holders: list[PodAddress], time: float | None) -> Origin:
        names = {self._names[holder.owner] for holder in holders if time is None or _held_at(holder, time)}
        if len(names) == 1:
            return Origin(names.pop())
        why = f"{' and '.join(sorted(names))} have both had it" if names else "another pod had it at that time"
        return Origin(f"pod {address}", f"That address is reused: {why}.")


def workload_names(inventory: Inventory) -> dict[Owner, str]:
    return {(workload.manifest.namespace, workload.owner): workload.name for workload in inventory.workloads}


def _held_at(holder: PodAddress, time: float) -> bool:
    since, until = parse_time(holder.since), parse_time(holder.until)
    return (since is None or time >= since - 1) and (until is None or time <= until + _SLACK_SECONDS)


def _host_of(client: str) -> str:
    host = client.strip('"').lower()
    if not parse_address(host) and host.rpartition(":")[2].isdigit():
        host = host.rpartition(":")[0]
    address = parse_address(host.strip("[]"))
    return str(unmapped(address)) if address else host
