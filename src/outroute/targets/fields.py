"""Changing a field deep inside an object."""

from collections.abc import Sequence
from typing import Any

from outroute.cluster.manifest import Manifest
from outroute.errors import InputError
from outroute.formats.untyped import dig
from outroute.targets.editing import Object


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
