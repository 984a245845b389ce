"""Limits on what is read, far above real use: Kubernetes itself stores no object over 3 MiB."""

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
