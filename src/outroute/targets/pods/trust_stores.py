"""The public roots and the trusted CA in one file, for clients whose one setting replaces their roots."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import certifi

from outroute.formats.certificates import parse_certificates
from outroute.formats.java_keystore import write_trust_store
from outroute.targets.editing import Object
from outroute.targets.output import Materials
from outroute.targets.pods.support import support_object


@dataclass(frozen=True)
class TrustStore:
    """Each has a ConfigMap of its own: `kubectl apply` copies an object into an annotation of 256 KiB at most."""

    name: str  # Of the ConfigMap and the volume.
    directory: str
    key: str
    data_field: str
    write: Callable[[list[str]], str]

    @property
    def path(self) -> str:
        return f"{self.directory}/{self.key}"

    @property
    def volume(self) -> Object:
        return {"name": self.name, "configMap": {"name": self.name}}

    @property
    def mount(self) -> Object:
        return {"name": self.name, "mountPath": self.directory, "readOnly": True}

    def config_map(self, namespace: str, materials: Materials) -> Object:
        content = _content(self, tuple(materials.read_certificates()))
        return support_object("ConfigMap", namespace, self.name, "trusted-ca") | {self.data_field: {self.key: content}}


@lru_cache(maxsize=4)
def _content(store: TrustStore, certificates: tuple[str, ...]) -> str:
    return store.write(list(dict.fromkeys([*certificates, *parse_certificates(certifi.contents())])))


def _for_java(certificates: list[str]) -> str:
    return base64.b64encode(write_trust_store(certificates)).decode()


PEM_BUNDLE = TrustStore("outroute-ca-bundle", "/etc/outroute/bundle", "ca-bundle.crt", "data", "".join)
JAVA_STORE = TrustStore("outroute-ca-java", "/etc/outroute/java", "cacerts", "binaryData", _for_java)
TRUST_STORES = (PEM_BUNDLE, JAVA_STORE)
