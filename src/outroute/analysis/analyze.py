"""The one `analyze()`, which every command asks for calls, routes, findings and fixes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from outroute.analysis.callers import Caller, RouteCheck
from outroute.analysis.findings import Finding, Severity, worst_first
from outroute.analysis.fixes import Fix, ReplaceValue, combined, with_note
from outroute.analysis.flows import Expectations, Flow
from outroute.analysis.model import Analysis
from outroute.analysis.rules import CAUSES, CHECKS
from outroute.analysis.rules.look_alikes import LOOKS_ALIKE
from outroute.analysis.rules.observed_calls import observed_findings
from outroute.analysis.rules.routes import NAME_THE_CLIENT
from outroute.analysis.rules.rule import VERBS, Cause, other_calls_sentence, the_call, worst_checks_first
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process
from outroute.formats.prose import counted, listed
from outroute.routing.decision import Decision

if TYPE_CHECKING:
    from outroute.analysis.scopes import AppliedPolicy

_UNSEEN = Decision("unknown", "the sources do not show its settings")


def analyze(
    inventory: Inventory, policy: "AppliedPolicy | None" = None, *, only: Sequence[Process] | None = None
) -> Analysis:
    """A policy says which way calls ought to go, and changes no setting. `only` narrows it to some processes."""
    analysis = Analysis(inventory, policy, only)
    findings = list(_cause_findings(analysis))
    findings += [finding for check in CHECKS for finding in check(analysis)]
    analysis.flows = _flows(analysis)
    findings = analysis.observed.confirm(merged(findings), analysis.flows)
    analysis.findings = worst_first([*findings, *observed_findings(analysis)])
    return analysis


def _flows(analysis: Analysis) -> list[Flow]:
    flows: dict[tuple[str, str, str, str], Flow] = {}
    for caller in analysis.callers:
        for flow in (check.flow for check in caller.checks):
            key = (caller.component, flow.call.purpose, flow.call.label, flow.decision.route)
            if key not in flows:
                flows[key] = Flow(caller.component, flow.call, flow.expectation, flow.decision, caller.planned_scope)
    judged = {caller.component for caller in analysis.callers}
    expectations = analysis.policy.unscoped_expectations if analysis.policy else Expectations("allowed")
    unknown = [
        Flow(process.component, call, expectations.of(call), _UNSEEN)
        for process in analysis.unseen_components
        if process.component not in judged
        for call in analysis.call_finder.built_in_calls(process)
    ]
    return sorted(
        (*flows.values(), *unknown, *analysis.observed.other_flows(analysis.callers)), key=lambda flow: flow.component
    )


def merged(findings: Iterable[Finding]) -> Iterator[Finding]:
    """The same fault on many nodes, or in several containers, is one finding."""
    alike: dict[tuple[str, str, str, str], list[Finding]] = {}
    for finding in findings:
        alike.setdefault((finding.rule, finding.severity, finding.component, finding.message), []).append(finding)
    for first, *others in alike.values():
        places = len({other.location for other in others} - {first.location})
        affects = tuple(dict.fromkeys(flow for each in (first, *others) for flow in each.affects))
        first = replace(first, affects=affects, fix=combined([f.fix for f in (first, *others)])) if others else first
        yield (
            replace(first, message=f"{first.message} The same fault is in {counted(places, 'more place')}.")
            if places
            else first
        )


def _cause_findings(analysis: Analysis) -> Iterator[Finding]:
    """Trace each misrouted call to the broken setting behind it, so that one cause gives one finding.

    The faulty calls that no cause accounts for are left in `analysis.unexplained`.
    """
    finders = CAUSES.items()
    harmless = set()
    for caller in analysis.callers:
        left = caller.faults
        process = caller.process
        # Thousands of pods may have the same settings, and what is fine in one is fine in all.
        shape = (
            (caller.routing, process.form, process.overridden, *_odd_names(caller))
            if process.container and not left
            else None
        )
        has_settings = caller.settings or process.tree or left or caller.is_java or _odd_names(caller)
        # A plan's own values are checked when they are spelled.
        if has_settings and not process.planned_scope and shape not in harmless:
            causes = [(name, cause) for name, find in finders for cause in find(caller, analysis)]
            if shape and not causes and not _depends_on_more_than_values(caller):
                harmless.add(shape)
            for name, cause in causes:
                affected = {id(check): check for check in left if _explains(cause, caller, check)}
                left = [check for check in left if id(check) not in affected]
                if affected:
                    yield _with_calls(name, cause, caller, worst_checks_first(affected.values()))
                elif (
                    cause.severity
                    and caller.is_main
                    and not (cause.is_inherited and _is_reported_at_its_source(caller))
                ):
                    where = cause.location
                    yield Finding(
                        name, cause.severity, caller.component, cause.message, cause.fix, None, where, cause.symptom
                    )
        analysis.unexplained += [(caller, check) for check in left]


def _odd_names(caller: Caller) -> list[str]:
    """Its variables that may be misspelt proxy variables."""
    return [name for name in caller.process.settings if name not in caller.settings and LOOKS_ALIKE.match(name)]


def _depends_on_more_than_values(caller: Caller) -> bool:
    """Whether more than its values decides what is wrong with it."""
    return caller.is_java or any(
        value is None or "127." in value or "localhost:" in value
        for name, value in caller.env.items()
        if "no_" not in name.lower()
    )


def _is_reported_at_its_source(caller: Caller) -> bool:
    return not caller.process.spec or caller.process.unit != ""


def _explains(cause: Cause, caller: Caller, check: RouteCheck) -> bool:
    if not cause.changes or check.wrong is None:
        return False
    after = caller.routing.changed(cause.changes).check(check.flow.call)
    # A call that no longer fails outright may still have a second fault, which the next audit shows.
    return after.wrong is None or (check.wrong.route == "error" and after.wrong.route != "error")


def _condition(failing: tuple[str, ...], named: tuple[str, ...]) -> str:
    if not failing:
        return "So"
    if failing == named:
        return "If it uses one of those," if len(failing) > 1 else "If it uses that client,"
    return f"If its client is {listed(failing, 'or')},"


def _with_calls(name: str, cause: Cause, caller: Caller, checks: list[RouteCheck]) -> Finding:
    first, call = checks[0], checks[0].flow.call
    assert first.wrong is not None
    condition = _condition(first.failing, cause.clients)
    message = f"{cause.message} {condition} {the_call(first)} {VERBS[first.wrong.route]}.{other_calls_sentence(checks)}"
    severity: Severity = "error" if "error" in (first.severity, cause.severity) else "warning"
    # A program's own settings have syntaxes of their own, in which only a value that is there is changed.
    is_in_place = isinstance(cause.fix, Fix) and all(isinstance(edit, ReplaceValue) for edit in cause.fix.edits)
    fix = str(cause.fix) if caller.own_route and not is_in_place else cause.fix
    fix = with_note(fix, NAME_THE_CLIENT if first.failing and caller.is_main and caller.process.container else "")
    symptom = call.symptom_on(first.wrong.route) or cause.symptom
    return Finding(
        name,
        severity,
        caller.component,
        message,
        fix,
        call.label,
        cause.location,
        symptom,
        affects=caller.affected(checks),
    )
