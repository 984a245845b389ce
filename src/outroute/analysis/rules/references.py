"""References that nothing resolves: to a variable, to an object from a static pod, or to a client by its name."""

import re
from collections.abc import Iterator

from outroute.analysis.callers import Caller
from outroute.analysis.corrections import set_to, shown, subject_of
from outroute.analysis.findings import Finding
from outroute.analysis.fixes import DefineFirst, Fix
from outroute.analysis.model import Analysis
from outroute.analysis.rules.rule import Cause
from outroute.analysis.variables import LIST_NAMES, PROXY_NAMES, is_template, late_values
from outroute.cluster.process import Setting
from outroute.cluster.workloads import CLIENT_ANNOTATION
from outroute.errors import suggest
from outroute.programs.hooks.kapp_controller import TOKEN
from outroute.programs.model import Form
from outroute.routing.clients import CLIENTS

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
        # A `$` in credentials are part of the password.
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
        edit = DefineFirst(variable, names[0], setting.origin)
        return Fix((edit,)) if variable in caller.process.settings else str(edit)
    if known:
        return set_to(caller, names, setting.text.replace(match.group(), known))
    return f"Write the value itself in place of {shown(match.group())}."


def _is_reference(setting: Setting) -> bool:
    return setting.value is None and setting.syntax == "pod" and not setting.pod_field


def static_pod_reference(analysis: Analysis) -> Iterator[Finding]:
    for caller in analysis.callers:
        unread = [(name, s) for name, s in caller.settings.items() if _is_reference(s)]
        if caller.process.form is Form.STATIC_POD and unread:
            name, setting = unread[0]
            message = f"{name} refers to a Secret or ConfigMap, which a static pod cannot use."
            fix = "Write the value itself, and keep credentials in a relay."
            symptom = "the pod never starts, or has no mirror pod"
            yield Finding(
                "static-pod-reference", "warning", caller.component, message, fix, None, setting.origin, symptom
            )


def unknown_client(analysis: Analysis) -> Iterator[Finding]:
    for caller in analysis.callers:
        workload = caller.process.workload
        if workload and (name := str(workload.annotations.get(CLIENT_ANNOTATION) or "")) and name not in CLIENTS:
            message = f"The annotation `{CLIENT_ANNOTATION}` names no known client, so the client is guessed."
            location = workload.manifest.location.at(
                *workload.template_path, "metadata", "annotations", CLIENT_ANNOTATION
            )
            yield Finding(
                "unknown-client",
                "warning",
                caller.component,
                message,
                f"Correct it: {suggest(name, CLIENTS)}",
                None,
                location,
            )
