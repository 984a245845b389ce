"""A container's environment, by the kubelet's rules (pkg/kubelet/kubelet_pods.go)."""

import re
from collections.abc import Mapping
from typing import Any

from outroute.cluster.components import Form
from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Process, Setting
from outroute.cluster.workloads import Container, Workload
from outroute.formats.untyped import dig, list_at, text_at

# ConfigMaps and Secrets by kind, namespace and name.
Store = Mapping[tuple[str, str, str], Manifest]

_REFERENCE = re.compile(r"\$\$|\$\(([^)]*)\)")


def container_processes(workload: Workload, store: Store) -> list[Process]:
    return [
        Process(
            workload.name,
            Form.STATIC_POD if workload.is_static else Form.POD,
            container_settings(container, workload.manifest.namespace, store),
            container.location,
            tuple(container.arguments),
            workload=workload,
            container=container,
        )
        for container in workload.containers
    ]


def container_settings(container: Container, namespace: str, store: Store) -> dict[str, Setting]:
    """`envFrom`, then `env`; the last wins. A reference to a service variable stays as written."""
    settings: dict[str, Setting] = {}
    for source in list_at(container.data, "envFrom"):
        for kind, key in (("ConfigMap", "configMapRef"), ("Secret", "secretRef")):
            if holder := store.get((kind, namespace, text_at(source, key, "name"))):
                for name, value in holder.entries().items():
                    settings[text_at(source, "prefix") + name] = Setting(value, holder.location.at("data", name))
    for index, variable in enumerate(list_at(container.data, "env")):
        origin = container.location.at("env", index)
        if not (name := text_at(variable, "name")):
            continue
        if dig(variable, "valueFrom") is None:
            written = dig(variable, "value")
            settings[name] = Setting(_expand("" if written is None else str(written), settings), origin)
        elif setting := _referenced(variable["valueFrom"], namespace, store, Setting(None, origin)):
            settings[name] = setting
    return settings


def _referenced(value_from: Any, namespace: str, store: Store, unknown: Setting) -> Setting | None:
    for kind, field in (("ConfigMap", "configMapKeyRef"), ("Secret", "secretKeyRef")):
        if holder := store.get((kind, namespace, text_at(value_from, field, "name"))):
            key = text_at(value_from, field, "key")
            if (value := holder.entries().get(key)) is not None:
                return Setting(value, holder.location.at("data", key))
            return None if dig(value_from, field, "optional") else unknown
    return unknown


def _expand(text: str, earlier: Mapping[str, Setting]) -> str:
    def replacement(match: re.Match[str]) -> str:
        if match.group() == "$$":
            return "$"
        value = earlier[match[1]].value if match[1] in earlier else None
        return match.group() if value is None else value

    return _REFERENCE.sub(replacement, text) if "$" in text else text
