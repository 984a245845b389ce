"""Proxy settings that lie on a node where the program they were meant for never looks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from outroute.cluster.components import COMPONENTS, DISTRIBUTIONS
from outroute.cluster.effective.docker import DAEMON_JSON, read_json
from outroute.cluster.effective.units import drop_in_directories, read_unit
from outroute.cluster.process import Process
from outroute.cluster.tree import Tree
from outroute.formats.apt_conf import is_read_by_apt, parse_apt_conf
from outroute.formats.loose_settings import intended_variables
from outroute.formats.untyped import mapping_at

_SYSTEM = "/etc/systemd/system"
_SHELL_FILES = ("/etc/profile", "/etc/bash.bashrc", "/etc/bashrc", "/root/.bashrc", "/root/.profile")
_JSON_KEYS = {"httpproxy": "HTTP_PROXY", "httpsproxy": "HTTPS_PROXY", "noproxy": "NO_PROXY"}


@dataclass(frozen=True)
class Unread:
    path: str
    why: str  # Completes "It is not read, because".
    cure: str
    variables: dict[str, str] = field(repr=False)
    is_meant_for_it: bool = True  # False for a file that has another reader, or had one.


def unread_settings(process: Process) -> list[Unread]:
    if process.tree is None:
        return []
    found = [*_of_unit(process, process.tree)] if process.unit else []
    if process.component == "docker":
        found += _of_docker(process.tree)
    elif process.component == "containerd" and process.unit.startswith(DISTRIBUTIONS):
        found += _of_embedded_runtime(process.unit, process.tree)
    elif process.component == "apt":
        found += _of_apt(process.tree)
    return [unread for unread in found if unread.variables]


def shell_profiles(tree: Tree) -> Iterator[tuple[str, dict[str, str]]]:
    """The files that give variables to login shells alone."""
    for path in (*_files(tree, "/etc/profile.d"), *_SHELL_FILES, "/etc/sysconfig/proxy"):
        if variables := _variables(tree, path):
            yield path, variables


def _files(tree: Tree, directory: str) -> list[str]:
    return [f"{directory}/{name}" for name in tree.names(directory)]


def _variables(tree: Tree, path: str) -> dict[str, str]:
    return intended_variables(tree.read(path) or "")


def _of_unit(process: Process, tree: Tree) -> Iterator[Unread]:
    name = process.unit
    unit = read_unit(tree, name)
    right = f"{_SYSTEM}/{name}.service.d"
    for path in (path for directory in drop_in_directories(name) for path in _files(tree, directory)):
        if not unit or path in unit.files or path in unit.environment_files:
            continue
        if path.endswith(".conf"):
            why, cure = "a drop-in of the same name in a stronger folder hides it", "Give the two different names."
        else:
            stem = re.sub(r"\.[^/]*$", "", path.rpartition("/")[2]) or "http-proxy"
            why, cure = "systemd reads only drop-ins whose names end in .conf", f"Rename it to {right}/{stem}.conf."
        yield Unread(path, why, cure, _variables(tree, path))
    for parent in (_SYSTEM, "/etc/systemd", "/etc/systemd/user"):
        for entry in tree.names(parent):
            directory = f"{parent}/{entry}"
            letters = re.sub(r"services?|conf|\.d$|[^a-z0-9]", "", entry.lower())
            if directory != right and letters in (name.replace("-", ""), f"{name}d") and not entry.endswith(".env"):
                for path in (
                    _files(tree, directory) if entry.endswith(".service") else [directory, *_files(tree, directory)]
                ):
                    yield Unread(path, f"systemd looks in {right}", f"Move it to {right}/.", _variables(tree, path))
    owner = next((component for component in COMPONENTS.values() if name in component.units), None)
    for sibling in owner.units if owner else ():
        for path in (f"/etc/default/{sibling}", f"/etc/sysconfig/{sibling}", f"{_SYSTEM}/{sibling}.service.env"):
            if path not in process.environment_files:
                cure = f"Put the variables into {right}/http-proxy.conf, as `Environment=` lines under `[Service]`."
                yield Unread(path, f"{name}.service does not name it", cure, _variables(tree, path), False)


def _of_embedded_runtime(unit: str, tree: Tree) -> Iterator[Unread]:
    why = f"{unit} starts a containerd of its own, not containerd.service"
    for path in _files(tree, f"{_SYSTEM}/containerd.service.d"):
        yield Unread(path, why, f"Copy it to {_SYSTEM}/{unit}.service.d/.", _variables(tree, path), False)


def _of_docker(tree: Tree) -> Iterator[Unread]:
    cure = f'Set "http-proxy", "https-proxy" and "no-proxy" directly under "proxies" in {DAEMON_JSON}.'
    for path in (DAEMON_JSON, "/root/.docker/config.json"):
        proxies = mapping_at(read_json(tree, path), "proxies")
        variables = {
            _JSON_KEYS[key.lower()]: value
            for key, value in (proxies | mapping_at(proxies, "default")).items()
            if key.lower() in _JSON_KEYS and isinstance(value, str) and value
        }
        is_daemon = path == DAEMON_JSON
        why = "its keys are the docker command's, not the daemon's" if is_daemon else "it is for containers, not pulls"
        yield Unread(path, why, cure, variables, is_daemon)


def _of_apt(tree: Tree) -> Iterator[Unread]:
    for name in tree.names("/etc/apt/apt.conf.d"):
        if not is_read_by_apt(name):
            path = f"/etc/apt/apt.conf.d/{name}"
            options = {o.name: o.value for o in parse_apt_conf(tree.read(path) or "") if "::proxy" in o.name.lower()}
            yield Unread(path, "apt reads only names with no extension or .conf", "Rename it to 90proxy.", options)
