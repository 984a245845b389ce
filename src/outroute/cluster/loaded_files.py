"""The keys of ConfigMaps and Secrets that a container gets as files: mounted, or fetched for it through the API."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from outroute.cluster.effective.containers import Store, container_settings, stored_setting
from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Process
from outroute.cluster.workloads import Container, Workload
from outroute.formats.command_line import comma_list, parse_flags
from outroute.formats.untyped import dig, list_at, text_at
from outroute.location import Location

_NAMES_A_CONFIG_MAP = re.compile(r"config[-_]?map(?:[-_]?name)?$", re.IGNORECASE)


class LoadedFile(NamedTuple):
    name: str
    text: str
    origin: Location


def mounted_files(process: Process, store: Store) -> Iterator[LoadedFile]:
    workload, container = process.workload, process.container
    if not (workload and container and store):
        return
    yield from _mounted_by(container, workload, store)
    yield from _named_by(process, workload.manifest.namespace, store)
    if len(workload.containers) > 1 and (own := _scratch_volumes(container, workload)):
        for other in workload.containers:
            if other is not container and own & _scratch_volumes(other, workload):
                yield from _handed_over_by(other, workload, store)


def _scratch_volumes(container: Container, workload: Workload) -> set[str]:
    mounted = {text_at(mount, "name") for mount in list_at(container.data, "volumeMounts")}
    return mounted & {text_at(v, "name") for v in list_at(workload.spec, "volumes") if dig(v, "emptyDir") is not None}


def _files_of(holder: Manifest, chosen: set[str] | None = None) -> Iterator[LoadedFile]:
    for key, text in holder.entries().items():
        if chosen is None or key in chosen:
            yield LoadedFile(key, text, stored_setting(holder, key, text).origin)


def _mounted_by(container: Container, workload: Workload, store: Store) -> Iterator[LoadedFile]:
    parts: dict[str, set[str]] = {}  # By volume, the `subPath` of each mount.
    for mount in list_at(container.data, "volumeMounts"):
        parts.setdefault(text_at(mount, "name"), set()).add(text_at(mount, "subPath"))
    for volume in list_at(workload.spec, "volumes") if parts else ():
        if (paths := parts.get(text_at(volume, "name"))) is None:
            continue
        for source in (volume, *list_at(volume, "projected", "sources")):
            for kind, key in (("ConfigMap", "configMap"), ("Secret", "secret")):
                name = text_at(source, key, "secretName") or text_at(source, key, "name")
                if holder := store.get((kind, workload.manifest.namespace, name)):
                    yield from _files_of(holder, _chosen_keys(list_at(source, key, "items"), paths))


def _chosen_keys(items: list[Any], paths: set[str]) -> set[str] | None:
    if not items:
        return None if "" in paths else paths
    return {text_at(i, "key") for i in items if {"", text_at(i, "path"), text_at(i, "path").partition("/")[0]} & paths}


def _named_by(process: Process, namespace: str, store: Store) -> Iterator[LoadedFile]:
    """`--configmap=NAMESPACE/NAME`, or a variable such as CONFIG_MAP_NAME."""
    values = {name: setting.value or "" for name, setting in process.settings.items() if "MAP" in name}
    if any("map" in word for word in process.arguments):
        values |= parse_flags(process.arguments)
    for text in (text for name, text in values.items() if _NAMES_A_CONFIG_MAP.search(name)):
        space, _, name = text.rpartition("/")
        if holder := store.get(("ConfigMap", space if space and "$" not in space else namespace, name)):
            yield from _files_of(holder)


def _handed_over_by(helper: Container, workload: Workload, store: Store) -> Iterator[LoadedFile]:
    """What another container writes to a volume that both mount."""
    settings = container_settings(helper, workload.manifest.namespace, store)
    label, value, spaces = (
        (s.value or "") if (s := settings.get(n)) else "" for n in ("LABEL", "LABEL_VALUE", "NAMESPACE")
    )
    if label and "FOLDER" in settings:
        # k8s-sidecar, which copies every ConfigMap and Secret that has a label.
        namespaces = comma_list(spaces) or [workload.manifest.namespace]
        for (_, namespace, _), holder in store.items():
            if label in holder.labels and value in ("", holder.labels[label]) and {"ALL", namespace} & set(namespaces):
                yield from _files_of(holder)
    elif prepares_files(helper):
        yield from _mounted_by(helper, workload, store)


def prepares_files(container: Container) -> bool:
    """Whether it only copies or watches configuration, for another container to use."""
    if re.search(r"reload|k8s-sidecar", f"{container.name} {container.image}"):
        return True
    return container.is_init and bool(re.search(r"\b(?:cp|envsubst|sed|gomplate)\b", " ".join(container.arguments)))


def taken_objects(process: Process) -> set[str]:
    """The names of the ConfigMaps and Secrets that a container takes whole, as variables or as files."""
    workload, container = process.workload, process.container
    assert workload and container
    mounted = {text_at(mount, "name") for mount in list_at(container.data, "volumeMounts")}
    sources = [volume for volume in list_at(workload.spec, "volumes") if text_at(volume, "name") in mounted]
    sources += list_at(container.data, "envFrom")
    paths = (("configMap", "name"), ("secret", "secretName"), ("configMapRef", "name"), ("secretRef", "name"))
    return {name for source in sources for path in paths if (name := text_at(source, *path))}
