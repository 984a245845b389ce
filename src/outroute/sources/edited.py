"""The sources, read again as they would be after some of their files have changed. Nothing is written."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from outroute.analysis.audit import Audited
from outroute.cluster.inventory import Inventory
from outroute.cluster.tree import MemoryTree, Tree
from outroute.sources.files import STANDARD_INPUT, display_name
from outroute.sources.inventory import Sources
from outroute.sources.node_tree import DirectoryTree
from outroute.targets.fixes import Texts
from outroute.targets.fixes.lines import NotEditable

_LIVE = "<context "
_STDIN = display_name(STANDARD_INPUT)


def is_live(file: str) -> bool:
    return file.startswith(_LIVE)


@dataclass(frozen=True)
class _EditedDirectory(MemoryTree):
    """Its files are listed by the paths that links lead to, so every name of a file shows the change."""

    def _place(self, path: str) -> str:
        assert isinstance(self.below, DirectoryTree)
        return "/" + "/".join(self.below.resolve(path).relative_to(self.below.root).parts)

    def read(self, path: str) -> str | None:
        return super().read(self._place(path))

    def names(self, directory: str) -> list[str]:
        return super().names(self._place(directory))

    def is_unreadable(self, path: str) -> bool:
        return super().is_unreadable(self._place(path))


def _real(path: str | Path) -> str:
    return os.path.realpath(path)


class EditedSources:
    """A file's key is its real path. Standard input, a live cluster and an archive's files keep their names."""

    def __init__(self, sources: Sources, inventories: Sequence[Inventory], audit: Callable[[Sources], Audited]) -> None:
        self._audit = audit
        self.trees = inventories[0].trees
        self._held = dict(sources.held)
        self._manifest_files: set[str] = set()
        self._keys: dict[str, str] = {}
        self.renames: dict[str, str] = {}  # The old key by the new.
        self._note(inventories)
        # A live cluster is asked once. From then on its objects stand in a file, one to a line.
        live: dict[str, dict[int, str]] = {}
        for manifest in (m for inventory in inventories for m in inventory.manifests if is_live(m.location.file)):
            live.setdefault(manifest.location.file, {})[id(manifest)] = json.dumps(manifest.data) + "\n"
        self._held |= {name: "".join(lines.values()).encode() for name, lines in live.items()}
        self.has_live = bool(live)
        self._sources = replace(sources, files=(*sources.files, *live), live=None)

    def _note(self, inventories: Sequence[Inventory]) -> None:
        self._manifest_files.update(m.location.file for inventory in inventories for m in inventory.manifests)

    def tree_of(self, file: str) -> tuple[Tree, str] | None:
        """The node that has this file, and the file's path there."""
        if file in self._manifest_files:
            return None
        roots = [(Path(tree.locate("/").file), tree) for tree in self.trees]
        for root, tree in sorted(roots, key=lambda pair: -len(pair[0].parts)):
            if Path(file).is_relative_to(root):
                return tree, f"/{Path(file).relative_to(root)}"
        return None

    def key(self, file: str) -> str:
        if file not in self._keys:
            tree, path = self.tree_of(file) or (None, file)
            if isinstance(tree, DirectoryTree):
                self._keys[file] = _real(tree.resolve(path))
            else:
                self._keys[file] = file if tree or file.startswith("<") else _real(file)
        return self._keys[file]

    def why_read_only(self, file: str) -> str:
        found = self.tree_of(file)
        if is_live(file):
            return "--fix never changes a live cluster; --diff prints the commands"
        if file == _STDIN:
            return "--fix cannot change standard input; give the file with -f, or use --diff"
        if found and not isinstance(found[0], DirectoryTree):
            return "--fix never changes an archive; run it on the node, or use --diff"
        return "" if found or Path(file).is_file() else "it does not stand in an ordinary file"

    def read(self, key: str) -> str | None:
        if key in self._held:
            return self._held[key].decode(errors="surrogateescape")
        found = self.tree_of(key)
        if found and not isinstance(found[0], DirectoryTree):
            return found[0].read(found[1])
        try:
            return Path(key).read_bytes().decode(errors="surrogateescape") if Path(key).is_file() else None
        except OSError:
            return None

    def renamed(self, file: str, path: str) -> str:
        found = self.tree_of(file)
        if found is None or Path(file).is_symlink():
            raise NotEditable("the file is a symbolic link")
        key = self.key(found[0].locate(path).file)
        self.renames[key] = self.key(file)
        return key

    def audit(self, texts: Texts) -> Audited:
        edited = {file: texts.get(self.key(file)) for file in self._manifest_files}
        held = {file: text.encode(errors="surrogateescape") for file, text in edited.items() if text is not None}
        trees = tuple(_edited(tree, texts) for tree in self.trees)
        audited = self._audit(replace(self._sources, held=self._held | held, trees=trees))
        self._note([analysis.inventory for analysis in audited.analyses])
        return audited


def _edited(tree: Tree, texts: Mapping[str, str | None]) -> Tree:
    root = (_real(tree.root) if isinstance(tree, DirectoryTree) else tree.locate("/").file).rstrip("/")
    own = {key.removeprefix(root): text for key, text in texts.items() if key.startswith(f"{root}/")}
    if not own:
        return tree
    return _EditedDirectory(own, tree) if isinstance(tree, DirectoryTree) else MemoryTree(own, tree)
