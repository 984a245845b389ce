"""A node in the making: the files that an object puts on it, and what its boot commands do."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from outroute.cluster.commands import tool_in
from outroute.cluster.effective.node import node_processes
from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Process, Setting, unseen_process
from outroute.cluster.tree import MemoryTree
from outroute.formats.expansion import SHELL, expand
from outroute.formats.shell_script import Command, assignments_in, parse_script
from outroute.location import Location
from outroute.programs.catalog import BUILT_IN, Catalog
from outroute.routing.variables import is_proxy_variable


@dataclass(frozen=True, eq=False)
class DescribedTree(MemoryTree):
    """The files that an object puts on a node. Each is located at the field that holds it."""

    origins: Mapping[str, Location] = field(default_factory=dict)
    unreadable: frozenset[str] = frozenset()
    commands: tuple[Command, ...] | None = None  # What first boot runs after writing them, if the object says.
    fallback: Location = field(default_factory=lambda: Location(""))

    def is_unreadable(self, path: str) -> bool:
        return path in self.unreadable

    def names(self, directory: str) -> list[str]:
        hidden = MemoryTree(dict.fromkeys(self.unreadable, ""))
        return sorted({*super().names(directory), *hidden.names(directory)})

    def locate(self, path: str, line: int | None = None) -> Location:
        origin = self.origins.get(path, self.fallback)
        return replace(origin, subject=f"{origin.subject}, file {path},") if path in self.origins else origin


class Machine:
    def __init__(self, manifest: Manifest, catalog: Catalog = BUILT_IN) -> None:
        self.manifest, self.catalog = manifest, catalog
        self.files: dict[str, str] = {}
        self.origins: dict[str, Location] = {}
        self.unreadable: set[str] = set()
        self.commands: list[Command] | None = None
        self.variables: dict[str, Setting] = {}
        self.exported: set[str] = set()
        self.downloads: list[Process] = []  # Each curl or wget, with the variables that it got.
        self.reads_unseen = False  # Whether its shell may get variables from out of sight.
        self._exports_all = False
        self._tree: DescribedTree | None = None

    def write(self, path: str, text: str | None, origin: Location, *, append: bool = False) -> None:
        self.origins[path] = origin
        if text is None or (append and path in self.unreadable):
            self.files.pop(path, None)
            self.unreadable.add(path)
        else:
            self.files[path] = (self.files.get(path, "") if append else "") + text
            self.unreadable.discard(path)

    def run(self, script: str, origin: Location, depth: int = 0) -> None:
        """Follow a script in the shell that later starts kubeadm."""
        for command in parse_script(script):
            self.commands = [*(self.commands or ()), command]
            first, *rest = command.words or [""]
            if tool_in(command.words) in ("curl", "wget"):
                words = tuple(map(self._expand, command.words))
                settings = {name: replace(s, inherited_from="") for name, s in self.proxy_exports().items()}
                self.downloads.append(replace(self.program("bootstrap", settings), location=origin, arguments=words))
            if command.writes:
                self.write(command.writes, command.text and self._expand(command.text), origin, append=command.appends)
            elif first == "export" or assignments_in([first]):
                assigned = assignments_in(command.words)
                if first == "export" or len(assigned) == len(command.words):
                    self.variables |= {n: Setting(self._expand(v), origin, "kubeadm") for n, v in assigned.items()}
                    self.exported |= {*assigned, *rest} if first == "export" or self._exports_all else set()
            elif first == "unset":
                self.exported -= set(rest)
            elif first == "set" and rest[:1] in (["-a"], ["+a"]):
                self._exports_all = rest[0] == "-a"
            elif first in (".", "source") and rest and rest[0] in self.files and depth < 3:
                self.run(self.files[rest[0]], self.origins[rest[0]], depth + 1)
            elif first in (".", "source", "eval"):
                self.reads_unseen = True

    def proxy_exports(self) -> dict[str, Setting]:
        return {n: s for n, s in self.variables.items() if n in self.exported and is_proxy_variable(n) and s.value}

    def end_shell(self) -> None:
        self.variables, self.exported, self._exports_all = {}, set(), False

    def _expand(self, text: str) -> str:
        return expand(text, SHELL, lambda name: self.variables[name].value if name in self.variables else None)

    def tree(self) -> DescribedTree:
        """The node as it stands once all is written."""
        if self._tree is None:
            commands = None if self.commands is None else tuple(self.commands)
            unreadable = frozenset(self.unreadable)
            self._tree = DescribedTree(self.files, None, self.origins, unreadable, commands, self.manifest.location)
        return self._tree

    def processes(self) -> list[Process]:
        return [replace(process, spec=self.manifest) for process in node_processes(self.tree(), self.catalog)]

    def program(self, component: str, settings: Mapping[str, Setting]) -> Process:
        return replace(
            unseen_process(self.catalog.components[component], self.manifest.location, settings), spec=self.manifest
        )
