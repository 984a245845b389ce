"""Read access logs as calls that were observed."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from outroute.cluster.inventory import Inventory
from outroute.cluster.log_clients import LogClients
from outroute.cluster.observation import Observation
from outroute.cluster.traffic import MOST_REQUESTS, LogSummary, Traffic
from outroute.errors import InputError, suggest
from outroute.formats.access_log import FORMATS, roles_of
from outroute.formats.prose import counted, some_of
from outroute.location import Location
from outroute.routing.destination import Network
from outroute.sources.files import display_name
from outroute.sources.lines import read_lines

_SHOWN = 60  # Characters of a line that is not understood.


@dataclass(frozen=True)
class Logs:
    paths: tuple[str, ...]
    fields: tuple[str, ...] = ()  # The names of the columns, for logs without a header.
    component: str = ""  # That made every request in them.
    clients: tuple[Network, ...] = ()  # More addresses of this cluster.
    progress: Callable[[str], None] = field(default=lambda text: None, compare=False)

    def __post_init__(self) -> None:
        if self.fields and not roles_of(self.fields):
            raise InputError("--log-fields must name a `client` column, and a `url` or `host` one; write - for others")


def add_logs(inventory: Inventory, logs: Logs) -> None:
    components = {process.component for process in inventory.configured_processes}
    components |= inventory.catalog.components.keys() if components else set()
    if logs.component and components and logs.component not in components:
        raise InputError(f"--log-component names nothing in the sources: {suggest(logs.component, sorted(components))}")
    clients = LogClients(inventory, logs.component, logs.clients)
    traffic = Traffic(clients, logs.fields)
    for path in dict.fromkeys(logs.paths):
        summary = traffic.read(display_name(path), read_lines(path, logs.progress))
        if summary.unread and not (summary.requests or summary.foreign) and summary.unread > summary.understood / 10:
            raise InputError(f"has no line that is understood; the formats are {FORMATS}", Location(summary.name))
        others = f", and {summary.foreign:,} of other machines, which are left out" if summary.foreign else ""
        inventory.notes.append(f"The log {summary.name}: {counted(summary.requests, 'request')}{others}.")
        inventory.skipped += (f"{summary.name}: {gap}" for gap in _gaps(summary, clients, logs))
    observations = traffic.observations()
    inventory.observations = [*inventory.observations, *observations]
    inventory.skipped += _doubts(observations)


def _doubts(observations: list[Observation]) -> Iterator[str]:
    for doubt in dict.fromkeys(each.origin.doubt for each in observations if each.origin.doubt):
        unplaced = [each for each in observations if each.origin.doubt == doubt]
        requests = counted(sum(each.count for each in unplaced), "request")
        origins = list(dict.fromkeys(each.origin.name for each in unplaced))
        yield f"the callers of {requests} from {some_of(origins, 3)}. {doubt}"


def _gaps(summary: LogSummary, clients: LogClients, logs: Logs) -> Iterator[str]:
    if summary.unread:
        number, line = summary.first_unread
        # It ends before anything that could be a password or a query.
        start = re.split(r"://|[?@=]|(?i:authorization|passw)|\S*@", line[:1000], maxsplit=1)[0][:_SHOWN]
        yield f"{counted(summary.unread, 'line')} not understood; the first is line {number:,}: {start}..."
    if summary.over_limit:
        yield f"{summary.over_limit:,} requests after the first {MOST_REQUESTS:,} that differ; give a shorter period"
    if summary.foreign and not (summary.requests and clients.knows_nodes):
        yield (
            f"the requests of {', '.join(summary.foreign_clients)} and other unknown clients; "
            "if those are this cluster's nodes or its NAT gateway, name them with --log-client"
        )
    if not (summary.requests or summary.foreign):
        yield "holds no request"
    elif summary.requests and not (summary.has_times or logs.component or clients.takes_all):
        yield "has no times that can be read, so an address is taken for the pod that has it now"
