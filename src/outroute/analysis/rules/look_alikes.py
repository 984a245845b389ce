"""Settings that look like a proxy setting, and that nothing reads."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches

from outroute.analysis.callers import Caller
from outroute.analysis.corrections import add_like, add_to_java
from outroute.analysis.findings import Severity
from outroute.analysis.fixes import Fix
from outroute.analysis.missing_entries import java_proxy
from outroute.analysis.model import Analysis
from outroute.analysis.rules.rule import Cause
from outroute.analysis.variables import PROXY_NAMES, proxies_in
from outroute.cluster.loaded_files import mounted_files
from outroute.cluster.process import Setting
from outroute.cluster.proxy_values import is_nobodys, proxies_in_process, proxy_value
from outroute.formats.config_values import Value
from outroute.formats.untyped import port_at

_RIGHT_NAMES = {"httpproxy": "HTTP_PROXY", "httpsproxy": "HTTPS_PROXY", "noproxy": "NO_PROXY"}
_BOTH = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy")
LOOKS_ALIKE = re.compile(r"(?i)(no|ht+ps?)[-_. ]*pr")


def look_alikes(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    yield from _misspelt(caller)
    if caller.is_java and not proxies_in(caller.env):
        yield from _unknown_properties(caller)
    if caller.faults and caller.process.container and not proxies_in(caller.env):
        yield from _under_other_names(caller, analysis)
        yield from _in_other_places(caller, analysis)


def _misspelt(caller: Caller) -> Iterator[Cause]:
    process = caller.process
    for name, setting in process.settings.items():
        if name in caller.settings or not setting.value or not LOOKS_ALIKE.match(name):
            continue
        letters = re.sub(r"[^a-z]", "", name.lower())
        for close in get_close_matches(letters, _RIGHT_NAMES, n=1, cutoff=0.85):
            right = _RIGHT_NAMES[close]
            if caller.env.get(right) or caller.env.get(right.lower()):
                continue
            # A longer name may be the program's own, and any name may be meant for its arguments or its files.
            is_a_slip = len(letters) <= len(close) + 1 and not any(name in word for word in process.arguments)
            severity: Severity | None = "warning" if is_a_slip and not caller.is_java else None
            fix = Fix((add_like(caller, name, (right, right.lower())),))
            changes = dict.fromkeys((right, right.lower()), setting.value)
            yield Cause(f"No client reads {name}; the name is {right}.", fix, setting.origin, severity, changes)


def _unknown_properties(caller: Caller) -> Iterator[Cause]:
    """Such as `https.proxy` or `https.proxyhost`."""
    for name, setting in caller.settings.items():
        value = proxy_value(Value((name,), setting.value or ""), setting.origin) if "." in name else None
        if value:
            port = port_at(caller.env.get("https.proxyPort") or caller.env.get("http.proxyPort"))
            server = replace(value.server, written_port=value.server.written_port or port)
            wanted = java_proxy(server)
            message = f"Java has no property {name}; it needs https.proxyHost, in just that spelling."
            yield Cause(message, add_to_java(caller, wanted), setting.origin, changes=wanted)
            return


def _under_other_names(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    process = caller.process
    for value in proxies_in_process(process):
        setting = process.settings.get(value.name)
        if setting and is_nobodys(value, process, analysis.inventory.store):
            message = f"No client reads {value.name}: unless its own code does, it has no proxy."
            yield _cause(message, setting, Fix((add_like(caller, value.name, _BOTH),)))


def _in_other_places(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    process, workload = caller.process, caller.process.workload
    assert workload
    for name, text, origin in mounted_files(process, analysis.inventory.store):
        if name in PROXY_NAMES and text.strip():
            message = f"{name} is mounted as a file, which sets no variable, so it has no proxy."
            yield _cause(message, Setting(text.strip(), origin), "Take it with `envFrom` in place of the mount.")
    for key, text in workload.annotations.items():
        origin = workload.manifest.location.at(*workload.template_path, "metadata", "annotations", key)
        # One with a domain is for some webhook, which may well act on it.
        if "/" not in str(key) and isinstance(text, str) and proxy_value(Value((str(key),), text), origin):
            message = f"{key} is an annotation, which sets no variable, so it has no proxy."
            yield _cause(message, Setting(text, origin), "Put the proxy variables under the container's `env`.")


def _cause(message: str, setting: Setting, fix: Fix | str) -> Cause:
    return Cause(message, fix, setting.origin, None, dict.fromkeys(_BOTH, setting.value or ""))
