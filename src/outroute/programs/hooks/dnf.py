"""dnf: its proxy options and its repositories."""

from collections.abc import Iterator

from outroute.cluster.calls.call import Call, configured_call
from outroute.cluster.effective.node import host_process
from outroute.cluster.hooks import Hook
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process, Setting
from outroute.cluster.tree import Tree
from outroute.formats.managed_block import block_lines
from outroute.formats.package_config import parse_dnf_conf
from outroute.location import Location
from outroute.programs.hooks.shell import with_shell_variables
from outroute.programs.model import Program
from outroute.routing.destination import Destination

DNF_FILES = ("/etc/dnf/dnf.conf", "/etc/yum.conf")


def _find(program: Program, tree: Tree) -> Iterator[Process]:
    if path := next((path for path in DNF_FILES if tree.read(path) is not None), None):
        text = tree.read(path) or ""
        own_lines = block_lines(text)
        settings = {
            each.name: Setting(
                each.value, tree.locate(path, each.line), syntax="field", is_managed=each.line in own_lines
            )
            for section, each in parse_dnf_conf(text)
            if section == "main" and each.name.startswith("proxy")
        }
        yield host_process(program, settings, tree.locate(path), tree)


def _sources(tree: Tree) -> Iterator[tuple[Destination, Location]]:
    """A repository with a `proxy` of its own does not go by the main one, and is left out."""
    for path in (f"/etc/yum.repos.d/{name}" for name in tree.names("/etc/yum.repos.d") if name.endswith(".repo")):
        options = list(parse_dnf_conf(tree.read(path) or ""))
        apart = {
            s for s, option in options if option.name == "proxy" or (option.name, option.value) == ("enabled", "0")
        }
        for section, option in options:
            is_source = option.name in ("baseurl", "metalink", "mirrorlist") and section not in apart
            if is_source and (source := Destination.parse_or_none(option.value.partition(" ")[0])):
                yield source, tree.locate(path, option.line)


def _calls(process: Process, calls: list[Call], inventory: Inventory) -> list[Call]:
    sources = _sources(process.tree) if process.tree else ()
    return [
        configured_call(to, "packages", inventory.facts, at, "packages cannot be fetched") for to, at in sources
    ] or calls


HOOK = Hook(find=_find, start=with_shell_variables, calls=_calls)
