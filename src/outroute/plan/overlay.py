"""The cluster as it will be: a plan's grants laid over the processes that exist."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from outroute.analysis.evidence import without_embedded_prefix
from outroute.cluster.calls.call import SERVICE_HOST
from outroute.cluster.effective.containers import container_processes
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process, Setting, Syntax, unseen_process
from outroute.cluster.tree import Tree
from outroute.cluster.workloads import Workload
from outroute.formats.java_options import merge_java_options, without_proxy_options
from outroute.plan.grants import Grant
from outroute.plan.planner import Planner
from outroute.programs.model import Form
from outroute.routing.clients.java import OPTION_VARIABLES, TOOL_OPTIONS
from outroute.routing.variables import COMMON_VARIABLES, is_proxy_variable

_COMMON = frozenset(COMMON_VARIABLES)
JAVA_VARIABLES = (*OPTION_VARIABLES, "JAVA_OPTS")


class Overlay:
    """With `replaces_own`, a container's own proxy settings give way, as under `inject --replace`."""

    def __init__(self, planner: Planner, grants: Mapping[str, Grant], *, replaces_own: bool = False) -> None:
        self._planner, self._grants, self._replaces_own = planner, grants, replaces_own
        self._by_unit: dict[str, list[tuple[Grant, str]]] = {}
        for grant in grants.values():
            for unit, prefix in grant.units:
                self._by_unit.setdefault(unit, []).append((grant, prefix))

    def over(self, inventory: Inventory, written: Collection[int] | None = None) -> Inventory:
        """`written` holds the ids of the processes that have their settings already. Nothing is added beside those."""
        seen = [p if written and id(p) in written else self.laid_over(p) for p in inventory.processes]
        described = [
            self.laid_over(process)
            for process in inventory.configured_processes[len(seen) :]
            if process.component not in self._planner.reached_by_kops or self._planner.scope_of(process.component)
        ]
        if written is None:
            seen += self._unseen([*seen, *described], inventory.trees)
        return replace(inventory, processes=seen, described=described)

    def _unseen(self, processes: Sequence[Process], trees: Sequence[Tree]) -> Iterator[Process]:
        """One for each grant that no process stands for."""
        units, components = {p.unit for p in processes}, {p.component for p in processes}
        tree = trees[0] if len(trees) == 1 else None
        for unit, [(grant, _), *_] in self._by_unit.items():
            if unit not in units:
                process = unseen_process(self._planner.catalog.by_unit[unit], grant.scope.location)
                yield self.laid_over(replace(process, form=Form.UNIT, unit=unit, tree=tree))
        for name, grant in self._grants.items():
            if name not in components and grant.program and not (grant.units or grant.workload):
                process = replace(unseen_process(grant.program, grant.scope.location), component=name)
                yield with_grant(replace(process, tree=tree if grant.form is Form.HOST else None), grant)

    def laid_over(self, process: Process) -> Process:
        if on_unit := self._by_unit.get(process.unit):
            planned = {n: s for grant, prefix in on_unit for n, s in planned_settings(grant, prefix).items()}
            scope = next((grant.scope.name for grant, prefix in on_unit if not prefix), "")
            kept = {n: s for n, s in process.settings.items() if without_embedded_prefix(n) not in _COMMON}
            return replace(process, settings=kept | planned, overridden=(), rejected_lines=(), planned_scope=scope)
        grant = self._grant_of(process)
        if grant is None:
            return self._without_grant(process)
        keeps_own = process.form is Form.POD and process.workload and not grant.is_in_config and _has_own_proxy(process)
        return self._without_grant(process) if keeps_own and not self._replaces_own else with_grant(process, grant)

    def as_written(self, process: Process) -> Process:
        """A process on a node whose files have just been written."""
        grants = [grant for grant, prefix in self._by_unit.get(process.unit, ())]
        grant = min(grants, key=lambda each: each.component != process.component) if grants else self._grant_of(process)
        return as_written(process, grant) if grant else process

    def _grant_of(self, process: Process) -> Grant | None:
        if process.workload:
            return self._planner.grant_workload(process.workload)
        grant = self._grants.get(process.component) or self._planner.grant_component(process.component)
        return None if grant and grant.units and process.unit else grant

    def _without_grant(self, process: Process) -> Process:
        """The settings that a process in no scope is left with."""
        if process.form is Form.STATIC_POD and process.program and process.program.component and not _opts_out(process):
            # The kubeadm target and `apply` take leaked variables out of the control plane.
            kept = {name: setting for name, setting in process.settings.items() if not is_proxy_variable(name)}
        else:
            blocked = blocked_sources(self._grants)
            kept = {n: s for n, s in process.settings.items() if not s.is_managed and s.inherited_from not in blocked}
        return process if len(kept) == len(process.settings) else replace(process, settings=kept)


