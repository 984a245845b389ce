"""What the policy in force means for one pod: a new one at the webhook, or one that runs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from outroute.cluster.findings import Finding
from outroute.cluster.judge import Flow
from outroute.cluster.misroutes import misroute_findings
from outroute.cluster.workloads import CLIENT_ANNOTATION, Workload
from outroute.errors import InputError
from outroute.formats.untyped import text_at
from outroute.operator.core.resources import Key, Object
from outroute.operator.core.settings import Settings
from outroute.operator.core.slimming import PodShape
from outroute.operator.core.standing import Standing, Version
from outroute.plan.cures import cure
from outroute.plan.flows import grant_flows
from outroute.plan.model import waiting_findings
from outroute.plan.planner import Planner
from outroute.plan.scopes import ResolvedScope
from outroute.targets.pods import PodOptions, mutate_pod, support_references
from outroute.targets.pods.record import record_of
from outroute.targets.pods.support import secret_name


@dataclass(frozen=True)
class Verdict:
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
    verdict: Verdict
    references: frozenset[Key]  # The support objects that they cannot restart without.
    stale_reason: str = ""
    wanted_digest: str = ""  # Of the settings that they would get now.


def judge_pod(workload: Workload, standing: Standing, settings: Settings) -> Verdict:
    """As `inject` would. A pod that it would refuse is left as it is."""
    version = standing.governing
    if not (version and version.plan) or workload.is_static or not settings.may_touch(workload.manifest.namespace):
        return Verdict()
    planner = version.plan.planner
    scope = planner.scope_of_workload(workload)
    if scope and scope.credentials and not may_hold_login(scope, workload.manifest.namespace, version):
        message = f"It looks like a component of scope `{scope.name}`, but its namespace may not hold the login."
        fix = f"If it is one, add `{workload.manifest.namespace}` to `spec.operator.componentNamespaces`."
        return Verdict(findings=(Finding("namespace-not-trusted", "error", workload.name, message, fix),))
    try:
        edit = mutate_pod(workload, planner, version.supplies.materials, _options(workload, scope, standing, settings))
        misrouted, findings = _routes(workload, scope, planner, version) if scope else ((), ())
    except InputError as error:
        return Verdict(scope, findings=(Finding("pod-unreadable", "error", workload.name, str(error)),))
    verdict = Verdict(scope, edit.changed, (*edit.findings, *findings), misrouted)
    return replace(verdict, changed=None) if verdict.is_refused else verdict


def may_hold_login(scope: ResolvedScope, namespace: str, version: Version) -> bool:
    listed = scope.stated.workloads.namespaces if scope.stated.workloads else []
    trusted = version.policy.spec.operator.component_namespaces if scope.stated.components else []
    return namespace in listed or namespace in trusted


def _options(workload: Workload, scope: ResolvedScope | None, standing: Standing, settings: Settings) -> PodOptions:
    # A variable keeps the login that its container started with, whereas a relay reads the new one.
    holds_login = scope and scope.credentials and not scope.relay_port
    copy = Key("Secret", workload.manifest.namespace, secret_name(scope) if scope and holds_login else "")
    return PodOptions(image=settings.relay_image, login_revision=standing.login_revisions.get(copy, ""))


def _routes(
    workload: Workload, scope: ResolvedScope, planner: Planner, version: Version
) -> tuple[tuple[Flow, ...], tuple[Finding, ...]]:
    """The pod's faulty calls, and the findings on them. All pods that make the same calls share one judgement."""
    component = workload.component.name if workload.component else ""
    key = ("routes", scope.name, component, workload.annotations.get(CLIENT_ANNOTATION), workload.has_token)
    if key not in version.memo:
        grant = planner.grant_workload(workload)
        assert grant is not None
        flows = grant_flows(grant, planner.facts)
        findings = misroute_findings(flows, lambda flow: cure(flow, grant, component or grant.component))
        version.memo[key] = [flow for flow in flows if flow.fault], findings + waiting_findings(flows, [grant])
    flows, findings = version.memo[key]
    return (
        tuple(replace(flow, component=workload.name) for flow in flows),
        tuple(replace(finding, component=workload.name) for finding in findings),
    )


def survey(pods: Iterable[PodShape], standing: Standing, settings: Settings) -> list[Running]:
    """The running pods that the policy reaches, or once did."""
    version = standing.governing
    if version is None:
        return []
    revisions, known = version.memo.get("survey", ({}, {}))
    rotated = {key: revision for key, revision in standing.login_revisions.items() if revision}
    known = known if revisions == rotated else {}
    found = {pod: known[pod] if pod in known else _inspect(pod.workload(), standing, settings) for pod in pods}
    version.memo["survey"] = rotated, found
    return [running for pod in sorted(filter(found.get, found)) if (running := found[pod])]


def _inspect(workload: Workload, standing: Standing, settings: Settings) -> Running | None:
    verdict = judge_pod(workload, standing, settings)
    if verdict == Verdict():
        return None
    namespace = workload.manifest.namespace
    references = frozenset(Key(kind, namespace, name) for kind, name in support_references(workload))
    running = Running(_owner(workload), replace(verdict, changed=None), references)
    if not verdict.changed:
        return running
    # Other webhooks add containers and variables after ours, so only the records can be compared.
    had = record_of(workload)
    wanted = record_of(replace(workload, manifest=replace(workload.manifest, data=verdict.changed)))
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
