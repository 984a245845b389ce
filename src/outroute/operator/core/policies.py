"""Which spec of each policy is in force, and its plan. Every replica works this out, and comes to the same answer."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from outroute.analysis.findings import Finding
from outroute.cluster.inventory import Inventory, take_inventory
from outroute.errors import InputError
from outroute.formats.untyped import dig, mapping_at, text_at
from outroute.operator.core import resources as kinds
from outroute.operator.core.observed import MANAGED_LABEL, Observed
from outroute.operator.core.references import References, read_references
from outroute.operator.core.resources import CONFIG_MAP, SECRET, Key, Object
from outroute.operator.core.settings import NAME, Settings
from outroute.operator.core.slimming import PodShape, manifest_of
from outroute.plan.build import build_plan
from outroute.plan.model import Plan
from outroute.plan.planner import Planner
from outroute.policy.in_cluster import GOVERNING_NAME, parse_resource, resource_location
from outroute.policy.model import OperatorOptions, Policy
from outroute.programs.model import Form

# On a namespace's copy of credentials: how often they have changed. A hash of the password could be cracked.
REVISION_ANNOTATION = "outroute.dev/login-revision"

_FACT_KINDS = (
    kinds.LIMIT_RANGE,
    kinds.NODE,
    kinds.SERVICE_CIDR,
    kinds.SERVICE,
    kinds.ENDPOINT_SLICE,
    kinds.API_SERVICE,
)


@dataclass(frozen=True, eq=False)
class Version:
    """One generation of a policy's spec, applied to the cluster as it is."""

    generation: int
    spec: Object
    policy: Policy
    references: References
    plan: Plan | None = None  # Only the governing policy is about this cluster's facts.
    fact_sources: tuple[list[Object], list[PodShape]] = field(default=([], []), repr=False)
    # Results that depend on this version and their key alone.
    memo: dict[Any, Any] = field(default_factory=dict, repr=False)

    @property
    def errors(self) -> list[Finding]:
        return blocking_findings(self.plan) if self.plan else []


@dataclass(frozen=True)
class PolicyState:
    """What has become of one ProxyPolicy."""

    resource: Object
    newest: Version | None  # None if its spec is not valid.
    in_force: Version | None
    last_good: Object  # As the status holds it; {} if no spec has been good yet.
    reason: str = ""  # Why the newest spec is not good, if it is not.
    problems: tuple[str, ...] = ()


@dataclass(frozen=True)
class Policies:
    states: Mapping[str, PolicyState] = field(default_factory=dict)
    credentials_revisions: Mapping[Key, str] = field(default_factory=dict)

    @property
    def governing(self) -> Version | None:
        return self.states[GOVERNING_NAME].in_force if GOVERNING_NAME in self.states else None

    @property
    def options(self) -> OperatorOptions:
        return self.governing.policy.spec.operator if self.governing else OperatorOptions()


def evaluate_policies(observed: Observed, settings: Settings, earlier: Policies) -> Policies:
    states = {}
    for resource in observed.all(kinds.POLICY):
        name = Key.of(resource).name
        before = earlier.states.get(name)
        is_same = before and _uid(before.resource) == _uid(resource)
        states[name] = _evaluate(resource, observed, settings, before if is_same else None)
    return Policies(states, {key: credentials_revision(data) for key, data in observed.managed.items()})


def credentials_revision(secret: Object | None) -> str:
    return text_at(secret, "metadata", "annotations", REVISION_ANNOTATION)


def blocking_findings(plan: Plan) -> list[Finding]:
    """The errors in what the operator itself carries out. Those on a node's components are only reported."""
    pods = {name for name, grant in plan.grants.items() if grant.form is Form.POD}
    # To a plan, a pod that it has not seen only may call the API. Most pods here will.
    return [
        finding
        for finding in plan.findings
        if finding.component in pods
        and finding.is_planned
        and (finding.severity == "error" or finding.rule == "inside-call-proxied")
    ]


def sentence(finding: Finding) -> str:
    return f"{finding.component}: {finding.message} {finding.fix or ''}".strip()


def _uid(resource: Object) -> str:
    return text_at(resource, "metadata", "uid")


def _evaluate(resource: Object, observed: Observed, settings: Settings, before: PolicyState | None) -> PolicyState:
    name, generation = Key.of(resource).name, dig(resource, "metadata", "generation") or 0
    known = [version for version in (before.newest, before.in_force) if version] if before else []
    newest: Version | None = None
    try:
        newest = _version(name, generation, mapping_at(resource, "spec"), observed, settings, known)
    except InputError as error:
        reason, problems = "InvalidSpec", tuple(map(str, error.problems))
    else:
        reason = "ReferenceUnreadable" if newest.references.problems else "PlanHasErrors"
        problems = (*newest.references.problems, *map(sentence, newest.errors))
        if not problems:
            return PolicyState(resource, newest, newest, {"generation": generation, "spec": newest.spec})

    # The status carries the last good spec over a restart, and to a replica that never saw it.
    stored = (mapping_at(resource, "status", "lastGood"), before.last_good if before else {})
    last_good = max(stored, key=lambda each: each.get("generation", 0))
    in_force = newest
    if last_good and (newest is None or last_good.get("generation") != generation):
        try:
            in_force = _version(name, last_good.get("generation", 0), last_good.get("spec"), observed, settings, known)
        except InputError:
            last_good = {}
    if in_force and in_force.errors and before and before.in_force and not before.in_force.errors:
        # The facts have turned against that spec, so its plan from before them stays. The credentials still rotates.
        in_force = _with_current_references(before.in_force, observed)
    return PolicyState(resource, newest, in_force, last_good, reason, problems)


def _version(
    name: str, generation: int, spec: Any, observed: Observed, settings: Settings, known: Collection[Version]
) -> Version:
    """Reuses as much of a known version as still holds. Raises InputError."""
    same = next((version for version in known if (version.generation, version.spec) == (generation, spec)), None)
    policy = same.policy if same else parse_resource(name, spec, settings.namespace)
    earlier = same or next(reversed(list(known)), None)
    version = same or Version(generation, spec, policy, earlier.references if earlier else References())
    if name == GOVERNING_NAME:
        sources = _fact_sources(observed, policy.spec.operator.component_namespaces)
        if version.plan is None or version.fact_sources != sources:
            plan = build_plan(Planner(policy, _inventory(*sources), resource_location(name)))
            version = replace(version, plan=plan, fact_sources=sources, memo={})
    return _with_current_references(version, observed)


def _with_current_references(version: Version, observed: Observed) -> Version:
    references = read_references(version.policy.spec, observed, version.references)
    return version if references == version.references else replace(version, references=references, memo={})


def _fact_sources(observed: Observed, trusted: Collection[str]) -> tuple[list[Object], list[PodShape]]:
    """Anybody can run a pod with a component's image, so only some namespaces count."""
    hooks = [data for data in observed.all(kinds.MUTATING, kinds.VALIDATING) if Key.of(data).name != NAME]
    configs = [
        data
        for data in observed.all(CONFIG_MAP, SECRET)
        if Key.of(data).namespace in (*trusted, "kube-system")
        and MANAGED_LABEL not in mapping_at(data, "metadata", "labels")
    ]
    pods = sorted(pod for pod in observed.pods if pod.is_component and pod.namespace in trusted)
    return observed.all(*_FACT_KINDS) + hooks + configs, pods


def _inventory(objects: list[Object], pods: list[PodShape]) -> Inventory:
    return take_inventory([*map(manifest_of, objects), *(pod.workload().manifest for pod in pods)])
