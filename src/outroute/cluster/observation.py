"""A call that really happened, as a log or an error message shows it."""

from dataclasses import dataclass

from outroute.location import Location
from outroute.routing.decision import Route
from outroute.routing.destination import Destination
from outroute.symptoms.explanation import Explanation
from outroute.symptoms.patterns import Verdict


@dataclass(frozen=True)
class Origin:
    """Who made a call, as far as that can be told."""

    name: str  # A component; or else a node, a pod or an address.
    doubt: str = ""  # Why it names no component, as a sentence.
    scope: str = ""  # That of the relay which logged it.


@dataclass(frozen=True)
class Observation:
    origin: Origin
    destination: Destination | None  # An error may name none.
    route: Route
    count: int
    location: Location
    failure: Verdict | None = None  # How it last ended, if not well.
    failures: int = 0
    error: Explanation | None = None  # Where an error message shows it, and not an access log.
