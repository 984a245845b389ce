"""Trace misrouted calls to the broken settings behind them, so that one cause gives one finding."""

from collections.abc import Iterator

from outroute.audit.callers import Caller, Verdict
from outroute.audit.rules import RULES
from outroute.audit.rules.client_dependent import NAME_THE_CLIENT
from outroute.audit.rules.rule import Cause, and_the_others, the_call, worst_and_surest_first
from outroute.audit.scene import Scene
from outroute.cluster.findings import Finding, Severity
from outroute.cluster.misroutes import VERBS


def cause_findings(scene: Scene) -> Iterator[Finding]:
    """The faulty calls that no cause accounts for are left in `scene.unexplained`."""
    finders = [(rule.slug, rule.causes) for rule in RULES.values() if rule.causes]
    harmless = set()
    for caller in scene.callers:
        left = caller.faults
        process = caller.process
        # Thousands of pods may have the same settings, and what is fine in one is fine in all.
        likeness = (caller.routing, process.form, process.overridden) if process.container and not left else None
        if (caller.settings or process.tree or left or caller.is_java) and likeness not in harmless:
            causes = [(slug, cause) for slug, find in finders for cause in find(caller, scene)]
            if likeness and not causes and not _is_particular(caller):
                harmless.add(likeness)
            for slug, cause in causes:
                hurt = {id(verdict): verdict for verdict in left if _cures(cause, caller, verdict)}
                left = [verdict for verdict in left if id(verdict) not in hurt]
                if hurt:
                    yield _with_calls(slug, cause, caller, worst_and_surest_first(hurt.values()))
                elif cause.severity and caller.is_main and not (cause.is_inherited and _has_giver(caller)):
                    where = cause.location
                    yield Finding(
                        slug, cause.severity, caller.component, cause.message, cause.fix, None, where, cause.symptom
                    )
        scene.unexplained += [(caller, verdict) for verdict in left]


def _is_particular(caller: Caller) -> bool:
    """Whether more than its values decides what is wrong with it."""
    return caller.is_java or any(
        value is None or "127." in value or "localhost:" in value
        for name, value in caller.env.items()
        if "no_" not in name.lower()
    )


def _has_giver(caller: Caller) -> bool:
    return not caller.process.spec or caller.process.unit != ""


def _cures(cause: Cause, caller: Caller, verdict: Verdict) -> bool:
    if not cause.mended or verdict.wrong is None:
        return False
    after = caller.routing.changed(cause.mended).verdict(verdict.flow.call)
    # A call that no longer fails outright may still have a second fault, which the next audit shows.
    return after.wrong is None or (verdict.wrong.route == "error" and after.wrong.route != "error")


def _condition(failing: tuple[str, ...], named: tuple[str, ...]) -> str:
    if not failing:
        return "So"
    *others, last = failing
    if failing == named:
        return "If it uses one of those," if others else "If it uses that client,"
    return f"If its client is {', '.join(others)}{' or ' * bool(others)}{last},"


def _with_calls(slug: str, cause: Cause, caller: Caller, verdicts: list[Verdict]) -> Finding:
    first, call = verdicts[0], verdicts[0].flow.call
    assert first.wrong is not None
    condition = _condition(first.failing, cause.clients)
    message = f"{cause.message} {condition} {the_call(first)} {VERBS[first.wrong.route]}.{and_the_others(verdicts)}"
    severity: Severity = "error" if "error" in (first.severity, cause.severity) else "warning"
    fix = (
        f"{cause.fix} {NAME_THE_CLIENT}" if first.failing and caller.is_main and caller.process.container else cause.fix
    )
    symptom = call.symptom_on(first.wrong.route) or cause.symptom
    return Finding(slug, severity, caller.component, message, fix, call.label, cause.location, symptom)
