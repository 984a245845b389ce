"""What to watch. Beyond a fixed set, only what a policy makes necessary."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from outroute.errors import InputError
from outroute.formats.untyped import dig
from outroute.operator.core import resources as kinds
from outroute.operator.core.observed import MANAGED_LABEL, Observed
from outroute.operator.core.resources import CONFIG_MAP, SECRET, Key, Query
from outroute.operator.core.settings import Settings
from outroute.policy.in_cluster import GOVERNING_NAME, parse_resource
from outroute.policy.model import Policy, Spec
from outroute.targets import kapp

_UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"
KUBEADM_CONFIG_MAPS = ("kubeadm-config", "kube-proxy")


def wanted_queries(observed: Observed, settings: Settings) -> set[Query]:
    everywhere = settings.reach or ("",)
    queries = {
        *map(Query, (kinds.POLICY, kinds.NAMESPACE, kinds.NODE, kinds.SERVICE_CIDR, kinds.API_SERVICE)),
        *map(Query, (kinds.MUTATING, kinds.VALIDATING)),
        *(Query(resource, "default", "kubernetes") for resource in (kinds.SERVICE, kinds.ENDPOINT_SLICE)),
        *(Query(CONFIG_MAP, "kube-system", name) for name in KUBEADM_CONFIG_MAPS),
        Query(SECRET, settings.namespace),
        *(Query(kind, namespace, labels=MANAGED_LABEL) for kind in (SECRET, CONFIG_MAP) for namespace in everywhere),
        *(Query(kind, namespace) for kind in (kinds.CLUSTER, kinds.SERVICE) for namespace in everywhere),
    }
    with_pods = (*settings.reach, "kube-system") if settings.reach else everywhere
    queries.update(Query(kinds.POD, namespace, fields=_UNFINISHED) for namespace in with_pods)
    for policy in _policies(observed, settings):
        spec = policy.spec
        if reference := spec.trusted_ca and spec.trusted_ca.config_map_ref:
            queries.add(Query(CONFIG_MAP, reference.namespace, reference.name))
        if spec.operator.cluster_api_namespaces:
            queries.update(Query(part, namespace) for part in kinds.CLUSTER_PARTS for namespace in everywhere)
        if policy.metadata.name == GOVERNING_NAME:
            if any(scope.is_relayed for scope in spec.scopes):
                queries.update(Query(kinds.LIMIT_RANGE, namespace) for namespace in everywhere)
            queries.update(_component_configs(spec, filter(settings.may_touch, spec.operator.component_namespaces)))
    return queries


def _policies(observed: Observed, settings: Settings) -> Iterator[Policy]:
    for data in observed.all(kinds.POLICY):
        for spec in (data.get("spec"), dig(data, "status", "lastGood", "spec")):
            with suppress(InputError):
                yield parse_resource(Key.of(data).name, spec, settings.namespace)


def _component_configs(spec: Spec, namespaces: Iterable[str]) -> Iterator[Query]:
    entries = spec.no_proxy + [entry for scope in spec.scopes for entry in (*scope.no_proxy, *scope.only)]
    needs_cloud_config = "auto:cloudAPI" in entries and not spec.cluster.cloud_api
    has_kapp = any(kapp.COMPONENT in scope.components for scope in spec.scopes)
    for namespace in namespaces:
        for resource in (SECRET, CONFIG_MAP):
            if needs_cloud_config:
                yield Query(resource, namespace)
            if has_kapp:
                yield Query(resource, namespace, kapp.CONFIG_NAME)
