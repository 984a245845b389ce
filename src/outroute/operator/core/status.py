"""A policy's status, and the Events that tell of its changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from outroute.analysis.analyze import analyze
from outroute.analysis.auto_entries import EntryList
from outroute.analysis.findings import Finding, worst_first
from outroute.analysis.flows import Flow
from outroute.formats.prose import some_of
from outroute.formats.untyped import dig, list_at, mapping_at
from outroute.operator.core.clusters import ClusterStatus
from outroute.operator.core.pods import Running
from outroute.operator.core.policies import PolicyState, Version
from outroute.operator.core.resources import Object
from outroute.operator.core.wanted import Event
from outroute.plan.model import Plan
from outroute.redaction import printable
from outroute.routing.variables import names_a_proxy

# An object may take 1.5 MB, and every watcher gets all of it at each change.
MAX_ITEMS, MAX_ENTRIES, MAX_MESSAGE = 100, 2000, 1000


@dataclass
class Report:
    """What one pass found out about one policy."""

    state: PolicyState
    running: Sequence[Running] = ()
    findings: list[Finding] = field(default_factory=list)
    clusters: Sequence[ClusterStatus] = ()
    forbidden_reads: Sequence[str] = ()
    failed_writes: Sequence[str] = ()


def policy_status(report: Report, now: datetime) -> Object:
    state = report.state
    version = state.in_force
    clusters = [
        {
            "namespace": each.cluster.namespace,
            "name": each.cluster.name,
            "state": each.state,
            "message": _text(each.message),
        }
        for each in report.clusters
    ]
    lists, scopes, conditions = {"clusters": clusters}, [], [_readiness(report)]
    if version and version.plan:
        lists |= {
            "pending": _pending(version.plan),
            "misrouted": _misrouted(version, report.running),
            "findings": _findings(version.plan, report),
            "staleWorkloads": _stale(report.running),
        }
        scopes = list(_scopes(version.plan))
        conditions += _health(lists)
    generation = dig(state.resource, "metadata", "generation")
    status = {
        "observedGeneration": generation,
        "conditions": [
            _dated(condition, state.resource, now) | {"observedGeneration": generation} for condition in conditions
        ],
        "counts": {name: len(items) for name, items in lists.items()},
        "scopes": scopes,
        **{name: items[:MAX_ITEMS] for name, items in lists.items()},
        "lastGood": state.last_good,
    }
    return {key: value for key, value in status.items() if value}


def status_events(resource: Object, status: Object) -> Iterator[Event]:
    """For what is new in `status`, against the one that the resource has."""
    old = mapping_at(resource, "status")
    before = {condition.get("type"): condition for condition in list_at(old, "conditions")}
    for condition in status["conditions"]:
        earlier = before.get(condition["type"], {})
        if condition["status"] == "False" and earlier.get("message") != condition["message"]:
            yield Event(resource, "Warning", condition["reason"], condition["message"])
        elif condition["type"] == "Ready" and condition["status"] == "True" and earlier != condition:
            yield Event(resource, "Normal", condition["reason"], condition["message"])
    for cluster in list_at(status, "clusters"):
        if cluster["state"] in ("NotAllowed", "Refused") and cluster not in list_at(old, "clusters"):
            message = f"Cluster {cluster['namespace']}/{cluster['name']}: {cluster['message']}"
            yield Event(resource, "Warning", f"Cluster{cluster['state']}", message)


def _text(message: str) -> str:
    return printable(message)[:MAX_MESSAGE]


def _condition(kind: str, is_true: bool, reason: str, message: str) -> Object:
    return {"type": kind, "status": str(is_true), "reason": reason, "message": _text(message)}


def _dated(condition: Object, resource: Object, now: datetime) -> Object:
    same = (
        old.get("lastTransitionTime")
        for old in list_at(resource, "status", "conditions")
        if (old.get("type"), old.get("status")) == (condition["type"], condition["status"])
    )
    return condition | {"lastTransitionTime": next(same, None) or now.strftime("%Y-%m-%dT%H:%M:%SZ")}


def _readiness(report: Report) -> Object:
    state, version = report.state, report.state.in_force
    if report.forbidden_reads:
        return _condition("Ready", False, "ReadForbidden", some_of(report.forbidden_reads, 3, "; "))
    if state.problems:
        has_fallback = version and state.last_good
        lead = (
            f"The last good plan, of generation {version.generation}, stays in force. "
            if version and has_fallback
            else ""
        )
        return _condition("Ready", False, state.reason, lead + some_of(state.problems, 3, "; "))
    if report.failed_writes:
        return _condition("Ready", False, "WriteFailed", some_of(report.failed_writes, 3, "; "))
    assert version
    if version.policy.spec.operator.report_only:
        return _condition(
            "Ready", True, "ReportOnly", f"Generation {version.generation} is judged, and changes nothing."
        )
    whom = "" if version.plan else ", for the Clusters that name it"
    return _condition("Ready", True, "InForce", f"Generation {version.generation} is in force{whom}.")


def _health(lists: dict[str, list[Object]]) -> Iterator[Object]:
    pending = [f"{item['entry']} (state {item['field']})" for item in lists["pending"] if not item["boundLater"]]
    calls = [f"{item['component']} to {item['destination']}" for item in lists["misrouted"]]
    stale = [f"{item['kind']} {item['namespace']}/{item['name']}" for item in lists["staleWorkloads"]]
    for kind, names, reason, lead, fine in (
        ("FactsKnown", pending, "EntriesPending", "Pending", "No entry waits for a fact."),
        ("RoutesCorrect", calls, "CallsMisrouted", "Misrouted", "No known call goes the wrong way."),
        ("WorkloadsCurrent", stale, "WorkloadsStale", "Stale", "No running pod has stale settings."),
    ):
        message = f"{lead}: {some_of(list(dict.fromkeys(names)), 3)}." if names else fine
        yield _condition(kind, not names, reason if names else "AsExpected", message)


def _scopes(plan: Plan) -> Iterator[Object]:
    scopes = plan.planner.scopes
    for scope in scopes:
        lists = {"noProxy": scope.bypass, "only": scope.only or EntryList()}
        limit = MAX_ENTRIES // len(scopes)
        shown = {name: _entries(entries, limit) for name, entries in lists.items() if entries.resolved}
        omitted = sum(max(0, len(entries.resolved) - limit) for entries in lists.values())
        yield {"name": scope.name, **shown} | ({"omittedEntries": omitted} if omitted else {})


def _entries(entries: EntryList, limit: int) -> list[Object]:
    resolved = entries.resolved
    if len(resolved) > limit:
        resolved = tuple(sorted(resolved, key=lambda item: item.word in ("nodes", "pods")))[:limit]
    return [
        {"entry": str(item.entry), "from": f"auto:{item.word}" if item.word else "policy", "origin": str(item.origin)}
        for item in resolved
    ]


def _pending(plan: Plan) -> list[Object]:
    return [
        {"entry": item.entry, "scope": item.scope, "field": item.field, "boundLater": item.is_bound_later}
        for item in plan.pending
    ]


def _misrouted(version: Version, running: Sequence[Running]) -> list[Object]:
    if "misrouted" not in version.memo:
        assert version.plan
        version.memo["misrouted"] = [flow for flow in (*version.plan.flows, *_leaks(version.plan)) if flow.fault]
    flows = [*version.memo["misrouted"], *(flow for pods in running for flow in pods.result.misrouted)]
    return [
        {
            "component": flow.component,
            "destination": _text(flow.call.label),
            "purpose": flow.call.purpose,
            "expected": flow.expectation.route,
            "route": flow.decision.route,
            "reason": _text(flow.decision.reason),
            "severity": flow.fault,
        }
        for flow in {(flow.component, flow.call.label, flow.call.purpose): flow for flow in flows}.values()
    ]


def _leaks(plan: Plan) -> list[Flow]:
    """The calls of static pods as they run. The plan judges what `apply` would make of them."""
    inventory = plan.planner.inventory
    static = {p.component for p in inventory.processes if p.workload and p.workload.is_static and names_a_proxy(p.env)}
    return [flow for flow in analyze(inventory, plan.planner).flows if flow.component in static] if static else []


def _findings(plan: Plan, report: Report) -> list[Object]:
    # The plan has seen no ordinary pod, so it cannot tell whether a scope matches any.
    found = [finding for finding in plan.findings if finding.rule != "scope-matches-nothing"] + report.findings
    found += [finding for pods in report.running for finding in pods.result.findings]
    distinct = {(f.rule, f.component, f.message): f for f in worst_first(found) if f.severity != "info"}
    return [
        {"rule": f.rule, "severity": f.severity, "component": f.component, "message": _text(f.message)}
        | ({"fix": _text(str(f.fix))} if f.fix else {})
        for f in distinct.values()
    ]


def _stale(running: Sequence[Running]) -> list[Object]:
    return [
        {"namespace": owner.namespace, "kind": owner.kind, "name": owner.name, "reason": pods.stale_reason}
        | ({"scope": pods.result.scope.name} if pods.result.scope else {})
        for owner, pods in sorted({pods.owner: pods for pods in running if pods.stale_reason}.items())
    ]
