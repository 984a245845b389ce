"""Proxy settings that lie on a node where the program they were meant for never looks."""

import re
from collections.abc import Iterator

from outroute.cluster.effective.units import drop_in_directories, read_unit
from outroute.cluster.hooks import hook_of
from outroute.cluster.process import Process, UnreadFile
from outroute.cluster.tree import Tree, files_in
from outroute.formats.assignments import intended_variables
from outroute.programs.catalog import BUILT_IN

_SYSTEM = "/etc/systemd/system"
_SHELL_FILES = ("/etc/profile", "/etc/bash.bashrc", "/etc/bashrc", "/root/.bashrc", "/root/.profile")


def unread_files(process: Process) -> list[UnreadFile]:
    if process.tree is None:
        return []
    found = [*_of_unit(process, process.tree)] if process.unit else []
    found += hook_of(process.program).unread_files(process, process.tree)
    return [unread for unread in found if unread.variables]


def shell_profiles(tree: Tree) -> Iterator[tuple[str, dict[str, str]]]:
    """The files that give variables to login shells alone."""
    for path in (*files_in(tree, "/etc/profile.d"), *_SHELL_FILES, "/etc/sysconfig/proxy"):
        if variables := variables_in(tree, path):
            yield path, variables


def variables_in(tree: Tree, path: str) -> dict[str, str]:
    return intended_variables(tree.read(path) or "")


def _of_unit(process: Process, tree: Tree) -> Iterator[UnreadFile]:
    name = process.unit
    unit = read_unit(tree, name)
    right = f"{_SYSTEM}/{name}.service.d"
    for path in (path for directory in drop_in_directories(name) for path in files_in(tree, directory)):
        if not unit or path in unit.files or path in unit.environment_files:
            continue
        variables = variables_in(tree, path)
        if path.endswith(".conf"):
            why = "a drop-in of the same name in a stronger folder hides it"
            yield UnreadFile(path, why, "Give the two different names.", variables)
        else:
            stem = re.sub(r"\.[^/]*$", "", path.rpartition("/")[2]) or "http-proxy"
            why = "systemd reads only drop-ins whose names end in .conf"
            yield UnreadFile(path, why, "", variables, move_to=f"{right}/{stem}.conf")
    for parent in (_SYSTEM, "/etc/systemd", "/etc/systemd/user"):
        for entry in tree.names(parent):
            directory = f"{parent}/{entry}"
            letters = re.sub(r"services?|conf|\.d$|[^a-z0-9]", "", entry.lower())
            if directory != right and letters in (name.replace("-", ""), f"{name}d") and not entry.endswith(".env"):
                for path in (
                    files_in(tree, directory) if entry.endswith(".service") else [directory, *files_in(tree, directory)]
                ):
                    place = f"{right}/{path.rpartition('/')[2].removesuffix('.conf')}.conf"
                    yield UnreadFile(path, f"systemd looks in {right}", "", variables_in(tree, path), move_to=place)
    for sibling in BUILT_IN.by_unit[name].units if name in BUILT_IN.by_unit else (name,):
        for path in (f"/etc/default/{sibling}", f"/etc/sysconfig/{sibling}", f"{_SYSTEM}/{sibling}.service.env"):
            if path not in process.environment_files:
                fix = f"Put the variables into {right}/http-proxy.conf, as `Environment=` lines under `[Service]`."
                yield UnreadFile(path, f"{name}.service does not name it", fix, variables_in(tree, path), False)
