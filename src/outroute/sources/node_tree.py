"""A node's files, under a folder that stands for its `/`."""

import os
import stat
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from outroute.errors import InputError
from outroute.location import Location

MAX_FILE_BYTES = 16 * 2**20
_MAX_LINKS = 40  # As in Linux.

READ_BY_OTHERS = stat.S_IRGRP | stat.S_IROTH


def follow_links(path: str, target_of: Callable[[str], str | None]) -> str | None:
    """Where a path leads, or None for a loop. Links are followed as in a chroot, so none leads out of the root."""
    done: list[str] = []
    ahead = path.split("/")[::-1]
    links = 0
    while ahead:
        part = ahead.pop()
        if part == "..":
            done = done[:-1]
        elif part not in ("", "."):
            target = target_of("/".join(("", *done, part)))
            if target is None:
                done.append(part)
                continue
            if (links := links + 1) > _MAX_LINKS:
                return None
            done = [] if target.startswith("/") else done
            ahead += target.split("/")[::-1]
    return "/" + "/".join(done)


@dataclass(frozen=True)
class DirectoryTree:
    root: Path

    def __post_init__(self) -> None:
        if not os.path.isdir(self.root):  # noqa: PTH112 (pathlib would raise for a name that is too long)
            raise InputError(
                "is not a folder; --root takes a copy of a node's /, or its archive", Location(str(self.root))
            )

    def resolve(self, path: str) -> Path:
        place = follow_links(path, lambda place: _link_target(self.root / place[1:]))
        if place is None:
            raise InputError("is part of a loop of symbolic links", self.locate(path))
        return self.root / place[1:]

    def read(self, path: str) -> str | None:
        try:
            real = self.resolve(path)
            status = real.stat()
            if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
                return None
            return real.read_bytes().decode(errors="surrogateescape")
        except (OSError, ValueError):
            return None

    def names(self, directory: str) -> list[str]:
        try:
            return sorted(child.name for child in self.resolve(directory).iterdir())
        except (OSError, ValueError):
            return []

    def is_masked(self, path: str) -> bool:
        try:
            return self.resolve(path) == self.root / "dev/null"
        except InputError:
            return False

    def is_unreadable(self, path: str) -> bool:
        try:
            return stat.S_ISREG(self.resolve(path).stat().st_mode) and self.read(path) is None
        except (OSError, ValueError) as error:
            return isinstance(error, PermissionError)

    def is_private(self, path: str) -> bool:
        try:
            return not self.resolve(path).stat().st_mode & READ_BY_OTHERS
        except (OSError, ValueError):
            return False

    def locate(self, path: str, line: int | None = None) -> Location:
        return Location(str(self.root / path.lstrip("/")), line)


def _link_target(path: Path) -> str | None:
    try:
        return str(path.readlink())
    except (OSError, ValueError):
        return None
