"""One Kubernetes-style object, with the place that it came from."""

import base64
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from outroute.errors import InputError
from outroute.formats.untyped import mapping_at, text_at
from outroute.formats.yaml_documents import Document, load_documents
from outroute.location import Location

# The API group given to files that have no `kind`, such as Helm values.
FILES_GROUP = "files.outroute.dev"


@dataclass(frozen=True)
class Manifest:
    data: dict[str, Any] = field(repr=False)
    location: Location
    is_static_pod: bool = False  # It lies in the kubelet's folder of manifests, or is meant for it.

    @property
    def kind(self) -> str:
        kind = self.data.get("kind")  # Asked of every object many times over, so not through `text_at`.
        return kind if isinstance(kind, str) else ""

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

    @cached_property
    def as_variables(self) -> dict[str, Any]:
        """By prefix, the settings that `envFrom` makes of its keys. Thousands of containers may share them."""
        return {}

    def placed_in(self, namespace: str) -> "Manifest":
        """As `kubectl apply -n` takes it."""
        if not namespace or not (metadata := mapping_at(self.data, "metadata")) or metadata.get("namespace"):
            return self
        return replace(self, data=self.data | {"metadata": metadata | {"namespace": namespace}})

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
        if kind.endswith("List") and isinstance(data.get("items", ""), list | None):
            for index, item in enumerate(data["items"] or ()):
                yield from manifests_in(_typed(item, data), location.at("items", index))
        else:
            yield Manifest(data, _object_location(data, location))


def manifests_of(documents: Iterable[Document]) -> Iterator[Manifest]:
    """The objects in a stream of documents."""
    untyped = []  # Items that wait for their list's kind.
    for document in documents:
        data, within = document.data, document.within
        # The last of two would win, and the first object vanish without a word.
        for repeated in document.repeated_keys:
            if repeated.path == ("kind",):
                raise InputError("is a second `kind` in one object; put a `---` line between objects", repeated)
        if within is None or text_at(data, "kind"):
            yield from manifests_in(data, document.location)
        elif "kind" in within:
            yield from manifests_in(_typed(data, within), document.location)
        elif isinstance(data, dict) and "metadata" in data:
            untyped.append(document)
    for document in untyped:
        yield from manifests_in(_typed(document.data, document.within), document.location)


def _typed(item: Any, holder: Any) -> Any:
    """The API server leaves the kind out of the items of a typed list."""
    if not isinstance(item, dict) or "kind" in item:
        return item
    return {"apiVersion": holder.get("apiVersion"), "kind": text_at(holder, "kind").removesuffix("List")} | item


def subject_of(kind: str, data: Any) -> str:
    namespace, name = text_at(data, "metadata", "namespace"), text_at(data, "metadata", "name")
    return f"{kind} {namespace}/{name}" if namespace and name else f"{kind} {name}".strip()


def _object_location(data: dict[str, Any], location: Location) -> Location:
    """Paths below this location start at the object, wherever it stands in its document."""
    prefix, outer = location.path, location.find_line
    find_line = (lambda path: outer(prefix + path)) if prefix and outer else outer
    return Location(location.file, location.known_line, subject_of(data["kind"], data), (), find_line)


def embedded_documents(text: str | None, file: str) -> list[tuple[Any, Location]]:
    """The documents in a node's file or a ConfigMap's key. Broken YAML yields none."""
    try:
        return [(document.data, document.location) for document in load_documents(text or "", file)]
    except InputError:
        return []
