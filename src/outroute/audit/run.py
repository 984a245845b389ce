"""Audit one cluster."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from outroute.audit.causes import cause_findings
from outroute.audit.coverage import covered, unseen
from outroute.audit.model import Audit
from outroute.audit.rules import RULES
from outroute.audit.scene import Scene
from outroute.audit.silencing import Silencer
from outroute.cluster.findings import Finding, worst_first
from outroute.cluster.inventory import Inventory
from outroute.cluster.judge import Expectations, Flow, judge
from outroute.formats.prose import counted
from outroute.routing.decision import Decision

if TYPE_CHECKING:
    from outroute.plan.model import Plan

UNSEEN = Decision("unknown", "the sources do not show its settings")


def run_audit(inventory: Inventory, plan: "Plan | None" = None, ignored: Sequence[str] = ()) -> Audit:
    """`ignored` holds `RULE` or `RULE:COMPONENT`."""
    scene = Scene(inventory, plan)
    silencer = Silencer(ignored, scene)
    findings = list(cause_findings(scene))
    findings += [finding for rule in RULES.values() if rule.check for finding in rule.check(scene)]
    shown: list[Finding] = []
    silenced: list[Finding] = []
    for finding in worst_first(_merged(findings)):
        (silenced if silencer.hides(finding) else shown).append(finding)
    return Audit(_flows(scene), shown, list(covered(scene)), list(unseen(scene)), silenced)


def _merged(findings: Iterable[Finding]) -> Iterator[Finding]:
    """The same fault on many nodes, or in several containers, is one finding."""
    alike: dict[tuple[str, str, str, str], list[Finding]] = {}
    for finding in findings:
        alike.setdefault((finding.rule, finding.severity, finding.component, finding.message), []).append(finding)
    for first, *others in alike.values():
        places = len({other.location for other in others} - {first.location})
        yield (
            replace(first, message=f"{first.message} It is the same in {counted(places, 'more place')}.")
            if places
            else first
        )


def _flows(scene: Scene) -> list[Flow]:
    flows: dict[tuple[str, str, str, str], Flow] = {}
    for caller in scene.callers:
        for flow in (verdict.flow for verdict in caller.verdicts):
            key = (caller.component, flow.call.purpose, flow.call.label, flow.decision.route)
            if key not in flows:
                flows[key] = Flow(caller.component, flow.call, flow.expectation, flow.decision)
    unseen_flows = (
        flow
        for name in scene.unseen_components
        for flow in judge(name, scene.catalog.of_component(name), lambda _: UNSEEN, Expectations("allowed"))
    )
    return sorted((*flows.values(), *unseen_flows), key=lambda flow: flow.component)
