"""Read manifests from files, folders and standard input."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path

from outroute.cluster.cloud import cloud_config_file
from outroute.cluster.cloud.search import CONFIG_NAMES
from outroute.cluster.manifest import manifests_of
from outroute.cluster.reduction import Reduction
from outroute.errors import InputError
from outroute.formats.document import Document
from outroute.formats.prose import some_of
from outroute.formats.text import decode_chunks
from outroute.formats.untyped import text_at
from outroute.formats.yaml_documents import stream_documents
from outroute.location import Location
from outroute.sources.files import display_name, read_chunks, why_unreadable
from outroute.sources.kindless import with_kind

_SUFFIXES = (".yaml", ".yml", ".json")
_KIND = re.compile(r"[A-Z][A-Za-z0-9]*")
_IS_A_LIST = re.compile(r"""\bkind"?: ?"?\w*List\b""")
_NAMES_A_KIND = re.compile(r"""\bkind["']?\s*:""")


def read_manifests(
    paths: Iterable[str], skipped: list[str], namespace: str = "", held: Mapping[str, bytes] | None = None
) -> Reduction:
    """A broken file that was named is an error. One that merely lies in a folder goes into `skipped`.

    `held` has the contents of files that are not to be read from the disk.
    """
    found = Reduction()
    others = []
    for path in dict.fromkeys(paths):
        is_folder = os.path.isdir(path)  # noqa: PTH112 (pathlib would raise for a name that is too long)
        files = list(_files_under(path, skipped)) if is_folder else [path]
        if not files:
            skipped.append(f"{path}: has no .yaml, .yml or .json file to read")
        for file in files:
            try:
                own = _read_file(file, skipped, namespace, held.get(display_name(file)) if held else None)
            except InputError as error:
                if not is_folder:
                    raise
                skipped.append(str(error))
                continue
            if own is None:
                others.append(display_name(file))
            else:
                found.merge(own)
    if others:
        skipped.append(f"{some_of(others)}: {'holds' if len(others) == 1 else 'hold'} no Kubernetes object")
    return found


def _read_file(path: str, skipped: list[str], namespace: str, held: bytes | None) -> Reduction | None:
    """None for a file that is about something else. An empty list is an answer."""
    found = Reduction()
    name = display_name(path)
    chunks = read_chunks(path) if held is None else decode_chunks([held], name)
    start = next(chunks, "")
    if not _NAMES_A_KIND.search(start) and (config := cloud_config_file(start, name)):
        found.add(config)
        return found
    if path.endswith(".conf") and not _NAMES_A_KIND.search(start):
        message = "is no cloud provider's config that names a server; a node's other files go with --root"
        raise InputError(message, Location(name))
    for manifest in manifests_of(_with_sound_kinds(stream_documents(chain([start], chunks), name), skipped)):
        found.add(manifest.placed_in(namespace))
    return found if found.objects or _IS_A_LIST.search(start) else None


def _with_sound_kinds(documents: Iterable[Document], skipped: list[str]) -> Iterator[Document]:
    """kubectl refuses an object whose kind is missing or misspelt. Here it would vanish without a word."""
    for document in map(with_kind, documents):
        data = document.data
        kind = text_at(data, "kind")
        is_object = isinstance(data, dict) and "apiVersion" in data and "metadata" in data
        if is_object and not _KIND.fullmatch(kind) and (kind or document.within is None):
            skipped.append(f"{document.location.place}: has no valid `kind`; write one like Deployment")
        else:
            yield document


def _files_under(top: str, skipped: list[str]) -> Iterator[str]:
    def cannot_list(error: OSError) -> None:
        skipped.append(f"{error.filename}: {why_unreadable(error)}")

    for name, folders, files in os.walk(top, onerror=cannot_list):
        folder = Path(name)
        folders[:] = sorted(child for child in folders if not child.startswith(".") and child != "node_modules")
        # A template may well parse, and its `{{ .Values.proxy }}` would then be judged as a setting.
        if "Chart.yaml" in files and "templates" in folders:
            folders.remove("templates")
            fix = f"pipe `helm template {folder}` into -f -"
            skipped.append(f"{folder / 'templates'}: holds Helm templates; {fix}")
        for path in (folder / file for file in sorted(files)):
            is_wanted = path.suffix.lower() in _SUFFIXES or path.name in CONFIG_NAMES
            if is_wanted and not path.name.startswith(".") and os.path.isfile(path):  # noqa: PTH113
                yield str(path)
