"""Write one file that the user named: whole or not at all, and never readable by others on the way."""

import contextlib
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from outroute.errors import InputError
from outroute.location import Location


def check_destination(path: str, in_use: Iterable[str | int | Path]) -> None:
    """`in_use` are the files and descriptors that the command reads or prints to."""
    if path == "-" or (os.path.lexists(path) and (Path(path).is_symlink() or not Path(path).is_file())):
        raise InputError("is not a plain file; name one", Location(path))
    for other in in_use:
        with contextlib.suppress(OSError, ValueError):
            if os.path.samestat(Path(path).stat(), os.stat(other)):  # noqa: PTH116 (it may be a descriptor)
                break
    else:
        return
    raise InputError("is also an input or the output of this command; name another file", Location(path))


def write_file(path: str, text: str, mode: int) -> None:
    try:
        with tempfile.TemporaryDirectory(prefix=".outroute-", dir=Path(path).parent) as private:
            aside = Path(private, "new")
            aside.write_text(text, encoding="utf-8")
            aside.chmod(mode)
            aside.replace(path)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}; name another file", Location(path)) from None
