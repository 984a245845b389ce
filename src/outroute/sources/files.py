"""Read one of the user's files, or say why not."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from outroute.errors import InputError
from outroute.formats.document import MAX_FILE_BYTES
from outroute.formats.text import decode_chunks
from outroute.location import Location

STANDARD_INPUT = "-"
_CHUNK_BYTES = 2**20
_FIXES = {
    FileNotFoundError: "does not exist; check the path",
    IsADirectoryError: "is a folder; name a file",
    PermissionError: "cannot be read by this user; check its mode, or run as its owner",
}


def display_name(path: str) -> str:
    return "<stdin>" if path == STANDARD_INPUT else path


def read_text(path: str, *, limit: int = MAX_FILE_BYTES) -> str:
    """A file's text, or standard input's for `-`. `limit` is the most bytes that make sense for its kind."""
    return "".join(read_chunks(path, limit=limit))


def read_binary(path: str, *, limit: int) -> bytes:
    return b"".join(_read_bytes(path, limit))


def read_chunks(path: str, *, limit: int | None = None) -> Iterator[str]:
    return decode_chunks(_read_bytes(path, limit), display_name(path))


def why_unreadable(error: OSError) -> str:
    return _FIXES.get(type(error), f"cannot be read: {error.strerror}")


def _read_bytes(path: str, limit: int | None) -> Iterator[bytes]:
    origin = Location(display_name(path))
    size = 0
    if "\0" in path:
        raise InputError("is not a file name; check the path", origin)
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else Path(path).open("rb") as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                size += len(chunk)
                if limit is not None and size > limit:
                    raise InputError(f"is larger than {limit:,} bytes; check that it is the right file", origin)
                yield chunk
    except OSError as error:
        raise InputError(why_unreadable(error), origin) from None
    except UnicodeEncodeError:
        raise InputError("is not a file name; check the path", origin) from None
