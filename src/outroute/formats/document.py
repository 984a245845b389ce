"""A parsed document, the window of text that it is read through, and the limits on both.

The limits are far above real use: Kubernetes itself stores no object over 3 MiB.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from outroute.errors import InputError
from outroute.location import Location

MAX_DEPTH = 100
MAX_ALIASED_VALUES = 1_000_000  # That aliases may add to one file.
MAX_OBJECT_CHARACTERS = 16 * 2**20  # Of one document, or one item of a list.
MAX_FILE_BYTES = 64 * 2**20  # Of a file that is read whole. Manifests among the sources are streamed.
MAX_OBJECTS = 500_000  # Once pods are reduced to their owners.

TOO_DEEP = f"nests deeper than {MAX_DEPTH} levels; check that it is the right file"


def check_depth(data: Any, location: Location) -> None:
    """Code that recurses through data relies on this."""
    level = [data] if type(data) in (dict, list) else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise InputError(TOO_DEEP, Location(location.file, location.known_line))


@dataclass(frozen=True, slots=True)
class Document:
    data: Any = field(repr=False)
    location: Location
    # Keys given twice in one mapping. As in kubectl, the last one wins.
    repeated_keys: list[Location] = field(default_factory=list)
    # For an item that was streamed out of a list: the list's other fields. They fill up as reading goes on.
    within: dict[str, Any] | None = field(default=None, repr=False)


def holds_objects(key: object, fields: dict[str, Any]) -> bool:
    """Whether this top-level key is a list's `items`. kubectl prints `kind` after them."""
    return key == "items" and str(fields.get("kind", "List")).endswith("List")


class Window:
    """The part of a long text that is still needed. Positions count from the start of the whole."""

    def __init__(self, chunks: Iterable[str], file: str) -> None:
        self._chunks = iter(chunks)
        self._file = file
        self._kept, self._kept_line = 0, 1
        self.text = ""
        self.offset = 0

    def read(self, size: int = -1) -> str:
        """Take in the next chunk, whatever its size, and return it. Empty at the end."""
        if not (chunk := next(self._chunks, "")):
            return ""
        if self.offset + len(self.text) - self._kept > MAX_OBJECT_CHARACTERS:
            message = f"has an object of over {MAX_OBJECT_CHARACTERS // 2**20} MiB; check that it is the right file"
            raise InputError(message, Location(self._file, self._kept_line))
        self.text = self.text[self._kept - self.offset :] + chunk
        self.offset = self._kept
        return chunk

    def keep_from(self, position: int, line: int) -> None:
        self._kept, self._kept_line = position, line

    def between(self, start: int, end: int) -> str:
        return self.text[start - self.offset : end - self.offset]
