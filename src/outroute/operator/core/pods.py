"""What the policy in force means for one pod: a new one at the webhook, or one that runs."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from outroute.analysis.findings import Finding
from outroute.analysis.flows import Flow
from outroute.analysis.scopes import ResolvedScope
from outroute.cluster.record import record_of
from outroute.cluster.workloads import CLIENT_ANNOTATION, SIDECAR, Workload
from outroute.errors import InputError
from outroute.formats.prose import some_of
from outroute.formats.untyped import list_at, mapping_at, text_at, without
from outroute.operator.core.policies import Policies, Version
from outroute.operator.core.resources import Key, Object
from outroute.operator.core.settings import Settings
from outroute.operator.core.slimming import PodShape
from outroute.plan.model import plan_of_one
from outroute.plan.overlay import written_processes
from outroute.plan.planner import Planner
from outroute.targets.pods import PodOptions, mutate_pod, support_references
from outroute.targets.pods.support import secret_name

_MOST_REMEMBERED = 2048


@dataclass(frozen=True)
class PodResult:
    scope: ResolvedScope | None = None
    changed: Object | None = None  # The pod as it should be, unless it is so already or is refused.
    findings: tuple[Finding, ...] = ()
    misrouted: tuple[Flow, ...] = ()

    @property
    def is_refused(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)


@dataclass(frozen=True)
class Running:
    """The pods of one shape."""

    owner: Key
    result: PodResult
    references: frozenset[Key]  # The support objects that they cannot restart without.
    stale_reason: str = ""
    wanted_digest: str = ""  # Of the settings that they would get now.


def judge_pod(workload: Workload, policies: Policies, settings: Settings) -> PodResult:
    """As `inject` would. A pod that it would refuse is left as it is."""
    version = policies.governing
    if not (version and version.plan) or workload.is_static or not settings.may_touch(workload.manifest.namespace):
        return PodResult()
    if workload.manifest.namespace in policies.options.exempt_namespaces:
        return PodResult()
    planner = version.plan.planner
    scope = planner.scope_of_workload(workload)
    is_injected = _is_injected(workload)
    if is_injected and not (scope and planner.grant_workload(workload)):
        return PodResult()
    if scope and scope.credentials and not may_hold_credentials(scope, workload.manifest.namespace, version):
        message = f"It looks like a component of scope `{scope.name}`, but its namespace may not hold the credentials."
        fix = f"If it is one, add `{workload.manifest.namespace}` to `spec.operator.componentNamespaces`."
        return PodResult(findings=(Finding("namespace-not-trusted", "error", workload.name, message, fix),))
    try:
        edit = mutate_pod(
            workload, planner, version.references.materials, _options(workload, scope, policies, settings)
        )
        misrouted, findings = (
            _routes(workload, edit.changed or workload.manifest.data, planner, version) if scope else ((), ())
        )
    except InputError as error:
        return PodResult(scope, findings=(Finding("pod-unreadable", "error", workload.name, str(error)),))
    result = PodResult(scope, edit.changed, (*edit.findings, *findings), misrouted)
    if is_injected and scope and edit.changed and (difference := _difference(workload, edit.changed)):
        if policies.options.injected_pods == "keep":
            message = f"It keeps its settings from `outroute inject`. Scope `{scope.name}` would change {difference}."
            return PodResult(findings=(Finding("own-settings-kept", "warning", workload.name, message),))
        message = f"Scope `{scope.name}` overrides its settings from `outroute inject`, and changes {difference}."
        fix = "To keep them, set `spec.operator.injectedPods: keep`."
        overridden = Finding("own-settings-replaced", "warning", workload.name, message, fix)
        result = result if result.is_refused else replace(result, findings=(overridden, *result.findings))
    return replace(result, changed=None) if result.is_refused else result


def _is_injected(workload: Workload) -> bool:
    """Whether `outroute inject` gave it settings. A record that cannot be read is left for the mutation to refuse."""
    with suppress(InputError):
        return bool((record := record_of(workload)) and not record.by_webhook)
    return False


def _difference(workload: Workload, changed: Object) -> str:
    """Names the variables, containers and volumes that differ, and no value."""

    def parts(spec: Object) -> dict[tuple[str, str], object]:
        containers = [c for group in ("initContainers", "containers") for c in list_at(spec, group)]
        found = {(c["name"], v["name"]): v for c in containers for v in list_at(c, "env")}
        found |= {("", f"container {c['name']}"): c.get("args") for c in containers if c["name"] == SIDECAR}
        return found | {("", f"volume {volume['name']}"): True for volume in list_at(spec, "volumes")}

    old, new = parts(workload.spec), parts(mapping_at(changed, "spec"))
    names = list(dict.fromkeys(key[1] for key in old | new if old.get(key) != new.get(key)))
    return some_of(names) if names else ""


def may_hold_credentials(scope: ResolvedScope, namespace: str, version: Version) -> bool:
    listed = scope.stated.workloads.namespaces if scope.stated.workloads else []
    trusted = version.policy.spec.operator.component_namespaces if scope.stated.components else []
    return namespace in listed or namespace in trusted


def _options(workload: Workload, scope: ResolvedScope | None, policies: Policies, settings: Settings) -> PodOptions:
    # A variable keeps the credentials that its container started with, whereas a relay reads the new ones.
    holds_credentials = scope and scope.credentials and not scope.relay_port
    copy = Key("Secret", workload.manifest.namespace, secret_name(scope) if scope and holds_credentials else "")
    revision = policies.credentials_revisions.get(copy, "")
    return PodOptions(image=settings.relay_image, credentials_revision=revision, by_webhook=True)


def _routes(
    workload: Workload, data: Object, planner: Planner, version: Version
) -> tuple[tuple[Flow, ...], tuple[Finding, ...]]:
    """The faulty calls of the pod as it will be, and the findings on them. Pods that are alike share the work."""
    spec = mapping_at(data, "spec")
    containers = [
        without(container, "volumeMounts")
        for group in ("initContainers", "containers")
        for container in list_at(spec, group)
    ]
    key = json.dumps([workload.name, workload.annotations.get(CLIENT_ANNOTATION), workload.has_token, containers])
    known = version.memo.setdefault("routes", {})
    if key not in known:
        if len(known) >= _MOST_REMEMBERED:
            known.clear()
        grant = planner.grant_workload(workload)
        plan = grant and plan_of_one(planner, grant, written_processes(workload, data, planner))
        findings = [*plan.refusals([grant]), *plan.warnings(())] if plan and grant else []
        # Refusing leaves a pod with no proxy at all, which helps none of its outside calls.
        findings = [replace(f, severity="warning") if f.rule == "outside-call-direct" else f for f in findings]
        known[key] = tuple(flow for flow in (plan.flows if plan else ()) if flow.fault), tuple(findings)
    flows, findings = known[key]
    return flows, tuple(findings)


def survey(pods: Iterable[PodShape], policies: Policies, settings: Settings) -> list[Running]:
    """The running pods that the policy reaches, or once did."""
    version = policies.governing
    if version is None:
        return []
    revisions, known = version.memo.get("survey", ({}, {}))
    rotated = {key: revision for key, revision in policies.credentials_revisions.items() if revision}
    known = known if revisions == rotated else {}
    found = {pod: known[pod] if pod in known else _inspect(pod.workload(), policies, settings) for pod in pods}
    version.memo["survey"] = rotated, found
    return [running for pod in sorted(filter(found.get, found)) if (running := found[pod])]


def _inspect(workload: Workload, policies: Policies, settings: Settings) -> Running | None:
    result = judge_pod(workload, policies, settings)
    namespace = workload.manifest.namespace
    references = frozenset(Key(kind, namespace, name) for kind, name in support_references(workload))
    if result == PodResult() and not references:
        return None
    running = Running(_owner(workload), replace(result, changed=None), references)
    if not result.changed:
        return running
    # Other webhooks add containers and variables after ours, so only the records can be compared.
    had = record_of(workload)
    wanted = record_of(replace(workload, manifest=replace(workload.manifest, data=result.changed)))
    if (had and had.digest) == (wanted and wanted.digest):
        return running
    reason = "SettingsChanged" if had and wanted else "NoLongerInScope" if had else "SettingsMissing"
    return replace(running, stale_reason=reason, wanted_digest=wanted.digest if wanted else "")


def _owner(workload: Workload) -> Key:
    kind, name = text_at(workload.controller, "kind"), text_at(workload.controller, "name")
    suffix = f"-{workload.labels.get('pod-template-hash')}"
    if kind == "ReplicaSet" and name.endswith(suffix):
        kind, name = "Deployment", name.removesuffix(suffix)
    return Key(kind or "Pod", workload.manifest.namespace, name or workload.manifest.name)
