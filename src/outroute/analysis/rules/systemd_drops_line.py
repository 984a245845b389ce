"""A line that systemd drops, or reads otherwise than it is written."""

import re
from collections.abc import Iterator

from outroute.analysis.callers import Caller
from outroute.analysis.evidence import path_on_node, without_embedded_prefix
from outroute.analysis.fixes import Fix, RewriteLine
from outroute.analysis.model import Analysis
from outroute.analysis.rules.rule import Cause
from outroute.cluster.effective.units import is_own_path
from outroute.cluster.process import Process, RejectedLine, Setting
from outroute.formats.assignments import intended_variables
from outroute.formats.prose import some_of

_DOUBLE = " Where *** stands, write each % of the credentials as %%."
# What systemd does with the variables, and what the user must mind beside the corrected line.
_EFFECTS = {
    "specifier": ("drops {}: it reads a percent sign as the start of a specifier, unless written %%", _DOUBLE),
    "altered": (
        "alters {}: it replaces a percent sign and the letter after it, as a specifier, unless written %%",
        _DOUBLE,
    ),
    "syntax": (
        "drops {}: the line has an unclosed quote or a bare backslash",
        " Write a backslash in credentials as %%5C.",
    ),
    "not-an-assignment": ("cuts or drops {}: a space splits the assignment, which needs quotes round the whole", ""),
    "curly-quotes": ("drops {}: it takes only straight quotes, and these are typographic ones", ""),
    "export": ("drops {}: an environment file is no shell script, and knows no `export`", ""),
    "section": ("ignores {}: the line is not under the right section header", " Put it under `[{section}]`."),
    "directive": ("ignores {}: the line does not start with a directive that it knows there", ""),
}


def systemd_drops_line(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    process = caller.process
    yield from _quoted_together(caller)
    by_cause: dict[tuple[str, str], list[RejectedLine]] = {}
    for rejected in process.rejected_lines:
        by_cause.setdefault((rejected.location.file + rejected.location.subject, _reason(rejected)), []).append(
            rejected
        )
    for (_, cause), lines in by_cause.items():
        first = lines[0]
        where = path_on_node(process.tree, first.location)
        if cause == "missing-file":
            if "prox" in first.text.lower() or is_own_path(first.text):
                message = (
                    f"{where} names the environment file {first.text}, which is missing, so the service cannot start."
                )
                yield Cause(message, "Create the file, or put `-` in front of its path.", first.location)
            continue
        meant = {name: value for rejected in lines for name, value in intended_variables(rejected.text).items()}
        lost = {name: value for name, value in meant.items() if _is_lost(process, name, value, lines)}
        if not lost:
            continue
        effect, advice = _EFFECTS[cause]
        place = Setting("", first.location, syntax=first.syntax)
        yield Cause(
            f"In {where}, systemd {effect.format(some_of(list(lost)))}.",
            _rewritten(lost, place, advice.format(section="Manager" if first.syntax == "manager" else "Service")),
            first.location,
            changes=as_the_program_gets(lost, process),
            symptom="407 Proxy Authentication Required" if cause == "altered" else "the setting has no effect",
        )


def _reason(rejected: RejectedLine) -> str:
    if rejected.syntax == "file" and rejected.text.startswith("export"):
        return "export"
    is_curly = rejected.cause == "not-an-assignment" and re.search(r"[\u201c\u2018]\w+=", rejected.text)
    return "curly-quotes" if is_curly else rejected.cause


def _quoted_together(caller: Caller) -> Iterator[Cause]:
    for name, setting in caller.settings.items():
        if holds_assignments(setting):
            meant = intended_variables(f"{setting.written_name or name}={setting.text}")
            yield Cause(
                f"In {path_on_node(caller.process.tree, setting.origin)}, one pair of quotes holds several "
                f"assignments, so systemd takes them all for the value of {name}.",
                _rewritten(meant, setting),
                setting.origin,
                changes=as_the_program_gets(meant, caller.process),
                is_inherited=bool(setting.inherited_from),
            )


def _rewritten(variables: dict[str, str], place: Setting, advice: str = "") -> Fix:
    edits = (RewriteLine((name,), _meant(value), place.origin, place.syntax) for name, value in variables.items())
    return Fix(tuple(edits), after=advice.strip())


def _meant(value: str) -> str:
    return value.replace("%%", "%").replace("\\\\", "\\").replace("\\", "%5C")


def holds_assignments(setting: Setting) -> bool:
    return setting.syntax in ("unit", "manager") and " " in setting.text and bool(intended_variables(setting.text))


def _is_lost(process: Process, name: str, value: str, lines: list[RejectedLine]) -> bool:
    if without_embedded_prefix(name) != name and not process.embedded_in:
        return False
    setting = process.settings.get(without_embedded_prefix(name))
    if setting is None or setting.written == "":
        return True
    # A value that is set again somewhere stronger does not miss the line.
    is_replaced = all(setting.origin != rejected.location for rejected in lines) and not setting.inherited_from
    return setting.text != value.replace("%%", "%") and not is_replaced


def as_the_program_gets(variables: dict[str, str], process: Process) -> dict[str, str]:
    return {
        without_embedded_prefix(name) if process.embedded_in else name: _meant(value)
        for name, value in variables.items()
    }
