"""systemd's DefaultEnvironment, which every service inherits."""

from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.effective.node import host_process
from outroute.cluster.effective.units import default_environment
from outroute.cluster.hooks import Hook
from outroute.cluster.process import Process
from outroute.cluster.tree import Tree
from outroute.programs.hooks.shell import calls_if_proxied
from outroute.programs.model import Program


def _find(program: Program, tree: Tree) -> Iterator[Process]:
    if defaults := default_environment(tree):
        settings = {name: replace(setting, inherited_from="") for name, setting in defaults.items()}
        yield host_process(program, settings, next(iter(defaults.values())).origin, tree)


HOOK = Hook(find=_find, calls=calls_if_proxied)
