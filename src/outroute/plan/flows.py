"""Judge a plan by running each client's model on the very values that will be written."""

from collections.abc import Iterator, Mapping

from outroute.cluster.calls import component_calls
from outroute.cluster.calls.call import Side
from outroute.cluster.components import COMPONENTS, DISTRIBUTIONS, Form
from outroute.cluster.discovery.kops import EGRESS_COMPONENTS, egress_environment
from outroute.cluster.effective.distributions import server_bypass
from outroute.cluster.facts import Facts
from outroute.cluster.judge import Decide, Flow, decider, judge, through_relay
from outroute.plan.auto_entries import resolve_entries
from outroute.plan.bystanders import kept_settings
from outroute.plan.grants import Grant
from outroute.plan.planner import Planner
from outroute.plan.scopes import expectations_of, written_entries
from outroute.routing.clients.go import GO


def grant_decider(grant: Grant, facts: Facts, host: Grant | None = None) -> Decide:
    """Which way a component's calls go. `host` is the grant of the k3s or RKE2 that it is embedded in."""
    env = (_started_with(host, facts) if host else {}) | _started_with(grant, facts)
    decide = decider(grant.client, env, facts if grant.form is Form.POD else None)
    return through_relay(decide, grant.scope.router) if grant.relay_port else decide


def grant_flows(grant: Grant, facts: Facts, host: Grant | None = None) -> list[Flow]:
    decide = grant_decider(grant, facts, host)
    return judge(grant.component, grant.calls, decide, grant.scope.expectations, grant.pending)


def _started_with(grant: Grant, facts: Facts) -> dict[str, str]:
    env = grant.env()
    if grant.component in DISTRIBUTIONS and facts.flag(grant.component, "role") != "agent":
        env["NO_PROXY"] = server_bypass(env, facts)
    return env


def plan_flows(planner: Planner, grants: Mapping[str, Grant]) -> Iterator[Flow]:
    facts = planner.facts
    host = grants.get(planner.distribution or "")
    for name, grant in grants.items():
        yield from grant_flows(grant, facts, host if name == "containerd" else None)
    if host and "containerd" not in grants:
        calls = component_calls("containerd", facts)
        yield from judge("containerd", calls, grant_decider(host, facts), host.scope.expectations, host.pending)
    yield from _unscoped_flows(planner, grants, {*grants, *(["containerd"] if host else [])})


def _unscoped_flows(planner: Planner, grants: Mapping[str, Grant], judged: set[str]) -> Iterator[Flow]:
    """The components that the sources show, with the settings that they are left with."""
    facts, spec = planner.facts, planner.policy.spec
    bypass = resolve_entries(written_entries(spec.no_proxy, planner.location), facts)
    expectations = expectations_of(spec, bypass)
    of_workloads = {w.name: w.component.name for w in planner.inventory.workloads if w.component}
    # A cloud's controller goes by its workload's name. One that kops has yet to generate has none.
    catalog_names = {
        name: name
        for name in facts.components
        if not (COMPONENTS[name].cloud and (name in of_workloads.values() or planner.scope_of(name)))
    }
    catalog_names |= of_workloads
    processes = {process.component: process for process in reversed(planner.inventory.processes)}
    judged = judged | _reached_by_kops(planner, grants)
    for name, catalog_name in catalog_names.items():
        if name in judged or COMPONENTS[catalog_name].form is Form.HOST:
            continue
        process = processes.get(name)
        kept = kept_settings(process, grants) if process else {}
        decide = decider(GO, {variable: setting.value for variable, setting in kept.items()}, facts)
        calls = [
            call for call in component_calls(catalog_name, facts) if call.destinations or call.side is Side.OUTSIDE
        ]
        yield from judge(name, calls, decide, expectations)


def _reached_by_kops(planner: Planner, grants: Mapping[str, Grant]) -> set[str]:
    """Whatever the scopes, these get kops' egressProxy. `inject` reports that, and `audit` judges it."""
    clusters = [m for m in planner.inventory.manifests if (m.group, m.kind) == ("kops.k8s.io", "Cluster")]
    has_egress = clusters and ("bootstrap" in grants or any(map(egress_environment, clusters)))
    return set(EGRESS_COMPONENTS) if has_egress else set()
