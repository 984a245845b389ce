"""Read manifests from files, folders and standard input."""

from collections.abc import Iterable
from pathlib import Path

from outroute.cluster.manifest import Manifest, manifests_in
from outroute.errors import InputError
from outroute.formats.yaml_documents import load_documents
from outroute.sources.files import display_name, read_text

_SUFFIXES = (".yaml", ".yml", ".json")


def read_manifests(paths: Iterable[str], skipped: list[str]) -> list[Manifest]:
    """A broken file that was named is an error. One that merely lies in a folder goes into `skipped`."""
    manifests = []
    for path in paths:
        if not Path(path).is_dir():
            manifests += _read_file(path, skipped)
            continue
        for file in _files_under(Path(path)):
            try:
                manifests += _read_file(str(file), skipped)
            except InputError as error:
                skipped.append(str(error))
    return manifests


def _read_file(path: str, skipped: list[str]) -> list[Manifest]:
    name = display_name(path)
    documents = load_documents(read_text(path), name)
    manifests = [manifest for document in documents for manifest in manifests_in(document.data, document.location)]
    if not manifests:
        skipped.append(f"{name}: holds no Kubernetes object")
    return manifests


def _files_under(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    )
