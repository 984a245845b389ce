"""A ClusterClass's patches, which Cluster API applies to a template after outroute has edited it."""

from collections.abc import Iterator, Sequence

from outroute.analysis.findings import Finding
from outroute.cluster.manifest import Manifest
from outroute.formats.untyped import dig, list_at, mapping_at, text_at, texts_at
from outroute.targets.editing import Object

# By the key under `matchResources`: the key under `spec.workers`.
_WORKERS = {"machineDeploymentClass": "machineDeployments", "machinePoolClass": "machinePools"}


def patch_findings(
    template: Manifest, written: Sequence[tuple[str, ...]], classes: Sequence[Manifest], component: str
) -> Iterator[Finding]:
    """`written` are the paths of the template's fields that hold outroute's settings."""
    for owner in classes:
        if not (roles := _roles(owner, template)):
            continue
        for index, patch in enumerate(list_at(owner.data, "spec", "patches")):
            name = f"Patch `{text_at(patch, 'name')}` of ClusterClass {owner.name}"
            where = owner.location.at("spec", "patches", index)
            if dig(patch, "external", "generateExtension") or dig(patch, "external", "generatePatchesExtension"):
                message = f"{name} is made by an extension, and may replace `files` or `preKubeadmCommands`."
                fix = "Check that a Cluster's bootstrap configuration still holds outroute's entries."
                yield Finding("platform-limit", "warning", component, message, fix, location=where)
            for step in _steps(patch, template, roles):
                path = tuple(text_at(step, "path").strip("/").split("/"))
                if erased := [field for field in written if field[: len(path)] == path]:
                    verb = "removes" if text_at(step, "op") == "remove" else "replaces"
                    message = f"{name} {verb} `{path[-1]}` of {template.kind} {template.name}, and outroute's part too."
                    fix = "Have it set the single fields that it needs, and none that outroute writes."
                    if path == erased[0] and path[-1] != "directory":
                        fix = f"Have it `add` each item at `/{'/'.join(path)}/-`. The list exists now."
                    elif path[-1] in ("patches", "directory"):
                        fix = "Name the folder in the template instead, and outroute puts its patches there."
                    yield Finding("platform-limit", "error", component, message, fix, location=where)


def _roles(owner: Manifest, template: Manifest) -> set[tuple[str, str]]:
    """What the class uses the template for, in the terms of `matchResources`."""

    def refers(holder: Object) -> bool:
        reference = mapping_at(holder, "ref") or mapping_at(holder, "templateRef")
        return (text_at(reference, "kind"), text_at(reference, "name")) == (template.kind, template.name)

    roles = {("controlPlane", "")} if refers(mapping_at(owner.data, "spec", "controlPlane")) else set()
    for role, key in _WORKERS.items():
        for workers in list_at(owner.data, "spec", "workers", key):
            if refers(mapping_at(workers, "template", "bootstrap") or mapping_at(workers, "bootstrap")):
                roles.add((role, text_at(workers, "class")))
    return roles


def _steps(patch: Object, template: Manifest, roles: set[tuple[str, str]]) -> Iterator[Object]:
    for definition in list_at(patch, "definitions"):
        matched = mapping_at(definition, "selector", "matchResources")
        is_selected = any(
            matched.get(role) is True or any(_matches(each, name) for each in texts_at(matched, role, "names"))
            for role, name in roles
        )
        if is_selected and text_at(definition, "selector", "kind") == template.kind:
            yield from list_at(definition, "jsonPatches")


def _matches(pattern: str, name: str) -> bool:
    """Cluster API takes a `*` at either end."""
    if pattern.startswith("*"):
        return name.endswith(pattern[1:])
    return name.startswith(pattern[:-1]) if pattern.endswith("*") else name == pattern
