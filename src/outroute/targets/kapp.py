"""kapp-controller, which takes its proxy from a Secret or ConfigMap of its own."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from outroute.analysis.findings import Finding
from outroute.cluster.calls.call import SERVICE_HOST
from outroute.cluster.manifest import Manifest
from outroute.cluster.workloads import Workload
from outroute.formats.untyped import mapping_at, text_at
from outroute.location import Location
from outroute.plan.grants import Grant
from outroute.plan.planner import Planner
from outroute.programs.hooks import kapp_controller as effective
from outroute.programs.hooks.kapp_controller import OWNED_ANNOTATION
from outroute.routing.variables import PROXY_FIELDS
from outroute.targets.editing import Edit, Object
from outroute.targets.output import Materials
from outroute.targets.pods.named_lists import with_value
from outroute.targets.pods.support import to_base64

COMPONENT, CONFIG_NAME = "kapp-controller", effective.CONFIG_NAME
_CREATED_ANNOTATION = "outroute.dev/created"
_CA_KEY = "caCerts"
_CA_START, _CA_END = "# outroute: begin\n", "# outroute: end\n"
_CA_BLOCK = re.compile(f"{_CA_START}.*?{_CA_END}", re.DOTALL)


def kapp_controller(planner: Planner) -> Workload | None:
    return next((workload for workload in planner.inventory.workloads if workload.name == COMPONENT), None)


def kapp_grant(planner: Planner) -> Grant | None:
    """None unless a scope names the component. A selector that happens to match its pod gives it variables."""
    controller = kapp_controller(planner)
    grant = planner.grant_workload(controller) if controller else planner.grant_component(COMPONENT)
    return grant if grant and grant.is_in_config else None


def find_config(manifests: Sequence[Manifest], controller: Workload | None) -> Manifest | None:
    """kapp-controller reads the ConfigMap only where there is no Secret."""
    found = [m for m in manifests if m.name == CONFIG_NAME and m.kind in ("Secret", "ConfigMap")]
    found = [m for m in found if controller is None or m.namespace == controller.manifest.namespace]
    return max(found, key=lambda manifest: manifest.kind == "Secret", default=None)


def edit_kapp_config(config: Manifest | None, planner: Planner, materials: Materials) -> Edit:
    """The change to the configuration that exists, or else a new Secret in `added`.

    With credentials, the Secret in `secrets` is the whole configuration, and `changed` holds no proxy.
    """
    grant, controller = kapp_grant(planner), kapp_controller(planner)
    if grant is None:
        return _withdrawn(config) if config and _owned_keys(config) else Edit()
    if controller and (effective.kapp_version(controller) or (0, 0)) >= effective.TOKEN_SINCE:
        words = [effective.TOKEN if word in _api_words(grant, planner) else word for word in grant.words]
    else:
        words = [word for word in grant.words if word != SERVICE_HOST]
    edit = Edit(findings=list(_findings(grant, controller, config, words, planner)))
    grant = replace(grant, words=tuple(dict.fromkeys(words)))
    certificates = materials.read_certificates()
    namespace = controller.manifest.namespace if controller else COMPONENT
    if grant.credentials:
        edit.changed = _changed(config, {}, ()) if config else None
        edit.secrets.append(partial(_private_config, config, namespace, grant, materials))
        edit.notes.append(
            f"With credentials, Secret {CONFIG_NAME} is among the Secrets. Apply those after the manifests."
        )
    elif config:
        edit.changed = _changed(config, grant.env(), certificates)
    else:
        edit.added.append(_configured(_new_secret(namespace, {}), grant.env(), certificates))
    return edit


def _withdrawn(config: Manifest) -> Edit:
    """An empty Secret would hide a ConfigMap, so one that outroute made goes with its last key."""
    changed = _configured(config, {}, ())
    is_ours = _CREATED_ANNOTATION in mapping_at(changed, "metadata", "annotations")
    is_empty = not replace(config, data=changed).entries()
    return Edit(changed, dropped=[(config.kind, config.namespace, config.name)] if is_ours and is_empty else [])


def _api_words(grant: Grant, planner: Planner) -> set[str]:
    """The words that stand for the API's address only because `auto:kubernetesAPI` asked for it."""
    resolved = grant.scope.component_bypass.resolved
    stated = {str(item.entry) for item in resolved if not item.word}
    primary = {str(address) for address, _ in planner.facts.api_service_addresses()[:1]}
    derived = {str(item.entry) for item in resolved if item.word == "kubernetesAPI"}
    return {SERVICE_HOST} | (derived & primary) - stated


