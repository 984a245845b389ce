"""What a container's start script does to the proxy variables before its program runs."""

import re
from dataclasses import replace

from outroute.cluster.calls.call import SERVICE_HOST
from outroute.cluster.commands import commands_of, sets_a_proxy, split_at_exports
from outroute.cluster.process import Process, Setting, Settings
from outroute.formats.expansion import CONTAINER_SCRIPT, expand
from outroute.formats.shell_script import assignments_in
from outroute.routing.variables import is_proxy_variable

_LONGEST = 1 << 18  # A script can double a value on every line.


def after_start_script(process: Process) -> Process:
    """The very same process where no script changes them. Its probes never see the changes."""
    if not (process.container and any("_proxy" in word.lower() for word in process.arguments)):
        return process
    setup, _ = split_at_exports(commands_of(process.arguments))
    settings = dict(process.settings)
    for words in filter(sets_a_proxy, setup):
        is_conditional = words[0] in ("then", "else", "do")
        assigned = assignments_in(words)
        for name in filter(is_proxy_variable, (word.partition("=")[0] for word in words)):
            if words[0] == "unset":
                settings.pop(name, None)
            elif name in assigned and not is_conditional and (words[0] == "export" or name in settings):
                settings[name] = _expanded(assigned[name], settings, process)
            else:
                settings[name] = Setting(None, process.location)
    return replace(process, settings=settings) if setup else process


def _expanded(text: str, settings: Settings, process: Process) -> Setting:
    awaits: list[str] = []
    unknown: list[str] = []
    size = 0

    def value_of(name: str) -> str:
        nonlocal size
        known = settings.get(name)
        if known and known.value is not None and (size := size + len(known.value)) <= _LONGEST:
            awaits.extend(known.awaits)
            return known.value
        if (known and known.pod_field) or name == SERVICE_HOST[2:-1]:
            awaits.append(name)
            return f"$({name})"
        if known or not is_proxy_variable(name) or process.unseen_sources:
            unknown.append(name)
        return ""

    value = expand(text, CONTAINER_SCRIPT, value_of)
    if unknown or re.search(r"[$`]", CONTAINER_SCRIPT.sub("", text)):
        return Setting(None, process.location)
    return Setting(value, process.location, written=text, awaits=tuple(dict.fromkeys(awaits)))
