"""Read one of the user's files, or say why not."""

import sys
from pathlib import Path

from outroute.errors import InputError
from outroute.formats.text import decode
from outroute.location import Location

STANDARD_INPUT = "-"
_CURES = {
    FileNotFoundError: "does not exist; check the path",
    IsADirectoryError: "is a folder; name a file",
    PermissionError: "cannot be read by this user; check its mode, or run as its owner",
}


def display_name(path: str) -> str:
    return "<stdin>" if path == STANDARD_INPUT else path


def read_text(path: str, *, limit: int | None = None) -> str:
    """A file's text, or standard input's for `-`. `limit` is the most bytes that make sense for its kind."""
    name = display_name(path)
    size = -1 if limit is None else limit + 1
    try:
        if path == STANDARD_INPUT:
            data = sys.stdin.buffer.read(size)
        else:
            with Path(path).open("rb") as stream:
                data = stream.read(size)
    except OSError as error:
        raise InputError(_CURES.get(type(error), f"cannot be read: {error.strerror}"), Location(name)) from None
    if limit is not None and len(data) > limit:
        raise InputError(f"is larger than {limit:,} bytes; check that it is the right file", Location(name))
    return decode(data, name)
