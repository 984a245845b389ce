"""A node's files, as the pure code sees them."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from outroute.location import Location


class Tree(Protocol):
    """Paths are absolute, as on the node. Links are followed, and never lead out of the tree."""

    def read(self, path: str) -> str | None:
        """A file's text, or None if there is none. Bytes that are not UTF-8 survive as surrogates."""

    def names(self, directory: str) -> list[str]:
        """The names in a directory, sorted."""

    def is_masked(self, path: str) -> bool:
        """Whether the path is a link to /dev/null."""

    def is_unreadable(self, path: str) -> bool:
        """Whether the file is there, but its contents cannot be seen."""

    def is_private(self, path: str) -> bool:
        """Whether the file's mode is known to let only its owner read it."""

    def locate(self, path: str, line: int | None = None) -> Location: ...


@dataclass(frozen=True)
class MemoryTree:
    """Files laid over another tree, or over nothing. None removes a file."""

    files: Mapping[str, str | None] = field(default_factory=dict, repr=False)
    below: Tree | None = None

    def read(self, path: str) -> str | None:
        return self.files.get(path) if path in self.files or not self.below else self.below.read(path)

    def names(self, directory: str) -> list[str]:
        prefix = directory.rstrip("/") + "/"
        names = set(self.below.names(directory) if self.below else ())
        for path, text in self.files.items():
            if path.startswith(prefix) and text is None:
                names.discard(path.removeprefix(prefix))
            elif path.startswith(prefix):
                names.add(path.removeprefix(prefix).partition("/")[0])
        return sorted(names)

    def is_masked(self, path: str) -> bool:
        return path not in self.files and self.below is not None and self.below.is_masked(path)

    def is_unreadable(self, path: str) -> bool:
        return path not in self.files and self.below is not None and self.below.is_unreadable(path)

    def is_private(self, path: str) -> bool:
        return self.below is not None and self.below.is_private(path)

    def locate(self, path: str, line: int | None = None) -> Location:
        return self.below.locate(path, line) if self.below else Location(path, line)


def host_name(tree: Tree) -> str:
    return (tree.read("/etc/hostname") or "").strip()


def files_in(tree: Tree, directory: str) -> list[str]:
    return [f"{directory}/{name}" for name in tree.names(directory)]


def read_json(tree: Tree, path: str) -> Any:
    try:
        return json.loads((tree.read(path) or "").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None


def read_toml(tree: Tree, path: str) -> dict[str, Any]:
    try:
        return tomllib.loads((tree.read(path) or "").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}


def locate_text(tree: Tree, path: str, text: str) -> Location:
    """The first line of a file that holds this text."""
    before, found, _ = (tree.read(path) or "").partition(text)
    return tree.locate(path, before.count("\n") + 1 if found else None)
