"""The JSON forms. Their keys are a contract: add to them, but never rename or drop one."""

import json
from typing import TYPE_CHECKING, Any

from outroute.analysis.findings import Finding
from outroute.analysis.flows import Flow
from outroute.redaction import mask_text

if TYPE_CHECKING:
    from outroute.analysis.audit import Audit
    from outroute.analysis.auto_entries import EntryList
    from outroute.plan.grants import Grant
    from outroute.plan.model import Plan

Json = dict[str, Any]


def dumps(document: Any) -> str:
    return json.dumps(document, indent=2)


def flow_json(flow: Flow) -> Json:
    return {
        "component": mask_text(flow.component),
        "destination": mask_text(flow.call.label),
        "purpose": mask_text(flow.call.purpose),
        "expected": flow.expectation.route,
        "route": flow.decision.route,
        "reason": mask_text(flow.decision.reason),
        "proxy": flow.decision.proxy,
        "fault": flow.fault,
        "source": flow.call.source,
    }


def finding_json(finding: Finding) -> Json:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "component": mask_text(finding.component),
        "components": [mask_text(name) for name in finding.components],
        "message": mask_text(finding.message),
        "destination": finding.destination and mask_text(finding.destination),
        "location": finding.location and mask_text(str(finding.location)),
        "fix": finding.fix and mask_text(str(finding.fix)),
        "symptom": finding.symptom and mask_text(finding.symptom),
        "affects": [{"component": mask_text(name), "destination": mask_text(to)} for name, to in finding.affects],
        "evidence": list(map(mask_text, finding.evidence)),
    }


def audit_json(audit: "Audit") -> Json:
    return {
        "flows": [flow_json(flow) for flow in audit.flows],
        "findings": [finding_json(finding) for finding in audit.findings],
        "silenced": [finding_json(finding) for finding in audit.silenced],
        "covered": [mask_text(sentence) for sentence in audit.covered],
        "unseen": [mask_text(sentence) for sentence in audit.unseen],
    }


def plan_json(plan: "Plan") -> Json:
    return {
        "components": {name: _grant_json(grant) for name, grant in plan.grants.items()},
        "scopes": {
            scope.name: {"noProxy": _entries_json(scope.bypass), "only": scope.only and _entries_json(scope.only)}
            for scope in plan.planner.scopes
        },
        "flows": [flow_json(flow) for flow in plan.flows],
        "findings": [finding_json(finding) for finding in plan.findings],
        "pending": [
            {"entry": item.entry, "scope": item.scope, "field": item.field, "boundLater": item.is_bound_later}
            for item in plan.pending
        ],
        "unseen": [mask_text(sentence) for sentence in plan.unseen],
    }


def _grant_json(grant: "Grant") -> Json:
    return {
        "scope": grant.scope.name,
        "client": grant.client.id,
        "env": grant.env(),
        "needsLogin": grant.credentials is not None,
        "relayPort": grant.relay_port,
        # Those that get other settings than the main one.
        "containers": {
            name: {"client": part.client.id, "env": part.env()}
            for name, part in grant.containers.items()
            if part.env() != grant.env()
        },
    }


def _entries_json(entries: "EntryList") -> list[Json]:
    return [
        {"entry": str(item.entry), "from": f"auto:{item.word}" if item.word else "policy", "origin": str(item.origin)}
        for item in entries.resolved
    ]
