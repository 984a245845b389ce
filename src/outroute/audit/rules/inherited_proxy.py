"""A proxy in the control plane that no call needs."""

from collections.abc import Iterator

from outroute.audit.callers import Caller
from outroute.audit.rules.rule import Rule, worst_and_surest_first
from outroute.audit.scene import Scene
from outroute.audit.site import is_written_by_outroute, proxy_server
from outroute.audit.variables import proxies_in
from outroute.cluster.findings import Finding

_CONTROL_PLANE = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "etcd")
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


def _check(scene: Scene) -> Iterator[Finding]:
    for caller in scene.callers:
        proxies = proxies_in(caller.env) if caller.component in _CONTROL_PLANE else {}
        if not proxies or not caller.calls or _is_wanted(caller, scene, next(iter(proxies))):
            continue
        name, value = next(iter(proxies.items()))
        setting, server = caller.settings[name], proxy_server(value)
        how, fix = _SOURCES.get(setting.inherited_from, _SOURCES[""])
        # With a list of its own, a failing call is down to the entry that it lacks.
        faults = [] if caller.lists else worst_and_surest_first(caller.faults)
        failing = [verdict.flow.call for verdict in faults if verdict.severity == "error"]
        yield Finding(
            RULE.slug,
            "error" if failing else "warning",
            caller.component,
            f"It has inherited the proxy{f' {server}' if server else ''} {how}, but makes no known outside call.",
            _CLOUD_DIRECTOR if setting.syntax == "field" else fix.format(names=" ".join(proxies)),
            failing[0].label if failing else None,
            setting.origin,
            failing[0].symptom or None if failing else "each new inside destination fails until it is listed",
        )


def _is_wanted(caller: Caller, scene: Scene, name: str) -> bool:
    process, setting = caller.process, caller.settings[name]
    if caller.routing.relay or scene.scope_of(process) or is_written_by_outroute(process):
        return True
    # kops and OpenShift give it on purpose, and so does whoever writes extraEnvs or a unit's own line.
    is_stated = not process.container and not setting.inherited_from
    has_use = any(v.flow.decision.route == "proxy" and not v.wrong for v in caller.verdicts)
    return bool(is_stated or has_use or "kops" in scene.facts.installer)


RULE = Rule(
    "inherited-proxy",
    "The control plane has a proxy that none of its calls needs.",
    "Take the variables out, and run kubeadm without them.",
    check=_check,
)
