"""Something that the user should know, and what to do about it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from outroute.analysis.fixes import Fix
from outroute.location import Location

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    component: str
    message: str  # Names the one entry or destination at fault, and never a password.
    fix: Fix | str | None = None  # Text, where no edit can say what to do.
    destination: str | None = None
    location: Location | None = None
    symptom: str | None = None  # The failure as the user sees it.
    forceable: bool = True  # Whether --force may write in spite of it.
    affects: tuple[tuple[str, str], ...] = ()  # The flows that it explains, by component and destination.
    is_planned: bool = False  # It is about settings that a plan gives, and not about those that were found.
    evidence: tuple[str, ...] = ()  # What logs and the cluster's own messages show of it, quoted.
    others: tuple[str, ...] = ()  # The components that suffer from the same cause, beside `component`.

    @property
    def components(self) -> tuple[str, ...]:
        return (self.component, *self.others)


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Within a severity, those with evidence come first."""
    return sorted(dict.fromkeys(findings), key=lambda f: (SEVERITIES.index(f.severity), not f.evidence))
