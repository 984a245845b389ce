"""The Secret and ConfigMaps that a scope's pods refer to, one set in each namespace."""

import base64
from functools import lru_cache, partial
from urllib.parse import unquote_to_bytes

from outroute.analysis.scopes import ResolvedScope
from outroute.cluster.manifest import Manifest
from outroute.cluster.workloads import Workload
from outroute.errors import InputError
from outroute.formats.certificates import hashed_files
from outroute.formats.untyped import list_at, text_at
from outroute.formats.yaml_documents import dump_documents
from outroute.plan.relay_policy import relay_policy
from outroute.targets.editing import Edit, Object
from outroute.targets.output import Materials

SUPPORT_LABEL = "outroute.dev/support"
CA_CONFIG_MAP, CA_DIRECTORY, CA_KEY = "outroute-trusted-ca", "/etc/outroute/ca", "ca.crt"
POLICY_DIRECTORY, POLICY_KEY = "/etc/outroute/policy", "policy.yaml"
CREDENTIALS_DIRECTORY, CREDENTIALS_KEY = "/etc/outroute/login", "login"
CA_FILE = f"{CA_DIRECTORY}/{CA_KEY}"
_CONFIG_MAP_LIMIT = 2**20


def secret_name(scope: ResolvedScope) -> str:
    return f"outroute-login-{scope.name}"


def relay_config_name(scope: ResolvedScope) -> str:
    return f"outroute-relay-{scope.name}"


def url_key(scheme: str) -> str:
    """The Secret's key that holds the whole URL of the proxy for this scheme."""
    return f"{scheme}Proxy"


def support_objects(scope: ResolvedScope, namespace: str, materials: Materials) -> Edit:
    """All that the scope's pods in one namespace may refer to: ConfigMaps in `added`, the Secret in `secrets`."""
    edit = Edit()
    if materials.read_certificates():
        edit.added.append(ca_config_map(namespace, materials))
    if scope.relay_port:
        edit.added.append(relay_config_map(scope, namespace, materials))
    if scope.credentials:
        edit.secrets.append(partial(credentials_secret, scope, namespace, materials))
    return edit


def ca_config_map(namespace: str, materials: Materials) -> Object:
    files = _ca_files(tuple(materials.read_certificates()))
    return support_object("ConfigMap", namespace, CA_CONFIG_MAP, "trusted-ca") | {"data": dict(files)}


@lru_cache(maxsize=2)
def _ca_files(certificates: tuple[str, ...]) -> dict[str, str]:
    try:
        files = {CA_KEY: "".join(certificates)} | hashed_files(certificates)
    except ValueError as error:
        raise InputError(f"the policy's trustedCA {error}") from None
    if sum(map(len, files.values())) > _CONFIG_MAP_LIMIT:
        raise InputError("the policy's trustedCA is too large for a ConfigMap; give only the proxy's own CA")
    return files


def relay_config_map(scope: ResolvedScope, namespace: str, materials: Materials) -> Object:
    data = {POLICY_KEY: _relay_policy_text(scope, CA_FILE if materials.read_certificates() else None)}
    return support_object("ConfigMap", namespace, relay_config_name(scope), "relay-policy") | {"data": data}


@lru_cache(maxsize=16)
def _relay_policy_text(scope: ResolvedScope, ca_file: str | None) -> str:
    """Writing YAML would take most of the webhook's time."""
    return dump_documents(
        relay_policy(scope, credentials_file=f"{CREDENTIALS_DIRECTORY}/{CREDENTIALS_KEY}", ca_file=ca_file)
    )


def credentials_secret(scope: ResolvedScope, namespace: str, materials: Materials) -> Object:
    """The kubelet expands nothing inside a Secret's values, so each is whole."""
    assert scope.credentials
    credentials = materials.read_credentials(scope.credentials)
    if scope.relay_port:
        entries = {CREDENTIALS_KEY: credentials.file_text}
    else:
        proxies = {scheme: scope.proxies.for_scheme(scheme) for scheme in ("http", "https")}
        entries = {url_key(scheme): proxy.url(credentials) for scheme, proxy in proxies.items() if proxy}
    data = {key: to_base64(value) for key, value in entries.items()}
    return support_object("Secret", namespace, secret_name(scope), "login") | {"type": "Opaque", "data": data}


def has_non_ascii_url(secret: Object) -> bool:
    """Whether a proxy URL in it has credentials that not every client sends as UTF-8."""
    urls = (base64.b64decode(text_at(secret, "data", url_key(scheme))) for scheme in ("http", "https"))
    return not all(unquote_to_bytes(url).isascii() for url in urls)


def to_base64(content: str | bytes) -> str:
    return base64.b64encode(content.encode() if isinstance(content, str) else content).decode()


def support_object(kind: str, namespace: str, name: str, role: str) -> Object:
    metadata = {"name": name, "namespace": namespace, "labels": {SUPPORT_LABEL: role}}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata}


def is_support_object(manifest: Manifest) -> bool:
    return manifest.kind in ("ConfigMap", "Secret") and SUPPORT_LABEL in manifest.labels


def support_references(workload: Workload) -> set[tuple[str, str]]:
    """The support objects that a pod cannot start without, by kind and name."""
    references = set()
    for volume in list_at(workload.spec, "volumes"):
        references.add(("ConfigMap", text_at(volume, "configMap", "name")))
        references.add(("Secret", text_at(volume, "secret", "secretName")))
    for container in workload.containers:
        for variable in list_at(container.data, "env"):
            references.add(("Secret", text_at(variable, "valueFrom", "secretKeyRef", "name")))
    return {(kind, name) for kind, name in references if name.startswith("outroute-")}
