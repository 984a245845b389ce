"""Containers inside custom resources: the steps of pipelines and workflows, runners, and serverless services."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from outroute.cluster.controllers import custom_resources
from outroute.cluster.effective.described_pods import described_pod, variable_blocks, variables_of, with_settings
from outroute.cluster.effective.helm import RELEASE_KINDS
from outroute.cluster.manifest import FILES_GROUP, Manifest
from outroute.cluster.process import Process, Setting
from outroute.cluster.proxy_values import proxies_in_object
from outroute.cluster.workloads import TEMPLATE_PATHS, Container
from outroute.formats.config_values import values_in
from outroute.formats.untyped import dig, text_at, texts_at
from outroute.location import KeyPath

if TYPE_CHECKING:
    from outroute.cluster.inventory import Inventory

_LISTS = ("containers", "initContainers", "steps", "sidecars")
_PARAMETER = re.compile(r"\$\(params\.([\w-]+)\)|\{\{ ?(?:inputs|workflow)\.parameters\.([\w-]+) ?\}\}")
_SINGLES = ("container", "script")
# The variables under the first are defaults for the containers beside it; those under the second beat theirs.
_DEFAULTS, _OVERRIDES = "stepTemplate", "podTemplate"


def embedded_processes(inventory: "Inventory") -> Iterator[Process]:
    settings_elsewhere = cache(partial(_other_settings, inventory))
    for manifest in custom_resources(inventory):
        group, kind = manifest.group, manifest.kind
        if kind in TEMPLATE_PATHS or kind in RELEASE_KINDS or group == FILES_GROUP:
            continue
        made = inventory.catalog.pods_made_for(group, kind)
        if any(pods.env and pods.program for _, pods in made):
            continue  # Its program's file says more of those pods.
        inherited = [f"the pod of {maker.name}" for maker, pods in made if pods.inherits]
        if containers := list(_containers(manifest, manifest.data.get("spec"), ("spec",))):
            yield from _processes(manifest, containers, inventory, settings_elsewhere(group) + inherited)


def _processes(
    manifest: Manifest, containers: list[Container], inventory: "Inventory", elsewhere: list[str]
) -> Iterator[Process]:
    def variables(*path: str | int) -> dict[str, Setting]:
        return variables_of(dig(manifest.data, *path), manifest.location.at(*path), manifest.namespace, inventory.store)

    overrides = variables("spec", _OVERRIDES, "env") | variables("spec", "taskRunTemplate", _OVERRIDES, "env")
    made = described_pod(manifest, manifest.namespace, manifest.name, containers, inventory.catalog, inventory.store)
    for process in made:
        defaults = variables(*process.location.path[:-2], _DEFAULTS, "env")
        yield with_settings(process, defaults | dict(process.settings) | overrides, elsewhere)


def _containers(manifest: Manifest, data: Any, path: KeyPath) -> Iterator[Container]:
    if isinstance(data, list):
        for index, item in enumerate(data):
            yield from _containers(manifest, item, (*path, index))
    elif isinstance(data, dict):
        is_placed = path[-1] in _SINGLES or (isinstance(path[-1], int) and path[-2] in _LISTS)
        if (is_placed and text_at(data, "image")) or _has_own_variables(data, path):
            yield Container(_with_parameters(data | _script_of(data), manifest), manifest.location.at(*path))
        else:
            for key, child in data.items():
                if isinstance(child, dict | list):
                    yield from _containers(manifest, child, (*path, key))


def _has_own_variables(data: dict[str, Any], path: KeyPath) -> bool:
    """An operator's resource that takes `env` for its pods, and has no list of containers."""
    if path[-1] in (_DEFAULTS, _OVERRIDES) or not isinstance(data.get("env"), list):
        return False
    return any(variable_blocks({"env": data["env"]})) and not data.keys() & set(_LISTS)


def _script_of(data: dict[str, Any]) -> dict[str, Any]:
    """Tekton's `script` and Argo's `source`, as the command line that runs them."""
    if source := text_at(data, "source"):
        return {"command": [*texts_at(data, "command")[:1], "-c", source], "args": []}
    if script := text_at(data, "script"):
        first = script.partition("\n")[0]
        interpreter = first.replace("/", " ").split()[-1] if first.startswith("#!") and " -" not in first else "sh"
        return {"command": [interpreter, "-c", script], "args": []}
    return {}


def _with_parameters(data: dict[str, Any], manifest: Manifest) -> dict[str, Any]:
    """With the values that the object itself gives to `$(params.NAME)` and `{{inputs.parameters.NAME}}`."""
    words = {key: texts_at(data, key) for key in ("command", "args")}
    if not any(_PARAMETER.search(word) for each in words.values() for word in each):
        return data
    given: dict[str, str] = {}
    for keys, text in values_in(manifest.data.get("spec"), ("spec",)):
        at = next((i for i, key in enumerate(keys) if key in ("params", "parameters")), len(keys))
        name = text_at(manifest.data, *keys[: at + 2], "name")
        if keys[at + 2 : at + 3] in (("value",), ("default",)) and not _PARAMETER.search(text) and len(text) < 2048:
            given[name] = text if keys[at + 2] == "value" else given.get(name, text)
    return data | {
        key: [_PARAMETER.sub(lambda match: given.get(match[1] or match[2], match[0]), word) for word in each]
        for key, each in words.items()
    }


def _other_settings(inventory: "Inventory", group: str) -> list[str]:
    """Objects from which the group's controller may take a proxy for its pods, as from Tekton's `config-defaults`."""
    stems = [word[:4] for word in group.split(".")[:-1] if len(word) > 3]
    related = [m for m in custom_resources(inventory) if m.group.split(".")[-2:] == group.split(".")[-2:]]
    related += [m for m in inventory.store.values() if any(stem in f"{m.namespace} {m.name}" for stem in stems)]
    found = []
    for manifest in related:
        own = [container.location.path for container in _containers(manifest, manifest.data.get("spec"), ("spec",))]
        for proxy in proxies_in_object(manifest):
            path = proxy.origin.path
            is_variable = proxy.origin.path[-1] == proxy.name and manifest.kind in ("ConfigMap", "Secret")
            if not (is_variable or _DEFAULTS in path or any(path[: len(start)] == start for start in own)):
                found.append(manifest.location.subject)
    return list(dict.fromkeys(found))
