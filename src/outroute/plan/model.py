"""A finished plan."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from outroute.analysis.analyze import analyze
from outroute.analysis.auto_entries import settling_field
from outroute.analysis.coverage import unseen
from outroute.analysis.findings import Finding, worst_first
from outroute.analysis.flows import Flow
from outroute.analysis.model import Analysis
from outroute.cluster.process import Process
from outroute.cluster.tree import Tree
from outroute.plan.checks import unsure_findings
from outroute.plan.grants import Grant
from outroute.plan.overlay import Overlay
from outroute.plan.planner import Planner
from outroute.plan.unscoped import kept_settings_findings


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
    checks: list[Finding]  # About the policy and its spelled values, whatever the calls.
    pending: list[Pending]
    judged: Analysis | None = None  # Of what a target has written, in place of the plan's own.
    replaces_own: bool = False  # As under `inject --replace`.

    @cached_property
    def analysis(self) -> Analysis:
        """The audit of the cluster as it will be."""
        overlay = Overlay(self.planner, self.grants, replaces_own=self.replaces_own)
        return self.judged or analyze(overlay.over(self.planner.inventory), self.planner)

    @property
    def flows(self) -> list[Flow]:
        return self.analysis.flows

    @cached_property
    def findings(self) -> list[Finding]:
        # What a container in a scope gets wrong by its own settings is not the policy's error.
        found = (
            replace(f, severity="warning")
            if f.severity == "error" and f.component in self.grants and not f.is_planned
            else f
            for f in self.analysis.findings
        )
        kept = kept_settings_findings(self.analysis.configured, self.planner.catalog, self.grants)
        return worst_first([*self.checks, *found, *unsure_findings(self.flows, self.grants), *kept])

    @property
    def unseen(self) -> list[str]:
        return list(unseen(self.analysis))

    def as_written(
        self, replaced: Callable[[Process], bool], written: list[Process], trees: Sequence[Tree] = ()
    ) -> "Plan":
        """The same plan, judged on the processes that a target is about to write, in place of the `replaced` ones."""
        inventory = self.planner.inventory
        processes = [*(process for process in inventory.processes if not replaced(process)), *written]
        inventory = replace(inventory, processes=processes, trees=list(trees or inventory.trees))
        after = Overlay(self.planner, self.grants).over(inventory, set(map(id, written)))
        return replace(self, judged=analyze(after, self.planner))

    def _stops_writing(self, finding: Finding) -> bool:
        return finding.severity == "error" and finding.is_planned

    def refusals(self, written: Iterable[Grant], bound_later: Collection[str] = ()) -> list[Finding]:
        """Why a target must not write these grants. It can itself resolve the words in `bound_later`."""
        return [*filter(self._stops_writing, self.findings), *waiting_findings(self.flows, written, bound_later)]

    def waiting(self, bound_later: Collection[str] = ()) -> list[Pending]:
        """The pending entries that nothing fills in. A target itself resolves the words in `bound_later`."""
        return [item for item in self.pending if not item.is_bound_later and item.word not in bound_later]

    def other_than(self, grants: Iterable[Grant]) -> list[str]:
        """The scoped components that are not among these."""
        names = {grant.component for grant in grants}
        return [name for name in self.grants if name not in names]

    def warnings(self, beside: Iterable[Finding], unreached: Collection[str] = ()) -> list[Finding]:
        """What a target shows, unless its own findings say the same. Errors that it does not cause count too."""
        components = (workload.name for workload in self.planner.inventory.workloads if workload.component)
        concerned = {*self.grants, *self.planner.catalog.components, *components, *(f.component for f in self.checks)}
        said = {(finding.rule, finding.component) for finding in beside if finding.severity == "warning"}
        return [
            replace(finding, severity="warning")
            for finding in self.findings
            if finding.severity != "info" and not self._stops_writing(finding) and finding.component in concerned
            if (finding.rule, finding.component) not in said and finding.component not in unreached
        ]


def plan_of_one(planner: Planner, grant: Grant, processes: Sequence[Process]) -> Plan:
    """One grant alone, judged on these processes, which have its settings."""
    return Plan(planner, {grant.component: grant}, {}, [], [], analyze(planner.inventory, planner, only=processes))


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


def pending_note(entries: Iterable[str]) -> str:
    return f"Still pending, and so left out: {', '.join(entries)}. Give their facts with -f, or in `spec.cluster`."
