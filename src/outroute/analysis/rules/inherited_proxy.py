"""A proxy in the control plane that no call needs."""

from collections.abc import Iterator

from outroute.analysis.callers import Caller
from outroute.analysis.evidence import proxy_server
from outroute.analysis.findings import Finding
from outroute.analysis.fixes import Fix, RemoveSettings
from outroute.analysis.model import Analysis
from outroute.analysis.rules.rule import worst_checks_first
from outroute.analysis.variables import proxies_in
from outroute.routing.variables import is_proxy_variable

_SOURCES = {
    "systemd": ("from systemd's DefaultEnvironment", "Add `UnsetEnvironment={names}` to its unit."),
    "shell": ("from /etc/environment", "Add `UnsetEnvironment={names}` to its unit."),
    "kubeadm": ("from kubeadm's environment", "Run `unset {names}` before kubeadm."),
    "rke2": ("from RKE2", "Give RKE2 the variables with the prefix CONTAINERD_, so that only image pulls get them."),
    "": (
        "most likely from the shell that ran its installer",
        "Remove the variables from it, and run `unset {names}` before the next `kubeadm init`, `join` or `upgrade`.",
    ),
}
_CLOUD_DIRECTOR = "Leave proxyConfigSpec empty, and write containerd's drop-in with the machines' `files`."


def inherited_proxy(analysis: Analysis) -> Iterator[Finding]:
    for caller in analysis.callers:
        program = caller.process.program
        # Of those that call only the cluster, these are the ones that an installer or systemd starts.
        proxies = proxies_in(caller.env) if program and program.inside_only and program.units else {}
        if not proxies or not caller.calls or _is_wanted(caller, analysis, next(iter(proxies))):
            continue
        name, value = next(iter(proxies.items()))
        setting, server = caller.settings[name], proxy_server(value)
        how, fix = _SOURCES.get(setting.inherited_from, _SOURCES[""])
        # With a list of its own, a failing call is down to the entry that it lacks.
        faults = [] if caller.lists else worst_checks_first(caller.faults)
        failing = [check.flow.call for check in faults if check.severity == "error"]
        yield Finding(
            "inherited-proxy",
            "error" if failing else "warning",
            caller.component,
            f"It has inherited the proxy{f' {server}' if server else ''} {how}, but makes no known outside call.",
            _removal(caller) or (_CLOUD_DIRECTOR if setting.syntax == "field" else fix.format(names=" ".join(proxies))),
            failing[0].label if failing else None,
            setting.origin,
            failing[0].symptom or None if failing else "each new inside destination fails until it is listed",
        )


def _removal(caller: Caller) -> Fix | None:
    """Only without a list. Whoever wrote one may rely on the proxy for a call that the sources do not show."""
    settings = {name: s for name, s in caller.settings.items() if is_proxy_variable(name)}
    needs_proxy = any(
        check.flow.expectation.route == "proxy" and check.flow.call.destinations for check in caller.checks
    )
    if caller.lists or needs_proxy or any(s.syntax != "pod" or s.inherited_from for s in settings.values()):
        return None
    note = f"Run `unset {' '.join(settings)}` before the next `kubeadm init`, `join` or `upgrade`."
    return Fix((RemoveSettings(tuple(settings), next(iter(settings.values())).origin),), after=note)


def _is_wanted(caller: Caller, analysis: Analysis, name: str) -> bool:
    process, setting = caller.process, caller.settings[name]
    if caller.routing.relay or caller.scope or process.is_managed:
        return True
    # kops and OpenShift give it on purpose, and so does whoever writes extraEnvs or a unit's own line.
    is_stated = not process.container and not setting.inherited_from
    has_use = any(c.flow.decision.route == "proxy" and not c.wrong for c in caller.checks)
    return bool(is_stated or has_use or "kops" in analysis.facts.installer)
