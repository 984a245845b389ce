"""Docker Engine's own proxy settings, which beat its environment from version 23."""

import json
from dataclasses import replace
from typing import Any

from outroute.cluster.process import Process, Setting
from outroute.cluster.tree import Tree
from outroute.formats.command_line import parse_flags
from outroute.formats.untyped import text_at

DAEMON_JSON = "/etc/docker/daemon.json"


def read_json(tree: Tree, path: str) -> Any:
    try:
        return json.loads((tree.read(path) or "").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None


def line_of(tree: Tree, path: str, text: str) -> int | None:
    """The first line of a file that holds this text."""
    before, found, _ = (tree.read(path) or "").partition(text)
    return before.count("\n") + 1 if found else None


def with_daemon_settings(process: Process, tree: Tree) -> Process:
    settings, overridden = dict(process.settings), list(process.overridden)
    config, flags = read_json(tree, DAEMON_JSON), parse_flags(process.arguments)
    for key in ("http-proxy", "https-proxy", "no-proxy"):
        if value := flags.get(key):
            setting = Setting(value, process.location, syntax="field", written_name=f"--{key}")
        elif value := text_at(config, "proxies", key):
            origin = tree.locate(DAEMON_JSON, line_of(tree, DAEMON_JSON, f'"{key}"'))
            setting = Setting(value, origin, syntax="field", written_name=key)
        else:
            continue
        for name in (key.replace("-", "_").upper(), key.replace("-", "_")):
            overridden += [(name, settings[name])] if name in settings else []
            settings[name] = setting
    return replace(process, settings=settings, overridden=tuple(overridden))
