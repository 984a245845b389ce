"""What an editor of manifests takes and gives, and how it changes a field or adds to the user's document."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from outroute.analysis.findings import Finding
from outroute.cluster.manifest import Manifest
from outroute.errors import InputError
from outroute.formats.splice import splice
from outroute.formats.untyped import dig
from outroute.formats.yaml_documents import dump_documents, load_documents
from outroute.location import Location
from outroute.plan.model import Plan
from outroute.targets.output import HEADER, Materials

Object = dict[str, Any]


@dataclass
class Edit:
    """The change to one object. The editor leaves the manifest that it was given as it is."""

    changed: Object | None = None  # The whole object as it should be; None if nothing changes.
    # Objects that it needs beside it. They replace any of the same kind, namespace and name in the stream.
    added: list[Object] = field(default_factory=list)
    # Secrets that hold the password, and so are never printed. Called only if they are to be written.
    secrets: list[Callable[[], Object]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The plan's refusals for the grants that this edit carries out, and the editor's own findings.
    findings: list[Finding] = field(default_factory=list)
    # Objects that an earlier run added and that are no longer wanted, by kind, namespace and name.
    dropped: list[tuple[str, str, str]] = field(default_factory=list)


Editor = Callable[[Manifest, Plan, Materials], Edit]


def put(data: Object, path: Sequence[str], value: Any, *, keep: int = 0) -> None:
    """Set a field. An empty value removes it, and each parent but the first `keep` that this leaves empty."""
    key, *rest = path
    if not rest:
        if value:
            data[key] = value
        elif data.get(key):
            del data[key]
    elif value or dig(data, *path):
        if not isinstance(data.get(key), dict):
            data[key] = {}
        put(data[key], rest, value, keep=keep - 1)
        if not data[key] and keep <= 0 and key not in ("spec", "metadata"):
            del data[key]


def check_shape(manifest: Manifest, path: Sequence[str], kind: type) -> None:
    """A field of another type, such as a placeholder for a whole list, would be lost in an edit."""
    for depth in range(1, len(path) + 1):
        wanted = kind if depth == len(path) else dict
        found = dig(manifest.data, *path[:depth])
        if found is not None and not isinstance(found, wanted):
            name = "a list" if wanted is list else "a mapping"
            raise InputError(
                f"must be {name}; if it is a template, render it first", manifest.location.at(*path[:depth])
            )


def load_mapping(text: str, location: Location) -> Object:
    documents = load_documents(text, location.file)
    if len(documents) > 1 or not all(isinstance(document.data, dict) for document in documents):
        raise InputError("must be one YAML mapping to merge into", location)
    return deepcopy(documents[0].data) if documents else {}


def rewritten(text: str, location: Location, merged: Object, first_line: str = "") -> str:
    """`text` with the values of `merged` and its own comments. outroute's header follows `first_line`."""
    body = (text.partition("\n")[2] if first_line else text).removeprefix(HEADER)
    if load_documents(body, location.file):
        return first_line + HEADER + splice(body, [merged], file=location.file).text
    return first_line + HEADER + body + dump_documents(merged)
