"""A call that the client refuses to make, for a reason that no other rule names."""

from collections.abc import Iterator

from outroute.audit.callers import Caller, Verdict
from outroute.audit.rules.rule import Rule, and_the_others, the_call, worst_and_surest_first
from outroute.audit.scene import Scene
from outroute.cluster.findings import Finding


def _check(scene: Scene) -> Iterator[Finding]:
    groups: dict[tuple[Caller, str, str], list[Verdict]] = {}
    for caller, verdict in scene.unexplained:
        if verdict.wrong and verdict.wrong.route == "error" and not verdict.failing:
            groups.setdefault((caller, verdict.wrong.reason, verdict.wrong.variable or ""), []).append(verdict)
    for (caller, reason, variable), found in groups.items():
        first, *_ = verdicts = worst_and_surest_first(found)
        message = f"{reason}, so {the_call(first)} fails.{and_the_others(verdicts)}"
        location = caller.settings[variable].origin if variable in caller.settings else caller.process.location
        fix = f"Mend {variable or 'the setting'}; `outroute explain URL --env NAME=VALUE` tries a new value."
        severity, label = first.severity or "warning", first.flow.call.label
        yield Finding(
            RULE.slug, severity, caller.component, message, fix, label, location, first.flow.call.symptom or None
        )


RULE = Rule(
    "call-fails",
    "The client refuses its proxy settings, so a call fails before it is made.",
    "Mend the setting that the message names.",
    check=_check,
)
