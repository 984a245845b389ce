"""Put a plan together."""

from collections.abc import Iterator

from outroute.cluster.calls import IN_TREE_HOSTS, in_tree_cloud
from outroute.cluster.components import Form
from outroute.cluster.findings import Finding, worst_first
from outroute.cluster.misroutes import misroute_findings
from outroute.plan.bystanders import bystander_findings, guarded_units
from outroute.plan.checks import grant_findings, scope_findings, unsure_findings
from outroute.plan.cures import cure
from outroute.plan.flows import plan_flows
from outroute.plan.gaps import gap_findings
from outroute.plan.grants import Grant
from outroute.plan.model import Pending, Plan
from outroute.plan.planner import CLOUD_GROUP, Planner
from outroute.plan.relay_checks import cloud_api_findings, relay_reach_findings
from outroute.plan.scopes import ResolvedScope
from outroute.policy.vocabulary import ALIASES, GROUPS


def build_plan(planner: Planner) -> Plan:
    seen: dict[str, Grant] = {}
    for workload in planner.inventory.workloads:
        if workload.name not in seen and (grant := planner.grant_workload(workload)):
            seen[workload.name] = grant
    grants: dict[str, Grant] = {}
    findings: list[Finding] = []
    for scope in planner.scopes:
        own = _grants_of(planner, scope, [grant for grant in seen.values() if grant.scope is scope], set(grants))
        grants |= own
        findings += scope_findings(scope, next(iter(own), scope.name), planner.facts)
        findings += cloud_api_findings(scope, next(iter(own), scope.name), planner.facts)
        findings += _matches_nothing(planner, scope, own)
    flows = list(plan_flows(planner, grants))
    members = {w.name: w.component.name for w in planner.inventory.workloads if w.component}
    findings += misroute_findings(
        flows, lambda flow: cure(flow, grants.get(flow.component), members.get(flow.component, flow.component))
    )
    findings += [finding for grant in grants.values() for finding in grant_findings(grant)]
    findings += gap_findings(grants.values())
    findings += [finding for grant in grants.values() for finding in relay_reach_findings(grant)]
    findings += [*unsure_findings(flows, grants), *bystander_findings(planner, grants)]
    pending = [
        Pending(scope.name, word, not any(word in g.pending for g in grants.values() if g.scope is scope))
        for scope in planner.scopes
        for word in scope.pending
    ]
    return Plan(planner, grants, guarded_units(planner, grants), flows, worst_first(findings), pending)


def _grants_of(planner: Planner, scope: ResolvedScope, seen: list[Grant], taken: set[str]) -> dict[str, Grant]:
    """A scope's members in the order that it lists them. Those that the sources lack are planned unseen."""
    workloads = {grant.component: grant for grant in seen}
    in_sources = {workload.component.name for workload in planner.inventory.workloads if workload.component}
    grants = {}
    for name in _members(planner, scope, in_sources):
        if name in workloads:
            grants[name] = workloads[name]
        elif name not in in_sources and (grant := planner.grant_component(name)) and grant.scope is scope:
            grants[name] = grant
    grants |= workloads
    pods = scope.stated.workloads
    if pods and not workloads:
        name = f"{','.join(pods.namespaces) or '*'}/*"
        name += f" ({scope.name})" if name in taken else ""
        grants[name] = planner.grant_unseen_pods(scope, name)
    return grants


def _members(planner: Planner, scope: ResolvedScope, in_sources: set[str]) -> Iterator[str]:
    for member in scope.stated.components:
        if member != CLOUD_GROUP:
            yield from GROUPS.get(member, (ALIASES.get(member, member),))
            continue
        in_tree = [name for name in IN_TREE_HOSTS if in_tree_cloud(name, planner.facts)]
        yield from in_tree if in_tree or in_sources.intersection(GROUPS[member]) else [member]


def _matches_nothing(planner: Planner, scope: ResolvedScope, grants: dict[str, Grant]) -> Iterator[Finding]:
    inventory = planner.inventory
    if inventory.is_empty or any(g.workload or name in planner.facts.components for name, g in grants.items()):
        return
    if CLOUD_GROUP in grants and any(name in planner.facts.components for name in GROUPS[CLOUD_GROUP]):
        return
    # Manifests and kubeadm's configuration say nothing of a node's own programs.
    if not inventory.trees and any(grant.form not in (Form.POD, Form.STATIC_POD) for grant in grants.values()):
        return
    yield Finding(
        "scope-matches-nothing",
        "warning",
        next(iter(grants), scope.name),
        f"Scope `{scope.name}` matches nothing in the given sources.",
        "Check its components, namespaces and labels, or add the source that holds them.",
        location=scope.location,
    )
