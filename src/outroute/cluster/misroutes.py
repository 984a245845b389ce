"""Turn faulty flows into findings: one for each cause, however many calls share it."""

from collections.abc import Callable, Iterable

from outroute.cluster.findings import Finding
from outroute.cluster.judge import Flow

_RULES = {"proxy": "inside-call-proxied", "direct": "outside-call-direct", "error": "call-fails"}
VERBS = {"proxy": "goes to the proxy", "direct": "goes direct", "error": "fails"}


def misroute_findings(flows: Iterable[Flow], cure: Callable[[Flow], str]) -> list[Finding]:
    """Calls of one component that go wrong the same way and have the same cure share a cause."""
    by_cause: dict[tuple[str, str, str | None, str], list[Flow]] = {}
    for flow in flows:
        if flow.fault:
            by_cause.setdefault((flow.component, flow.decision.route, flow.fault, cure(flow)), []).append(flow)
    return [_finding(same[0], len(same) - 1, fix) for (*_, fix), same in by_cause.items()]


def _finding(flow: Flow, others: int, fix: str) -> Finding:
    call, decision = flow.call, flow.decision
    message = f"The call to {call.label} ({call.purpose}) {VERBS[decision.route]}"
    message += f": {decision.reason}." if decision.route == "error" else f", but {flow.expectation.why}."
    if others:
        message += f" The same holds for {others} more call{'s' * (others > 1)}."
    assert flow.fault is not None
    rule = _RULES[decision.route]
    return Finding(
        rule, flow.fault, flow.component, message, fix, call.label, call.origin, call.symptom_on(decision.route)
    )
