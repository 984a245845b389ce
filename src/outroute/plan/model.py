"""A finished plan."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from outroute.cluster.findings import Finding
from outroute.cluster.judge import Flow
from outroute.plan.auto_entries import settling_field
from outroute.plan.grants import Grant
from outroute.plan.planner import Planner


@dataclass(frozen=True)
class Pending:
    scope: str
    word: str
    is_bound_later: bool  # Every component of the scope fills it in when it starts.

    @property
    def entry(self) -> str:
        return f"auto:{self.word}"

    @property
    def field(self) -> str:
        """The policy's field that would settle it."""
        return settling_field(self.word)


@dataclass(frozen=True)
class Plan:
    planner: Planner
    grants: dict[str, Grant]  # By component, in the order of the policy.
    # Services outside every scope, each with the variables that it must not inherit.
    guarded_units: dict[str, tuple[str, ...]]
    flows: list[Flow]
    findings: list[Finding]
    pending: list[Pending]

    def refusals(self, written: Iterable[Grant], bound_later: Collection[str] = ()) -> list[Finding]:
        """Why a target must not write these grants. It can itself resolve the words in `bound_later`."""
        errors = [f for f in self.findings if f.severity == "error" and f.component in self.grants]
        return errors + waiting_findings(self.flows, written, bound_later)

    def waiting(self, bound_later: Collection[str] = ()) -> list[Pending]:
        """The pending entries that nothing fills in. A target itself resolves the words in `bound_later`."""
        return [item for item in self.pending if not item.is_bound_later and item.word not in bound_later]

    def other_than(self, grants: Iterable[Grant]) -> list[str]:
        """The scoped components that are not among these."""
        names = {grant.component for grant in grants}
        return [name for name in self.grants if name not in names]

    def warnings(self, beside: Iterable[Finding], unreached: Collection[str] = ()) -> list[Finding]:
        """What a target shows, unless its own findings say the same. An error outside every scope stops no target."""
        said = {(finding.rule, finding.component) for finding in beside if finding.severity == "warning"}
        return [
            replace(finding, severity="warning")
            for finding in self.findings
            if finding.severity == "warning" or (finding.severity == "error" and finding.component not in self.grants)
            if (finding.rule, finding.component) not in said and finding.component not in unreached
        ]


def waiting_findings(
    flows: Iterable[Flow], grants: Iterable[Grant], bound_later: Collection[str] = ()
) -> list[Finding]:
    """One for each pending entry that a call of these grants needs."""
    waiting = {(grant.component, word) for grant in grants for word in grant.pending if word not in bound_later}
    findings = []
    for flow in flows:
        key = (flow.component, flow.call.needs)
        if key in waiting and flow.decision.route == "unknown" and not flow.call.is_optional:
            waiting.remove(key)
            findings.append(_waits(flow))
    return findings


def _waits(flow: Flow) -> Finding:
    word, call = flow.call.needs, flow.call
    return Finding(
        "pending-entry",
        "error",
        flow.component,
        f"auto:{word} is pending, this target cannot fill it in later, and the call to {call.label} "
        f"({call.purpose}) needs it.",
        f"State `{settling_field(word)}` in the policy, or add a source that holds it with -f or --root.",
        call.label,
    )
