"""What shows that a container, a node or a cluster trusts a certificate authority beyond the public ones."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from outroute.cluster.controllers import custom_resources
from outroute.cluster.effective.containers import Store
from outroute.cluster.loaded_files import mounted_files
from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Process
from outroute.cluster.tree import files_in
from outroute.formats.config_values import values_in
from outroute.formats.untyped import dig, list_at, mapping_at, text_at

if TYPE_CHECKING:
    from outroute.cluster.inventory import Inventory

CA_VARIABLES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT"),
    *("GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "AWS_CA_BUNDLE", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"),
)
_JAVA_STORE = "javax.net.ssl.trustStore"
_STORES = re.compile(r"/etc/ssl/certs|/etc/ssl/cert\.pem|/etc/pki/|/ca-certificates|/cacerts")
_NODE_STORES = ("/usr/local/share/ca-certificates", "/etc/pki/ca-trust/source/anchors")
_OF_A_PROXY = re.compile(
    r"(?<!kube-)(?<!front-)(?<!auth-)proxy|mitm|inspect|intercept|zscaler|netskope|bluecoat|squid", re.I
)
_A_CA = re.compile(r"(?<![a-z])(?:root-?)?ca(?:s|certs?)?(?![a-z])|trust", re.IGNORECASE)
# Wide on purpose: whatever may be a way to trust a CA, or to do without, keeps a rule quiet.
_ABOUT_TRUST = re.compile(
    rf"{_A_CA.pattern}|ca[-_]?(?:bundle|cert|file|path|data|info|secret|provider)|cert[-_]?secret|ssl[-_/]?cert|/pki/|"
    r"tls-certs|(?:custom|extra|root|additional)[-_]?cert|insecure|(?:skip|no|ssl|tls)[-_]?(?:tls[-_]?)?verify|"
    r"reject_unauthorized|no-check-cert|(?<!\S)-[a-z]{0,4}k[a-z]{0,4}(?!\S)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ExtraCA:
    how: str  # The setting or the mount, and what it comes from.
    is_the_proxys: bool  # Its names say so.


def extra_ca(process: Process, store: Store) -> ExtraCA | None:
    workload, container = process.workload, process.container
    assert workload and container
    names = [name for name in CA_VARIABLES if name in process.settings]
    values = [process.settings[name].value or "" for name in names]
    for text in (*(setting.value or "" for setting in process.settings.values()), *process.arguments):
        if _JAVA_STORE in text:
            names.append(_JAVA_STORE)
            values.append(text.partition(f"{_JAVA_STORE}=")[2].partition(" ")[0])
    for mount in list_at(container.data, "volumeMounts"):
        path = text_at(mount, "mountPath").rstrip("/")
        is_named = path and any(value.startswith(path) for value in values)
        if (is_named or _STORES.search(path)) and (source := _source_of(process, text_at(mount, "name"))):
            how = f"{source}, through {names[0]}" if is_named else f"{source}, at {path}"
            holder = store.get(("ConfigMap", workload.manifest.namespace, source))
            is_told = _OF_A_PROXY.search(" ".join((source, path, text_at(mount, "name"), *values)))
            return ExtraCA(how, bool(is_told or (holder and _is_a_proxys(holder))))
    return None


def _source_of(process: Process, name: str) -> str:
    """Empty for the node's own store, which every node has."""
    assert process.workload
    for volume in (v for v in list_at(process.workload.spec, "volumes") if text_at(v, "name") == name):
        if not dig(volume, "hostPath"):
            return text_at(volume, "configMap", "name") or text_at(volume, "secret", "secretName") or name
    return ""


def trust_settings(process: Process, store: Store) -> str:
    """All of a container's names and values that may be about trust, in one text."""
    assert process.container
    texts = [f"{name}={setting.value}" for name, setting in process.settings.items() if "proxy" not in name.lower()]
    texts += process.arguments
    for mount in list_at(process.container.data, "volumeMounts"):
        texts.append(f"{text_at(mount, 'name')} {text_at(mount, 'mountPath')}")
    texts += [f"{file.name} {file.text}" for file in mounted_files(process, store)]
    return "\n".join(filter(_ABOUT_TRUST.search, texts))


def proxy_cas(inventory: "Inventory") -> Iterator[str]:
    """The files on nodes and the ConfigMaps whose names, notes or certificates say that they are a proxy's CA."""
    for tree in inventory.trees:
        for path in (path for folder in _NODE_STORES for path in files_in(tree, folder)):
            if _OF_A_PROXY.search(f"{path.rpartition('/')[2]} {_names_in(tree.read(path) or '')}"):
                yield f"the nodes' {path}"
    for manifest in inventory.by_kind.get("ConfigMap", ()):
        if manifest.name != "kube-root-ca.crt" and _A_CA.search(manifest.name) and _is_a_proxys(manifest):
            yield manifest.location.subject


def _is_a_proxys(holder: Manifest) -> bool:
    notes = mapping_at(holder.data, "metadata", "annotations")
    texts = [holder.name, *(str(text) for key, text in notes.items() if "description" in str(key))]
    return any(map(_OF_A_PROXY.search, (*texts, *map(_names_in, holder.entries().values()))))


def _names_in(pem: str) -> str:
    """The readable words in certificates, which are those of their subjects and issuers."""
    words = []
    for body in re.findall(r"-----BEGIN CERTIFICATE-----([^-]*)", pem):
        with suppress(ValueError):
            words += re.findall(r"[A-Za-z .-]{8,}", base64.b64decode(body).decode("latin-1"))
    return " ".join(words)


def objects_set_trust(inventory: "Inventory") -> bool:
    """Whether a custom resource or a program's own ConfigMap has a key such as `caBundle`."""
    keys = {key for m in custom_resources(inventory) for value in values_in(m.data.get("spec")) for key in value.names}
    keys |= {str(key) for m in custom_resources(inventory) for key in mapping_at(m.data, "spec")}
    keys |= {key for holder in inventory.store.values() for key in holder.entries() if "." not in key}
    return any(map(_ABOUT_TRUST.search, keys))
