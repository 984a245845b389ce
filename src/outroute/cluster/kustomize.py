"""What a kustomization's patches do to the variables of the objects beside it. Each overlay is judged by itself."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from outroute.cluster.effective.containers import Store, container_processes, container_settings
from outroute.cluster.manifest import Manifest, embedded_documents
from outroute.cluster.process import Process
from outroute.cluster.workloads import TEMPLATE_PATHS, Container, Workload
from outroute.formats.command_line import comma_list
from outroute.formats.untyped import dig, list_at, mapping_at, merged, text_at, texts_at
from outroute.location import Location

_GROUP = "kustomize.config.k8s.io"
_ADDS_VARIABLES = re.compile(r".*/(containers|initContainers)/(\d{1,4})/(env|envFrom)(/-|/\d+)?")
_BEARS_ON_ROUTES = re.compile(r"/(env|envFrom|args|command)\b|[cC]ontainers(/[-\d]+)?$")


@dataclass(frozen=True)
class _Patch:
    data: Any  # An object for a strategic merge, a list for a JSON patch, and None for a file that was not read.
    location: Location
    target: dict[str, Any]
    is_inline: bool = False

    def fits(self, manifest: Manifest) -> bool:
        if not self.target:
            return (text_at(self.data, "kind"), text_at(self.data, "metadata", "name")) == (
                manifest.kind,
                manifest.name,
            )
        # Of a regular expression, only `.*` and a choice between names are understood.
        names = text_at(self.target, "name").replace(".*", "*").strip("^()$").split("|")
        labels = [pair.partition("=") for pair in comma_list(text_at(self.target, "labelSelector"))]
        return (
            text_at(self.target, "kind") in ("", manifest.kind)
            and any(fnmatchcase(manifest.name, name or "*") for name in names)
            and all(manifest.labels.get(key) == value.lstrip("=") for key, equals, value in labels if equals)
        )


class Overlays:
    def __init__(self, manifests: Sequence[Manifest]) -> None:
        self._folders = {
            posixpath.dirname(_file_of(m)): m
            for m in manifests
            if m.kind in ("Kustomization", "Component") and m.group == _GROUP
        }
        self._by_file: dict[str, list[Manifest]] = {}
        for manifest in manifests if self._folders else ():
            self._by_file.setdefault(_file_of(manifest), []).append(manifest)
        self._patch_files: set[str] = set()
        included = {path for folder in self._folders for path in self._parts(folder)}
        # By file, the patches of each overlay that builds it.
        self._builds: dict[str, list[list[_Patch]]] = {}
        for folder in (folder for folder in self._folders if folder not in included):
            for file, patches in self._built(folder, set()).items():
                self._builds.setdefault(file, []).append(patches)

    def objects(self, manifests: Sequence[Manifest]) -> list[Manifest]:
        """Without the patches. An object that has no pods is merged with them, and stands where its last patch does."""
        if not self._folders:
            return list(manifests)
        found = []
        for manifest in (m for m in manifests if _file_of(m) not in self._patch_files):
            for patches in [[]] if manifest.kind in TEMPLATE_PATHS else self._variants(manifest):
                whole = [patch for patch in patches if isinstance(patch.data, dict)]
                data = merged(manifest.data, *(patch.data for patch in whole))
                data |= {key: manifest.data[key] for key in ("apiVersion", "kind", "metadata") if key in manifest.data}
                location = next((patch.location for patch in reversed(whole) if not patch.is_inline), manifest.location)
                found.append(Manifest(data, location) if whole else manifest)
        return found

    def processes(self, workload: Workload, store: Store) -> list[Process]:
        own = container_processes(workload, store)
        if _is_a_lone_patch(workload):
            unseen = f"the {workload.manifest.kind} that {workload.manifest.location.file} patches"
            return [replace(process, unseen_sources=(*process.unseen_sources, unseen)) for process in own]
        if not self._builds:
            return own
        return [_patched(p, patches, store) for patches in self._variants(workload.manifest) for p in own]

    def _variants(self, manifest: Manifest) -> list[list[_Patch]]:
        builds = ([p for p in patches if p.fits(manifest)] for patches in self._builds.get(_file_of(manifest), [[]]))
        return list({tuple(map(id, patches)): patches for patches in builds}.values())

    def _parts(self, folder: str) -> list[str]:
        data = self._folders[folder].data
        return [_joined(folder, path) for key in ("resources", "bases", "components") for path in texts_at(data, key)]

    def _built(self, folder: str, seen: set[str]) -> dict[str, list[_Patch]]:
        """The files that a kustomization builds, each with its patches in their order."""
        files: dict[str, list[_Patch]] = {}
        seen.add(folder)
        patches: list[_Patch] = []
        for part in self._parts(folder):
            if part not in self._folders:
                files[part] = []
            elif part not in seen and len(seen) < 200:
                files |= self._built(part, seen)
                patches += self._patches(part) if self._folders[part].kind == "Component" else ()
        if self._folders[folder].kind != "Component":
            patches += self._patches(folder)
        return {file: earlier + patches for file, earlier in files.items()}

    def _patches(self, folder: str) -> Iterator[_Patch]:
        manifest = self._folders[folder]
        for key in ("patchesStrategicMerge", "patches", "patchesJson6902"):
            for index, entry in enumerate(list_at(manifest.data, key)):
                target, where = mapping_at(entry, "target"), manifest.location.at(key, index)
                text = entry if isinstance(entry, str) else text_at(entry, "patch") or text_at(entry, "path")
                if "\n" in text or dig(entry, "patch"):
                    yield from (_Patch(data, where, target, True) for data, _ in embedded_documents(text, where.file))
                    continue
                self._patch_files.add(file := _joined(folder, text))
                read = [_Patch(patch.data, patch.location, target) for patch in self._by_file.get(file, ())]
                yield from read or [_Patch(None, where, target)]


def _file_of(manifest: Manifest) -> str:
    return _joined("", manifest.location.file)


def _joined(folder: str, path: str) -> str:
    """Starts with `./` or `/`, so that the current folder has a name too."""
    joined = posixpath.normpath(posixpath.join(folder, path.replace("\\", "/")))
    return joined if joined == "." or joined.startswith("/") else f"./{joined}"


def _is_a_lone_patch(workload: Workload) -> bool:
    """The API server would refuse it as it stands."""
    manifest = workload.manifest
    needs_selector = manifest.kind in ("Deployment", "DaemonSet", "StatefulSet")
    return (
        needs_selector and not dig(manifest.data, "spec", "selector") and not any(c.image for c in workload.containers)
    )


def _patched(process: Process, patches: Sequence[_Patch], store: Store) -> Process:
    assert process.workload and process.container
    settings, unseen = dict(process.settings), list(process.unseen_sources)
    for patch in patches:
        for change in _changes(patch, process.workload, process.container):
            if change is None:
                unseen.append(f"the patch at {patch.location.place}")
                continue
            changed = container_settings(change, process.workload.manifest.namespace, store)
            settings |= {n: replace(s, origin=patch.location) if patch.is_inline else s for n, s in changed.items()}
            for variable in list_at(change.data, "env"):
                if dig(variable, "$patch") == "delete":
                    settings.pop(text_at(variable, "name"), None)
            if "envFrom" in change.data and len(changed) == len(list_at(change.data, "env")):
                unseen.append(f"the `envFrom` of the patch at {patch.location.place}")
    return replace(process, settings=settings, unseen_sources=tuple(dict.fromkeys(unseen)))


def _changes(patch: _Patch, workload: Workload, container: Container) -> Iterator[Container | None]:
    """What a patch says of one container. None stands for a change that cannot be followed."""
    group, place = container.location.path[-2:]
    if patch.data is None:
        yield None
    elif isinstance(patch.data, dict):
        path = (*workload.template_path, "spec", group)
        for index, data in enumerate(list_at(patch.data, *path)):
            if text_at(data, "name") == container.name:
                yield Container(data, patch.location.at(*path, index))
    for step in list_at(patch.data):
        match, value = _ADDS_VARIABLES.fullmatch(text_at(step, "path")), dig(step, "value")
        if match and (match[1], int(match[2])) != (group, place):
            continue
        if match and dig(step, "op") == "add":
            yield Container({match[3]: [value] if match[4] else value}, patch.location)
        elif _BEARS_ON_ROUTES.search(text_at(step, "path")):
            yield None
