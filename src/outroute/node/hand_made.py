"""Take the hand-made proxy settings that a policy replaces out of a node's files."""

import re
from collections.abc import Iterator, Sequence

from outroute.analysis.evidence import path_on_node
from outroute.analysis.fixes import RemoveSettings
from outroute.cluster.effective.node import node_processes
from outroute.cluster.effective.units import is_own_path
from outroute.cluster.process import Process
from outroute.cluster.tree import MemoryTree, Tree
from outroute.formats.assignments import intended_variables
from outroute.formats.managed_block import without_block
from outroute.plan.grants import Grant
from outroute.programs.catalog import Catalog
from outroute.programs.hooks.shell import ETC_ENVIRONMENT
from outroute.routing.variables import is_proxy_variable
from outroute.targets.fixes.lines import NotEditable, edited_lines
from outroute.targets.node.host import APT_CONF

# Nothing names such a file, so it can go once it is empty.
_OPTIONAL = re.compile(r"/etc/(systemd/.*\.d/[^/]+\.conf|apt/apt\.conf\.d/[^/]+)")
_EMPTY = re.compile(r"(\s|\[\w+\])*")


def without_hand_made(grants: Sequence[Grant], tree: Tree, catalog: Catalog) -> tuple[dict[str, str | None], list[str]]:
    """The new texts by path, with None for a file that goes, and a note on each file that has to stay."""
    units = {unit for grant in grants for unit, prefix in grant.units if not prefix}
    components = {grant.component for grant in grants if not grant.units}

    def is_scoped(process: Process) -> bool:
        return not process.container and (process.unit in units or process.component in components)

    def settings_of_others(changed: dict[str, str | None]) -> dict[str, dict[str, str | None]]:
        others = (p for p in node_processes(MemoryTree(changed, by_hand), catalog) if not is_scoped(p))
        return {p.component: env for p in others if (env := {n: v for n, v in p.env.items() if _is_setting(n)})}

    # In these two, outroute's own settings hide the others.
    shell = tree.read(ETC_ENVIRONMENT)
    by_hand = MemoryTree({APT_CONF: None, ETC_ENVIRONMENT: shell and without_block(shell)}, tree)
    names: dict[str, dict[str, None]] = {}
    for process in filter(is_scoped, node_processes(by_hand, catalog)):
        for path, name in _hand_made(process):
            names.setdefault(path, {})[name] = None
    texts: dict[str, str | None] = {}
    notes, before = [], settings_of_others({})
    for path, own in names.items():
        try:
            text = edited_lines(by_hand.read(path) or "", RemoveSettings(tuple(own), tree.locate(path)))
        except NotEditable as refusal:
            notes.append(f"{path} keeps its proxy settings: {refusal}.")
            continue
        after = settings_of_others(texts | {path: text})
        if users := [name for name, env in before.items() if env != after.get(name)]:
            notes.append(f"{path} keeps its proxy settings, since {users[0]}, which is in no scope, reads them too.")
        elif text != by_hand.read(path):
            texts[path] = None if _OPTIONAL.fullmatch(path) and _EMPTY.fullmatch(text) else text
    return texts, notes


def _is_setting(name: str) -> bool:
    return is_proxy_variable(name) or name.lower().endswith("::proxy")


def _hand_made(process: Process) -> Iterator[tuple[str, str]]:
    """Each by its path and name. A package's own files are left to the package."""
    found = [
        (setting.origin, name)
        for name, setting in (*process.settings.items(), *process.overridden)
        if _is_setting(name) and not (setting.is_managed or setting.inherited_from)
    ]
    found += [
        (line.location, name)
        for line in process.rejected_lines
        if line.syntax != "manager" or not process.unit
        for name in intended_variables(line.text)
    ]
    for origin, name in found:
        path = path_on_node(process.tree, origin)
        if path.startswith(("/etc/", "/var/")) and not is_own_path(path):
            yield path, name
