"""The Secrets and ConfigMaps that pods refer to, in the namespaces that a scope reaches and in no others."""

from collections.abc import Iterator, Sequence

from outroute.analysis.findings import Finding
from outroute.analysis.scopes import ResolvedScope
from outroute.errors import InputError
from outroute.formats.untyped import mapping_at
from outroute.operator.core.observed import Observed
from outroute.operator.core.pods import Running, may_hold_credentials
from outroute.operator.core.policies import REVISION_ANNOTATION, Version, credentials_revision
from outroute.operator.core.resources import Key, Object
from outroute.operator.core.settings import Settings
from outroute.operator.core.wanted import Wanted, owned
from outroute.policy.in_cluster import GOVERNING_NAME
from outroute.policy.model import LabelSelector
from outroute.targets import kapp
from outroute.targets.pods import support_objects
from outroute.targets.pods.support import CA_CONFIG_MAP, secret_name
from outroute.targets.pods.trust_stores import TRUST_STORES


def want_support_objects(
    wanted: Wanted, version: Version, owner: Object, running: Sequence[Running], observed: Observed, settings: Settings
) -> None:
    assert version.plan
    usable = set(filter(settings.may_touch, observed.namespaces))
    exempt = set(version.policy.spec.operator.exempt_namespaces)
    reached: set[str] = set()
    for scope in version.plan.planner.scopes:
        templates = _templates(scope, version)
        for namespace in _namespaces(scope, templates, version, running, observed) & usable - exempt:
            reached.add(namespace)
            for template in templates:
                data = template | {"metadata": template["metadata"] | {"namespace": namespace}}
                existing = observed.managed.get(Key.of(data))
                if not (existing and version.references.lacks_ca and data["kind"] == "ConfigMap"):
                    wanted.add(owned(_with_revision(data, existing), owner, existing), GOVERNING_NAME)
                wanted.kept.add(Key.of(data))
            # What cannot be read just now is not thereby withdrawn.
            wanted.kept.update([Key("Secret", namespace, secret_name(scope))] if scope.credentials else [])
            wanted.kept.update([Key("ConfigMap", namespace, CA_CONFIG_MAP)] if version.references.lacks_ca else [])
    _want_trust_stores(wanted, version, owner, running, observed, reached)
    # After a scope is renamed, say, its old pods must still be able to restart a container.
    wanted.kept.update(
        key for pods in running for key in pods.references if key.namespace in reached or key.namespace in exempt
    )


def _want_trust_stores(
    wanted: Wanted, version: Version, owner: Object, running: Sequence[Running], observed: Observed, reached: set[str]
) -> None:
    """They are large, so a namespace gets one only once a pod there mounts it. Then it stays."""
    stores = {store.name: store for store in TRUST_STORES}
    for key in {*observed.managed, *(key for pods in running for key in pods.references)}:
        if key.kind == "ConfigMap" and key.name in stores and key.namespace in reached:
            if version.references.lacks_ca:
                wanted.kept.add(key)
            elif Key("ConfigMap", key.namespace, CA_CONFIG_MAP) in wanted.objects:
                data = stores[key.name].config_map(key.namespace, version.references.materials)
                wanted.add(owned(data, owner, observed.managed.get(key)), GOVERNING_NAME)


def reach_findings(version: Version, settings: Settings) -> Iterator[Finding]:
    for namespace in version.policy.spec.operator.fail_closed_namespaces:
        if not settings.may_touch(namespace):
            message = f"`failClosedNamespaces` lists `{namespace}`, whose pods the operator never sees."
            yield Finding("namespace-out-of-reach", "warning", f"{namespace}/*", message, "Take it off that list.")
    for scope in version.policy.spec.scopes:
        for namespace in scope.workloads.namespaces if scope.workloads else ():
            if not settings.may_touch(namespace):
                message = f"Scope `{scope.name}` lists `{namespace}`, whose pods the operator never touches."
                is_own = namespace == settings.namespace
                fix = "Run them in another namespace." if is_own else "Add it to the chart's `rbac.namespaces`."
                yield Finding("namespace-out-of-reach", "warning", f"{namespace}/*", message, fix)


def _templates(scope: ResolvedScope, version: Version) -> list[Object]:
    """The scope's objects, which differ between namespaces in nothing else."""
    if (key := ("support", scope.name)) not in version.memo:
        templates = []
        try:
            edit = support_objects(scope, "", version.references.materials)
            templates += edit.added
            templates += [make() for make in edit.secrets]
        except InputError:
            pass  # The Ready condition says what is missing.
        version.memo[key] = templates
    return list(version.memo[key])


def _namespaces(
    scope: ResolvedScope, templates: list[Object], version: Version, running: Sequence[Running], observed: Observed
) -> set[str]:
    """Those that the scope names get its objects ahead of any pod; others, once a pod of the scope is there."""
    found = {
        pods.owner.namespace
        for pods in running
        if pods.result.scope
        and pods.result.scope.name == scope.name
        # kapp-controller has its own configuration, and refers to these only if it has a relay.
        and (pods.references or pods.owner.name != kapp.COMPONENT)
    }
    selected = scope.stated.workloads
    if selected:
        is_everything = not selected.namespaces and selected.selector == LabelSelector()
        found.update(observed.namespaces if is_everything else selected.namespaces)
    # They stay when the last such pod goes, or each run of a Job would make and delete them.
    names = {(template["kind"], template["metadata"]["name"]) for template in templates}
    for key in observed.managed:
        is_open = selected and not selected.namespaces
        is_own = (key.kind, key.name) in names and key.name != CA_CONFIG_MAP
        if (is_open and (key.kind, key.name) in names) or (
            is_own and may_hold_credentials(scope, key.namespace, version)
        ):
            found.add(key.namespace)
    return found


def _with_revision(data: Object, existing: Object | None) -> Object:
    if data["kind"] != "Secret" or existing is None or mapping_at(existing, "data") == data["data"]:
        return data
    old = credentials_revision(existing)
    revision = str(int(old) + 1) if old.isdecimal() and len(old) < 10 else "1"
    return data | {"metadata": data["metadata"] | {"annotations": {REVISION_ANNOTATION: revision}}}
