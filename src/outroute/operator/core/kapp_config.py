"""kapp-controller's configuration, which may be somebody else's object with a few of outroute's keys in it."""

from outroute.analysis.findings import Finding
from outroute.cluster.inventory import Inventory
from outroute.errors import InputError
from outroute.formats.untyped import mapping_at
from outroute.operator.core.observed import MANAGED_LABEL, SOME_KEYS, WHOLE, Observed
from outroute.operator.core.policies import Version
from outroute.operator.core.references import References
from outroute.operator.core.resources import CONFIG_MAP, SECRET, Key, Object
from outroute.operator.core.settings import Settings
from outroute.operator.core.slimming import manifest_of
from outroute.operator.core.wanted import Wanted, owned
from outroute.plan.planner import Planner
from outroute.policy.in_cluster import GOVERNING_NAME, parse_resource, resource_location
from outroute.programs.hooks.kapp_controller import OWNED_ANNOTATION
from outroute.targets import kapp
from outroute.targets.pods.named_lists import with_value
from outroute.targets.pods.support import to_base64

# On a configuration that the operator made, and so may delete once no other key is in it.
_MADE_ANNOTATION = "outroute.dev/made-by-operator"


def want_kapp_config(
    wanted: Wanted, version: Version, owner: Object, observed: Observed, settings: Settings
) -> list[Finding]:
    assert version.plan
    planner = version.plan.planner
    if kapp.kapp_grant(planner) is None:
        return []
    namespace = _namespace(version, observed)
    if namespace not in observed.namespaces or not settings.may_touch(namespace):
        message = "It was not found in a namespace that the operator may touch, so it has no configuration."
        fix = "If it is installed, add its namespace to `spec.operator.componentNamespaces`."
        return [Finding("scope-matches-nothing", "warning", kapp.COMPONENT, message, fix)]
    secret, config_map = (observed.get(resource, namespace, kapp.CONFIG_NAME) for resource in (SECRET, CONFIG_MAP))
    # Credentials need a Secret, which hides the ConfigMap. So that Secret follows the ConfigMap's other keys.
    stands_in = config_map and (not secret or mapping_at(secret, "metadata", "labels").get(MANAGED_LABEL) == WHOLE)
    base = config_map if stands_in else secret
    try:
        edit = kapp.edit_kapp_config(manifest_of(base) if base else None, planner, version.references.materials)
        private = [_stored(make()) for make in edit.secrets]
    except InputError:
        edit = None
    errors = [finding for finding in version.errors if finding.component == kapp.COMPONENT]
    if edit is None or errors or version.references.lacks_ca or any(f.severity == "error" for f in edit.findings):
        wanted.kept.update(Key.of(data) for data in (secret, config_map) if data)
    elif private and stands_in:
        wanted.add(owned(private[0], owner, secret), GOVERNING_NAME)
    else:
        data = next(iter(private or edit.added), edit.changed or base)
        assert data is not None
        wanted.add(_shared(_stored(data), base, namespace), GOVERNING_NAME)
    return edit.findings if edit else []


def release_kapp_configs(wanted: Wanted, observed: Observed, settings: Settings) -> None:
    """Take outroute's keys out of each configuration that is no longer wanted, and leave the rest."""
    for key, data in observed.managed.items():
        if data["metadata"]["labels"][MANAGED_LABEL] != SOME_KEYS or key in wanted.objects or key in wanted.kept:
            continue
        if observed.forbidden_reads:
            wanted.kept.add(key)
            continue
        no_scopes = parse_resource(GOVERNING_NAME, {}, settings.namespace)
        planner = Planner(no_scopes, Inventory(), resource_location(GOVERNING_NAME))
        rest = kapp.edit_kapp_config(manifest_of(data), planner, References().materials).changed or data
        annotations = mapping_at(rest, "metadata", "annotations")
        if rest.get("data") or _MADE_ANNOTATION not in annotations:
            labels = with_value(data["metadata"]["labels"], MANAGED_LABEL, None)
            metadata = {"labels": labels, "annotations": with_value(annotations, _MADE_ANNOTATION, None)}
            wanted.add(rest | {"metadata": rest["metadata"] | metadata}, GOVERNING_NAME)


def _namespace(version: Version, observed: Observed) -> str:
    assert version.plan
    if controller := kapp.kapp_controller(version.plan.planner):
        return controller.manifest.namespace
    trusted = version.policy.spec.operator.component_namespaces
    holders = (ns for ns in trusted if any(observed.get(kind, ns, kapp.CONFIG_NAME) for kind in (SECRET, CONFIG_MAP)))
    return next(holders, kapp.COMPONENT if kapp.COMPONENT in trusted else "")


def _stored(data: Object) -> Object:
    """As the API server gives it back."""
    if data["kind"] != "Secret":
        return data
    entries = {key: to_base64(text) for key, text in mapping_at(data, "stringData").items()}
    return with_value(data, "stringData", None) | {"data": mapping_at(data, "data") | entries}


def _shared(data: Object, base: Object | None, namespace: str) -> Object:
    old = mapping_at(base, "metadata")
    others = with_value(mapping_at(old, "annotations"), OWNED_ANNOTATION, None) if base else {_MADE_ANNOTATION: "true"}
    metadata = {
        "namespace": namespace,
        "labels": mapping_at(old, "labels") | {MANAGED_LABEL: SOME_KEYS},
        "annotations": others | mapping_at(data, "metadata", "annotations"),
    }
    return (base or {}) | data | {"metadata": old | data["metadata"] | metadata}
