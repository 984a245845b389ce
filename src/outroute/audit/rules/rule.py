"""What a rule consists of."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from outroute.audit.callers import Caller, Verdict
from outroute.audit.scene import Scene
from outroute.cluster.findings import Finding, Severity
from outroute.location import Location


@dataclass(frozen=True)
class Cause:
    """A broken setting. It accounts for each misrouted call that its cure sets right, and is as bad as they are."""

    message: str
    fix: str
    location: Location
    # Its severity while no known call suffers from it. None: it is then not worth a word.
    severity: Severity | None = "warning"
    clients: tuple[str, ...] = field(default=(), kw_only=True)  # Those that the message names.
    mended: Mapping[str, str] = field(default_factory=dict, repr=False)  # The settings that the fix changes.
    symptom: str | None = None
    is_inherited: bool = False  # Then whoever hands it down is told, unless a call suffers.


@dataclass(frozen=True)
class Rule:
    slug: str
    summary: str
    advice: str
    # Either looks at one program's settings, or at the whole cluster once those have been looked at.
    causes: Callable[[Caller, Scene], Iterable[Cause]] | None = None
    check: Callable[[Scene], Iterable[Finding]] | None = None


def worst_and_surest_first(verdicts: Iterable[Verdict]) -> list[Verdict]:
    return sorted(verdicts, key=lambda v: (v.severity != "error", v.flow.call.is_example, bool(v.failing)))


def the_call(verdict: Verdict) -> str:
    call = verdict.flow.call
    return f"{'a' if call.is_example else 'the'} call to {call.label} ({call.purpose})"


def and_the_others(verdicts: Sequence[Verdict], most: int = 2) -> str:
    """The sentence about all but the first."""
    _, *labels = dict.fromkeys(verdict.flow.call.label for verdict in verdicts)
    if not labels:
        return ""
    *first, last = [*labels[:most], f"{len(labels) - most:,} more"] if len(labels) > most else labels
    return f" The same holds for {', '.join(first)}{' and ' * bool(first)}{last}."
