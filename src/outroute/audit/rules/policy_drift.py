"""Settings that are not what the policy's plan gives."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from outroute.audit.callers import Caller
from outroute.audit.comparison import differences
from outroute.audit.rules.rule import Rule, worst_and_surest_first
from outroute.audit.scene import Scene
from outroute.audit.variables import PROXY_NAMES, Env, java_properties, proxies_in
from outroute.cluster.calls.call import SERVICE_HOST
from outroute.cluster.components import COMPONENTS, DISTRIBUTIONS, Form
from outroute.cluster.effective.kapp import FETCHER
from outroute.cluster.findings import Finding
from outroute.cluster.judge import SOME_ADDRESS
from outroute.cluster.process import Setting

if TYPE_CHECKING:
    from outroute.plan.grants import Grant

_CURE = "Carry the policy out again, with `outroute apply`, `render` or `inject`"


def _check(scene: Scene) -> Iterator[Finding]:
    if scene.plan is None:
        return
    planner = scene.plan.planner
    for caller in (caller for caller in scene.callers if caller.is_main):
        if caller.component == "bootstrap" and caller.process.arguments:
            continue  # One boot command, which the policy does not write.
        workload = caller.process.workload
        grant = scene.plan.grants.get(caller.component)
        if workload and grant and planner.scope_of_workload(workload) is None:
            grant = None
        elif grant is None and caller.process.spec and COMPONENTS[caller.component].cloud:
            grant = planner.grant_component(caller.component)  # The plan has it under its group's name.
        if finding := _scoped(caller, grant, scene) if grant else _unscoped(caller):
            yield finding


def _unscoped(caller: Caller) -> Finding | None:
    # The plan itself reports what a package manager or an embedded runtime takes over from a scoped parent.
    passed_on = ("shell", *DISTRIBUTIONS) if caller.process.form is Form.HOST else DISTRIBUTIONS
    for name in proxies_in(caller.env):
        if caller.settings[name].inherited_from not in passed_on:
            message = f"It is in no scope of the policy, but {name} is set."
            return _finding(caller, message, "Remove its proxy settings, or add it to a scope.", caller.settings[name])
    return None


def _scoped(caller: Caller, grant: "Grant", scene: Scene) -> Finding | None:
    process = caller.process
    if process.component == "kapp-controller" and process.container and not caller.settings:
        names = [container.name for container in process.workload.containers] if process.workload else []
        if process.container.name != FETCHER and (FETCHER in names or len(caller.calls) < 2):
            return None
    wanted = _wanted(grant, scene)
    actual = {
        name: _without_login(name, value) for name, value in caller.env.items() if not _is_aside(caller, name, wanted)
    }
    # What was pending when the plan was made, or what the distribution adds, is there on top.
    allows_more = (
        bool(grant.pending or process.spec)
        or any(s.written_name or s.written == "" for s in caller.settings.values())
        or process.component in DISTRIBUTIONS
    )
    if process.spec and process.spec.group == "kops.k8s.io":
        wanted = {
            name: value for name, value in wanted.items() if name not in ("HTTP_PROXY", "HTTPS_PROXY") or name in actual
        }
    if process.unit.startswith(DISTRIBUTIONS) and "NO_PROXY" in actual and "no_proxy" not in actual:
        wanted.pop("no_proxy", None)  # A server merges it into NO_PROXY.
    if caller.routing.relay and process.workload and process.workload.spec.get("hostNetwork"):
        # On the host's network each pod's relay has a port of its own.
        wanted |= {name: value or "" for name, value in actual.items() if name in PROXY_NAMES or name.endswith("Port")}
    for name, how in differences(actual, wanted, "in the plan", allows_more=allows_more):
        right = f": it gives `{name}={wanted[name]}`" if wanted.get(name) else ""
        return _finding(caller, f"{how}.", f"{_CURE}{right}.", caller.settings.get(name))
    lacking = [name for name, value in proxies_in(caller.env).items() if "@" not in value and name in PROXY_NAMES]
    if grant.credentials and lacking:
        message = f"{lacking[0]} has no login, but has one in the plan."
        return _finding(caller, message, f"{_CURE}.", caller.settings[lacking[0]])
    return None


def _wanted(grant: "Grant", scene: Scene) -> dict[str, str]:
    api = next((str(address) for address, _ in scene.facts.api_service_addresses()), SOME_ADDRESS.host)
    env = {name: value.replace(SERVICE_HOST, api) for name, value in grant.env().items()}
    for name in [name for name in env if name.endswith("_OPTIONS")]:
        options = Setting(env.pop(name), grant.scope.location)
        env |= {key: setting.value or "" for key, setting in java_properties(options, name)}
    return env


def _is_aside(caller: Caller, name: str, wanted: Env) -> bool:
    """Settings that are not the policy's to give."""
    setting = caller.settings.get(name)
    is_passed_on = setting is not None and setting.inherited_from in ("shell", *DISTRIBUTIONS)
    is_added = setting is not None and setting.written == "" and caller.component in DISTRIBUTIONS
    return name not in wanted and (name.startswith("NODE_") or is_passed_on or is_added or setting is None)


def _without_login(name: str, value: str | None) -> str | None:
    if value and "@" in value:
        return f"{value.partition('://')[0]}://{value.rpartition('@')[2]}"
    return value


def _finding(caller: Caller, message: str, fix: str, setting: Setting | None) -> Finding:
    failing = [verdict.flow.call for verdict in worst_and_surest_first(caller.faults) if verdict.severity == "error"]
    location = setting.origin if setting else caller.process.location
    destination = failing[0].label if failing else None
    return Finding(RULE.slug, "error" if failing else "warning", caller.component, message, fix, destination, location)


RULE = Rule(
    "policy-drift",
    "A program's settings are not what the policy gives it.",
    "Carry the policy out again, or change the policy to say what is wanted.",
    check=_check,
)
