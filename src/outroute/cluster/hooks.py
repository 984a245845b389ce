"""The steps at which a program's hook can say what its data file cannot."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from outroute.cluster.calls.call import Call
from outroute.cluster.facts import Facts
from outroute.cluster.process import Process, UnreadFile
from outroute.cluster.tree import Tree
from outroute.programs.model import Program

if TYPE_CHECKING:
    from outroute.cluster.inventory import Inventory


@dataclass(frozen=True)
class Hook:
    # The program's processes on a node, besides its systemd units.
    find: Callable[[Program, Tree], Iterable[Process]] = lambda program, tree: ()
    # Adds the facts that a process's own files hold.
    learn: Callable[[Facts, Process], None] = lambda facts, process: None
    # The process, and any that it starts, once it has read its own configuration.
    start: Callable[[Process, "Inventory"], Iterable[Process]] = lambda process, inventory: (process,)
    # Its calls, given those that its file lists.
    calls: Callable[[Process, list[Call], "Inventory"], Iterable[Call]] = lambda process, calls, inventory: calls
    # Files on the node that look like its proxy settings, and are not.
    unread_files: Callable[[Process, Tree], Iterable[UnreadFile]] = lambda process, tree: ()


@cache
def hook_of(program: Program | None) -> Hook:
    hook: Hook = import_module(f"outroute.programs.hooks.{program.hook}").HOOK if program and program.hook else Hook()
    return hook
