"""The bootstrap Secret of each Cluster API Cluster that names a policy."""

import json
from dataclasses import dataclass, field

from outroute.cluster.inventory import take_inventory
from outroute.errors import InputError
from outroute.formats.untyped import dig, list_at, mapping_at, text_at
from outroute.operator.core.observed import Observed
from outroute.operator.core.policies import Version, sentence
from outroute.operator.core.resources import CLUSTER, CLUSTER_PARTS, Key, Object
from outroute.operator.core.settings import Settings
from outroute.operator.core.slimming import manifest_of
from outroute.operator.core.wanted import Wanted, owned
from outroute.plan.build import build_plan
from outroute.plan.planner import Planner
from outroute.policy.in_cluster import GOVERNING_NAME, resource_location
from outroute.policy.model import ClusterFacts
from outroute.targets.provisioners import POLICY_ANNOTATION, bootstrap_refusals, bootstrap_secret


@dataclass(frozen=True)
class ClusterStatus:
    cluster: Key
    state: str
    message: str
    secret: Object | None = field(default=None, repr=False)


def want_bootstrap_secrets(
    wanted: Wanted, name: str, version: Version | None, observed: Observed, settings: Settings
) -> list[ClusterStatus]:
    """For the Clusters that name this policy. A Secret outlives any trouble, but not the permission to hold it."""
    results, memo = [], {}
    for cluster in observed.all(CLUSTER):
        if text_at(cluster, "metadata", "annotations", POLICY_ANNOTATION) != name:
            continue
        key = Key.of(cluster)
        allowed = version.policy.spec.operator.cluster_api_namespaces if version else []
        if version and not (key.namespace in allowed and settings.may_touch(key.namespace)):
            fix = (
                "the chart's `rbac.namespaces`" if key.namespace in allowed else "`spec.operator.clusterAPINamespaces`"
            )
            results.append(ClusterStatus(key, "NotAllowed", f"Add `{key.namespace}` to {fix}."))
            continue
        wanted.kept.update(secrets_of(cluster, observed))
        if version is None or key.namespace not in observed.namespaces:
            continue
        objects = [cluster, *_parts(cluster, observed)]
        text = json.dumps(objects)
        served = memo[text] = version.memo.get("clusters", {}).get(text) or _serve(objects, version)
        results.append(served)
        if served.secret:
            wanted.add(owned(served.secret, cluster, observed.managed.get(Key.of(served.secret))), name)
    if version:
        version.memo["clusters"] = memo
    return results


def is_paused(cluster: Object) -> bool:
    """As during `clusterctl move`, when nothing of a Cluster may be touched."""
    annotations = mapping_at(cluster, "metadata", "annotations")
    return dig(cluster, "spec", "paused") is True or "cluster.x-k8s.io/paused" in annotations


def secrets_of(cluster: Object, observed: Observed) -> list[Key]:
    own = Key.of(cluster)
    return [
        key
        for key, data in observed.managed.items()
        if key.namespace == own.namespace
        and any((o["kind"], o["name"]) == (own.kind, own.name) for o in list_at(data, "metadata", "ownerReferences"))
    ]


def _parts(cluster: Object, observed: Observed) -> list[Object]:
    references = [mapping_at(cluster, "spec", name) for name in ("controlPlaneRef", "infrastructureRef")]
    found = (
        observed.get(resource, Key.of(cluster).namespace, text_at(reference, "name"))
        for reference in references
        for resource in CLUSTER_PARTS
        if resource.kind == reference.get("kind")
    )
    return list(filter(None, found))


def _serve(objects: list[Object], version: Version) -> ClusterStatus:
    key, policy = Key.of(objects[0]), version.policy
    if is_paused(objects[0]):
        return ClusterStatus(key, "Paused", "The Cluster is paused.")
    if policy.metadata.name == GOVERNING_NAME:
        # The facts that this policy states are the management cluster's, which a workload cluster never inherits.
        policy = policy.model_copy(update={"spec": policy.spec.model_copy(update={"cluster": ClusterFacts()})})
    try:
        inventory = take_inventory([manifest_of(data) for data in objects])
        if not inventory.facts.control_plane_endpoint:
            return ClusterStatus(key, "Waiting", "The Cluster has no `spec.controlPlaneEndpoint` yet.")
        plan = build_plan(Planner(policy, inventory, resource_location(policy.metadata.name)))
        if refusals := bootstrap_refusals(plan):
            return ClusterStatus(key, "Refused", sentence(refusals[0]))
        if version.references.lacks_ca:
            return ClusterStatus(key, "Refused", "The trusted CA cannot be read.")
        secret = bootstrap_secret(plan, version.references.materials, key.name, key.namespace)
    except InputError as error:
        return ClusterStatus(key, "Refused", str(error))
    if policy.spec.operator.report_only:
        return ClusterStatus(key, "ReportOnly", f"{Key.of(secret)} would be written.")
    return ClusterStatus(key, "Ready", f"Its machines' settings are in {Key.of(secret)}.", secret)
