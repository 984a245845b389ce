"""Put a plan together."""

from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.calls import IN_TREE_HOSTS, in_tree_cloud
from outroute.cluster.components import Form
from outroute.cluster.discovery.kops import EGRESS_COMPONENTS
from outroute.cluster.effective.kapp import CONFIG_NAME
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
from outroute.plan.pod_relays import workload_key
from outroute.plan.relay_checks import cloud_api_findings, relay_reach_findings
from outroute.plan.scopes import ResolvedScope
from outroute.policy.vocabulary import ALIASES, GROUPS


def build_plan(planner: Planner) -> Plan:
    seen = _workload_grants(planner)
    grants: dict[str, Grant] = {}
    findings: list[Finding] = []
    for scope in planner.scopes:
        own = _grants_of(planner, scope, [grant for grant in seen if grant.scope is scope], set(grants))
        grants |= own
        findings += scope_findings(scope, own, planner.facts)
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


def _workload_grants(planner: Planner) -> list[Grant]:
    """One for each name. A namesake that gets other settings is judged too, with its kind after the name."""
    grants: dict[str, Grant] = {}
    keys = set()
    for workload in planner.inventory.workloads:
        key = workload_key(workload)
        if key in keys or not (grant := planner.grant_workload(workload)):
            continue
        keys.add(key)
        first = grants.setdefault(workload.name, grant)
        if (first.scope, first.client, first.form) != (grant.scope, grant.client, grant.form):
            name = f"{workload.name} ({workload.manifest.kind})"
            grants.setdefault(name, replace(grant, component=name))
    return list(grants.values())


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


def _is_shown(planner: Planner, name: str) -> bool:
    """Whether the sources show a component, or the object that configures it."""
    facts = planner.facts
    if name == "kapp-controller" and any(manifest.name == CONFIG_NAME for manifest in planner.inventory.manifests):
        return True
    if name in EGRESS_COMPONENTS and "kops" in facts.installer:
        return True
    return any(member in facts.components for member in GROUPS.get(name, (name,)))


def _matches_nothing(planner: Planner, scope: ResolvedScope, grants: dict[str, Grant]) -> Iterator[Finding]:
    inventory = planner.inventory
    if inventory.is_empty or any(grant.workload or _is_shown(planner, name) for name, grant in grants.items()):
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
