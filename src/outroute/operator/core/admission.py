"""The answers of the two webhooks. Each depends on the request and the policies alone, and has no side effect."""

import base64
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from outroute.cluster.inventory import Inventory
from outroute.cluster.workloads import workload_of
from outroute.errors import InputError
from outroute.formats.untyped import dig, mapping_at, text_at
from outroute.operator.core.pods import judge_pod
from outroute.operator.core.policies import Policies, blocking_findings, sentence
from outroute.operator.core.resources import Object
from outroute.operator.core.settings import Settings
from outroute.operator.core.slimming import manifest_of
from outroute.plan.build import build_plan
from outroute.plan.planner import Planner
from outroute.policy.in_cluster import GOVERNING_NAME, parse_resource, resource_location
from outroute.redaction import printable

_MAX_WARNINGS = 5


@dataclass(frozen=True)
class Answer:
    result: str  # For the metrics.
    warnings: list[str] = field(default_factory=list)
    patch: list[Object] = field(default_factory=list)
    refusal: str = ""
    overrides: bool = False  # It replaces settings that the pod had.

    def review(self, uid: str) -> Object:
        response: Object = {"uid": uid, "allowed": not self.refusal}
        if self.refusal:
            response["status"] = {"code": 400, "reason": "BadRequest", "message": self.refusal}
        if self.patch:
            response |= {"patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(self.patch).encode()).decode()}
        if self.warnings:
            response["warnings"] = [printable(f"outroute: {text}") for text in self.warnings[:_MAX_WARNINGS]]
        return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}


def admit_pod(request: Object, policies: Policies, settings: Settings) -> Answer:
    """Refuses a pod only in a namespace that fails closed."""
    version, pod = policies.governing, mapping_at(request, "object")
    is_new_pod = request.get("operation") == "CREATE" and pod.get("kind") == "Pod" and not request.get("subResource")
    if not (version and is_new_pod):
        return Answer("skipped")
    metadata = mapping_at(pod, "metadata")
    pod = pod | {"metadata": metadata | {"namespace": text_at(request, "namespace") or metadata.get("namespace")}}
    workload = workload_of(manifest_of(pod))
    if workload is None:
        return Answer("skipped")
    result = judge_pod(workload, policies, settings)
    if result.is_refused:
        errors = [sentence(finding) for finding in result.findings if finding.severity == "error"]
        return without_settings("refused", errors, request, policies)
    warnings = [sentence(finding) for finding in result.findings if finding.severity == "warning"]
    if result.changed is None:
        return Answer("unchanged" if result.scope else "skipped", warnings)
    if version.policy.spec.operator.report_only:
        change = f"get the settings of scope `{result.scope.name}`" if result.scope else "lose its proxy settings"
        return Answer("reported", [f"report only: {workload.name} would {change}", *warnings])
    overrides = any(finding.rule == "own-settings-replaced" for finding in result.findings)
    return Answer("injected", warnings, list(json_patch(pod, result.changed)), overrides=overrides)


def without_settings(result: str, reasons: list[str], request: Object, policies: Policies) -> Answer:
    """For a pod that cannot be given its settings."""
    if policies.options.fails_closed(text_at(request, "namespace")):
        heading = "the pod cannot get its proxy settings, and its namespace is among `failClosedNamespaces`"
        return Answer(result, refusal=printable(f"{heading}: {' '.join(reasons[:_MAX_WARNINGS])}"))
    return Answer(result, ["the pod gets no proxy settings", *reasons])


def admit_policy(request: Object, policies: Policies, settings: Settings) -> Answer:
    """Refuses what is wrong in any cluster. What is wrong only with today's facts gets a warning."""
    name, spec = text_at(request, "object", "metadata", "name"), dig(request, "object", "spec")
    if spec == dig(request, "oldObject", "spec"):
        return Answer("skipped")  # A label or a finalizer can be changed even on a broken policy.
    try:
        policy = parse_resource(name, spec, settings.namespace)
        if name != GOVERNING_NAME:
            is_idle = not policy.spec.operator.cluster_api_namespaces
            idle = f"only the policy named `{GOVERNING_NAME}` governs this cluster, and this one allows no Cluster"
            return Answer("allowed", [idle] if is_idle else [])
        version = policies.governing
        inventory = version.plan.planner.inventory if version and version.plan else Inventory()
        errors = blocking_findings(build_plan(Planner(policy, inventory, resource_location(name))))
    except InputError as error:
        return Answer("refused", refusal=str(error))
    if leaks := [printable(sentence(finding)) for finding in errors if not finding.forceable]:
        return Answer("refused", refusal="\n".join(leaks))
    heading = "this spec has errors, so the last good one, if there is any, stays in force"
    return Answer("allowed", [heading, *map(sentence, errors)] if errors else [])


def json_patch(old: Any, new: Any, path: str = "") -> Iterator[dict[str, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        yield from ({"op": "remove", "path": _below(path, key)} for key in old if key not in new)
        for key, value in new.items():
            if key not in old:
                yield {"op": "add", "path": _below(path, key), "value": value}
            elif old[key] != value:
                yield from json_patch(old[key], value, _below(path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            if before != after:
                yield from json_patch(before, after, f"{path}/{index}")
    elif old != new:
        yield {"op": "replace", "path": path, "value": new}


def _below(path: str, key: str) -> str:
    return f"{path}/{key.replace('~', '~0').replace('/', '~1')}"
