"""Put a plan together."""

from collections.abc import Iterator
from dataclasses import replace

from outroute.analysis.findings import Finding
from outroute.analysis.scopes import ResolvedScope
from outroute.cluster.calls.known import in_tree_cloud
from outroute.cluster.discovery.kops import EGRESS_COMPONENTS
from outroute.plan.checks import cloud_api_findings, grant_findings, scope_findings
from outroute.plan.gaps import gap_findings
from outroute.plan.grants import Grant
from outroute.plan.model import Pending, Plan
from outroute.plan.planner import ANY_CLOUD_PROVIDER, ANY_POD, Planner
from outroute.plan.pod_relays import workload_key
from outroute.plan.unscoped import guarded_units, inheritance_findings
from outroute.programs.catalog import CLOUD_GROUP
from outroute.programs.model import Form, Program


def build_plan(planner: Planner) -> Plan:
    seen: dict[str, list[Grant]] = {}
    for grant in _workload_grants(planner):
        seen.setdefault(grant.scope.name, []).append(grant)
    grants: dict[str, Grant] = {}
    findings: list[Finding] = []
    for scope in planner.scopes:
        own = _grants_of(planner, scope, seen.get(scope.name, []), set(grants))
        grants |= own
        findings += scope_findings(scope, own, planner.facts)
        findings += cloud_api_findings(scope, next(iter(own), scope.name), planner.facts)
        findings += _matches_nothing(planner, scope, own)
    findings += [finding for grant in grants.values() for finding in grant_findings(grant)]
    findings += gap_findings(part for grant in grants.values() for part in grant.parts)
    findings += [finding for grant in grants.values() for finding in _unwritable(planner, grant)]
    findings = [replace(finding, is_planned=True) for finding in findings] + list(inheritance_findings(planner, grants))
    waiting = {(grant.scope.name, word) for grant in grants.values() for word in grant.pending}
    pending = [
        Pending(scope.name, word, (scope.name, word) not in waiting)
        for scope in planner.scopes
        for word in scope.pending
    ]
    return Plan(planner, grants, guarded_units(planner, grants), findings, pending)


def _workload_grants(planner: Planner) -> list[Grant]:
    """One for each name. Where two kinds share a name and get different settings, the second has its kind after it."""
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
        grants[name] = planner.grant_any_pod(scope, name)
    return grants


def _members(planner: Planner, scope: ResolvedScope, in_sources: set[str]) -> Iterator[str]:
    catalog = planner.catalog
    for member in scope.stated.components:
        if member != CLOUD_GROUP:
            yield from catalog.groups.get(member, [catalog.aliases.get(member, member)])
            continue
        in_tree = [name for name, program in catalog.components.items() if in_tree_cloud(program, planner.facts)]
        yield from in_tree if in_tree or in_sources.intersection(catalog.groups[member]) else [member]


def _is_shown(planner: Planner, name: str) -> bool:
    """Whether the sources show a component, or the object that configures it."""
    facts = planner.facts
    if any(process.component == name for process in planner.inventory.configured_processes):
        return True
    if name in EGRESS_COMPONENTS and "kops" in facts.installer:
        return True
    return any(member in facts.components for member in planner.catalog.groups.get(name, [name]))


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


def _unwritable(planner: Planner, grant: Grant) -> Iterator[Finding]:
    program, name = grant.program, grant.component
    installer = planner.catalog.distributions.get(planner.facts.installer.first or "")
    if installer and name in installer.includes and name not in planner.inventory.seen_components:
        if planner.scope_of(installer.name) is grant.scope:
            return
        message = f"It runs inside {installer.name}, and has no settings of its own."
        fix = f"Name `{installer.name}` in scope `{grant.scope.name}` in its place."
    elif program is None or grant.workload or program in (ANY_POD, ANY_CLOUD_PROVIDER) or _has_a_target(program):
        return
    else:
        message = f"Its file, {program.origin}, does not say how it runs, so no target can give it settings."
        fix = "Add `units` for a systemd service, or `images` for a pod."
    yield Finding("scope-not-writable", "error", name, message, fix, location=grant.scope.location)


def _has_a_target(program: Program) -> bool:
    needs = {Form.UNIT: program.units, Form.HOST: program.writer, Form.POD: program.images}
    return bool(needs.get(program.form, True))