def _findings(
    grant: Grant, controller: Workload | None, config: Manifest | None, words: list[str], planner: Planner
) -> Iterator[Finding]:
    if (
        "kubernetesAPI" in grant.scope.component_bypass.pending
        and SERVICE_HOST in grant.words
        and effective.TOKEN not in words
    ):
        yield Finding(
            "pending-entry",
            "error",
            COMPONENT,
            "auto:kubernetesAPI is pending, and only a kapp-controller known to be 0.30 or later fills it in itself.",
            "State `spec.cluster.serviceCIDRs` in the policy, or give a later release's Deployment with -f.",
            location=grant.scope.location,
        )
    foreign = [key for key in PROXY_FIELDS if config and config.entries().get(key) and key not in _owned_keys(config)]
    if config and foreign:
        message = f"Its configuration had its own {', '.join(foreign)}, which the policy's settings replace."
        yield Finding("own-settings-replaced", "info", COMPONENT, message, location=config.location)


def _owned_keys(config: Manifest) -> list[str]:
    return list(filter(None, text_at(config.data, "metadata", "annotations", OWNED_ANNOTATION).split(",")))


def _new_secret(namespace: str, entries: dict[str, str]) -> Manifest:
    metadata = {"name": CONFIG_NAME, "namespace": namespace, "annotations": {_CREATED_ANNOTATION: "true"}}
    data = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata}
    return Manifest(with_value(data, "stringData", entries), Location(CONFIG_NAME))


def _private_config(config: Manifest | None, namespace: str, grant: Grant, materials: Materials) -> Object:
    secret = _new_secret(config.namespace, config.entries()) if config else _new_secret(namespace, {})
    return _configured(secret, materials.env(grant), materials.read_certificates())


def _changed(config: Manifest, env: dict[str, str], certificates: Sequence[str]) -> Object | None:
    data = _configured(config, env, certificates)
    return None if data == config.data else data


def _configured(config: Manifest, env: dict[str, str], certificates: Sequence[str]) -> Object:
    old = config.entries()
    new = {key: env.get(variable, "") for key, variable in PROXY_FIELDS.items()}
    own_certificates = _CA_BLOCK.sub("", old.get(_CA_KEY, ""))
    missing = "".join(certificate for certificate in certificates if certificate not in own_certificates)
    block = missing and _CA_START + missing + _CA_END
    new[_CA_KEY] = own_certificates + ("\n" if block and own_certificates[-1:] not in ("", "\n") else "") + block
    data = config.data
    for key, value in new.items():
        if value != old.get(key, ""):
            data = _with_entry(data, key, value)
    owned = [key for key in PROXY_FIELDS if new[key]] + ([_CA_KEY] if block else [])
    annotations = with_value(mapping_at(data, "metadata", "annotations"), OWNED_ANNOTATION, ",".join(owned))
    if annotations == mapping_at(data, "metadata", "annotations"):
        return data
    return data | {"metadata": with_value(mapping_at(data, "metadata"), "annotations", annotations)}


def _with_entry(data: Object, key: str, value: str) -> Object:
    """A key stays in the field that holds it. An empty value removes it."""
    fields = ("stringData", "data") if data["kind"] == "Secret" else ("data",)
    holders = [name for name in fields if key in mapping_at(data, name)]
    in_use = [name for name in fields if mapping_at(data, name)]
    for name in holders or (in_use or fields)[:1]:
        text = to_base64(value) if (data["kind"], name) == ("Secret", "data") else value
        data = with_value(data, name, with_value(mapping_at(data, name), key, text))
    return data
