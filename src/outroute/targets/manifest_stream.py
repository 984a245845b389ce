"""A text of manifests: the objects in it, and the same text with some of them changed."""

from collections.abc import Mapping, Sequence
from typing import Any

from outroute.cluster.manifest import manifests_in
from outroute.formats.splice import is_json_text, splice
from outroute.formats.untyped import dig, mapping_at, text_at
from outroute.formats.yaml_documents import load_documents
from outroute.location import Location
from outroute.targets.editing import Object

_JSON_LIST = '{"apiVersion": "v1", "kind": "List", "items": [\n%s\n]}\n'


class ManifestStream:
    """`namespace` is where objects that name none will be applied."""

    def __init__(self, text: str, file: str, namespace: str = "") -> None:
        self._text, self._file = text, file
        # kubectl ends every line, which tells in a `|` block at the very end.
        self.documents = load_documents(text if text.endswith("\n") else f"{text}\n", file)
        self._written = [m for document in self.documents for m in manifests_in(document.data, document.location)]
        self.manifests = [manifest.placed_in(namespace) for manifest in self._written]

    def edited(self, changes: Mapping[int, Object | None], added: Sequence[Object]) -> tuple[str, list[Location]]:
        """`changes` go by place in `manifests`; None drops one. Also gives the documents that lost their layout."""
        if not changes and not added:
            return self._text, []
        by_identity = {
            _identity(self._written[index].data): new and _namespace_as_in(self._written[index].data, new)
            for index, new in changes.items()
        }
        text, values = self._text, [_changed(document.data, by_identity) for document in self.documents]
        if added and len(values) == 1 and text_at(values[0], "kind") in ("List", "ResourceList"):
            values, added = [values[0] | {"items": [*(values[0].get("items") or ()), *added]}], []
        elif added and len(values) == 1 and isinstance(values[0], list):
            values, added = [[*values[0], *added]], []
        elif added and len(values) == 1 and is_json_text(text):
            # What was one JSON value stays one.
            text = _JSON_LIST % text.strip()
            values, added = [{"apiVersion": "v1", "kind": "List", "items": [*filter(None, values), *added]}], []
        result = splice(text, values, added, file=self._file)
        return result.text, [self.documents[index].location for index in result.rewritten]


def _identity(data: Object) -> tuple[int, ...]:
    """The same for an item of a typed list, and for the copy of it that was given a kind."""
    return tuple(id(value) for key, value in data.items() if key not in ("apiVersion", "kind"))


def _namespace_as_in(written: Object, new: Object) -> Object:
    metadata, old = mapping_at(new, "metadata"), mapping_at(written, "metadata")
    if old.get("namespace") or "namespace" not in metadata:
        return new
    kept = {
        key: old[key] if key == "namespace" else value
        for key, value in metadata.items()
        if key != "namespace" or key in old
    }
    return new | {"metadata": kept}


def _changed(data: Any, changes: Mapping[tuple[int, ...], Object | None]) -> Any:
    if isinstance(data, list):
        return [new for item in data if (new := _changed(item, changes)) is not None or item is None]
    if text_at(data, "kind").endswith("List") and isinstance(dig(data, "items"), list):
        return data | {"items": _changed(data["items"], changes)}
    if not isinstance(data, dict) or _identity(data) not in changes:
        return data
    new = changes[_identity(data)]
    return new and {key: value for key, value in new.items() if key in data or key not in ("apiVersion", "kind")}