def _opts_out(process: Process) -> bool:
    return process.workload is not None and process.workload.opts_out


def blocked_sources(grants: Mapping[str, Grant]) -> set[str]:
    """Those whose variables will reach no service outside a scope."""
    blocked = {"systemd", "shell"} if "systemd" in grants else {"shell"}.intersection(grants)
    # A machine's boot commands end by unsetting what they have exported.
    return blocked | {"kubeadm"} if any(grant.form is not Form.POD for grant in grants.values()) else blocked


def planned_settings(grant: Grant, prefix: str = "") -> dict[str, Setting]:
    syntax: Syntax = "field" if grant.is_in_config else "file"
    return {
        prefix + name: Setting(
            value,
            grant.scope.location,
            syntax=syntax,
            awaits=(SERVICE_HOST[2:-1],) if SERVICE_HOST in value else (),
            is_managed=True,
            planned_scope=grant.scope.name,
        )
        for name, value in grant.env().items()
    }


def _of_container(process: Process, grant: Grant) -> Grant:
    return (
        grant.containers.get(process.container.name, grant) if process.container and not grant.is_in_config else grant
    )


def with_grant(process: Process, grant: Grant) -> Process:
    planned = planned_settings(_of_container(process, grant))
    own = process.settings.get(TOOL_OPTIONS)
    if own and (ours := planned.pop(TOOL_OPTIONS, None)):
        merged = own.value is not None and merge_java_options(own.value, ours.value or "")
        planned[TOOL_OPTIONS] = own if merged is False else replace(ours, value=merged or "")
    replaced = {name.lower() for name in (*planned, *COMMON_VARIABLES)}
    kept = {n: s for n, s in process.settings.items() if n.lower() not in replaced and not s.is_managed}
    return replace(process, settings=kept | planned, overridden=(), rejected_lines=(), planned_scope=grant.scope.name)


def as_written(process: Process, grant: Grant) -> Process:
    """A process that a target has just written. A value that it put into a Secret is taken from the grant."""
    env, scope = _of_container(process, grant).env(), grant.scope.name
    is_ours = {name for name, s in process.settings.items() if s.is_managed or (name in env and s.value == env[name])}
    if not (process.is_managed or (process.form is Form.STATIC_POD and is_ours >= env.keys())):
        return process
    settings = {
        name: replace(s, value=env.get(name) if s.value is None else s.value, planned_scope=scope)
        if name in is_ours
        else s
        for name, s in process.settings.items()
    }
    return replace(process, settings=settings, planned_scope=scope)


def _has_own_proxy(process: Process) -> bool:
    return any(
        not setting.is_managed and is_own_proxy_setting(name, setting.value)
        for name, setting in process.settings.items()
    )


def is_own_proxy_setting(name: str, value: str | None) -> bool:
    """Empty means unset, and charts often leave such variables behind."""
    if name in JAVA_VARIABLES:
        return value is not None and without_proxy_options(value).split() != value.split()
    return value != "" and name.upper() in _COMMON


def written_processes(workload: Workload, data: dict[str, Any], planner: Planner) -> list[Process]:
    """The containers of a workload, once a mutation has made `data` of it."""
    grant, after = planner.grant_workload(workload), replace(workload, manifest=replace(workload.manifest, data=data))
    processes = container_processes(after, planner.inventory.store)
    if grant is None:
        return processes
    return [with_grant(process, grant) if grant.is_in_config else as_written(process, grant) for process in processes]
