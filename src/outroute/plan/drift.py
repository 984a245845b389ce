"""Settings that are not what the policy's plan gives."""

import re
from collections.abc import Collection, Iterator
from itertools import islice

from outroute.analysis.callers import Caller
from outroute.analysis.corrections import differences
from outroute.analysis.findings import Finding
from outroute.analysis.intended_entries import intended_entries_of
from outroute.analysis.model import Analysis
from outroute.analysis.rules.rule import worst_checks_first
from outroute.analysis.scopes import ResolvedScope
from outroute.analysis.variables import LIST_NAMES, PROXY_NAMES, bound_env, proxies_in, route_settings
from outroute.cluster.calls.service_names import is_top_level_domain
from outroute.cluster.effective.start_script import after_start_script
from outroute.cluster.hooks import hook_of
from outroute.cluster.process import Process, Setting
from outroute.plan.model import Plan
from outroute.plan.overlay import Overlay
from outroute.plan.pod_relays import uses_host_network
from outroute.programs.catalog import BUILT_IN
from outroute.programs.model import Form
from outroute.routing.clients.node import OPT_IN

_FIX = "Carry the policy out again, with `outroute apply`, `render` or `inject`"
# An entry for Services: `orders`, `.shop` or `orders.shop`. Which there are depends on the sources that were given.
_SERVICE_WORD = re.compile(r"\*?\.?[a-z0-9-]+(\.[a-z0-9-]+)?(:\d+)?")


def drift_findings(analysis: Analysis, plan: Plan) -> Iterator[Finding]:
    """`analysis` is of the cluster as it is."""
    after = Overlay(plan.planner, plan.grants, replaces_own=True).over(analysis.inventory)
    started = (each for p in after.configured_processes for each in hook_of(p.program).start(p, after))
    planned = {_identity(process): process for process in started}
    for caller in (caller for caller in analysis.callers if caller.is_main):
        process = planned.get(_identity(caller.process))
        if caller.process.form is Form.COMMAND and caller.process.arguments:
            continue  # One boot command, which the policy does not write.
        if process and process.planned_scope:
            yield from islice(_scoped(caller, after_start_script(process), plan), 1)
        elif not (caller.scope and process):
            yield from islice(_unscoped(caller), 1)


def _identity(process: Process) -> tuple[object, ...]:
    return process.component, process.unit, process.location, process.container is None


def _unscoped(caller: Caller) -> Iterator[Finding]:
    for name in proxies_in(caller.env):
        # The plan itself reports what a package manager or an embedded runtime takes over.
        source = caller.settings[name].inherited_from
        if not (source and (caller.process.form is Form.HOST or source in BUILT_IN.distributions)):
            message = f"It is in no scope of the policy, but {name} is set."
            yield _finding(caller, message, "Remove its proxy settings, or add it to a scope.", caller.settings[name])


def _scoped(caller: Caller, planned: Process, plan: Plan) -> Iterator[Finding]:
    process, scope = caller.process, plan.planner.by_name[planned.planned_scope]
    wanted = {
        n: _without_credentials(n, v)
        for n, v in bound_env(planned, route_settings(planned), plan.planner.facts).items()
    }
    actual = {
        name: _without_credentials(name, value)
        for name, value in caller.env.items()
        if name in wanted or name not in OPT_IN
    }
    if process.spec and process.spec.group == "kops.k8s.io":
        # kops sets these in lower case only.
        wanted = {n: value for n, value in wanted.items() if n not in ("HTTP_PROXY", "HTTPS_PROXY") or n in actual}
    if caller.routing.relay and process.workload and uses_host_network(process.workload):
        # On the host's network each pod's relay has a port of its own.
        wanted |= {name: value for name, value in actual.items() if name in PROXY_NAMES or name.endswith("Port")}
    words = {word for env in (actual, wanted) for name in LIST_NAMES for word in re.split("[,|]", env.get(name) or "")}
    ignored = {
        word for word in words if process.form is Form.POD and _is_for_services(word, scope, plan.planner.namespaces)
    }
    # What was pending when the plan was made, or what a platform adds, is there on top.
    allows_more = bool(scope.pending or process.spec) or any(s.written_name for s in caller.settings.values())
    for name, how in differences(actual, wanted, "in the plan", ignored=ignored, allows_more=allows_more):
        right = f": it gives `{name}={wanted[name]}`" if wanted.get(name) else ""
        yield _finding(caller, f"{how}.", f"{_FIX}{right}.", caller.settings.get(name))
    for name, value in proxies_in(caller.env).items():
        # A package manager has credentials of its own, and takes its variables from the shell.
        is_own = name in PROXY_NAMES and not (process.form is Form.HOST and caller.settings[name].inherited_from)
        if scope.credentials and not scope.relay_port and "@" not in value and is_own:
            yield _finding(
                caller, f"{name} has no credentials, but has them in the plan.", f"{_FIX}.", caller.settings[name]
            )


def _is_for_services(word: str, scope: ResolvedScope, namespaces: Collection[str]) -> bool:
    entries = intended_entries_of(word) if _SERVICE_WORD.fullmatch(word) else ()
    if not entries or any(each.name == entries[0].name for each in scope.listed.entries):
        return False
    ending = entries[0].name.rpartition(".")[2]
    return bool(entries[0].port) or not is_top_level_domain(ending) or ending in namespaces


def _without_credentials(name: str, value: str | None) -> str | None:
    if value and "@" in value:
        return f"{value.partition('://')[0]}://{value.rpartition('@')[2]}"
    return value


def _finding(caller: Caller, message: str, fix: str, setting: Setting | None) -> Finding:
    failing = [check.flow.call for check in worst_checks_first(caller.faults) if check.severity == "error"]
    location = setting.origin if setting else caller.process.location
    destination = failing[0].label if failing else None
    return Finding(
        "policy-drift", "error" if failing else "warning", caller.component, message, fix, destination, location
    )
