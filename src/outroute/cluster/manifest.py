"""One Kubernetes-style object, with the place that it came from."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from outroute.errors import InputError
from outroute.formats.untyped import mapping_at, text_at
from outroute.formats.yaml_documents import load_documents
from outroute.location import Location


@dataclass(frozen=True)
class Manifest:
    data: dict[str, Any] = field(repr=False)
    location: Location

    @property
    def kind(self) -> str:
        return text_at(self.data, "kind")

    @property
    def group(self) -> str:
        return text_at(self.data, "apiVersion").rpartition("/")[0]

    @property
    def name(self) -> str:
        return text_at(self.data, "metadata", "name") or text_at(self.data, "metadata", "generateName")

    @property
    def namespace(self) -> str:
        return text_at(self.data, "metadata", "namespace") or "default"

    @property
    def labels(self) -> dict[str, Any]:
        return mapping_at(self.data, "metadata", "labels")

    def entries(self) -> dict[str, str]:
        """The keys of a ConfigMap or a Secret, as text."""
        entries = {key: value for key, value in mapping_at(self.data, "data").items() if isinstance(value, str)}
        if self.kind != "Secret":
            return entries
        decoded = {key: text for key, value in entries.items() if (text := _from_base64(value)) is not None}
        plain = mapping_at(self.data, "stringData")
        return decoded | {key: value for key, value in plain.items() if isinstance(value, str)}


def _from_base64(text: str) -> str | None:
    try:
        return base64.b64decode(text).decode(errors="replace")
    except ValueError:
        return None


def manifests_in(data: Any, location: Location) -> Iterator[Manifest]:
    """The objects in a document: itself, or the items of a list."""
    if isinstance(data, list):
        for index, item in enumerate(data):
            yield from manifests_in(item, location.at(index))
    elif kind := text_at(data, "kind"):
        if kind.endswith("List") and isinstance(data.get("items"), list):
            # The API server leaves the kind out of the items of a typed list.
            typed = {"apiVersion": data.get("apiVersion"), "kind": kind.removesuffix("List")}
            for index, item in enumerate(data["items"]):
                if isinstance(item, dict):
                    yield from manifests_in(item if "kind" in item else typed | item, location.at("items", index))
        else:
            yield Manifest(data, _object_location(data, location))


def _object_location(data: dict[str, Any], location: Location) -> Location:
    """Paths below this location start at the object, wherever it stands in its document."""
    name = "/".join(filter(None, (text_at(data, "metadata", key) for key in ("namespace", "name"))))
    prefix, find_line = location.path, location.find_line
    if prefix and find_line:
        location = replace(location, find_line=lambda path: find_line(prefix + path))
    return replace(location, subject=f"{data['kind']} {name}".strip(), path=())


def embedded_documents(text: str | None, file: str) -> list[tuple[Any, Location]]:
    """The documents in a node's file or a ConfigMap's key. Broken YAML yields none."""
    try:
        return [(document.data, document.location) for document in load_documents(text or "", file)]
    except InputError:
        return []
