"""apt: its proxy options and its sources."""

import re
from collections.abc import Iterator

from outroute.cluster.calls.call import Call, configured_call
from outroute.cluster.effective.node import host_process
from outroute.cluster.effective.units import is_own_path
from outroute.cluster.hooks import Hook
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process, Setting, UnreadFile
from outroute.cluster.tree import Tree
from outroute.formats.package_config import is_read_by_apt, parse_apt_conf
from outroute.location import Location
from outroute.programs.hooks.shell import with_shell_variables
from outroute.programs.model import Program
from outroute.routing.destination import Destination

_PARTS = "/etc/apt/apt.conf.d"


def _find(program: Program, tree: Tree) -> Iterator[Process]:
    parts = [f"{_PARTS}/{name}" for name in tree.names(_PARTS) if is_read_by_apt(name)]
    by_folded_name = {
        option.name.lower(): (
            option.name,
            Setting(option.value, tree.locate(path, option.line), syntax="field", is_managed=is_own_path(path)),
        )
        for path in (*parts, "/etc/apt/apt.conf")
        for option in parse_apt_conf(tree.read(path) or "")
        if "::proxy" in option.name.lower()
    }
    if tree.names("/etc/apt"):
        yield host_process(program, dict(by_folded_name.values()), tree.locate("/etc/apt"), tree)


def _sources(tree: Tree) -> Iterator[tuple[Destination, Location]]:
    parts = [f"/etc/apt/sources.list.d/{name}" for name in tree.names("/etc/apt/sources.list.d")]
    for path in ("/etc/apt/sources.list", *(part for part in parts if part.endswith((".list", ".sources")))):
        for number, line in enumerate((tree.read(path) or "").split("\n"), 1):
            if line.lstrip().startswith(("deb", "URIs:")):
                sources = map(Destination.parse_or_none, re.findall(r"(?<!\S)https?://\S+", line))
                yield from ((source, tree.locate(path, number)) for source in sources if source)


def _calls(process: Process, calls: list[Call], inventory: Inventory) -> list[Call]:
    sources = _sources(process.tree) if process.tree else ()
    return [
        configured_call(to, "packages", inventory.facts, at, "packages cannot be fetched") for to, at in sources
    ] or calls


def _unread_files(process: Process, tree: Tree) -> Iterator[UnreadFile]:
    for path in (f"{_PARTS}/{name}" for name in tree.names(_PARTS) if not is_read_by_apt(name)):
        options = {o.name: o.value for o in parse_apt_conf(tree.read(path) or "") if "::proxy" in o.name.lower()}
        why = "apt reads only names with no extension or .conf"
        yield UnreadFile(path, why, "", options, move_to=f"{_PARTS}/90proxy")


HOOK = Hook(find=_find, start=with_shell_variables, calls=_calls, unread_files=_unread_files)
