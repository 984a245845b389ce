"""Results as findings: one for each cause, however many calls share it."""

from collections.abc import Callable, Mapping

from outroute.analysis.findings import Finding, Severity, worst_first
from outroute.analysis.flows import Flow
from outroute.probe.attempts import Attempt
from outroute.probe.verdicts import Result, Verdict

Weigh = Callable[[Flow, Result], Severity]


def usual_severity(flow: Flow, result: Result) -> Severity:
    return "error" if result.is_failure and not flow.call.is_optional else "warning"


def result_findings(
    flows: Mapping[Attempt, list[Flow]], results: Mapping[Attempt, Result], weigh: Weigh = usual_severity
) -> list[Finding]:
    findings: dict[tuple[Result, Severity], Finding] = {}
    for attempt, result in results.items():
        for flow in flows[attempt] if result.verdict is not Verdict.OK else ():
            cure, severity = result.cure, weigh(flow, result)
            if attempt.way.proxy and flow.expectation.route == "direct" and not result.is_about_proxy:
                entry = f"auto:{flow.call.needs}" if attempt.is_inside and flow.call.needs else attempt.destination.host
                cure = f"It ought to go direct, as {flow.expectation.why}: add `{entry}` to noProxy."
            destination = None if result.is_about_proxy else flow.call.label
            finding = Finding(result.verdict.value, severity, flow.component, result.detail, cure, destination)
            findings.setdefault((result, severity), finding)
    return worst_first(findings.values())
