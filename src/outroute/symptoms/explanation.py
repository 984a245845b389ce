"""The errors in a text, each with its diagnoses, and with its repeats counted."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace

from outroute.routing.destination import Destination
from outroute.symptoms.diagnosis import Diagnosis, FailedCall
from outroute.symptoms.reading import Symptom, symptoms_in

MOST_DIAGNOSES = 3
_MOST_ERRORS = 1000  # That differ. A log with more has a destination in each.


@dataclass(frozen=True)
class Trace:
    """What the sources add."""

    setting: str
    location: str
    is_fault: bool  # The setting needs its fix, whichever way the call then failed.


@dataclass(frozen=True)
class Explanation:
    """One error, however often it came."""

    diagnoses: tuple[Diagnosis, ...]  # The likeliest first. None, if nothing shows a proxy fault.
    destination: Destination | None
    proxy: Destination | None
    component: str
    quote: str
    line: int
    count: int = 1
    note: str = ""  # Why there is no diagnosis, or what else the text fits.
    is_unrelated: bool = False
    printed_by: str = ""
    trace: Trace | None = None

    @property
    def is_certain(self) -> bool:
        return len(self.diagnoses) == 1 and not self.note

    @property
    def command(self) -> str | None:
        """Run where the error came from, it shows which step fails."""
        if self.is_certain or self.is_unrelated or (self.trace and self.trace.is_fault):
            return None
        through = ["--proxy", self.proxy.url] if self.proxy else []
        url = self.destination.url if self.destination else "URL"
        return shlex.join(["curl", "-sSv", "-o", "/dev/null", "--max-time", "10", *through, url])


def explain_all(lines: Iterable[str], proxy: Destination | None = None, component: str = "") -> list[Explanation]:
    errors = (explain(symptom, proxy) for symptom in symptoms_in(lines))
    return summed_up(replace(error, component=component or error.component) for error in errors)


def summed_up(errors: Iterable[Explanation]) -> list[Explanation]:
    """Repeats are counted. What is certain comes first, and then what came most often."""
    alike: dict[object, Explanation] = {}
    for new in errors:
        key = (new.diagnoses, new.destination, new.component, new.note)
        if known := alike.get(key):
            alike[key] = replace(known, count=known.count + new.count)
        elif len(alike) < _MOST_ERRORS or (new.diagnoses and len(alike) < 2 * _MOST_ERRORS):
            alike[key] = new
    return sorted(alike.values(), key=lambda e: (not e.diagnoses, e.is_unrelated, not e.is_certain, -e.count))


def explain(symptom: Symptom, given_proxy: Destination | None = None) -> Explanation:
    """`given_proxy` is the one that the client was set to use, if that is known."""
    call = FailedCall(symptom, given_proxy)
    diagnoses = call.diagnoses()[:MOST_DIAGNOSES]
    quote = symptom.quotes.get(call.event, "")
    return Explanation(
        tuple(diagnoses),
        call.destination,
        call.proxy,
        symptom.component,
        quote,
        symptom.line,
        symptom.count,
        call.note,
        call.is_unrelated,
        symptom.printed_by,
    )
