"""Changes to objects, as the entries of kustomize's `patches`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from outroute.cluster.manifest import Manifest, embedded_documents
from outroute.cluster.record import RECORD_ANNOTATION, Record, record_of
from outroute.cluster.workloads import SIDECAR, TEMPLATE_PATHS, Workload, workload_of
from outroute.formats.untyped import list_at, mapping_at, text_at
from outroute.formats.yaml_documents import dump_documents
from outroute.location import KeyPath, Location
from outroute.targets.editing import Object
from outroute.targets.output import HEADER
from outroute.targets.pods.mutation import OWN_VOLUMES
from outroute.targets.pods.named_lists import DEFAULTED

# kustomize merges lists by name only in Kubernetes' own kinds.
MERGED_GROUPS = ("", "apps", "batch")
_CHARTS_KINDS = {"apps": ("Deployment", "DaemonSet", "StatefulSet"), "batch": ("Job", "CronJob")}
_KEPT_NAME = "outrouteName"
# Ours refer to it, and kustomize moves what a patch names to the front of a list.
_READ_BY_OURS = "KUBERNETES_SERVICE_HOST"


def patch(target: Object, body: Any) -> Object:
    text = dump_documents(body)
    # kustomize trims a patch, which would take the last line's end from a `|` block.
    end = "# End.\n" if ": |" in text else ""
    return {"target": target, "patch": HEADER + text + end}


def is_ours(entry: Any) -> bool:
    return text_at(entry, "patch").startswith(HEADER)


def written_variables(entry: Object) -> Iterator[Object]:
    """Those in one of our patches."""
    for body, _ in embedded_documents(entry["patch"], ""):
        if workload := workload_of(Manifest(mapping_at(body), Location(""))):
            items = (item for container in workload.containers for item in list_at(container.data, "env"))
            yield from (item for item in items if mapping_at(item).keys() & {"value", "valueFrom"} and "name" in item)


def target_of(manifest: Manifest) -> Object:
    """Without the namespace, which is often set only after the patches."""
    group = {"group": manifest.group} if manifest.group else {}
    return group | {"kind": manifest.kind, "name": manifest.name.replace(".", r"\.")}


def pod_patch(before: Workload, after: Workload, record: Record) -> Object:
    """All that outroute owns in the pod, so that it is the same whether or not `before` had that already."""
    had = {container.name: container.data for container in before.containers}
    spec: Object = {}
    for group in ("initContainers", "containers"):
        # Each is named, since the patch's order becomes the pod's.
        if containers := [_own_part(c, had.get(c["name"], {}), record) for c in list_at(after.spec, group)]:
            spec[group] = containers
    if volumes := _own_items(after.spec, "volumes"):
        spec["volumes"] = volumes
    body = {"metadata": {"annotations": {RECORD_ANNOTATION: record.text()}}, "spec": _stable(spec)}
    return _merge_patch(after.manifest.data["apiVersion"], after.manifest.kind, after.manifest.name, body)


def _stable(value: Any) -> Any:
    """The same from a running pod, whose keys the API server has sorted and filled in."""
    if isinstance(value, dict):
        keys = sorted(value.keys() - DEFAULTED, key=lambda key: (key != "name", key))
        return {key: _stable(value[key]) for key in keys}
    return list(map(_stable, value)) if isinstance(value, list) else value


def _own_part(container: Object, before: Object, record: Record) -> Object:
    name = container["name"]
    if name == SIDECAR:
        return container
    if not (claim := record.claims.get(name)):
        return {"name": name}
    had, now = ({item["name"]: item for item in list_at(holder, "env")} for holder in (before, container))
    env: list[Object] = [{"name": _READ_BY_OURS}] if _READ_BY_OURS in now else []
    for variable in (now[key] for key in now if key in (*claim.added, *claim.merged)):
        # A variable may not have both `value` and `valueFrom`.
        env.append(variable | dict.fromkeys(had.get(variable["name"], {}).keys() - variable.keys()))
    env += [{"name": key, "$patch": "delete"} for key in had if key not in now]
    mounts = _own_items(container, "volumeMounts")
    return {"name": name, "env": env} | ({"volumeMounts": mounts} if mounts else {})


def _own_items(holder: Object, key: str) -> list[Object]:
    return [item for item in list_at(holder, key) if item["name"] in OWN_VOLUMES]


def _merge_patch(api_version: str, kind: str, name: str, template: Object) -> Object:
    for key in reversed(TEMPLATE_PATHS[kind]):
        template = {str(key): template}
    metadata = {"name": name} | template.get("metadata", {})
    return {"apiVersion": api_version, "kind": kind} | template | {"metadata": metadata}


def first_container_patches(merged: Object) -> Iterator[Object]:
    """A Deployment's `pod_patch`, for the first container of every workload whatever its name.

    A merge patch needs the container's name, and a JSON patch fails on a list that is missing. So the container
    takes the name in the patch while that is merged, and then gets its own back.
    """
    template = merged["spec"]["template"]
    name = template["spec"]["containers"][0]["name"]
    # The record would name a container that the pod does not have.
    template = {"spec": template["spec"]}
    by_path: dict[KeyPath, list[tuple[str, str]]] = {}
    for group, kinds in _CHARTS_KINDS.items():
        for kind in kinds:
            by_path.setdefault(TEMPLATE_PATHS[kind], []).append((group, kind))
    for path, members in by_path.items():
        groups, names = (list(dict.fromkeys(column)) for column in zip(*members, strict=True))
        target = {"group": _any_of(groups), "kind": _any_of(names)}
        first = _pointer((*path, "spec", "containers", 0))
        own, kept = f"{first}/name", f"{first}/{_KEPT_NAME}"
        yield patch(target, [{"op": "move", "from": own, "path": kept}, {"op": "add", "path": own, "value": name}])
        yield patch(dict(target), _merge_patch(f"{groups[0]}/v1", names[0], "any", template))
        yield patch(dict(target), [{"op": "remove", "path": own}, {"op": "move", "from": kept, "path": own}])


def _any_of(words: list[str]) -> str:
    return f"({'|'.join(words)})" if len(words) > 1 else words[0]


def json_patch(old: Any, new: Any, path: KeyPath = ()) -> Iterator[Object]:
    if isinstance(old, dict) and isinstance(new, dict):
        yield from ({"op": "remove", "path": _pointer((*path, key))} for key in old if key not in new)
        for key, value in new.items():
            if key in old:
                yield from json_patch(old[key], value, (*path, key))
            else:
                yield {"op": "add", "path": _pointer((*path, key)), "value": value}
    elif isinstance(old, list) and isinstance(new, list) and old == new[: len(old)]:
        yield from ({"op": "add", "path": _pointer((*path, "-")), "value": item} for item in new[len(old) :])
    elif isinstance(old, list) and isinstance(new, list) and _names(old) == _names(new) and all(_names(old)):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            if before != after:
                # If the list is ever reordered, the build fails rather than change another item.
                yield {"op": "test", "path": _pointer((*path, index, "name")), "value": before["name"]}
                yield from json_patch(before, after, (*path, index))
    elif old != new:
        yield {"op": "replace", "path": _pointer(path), "value": new}


def _names(items: list[Any]) -> list[str]:
    return [text_at(item, "name") for item in items]


def _pointer(path: KeyPath) -> str:
    return "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in path)


def change_patch(manifest: Manifest, changed: Object | None, workload: Workload | None) -> Any:
    """The body of the patch that makes `changed` of an object. None if it needs none."""
    if workload and manifest.group in MERGED_GROUPS:
        after = replace(workload, manifest=replace(manifest, data=changed or manifest.data))
        return pod_patch(workload, after, record) if (record := record_of(after)) else None
    return changed and list(json_patch(manifest.data, changed))
