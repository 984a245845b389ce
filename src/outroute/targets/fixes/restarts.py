"""What has to be restarted before changed files count."""

from collections.abc import Iterator, Sequence

from outroute.analysis.callers import Caller
from outroute.analysis.model import Analysis
from outroute.analysis.rules.nodes_differ import node_name
from outroute.formats.prose import some_of
from outroute.programs.model import Form
from outroute.targets.node.systemd import RELOAD

_ROLLING_KINDS = ("Deployment", "DaemonSet", "StatefulSet")


def restarts(before: Sequence[Analysis], after: Sequence[Analysis], done_on: Sequence[str] = ()) -> list[str]:
    """A sentence for each step. `done_on` has the roots of the nodes that were restarted."""
    old = {_identity(caller): caller for analysis in before for caller in analysis.callers}
    steps: dict[str, dict[str, None]] = {}
    for caller in (caller for analysis in after for caller in analysis.callers if caller.is_main):
        earlier = old.get(_identity(caller))
        if earlier is None or earlier.env != caller.env:
            tree = caller.process.tree
            for step in () if tree and tree.locate("/").file in done_on else _steps(caller, earlier or caller):
                steps.setdefault(step, {}).update({node_name(tree): None} if tree and not caller.process.spec else {})
    return [
        f"On {some_of(list(nodes))}: {step}" if nodes else step[0].upper() + step[1:] for step, nodes in steps.items()
    ]


def _identity(caller: Caller) -> tuple[object, ...]:
    process = caller.process
    where = process.location if process.container or process.spec else None
    node = process.tree.locate("/").file if process.tree else ""
    return caller.component, caller.is_main, process.unit, node, where and (where.file, where.subject, where.path)


def _steps(caller: Caller, earlier: Caller) -> Iterator[str]:
    process, workload = caller.process, caller.process.workload
    changed = [
        setting
        for each in (caller, earlier)
        for name, setting in each.settings.items()
        if caller.env.get(name) != earlier.env.get(name)
    ]
    if process.spec:
        yield f"apply {process.spec.location.subject}; what it has set up so far changes only when it is replaced."
    elif process.unit:
        reload = "systemctl daemon-reexec" if any(setting.syntax == "manager" for setting in changed) else RELOAD
        yield f"run `{reload}` and `systemctl restart {process.unit}`."
    elif process.form is Form.STATIC_POD and process.tree:
        yield f"the kubelet restarts {caller.component} as soon as its manifest changes there."
    elif process.form is Form.STATIC_POD:
        yield f"make the same change in the manifest of {caller.component} on each node; the kubelet then restarts it."
    elif workload:
        manifest = workload.manifest
        holders = list(dict.fromkeys(s.origin.subject for s in changed if s.syntax in ("config-map", "secret")))
        command = f"kubectl -n {manifest.namespace} rollout restart {manifest.kind.lower()}/{manifest.name}"
        if manifest.kind not in _ROLLING_KINDS:
            yield f"apply {some_of(holders) or manifest.location.subject}, and replace the pods of {caller.component}."
        elif holders:
            yield f"apply {some_of(holders)}, and run `{command}`."
        else:
            yield f"apply {manifest.location.subject}, which replaces its pods."
    elif any(setting.syntax == "pam" for setting in changed):
        yield "/etc/environment reaches new logins only."
