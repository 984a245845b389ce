"""Give a kind to the files that have none, by their names and shapes."""

from dataclasses import replace
from pathlib import PurePath

from outroute.cluster.manifest import FILES_GROUP
from outroute.cluster.proxy_values import holds_a_proxy
from outroute.formats.document import Document
from outroute.formats.untyped import mapping_at

_TALOS_KEYS = frozenset({"type", "env", "install", "kubelet", "network"})


def with_kind(document: Document) -> Document:
    data = document.data
    if not isinstance(data, dict) or "kind" in data or document.within is not None:
        return document
    name = PurePath(document.location.file).name.lower()
    if name in ("kustomization.yaml", "kustomization.yml"):
        return replace(document, data=data | {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization"})
    if _TALOS_KEYS.intersection(mapping_at(data, "machine")) and data.get("version", "v1alpha1") == "v1alpha1":
        kind = "TalosConfig"
    elif "baseDomain" in data and "apiVersion" in data:
        kind = "InstallConfig"
    elif "apiVersion" not in data and holds_a_proxy(data):
        kind = "HelmValues" if "values" in name else "Settings"
    else:
        return document
    return replace(document, data=data | {"apiVersion": f"{FILES_GROUP}/v1", "kind": kind})
