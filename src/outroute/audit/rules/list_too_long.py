"""A value that is too long for its reader."""

from collections.abc import Iterator

from outroute.audit.callers import Caller
from outroute.audit.corrections import subject_of
from outroute.audit.rules.rule import Cause, Rule
from outroute.audit.scene import Scene
from outroute.cluster.findings import Severity
from outroute.formats.etc_environment import OLD_PAM_LINE_LIMIT, PAM_LINE_LIMIT
from outroute.routing.variables import VARIABLE_LIMIT

_LIMITS: tuple[tuple[int, str, Severity, str], ...] = (
    (VARIABLE_LIMIT, "", "error", "Linux starts no program with it"),
    (PAM_LINE_LIMIT, "shell", "warning", "Linux-PAM before 1.6 cannot read that line"),
    (OLD_PAM_LINE_LIMIT, "shell", "info", "Linux-PAM before 1.4 cannot read that line"),
)


def _causes(caller: Caller, scene: Scene) -> Iterator[Cause]:
    for bypass in caller.lists:
        size = len(f"{bypass.names[0]}={bypass.text}\n")
        for limit, component, severity, effect in _LIMITS:
            if size > limit and component in ("", caller.component):
                message = f"{subject_of(caller, bypass.names)} is too long: from {limit:,} bytes on, {effect}."
                symptom = None if component else "argument list too long"
                fix = "List ranges in place of single addresses, or use the relay."
                yield Cause(message, fix, bypass.setting.origin, severity, symptom=symptom)
                break


RULE = Rule(
    "list-too-long",
    "A bypass list is too long for its reader.",
    "List ranges in place of single addresses, or use the relay.",
    _causes,
)
