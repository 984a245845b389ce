"""The failed calls that a cluster's own messages tell of."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from outroute.cluster.activity import Message
from outroute.cluster.inventory import Inventory
from outroute.cluster.log_clients import workload_names
from outroute.cluster.observation import Observation, Origin
from outroute.location import Location
from outroute.symptoms.explanation import Explanation, explain_all

UNNAMED = Origin("unknown", "The message does not say who made the call.")


def reported_failures(inventory: Inventory) -> Iterator[Observation]:
    names = workload_names(inventory)
    errors_in = cache(lambda text: explain_all(text.splitlines()))
    for message in inventory.activity.messages:
        for error in errors_in(message.text):
            # A program that prints a webhook's failure only passes on what the API server told it.
            name = error.component or (names.get(message.printed_by, "") if message.printed_by else "")
            name = name or _controller(message, inventory)
            if error.diagnoses:
                error = replace(error, count=error.count * message.count)
                yield observation_of(error, Origin(name) if name else UNNAMED, message.location)


def observation_of(error: Explanation, origin: Origin, location: Location) -> Observation:
    first, *others = error.diagnoses
    is_sure = not error.note and all(other.route == first.route for other in others)
    route = first.route if is_sure else "unknown"
    return Observation(origin, error.destination, route, error.count, location, first.verdict, error.count, error)


def _controller(message: Message, inventory: Inventory) -> str:
    """The one component that acts on the message's object, or that signed it."""
    names = {
        process.component
        for process in inventory.processes
        if (process.program and any(resource.kind == message.kind for resource in process.program.resources))
        or (process.workload and message.reporter == process.workload.owner)
    }
    return names.pop() if len(names) == 1 else ""
