"""A reference to a variable, in a place where nothing expands it."""

import re
from collections.abc import Iterator

from outroute.analysis.callers import Caller
from outroute.analysis.corrections import set_to, shown, subject_of
from outroute.analysis.fixes import Fix
from outroute.analysis.model import Analysis
from outroute.analysis.rules.rule import Cause
from outroute.analysis.variables import LIST_NAMES, PROXY_NAMES, is_template, late_values
from outroute.cluster.process import Setting
from outroute.programs.hooks.kapp_controller import TOKEN

_REFERENCE = re.compile(rf"\$\(([^)]*)\)|\$\{{(\w+)[^}}]*\}}|\$(\w+)|({TOKEN})|<no value>|\{{\{{.*?\}}\}}")
_WHY = {
    "pod": "the kubelet expands only `$(NAME)`, and only with a variable that is defined before it",
    "config-map": "nothing is expanded in a ConfigMap's value",
    "secret": "nothing is expanded in a Secret's value",
    "pam": "nothing is expanded in /etc/environment",
}


def unexpanded_variable(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    process, holders = caller.process, dict[str, list[str]]()
    for name in (*LIST_NAMES, *PROXY_NAMES):
        value = caller.settings[name].value if name in caller.settings else None
        if value and _REFERENCE.search(value) and not (process.spec and caller.env[name] is None):
            holders.setdefault(value, []).append(name)
    for value, names in holders.items():
        setting = caller.settings[names[0]]
        # A `$` in a login is part of the password.
        for match in _REFERENCE.finditer(value, value.rfind("@") + 1):
            variable = next(filter(None, match.groups()), "").removeprefix("KAPPCTRL_")
            if match[1] in setting.awaits:
                continue
            if is_template(process, match.group()):
                message = (
                    f"{shown(match.group())} in {subject_of(caller, names)} is a placeholder that is not filled in."
                )
                yield Cause(message, "Audit the manifests after their variables are substituted.", setting.origin)
                continue
            known = process.env.get(variable) or late_values(process, analysis.facts).get(variable) or ""
            known = "" if _REFERENCE.search(known) else known
            why = "kapp-controller fills it in from 0.30 on, and once" if match[4] else _why(setting)
            yield Cause(
                f"{shown(match.group())} in {subject_of(caller, names)} stays as it is written: {why}.",
                _fix(caller, names, match, variable, known),
                setting.origin,
                changes=dict.fromkeys(names, (caller.env[names[0]] or "").replace(match.group(), known)),
                is_inherited=bool(setting.inherited_from),
            )


def _why(setting: Setting) -> str:
    return _WHY.get(setting.syntax, "systemd and the program expand no variables in it")


def _fix(caller: Caller, names: list[str], match: re.Match[str], variable: str, known: str) -> Fix | str:
    setting = caller.settings[names[0]]
    if setting.syntax == "pod" and variable and match[1] is None:
        return set_to(caller, names, setting.text.replace(match.group(), f"$({variable})"))
    if setting.syntax == "pod" and variable:
        return f"Define {variable} before {names[0]} in `env`."
    if known:
        return set_to(caller, names, setting.text.replace(match.group(), known))
    return f"Write the value itself in place of {shown(match.group())}."
