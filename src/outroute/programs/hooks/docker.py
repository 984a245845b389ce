"""Docker Engine's own proxy settings, which beat its environment from version 23."""

import re
from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.calls.call import Call
from outroute.cluster.hooks import Hook
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process, Setting, UnreadFile
from outroute.cluster.tree import Tree, locate_text, read_json
from outroute.formats.command_line import parse_flags
from outroute.formats.untyped import mapping_at, text_at, texts_at
from outroute.programs.hooks.runtime import pull_call, runtime_calls
from outroute.routing.destination import Destination

DAEMON_JSON = "/etc/docker/daemon.json"


def _start(process: Process, inventory: Inventory) -> list[Process]:
    if (tree := process.tree) is None:
        return [process]
    settings, overridden = dict(process.settings), list(process.overridden)
    # Carrying out a plan takes `proxies` out of daemon.json. The flags stay.
    config, flags = None if process.planned_scope else read_json(tree, DAEMON_JSON), parse_flags(process.arguments)
    for key in ("http-proxy", "https-proxy", "no-proxy"):
        if value := flags.get(key):
            setting = Setting(value, process.location, syntax="field", written_name=f"--{key}")
        elif value := text_at(config, "proxies", key):
            origin = locate_text(tree, DAEMON_JSON, f'"{key}"')
            setting = Setting(value, origin, syntax="field", written_name=key)
        else:
            continue
        for name in (key.replace("-", "_").upper(), key.replace("-", "_")):
            overridden += [(name, settings[name])] if name in settings else []
            settings[name] = setting
    return [replace(process, settings=settings, overridden=tuple(overridden))]


def _calls(process: Process, calls: list[Call], inventory: Inventory) -> list[Call]:
    tree = process.tree
    config = read_json(tree, DAEMON_JSON) if tree else None
    mirrors = [("docker.io", url, DAEMON_JSON) for url in texts_at(config, "registry-mirrors")]
    calls = runtime_calls(process, calls, inventory, mirrors, starts_cni=False)
    # A registry that Docker is told to trust is in use. A range names none.
    flagged = re.findall(r"--(?:registry-mirror|insecure-registry)[= ](\S+)", " ".join(process.arguments))
    for text in (*texts_at(config, "insecure-registries"), *flagged) if calls else ():
        if tree and not re.search(r"/\d+$", text) and (registry := Destination.parse_or_none(text)):
            origin = process.location if text in flagged else locate_text(tree, DAEMON_JSON, text)
            calls.append(pull_call(registry, inventory.facts, origin))
    return calls


_JSON_KEYS = {"httpproxy": "HTTP_PROXY", "httpsproxy": "HTTPS_PROXY", "noproxy": "NO_PROXY"}


def _unread_files(process: Process, tree: Tree) -> Iterator[UnreadFile]:
    fix = f'Set "http-proxy", "https-proxy" and "no-proxy" directly under "proxies" in {DAEMON_JSON}.'
    for path in (DAEMON_JSON, "/root/.docker/config.json"):
        proxies = mapping_at(read_json(tree, path), "proxies")
        variables = {
            _JSON_KEYS[key.lower()]: value
            for key, value in (proxies | mapping_at(proxies, "default")).items()
            if key.lower() in _JSON_KEYS and isinstance(value, str) and value
        }
        is_daemon = path == DAEMON_JSON
        why = "its keys are the docker command's, not the daemon's" if is_daemon else "it is for containers, not pulls"
        yield UnreadFile(path, why, fix, variables, is_daemon)


HOOK = Hook(start=_start, calls=_calls, unread_files=_unread_files)
