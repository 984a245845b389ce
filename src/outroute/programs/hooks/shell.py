"""Login shells, which get the variables of /etc/environment from PAM."""

import re
from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.calls.call import Call
from outroute.cluster.effective.node import host_process
from outroute.cluster.hooks import Hook
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process, Setting
from outroute.cluster.tree import Tree
from outroute.formats.assignments import Assignment, intended_variables
from outroute.formats.environment_file import parse_etc_environment
from outroute.formats.managed_block import block_lines
from outroute.programs.model import Program
from outroute.routing.variables import is_proxy_variable, names_a_proxy

ETC_ENVIRONMENT = "/etc/environment"
# Stands for a URL that `#` cuts inside its credentials: the real rest may pass for a host and port, and be shown.
_CUT_CREDENTIALS = "http://user:password"


def _pam_setting(assignment: Assignment, line: str, tree: Tree) -> Setting:
    origin = tree.locate(ETC_ENVIRONMENT, assignment.line)
    if re.search(r"://[^\s@]*#\S*@", line) and (meant := intended_variables(line).get(assignment.name)):
        return Setting(_CUT_CREDENTIALS, origin, syntax="pam", written=meant)
    return Setting(assignment.value, origin, syntax="pam")


def _settings(tree: Tree) -> dict[str, Setting]:
    text = tree.read(ETC_ENVIRONMENT) or ""
    lines, own_lines = text.split("\n"), block_lines(text)
    return {
        each.name: replace(_pam_setting(each, lines[each.line - 1], tree), is_managed=each.line in own_lines)
        for each in parse_etc_environment(text)
    }


def _find(program: Program, tree: Tree) -> Iterator[Process]:
    if tree.read(ETC_ENVIRONMENT) is not None:
        yield host_process(program, _settings(tree), tree.locate(ETC_ENVIRONMENT), tree)


def calls_if_proxied(process: Process, calls: list[Call], inventory: Inventory) -> list[Call]:
    """The file makes no call itself, so without a proxy in it there is nothing to judge."""
    return calls if process.is_managed or names_a_proxy(process.env) else []


def with_shell_variables(process: Process, inventory: Inventory) -> list[Process]:
    """A command that is run by hand or with sudo gets the variables of /etc/environment."""
    shells = (p for p in inventory.configured_processes if p.component == "shell" and p.tree is process.tree)
    inherited = {
        name: replace(setting, inherited_from="shell")
        for shell in shells
        for name, setting in shell.settings.items()
        if is_proxy_variable(name)
    }
    return [replace(process, settings=inherited | dict(process.settings))]


HOOK = Hook(find=_find, calls=calls_if_proxied)
