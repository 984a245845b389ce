"""What a rule consists of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from outroute.analysis.callers import RouteCheck
from outroute.analysis.findings import Severity
from outroute.analysis.fixes import Fix
from outroute.formats.prose import listed
from outroute.location import Location

VERBS = {"proxy": "goes to the proxy", "direct": "goes direct", "error": "fails"}


@dataclass(frozen=True)
class Cause:
    """A broken setting. It accounts for each misrouted call that its fix sets right, and takes their severity."""

    message: str
    fix: Fix | str
    location: Location
    # Its severity while no known call suffers from it. With None it is then not reported.
    severity: Severity | None = "warning"
    clients: tuple[str, ...] = field(default=(), kw_only=True)  # Those that the message names.
    changes: Mapping[str, str] = field(default_factory=dict, repr=False)  # The settings that the fix changes.
    symptom: str | None = None
    is_inherited: bool = False  # Then it is reported on the process that passes it on, unless a call is affected.


@dataclass(frozen=True)
class Rule:
    name: str
    summary: str
    advice: str
    aliases: tuple[str, ...] = ()  # Earlier names, which --ignore still takes.


def worst_checks_first(checks: Iterable[RouteCheck]) -> list[RouteCheck]:
    return sorted(checks, key=lambda c: (c.severity != "error", c.flow.call.is_example, bool(c.failing)))


def the_call(check: RouteCheck) -> str:
    call = check.flow.call
    return f"{'a' if call.is_example else 'the'} call to {call.label} ({call.purpose})"


def other_calls_sentence(checks: Sequence[RouteCheck], most: int = 2) -> str:
    """The sentence about all but the first."""
    _, *labels = dict.fromkeys(check.flow.call.label for check in checks)
    if not labels:
        return ""
    named = [*labels[:most], f"{len(labels) - most:,} more"] if len(labels) > most else labels
    return f" This also applies to {listed(named)}."
