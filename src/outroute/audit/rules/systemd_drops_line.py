"""A line that systemd drops, or reads otherwise than it is written."""

import re
from collections.abc import Iterator

from outroute.audit.callers import Caller
from outroute.audit.corrections import assignment
from outroute.audit.rules.rule import Cause, Rule
from outroute.audit.scene import Scene
from outroute.audit.site import path_on_node
from outroute.cluster.effective.distributions import RUNTIME_PREFIX
from outroute.cluster.process import Damage, Process, Setting
from outroute.formats.loose_settings import intended_variables
from outroute.formats.prose import some_of

_DOUBLE = " Where *** stands, write each % of the login as %%."
# What systemd does with the variables, and what the user must mind beside the corrected line.
_EFFECTS = {
    "specifier": ("drops {}: it reads a percent sign as the start of a specifier, unless written %%", _DOUBLE),
    "altered": (
        "alters {}: it replaces a percent sign and the letter after it, as a specifier, unless written %%",
        _DOUBLE,
    ),
    "syntax": (
        "drops {}: the line has an unclosed quote or a bare backslash",
        " Write a backslash in a login as %%5C.",
    ),
    "not-an-assignment": ("cuts or drops {}: a space splits the assignment, which needs quotes round the whole", ""),
    "curly-quotes": ("drops {}: it takes only straight quotes, and these are typographic ones", ""),
    "export": ("drops {}: an environment file is no shell script, and knows no `export`", ""),
    "section": ("ignores {}: the line is not under the right section header", " Put it under `[{section}]`."),
    "directive": ("ignores {}: the line does not start with a directive that it knows there", ""),
}


def _causes(caller: Caller, scene: Scene) -> Iterator[Cause]:
    process = caller.process
    yield from _quoted_together(caller)
    by_cause: dict[tuple[str, str], list[Damage]] = {}
    for damage in process.damage:
        by_cause.setdefault((damage.location.file + damage.location.subject, _reason(damage)), []).append(damage)
    for (_, cause), damages in by_cause.items():
        first = damages[0]
        where = path_on_node(process.tree, first.location)
        if cause == "missing-file":
            if "prox" in first.text.lower() or "outroute" in first.text:
                message = (
                    f"{where} names the environment file {first.text}, which is missing, so the service cannot start."
                )
                yield Cause(message, "Create the file, or put `-` in front of its path.", first.location)
            continue
        meant = {name: value for damage in damages for name, value in intended_variables(damage.text).items()}
        lost = {name: value for name, value in meant.items() if _is_lost(process, name, value, damages)}
        if not lost:
            continue
        effect, advice = _EFFECTS[cause]
        place = Setting("", first.location, syntax=first.syntax)
        lines = " and ".join(f"`{assignment(name, value, place)}`" for name, value in lost.items())
        yield Cause(
            f"In {where}, systemd {effect.format(some_of(list(lost)))}.",
            f"Write {lines}." + advice.format(section="Manager" if first.syntax == "manager" else "Service"),
            first.location,
            mended=as_the_program_gets(lost, process),
            symptom="407 Proxy Authentication Required" if cause == "altered" else "the setting has no effect",
        )


def _reason(damage: Damage) -> str:
    if damage.syntax == "file" and damage.text.startswith("export"):
        return "export"
    is_curly = damage.cause == "not-an-assignment" and re.search(r"[\u201c\u2018]\w+=", damage.text)
    return "curly-quotes" if is_curly else damage.cause


def _quoted_together(caller: Caller) -> Iterator[Cause]:
    for name, setting in caller.settings.items():
        if holds_assignments(setting):
            meant = intended_variables(f"{setting.written_name or name}={setting.text}")
            yield Cause(
                f"In {path_on_node(caller.process.tree, setting.origin)}, one pair of quotes holds several "
                f"assignments, so systemd takes them all for the value of {name}.",
                "Write " + " and ".join(f"`{assignment(n, value, setting)}`" for n, value in meant.items()) + ".",
                setting.origin,
                mended=as_the_program_gets(meant, caller.process),
                is_inherited=bool(setting.inherited_from),
            )


def holds_assignments(setting: Setting) -> bool:
    return setting.syntax in ("unit", "manager") and " " in setting.text and bool(intended_variables(setting.text))


def _is_lost(process: Process, name: str, value: str, damages: list[Damage]) -> bool:
    if name.startswith(RUNTIME_PREFIX) and process.component != "containerd":
        return False
    setting = process.settings.get(name.removeprefix(RUNTIME_PREFIX))
    if setting is None or setting.written == "":
        return True
    # A value that is set again somewhere stronger does not miss the line.
    is_replaced = all(setting.origin != damage.location for damage in damages) and not setting.inherited_from
    return setting.text != value.replace("%%", "%") and not is_replaced


def as_the_program_gets(variables: dict[str, str], process: Process) -> dict[str, str]:
    prefix = RUNTIME_PREFIX if process.component == "containerd" else ""
    return {
        name.removeprefix(prefix): value.replace("%%", "%").replace("\\", "%5C") for name, value in variables.items()
    }


RULE = Rule(
    "systemd-drops-line",
    "systemd drops or alters a proxy setting.",
    'Write `Environment="NAME=value"` under `[Service]` with each % doubled, or use a file of plain NAME=value lines.',
    _causes,
)
