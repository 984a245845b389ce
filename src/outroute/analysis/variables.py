"""The settings of a program that bear on a route, with the values that the running program has."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from outroute.analysis.flows import SOME_ADDRESS
from outroute.cluster.commands import commands_of
from outroute.cluster.facts import Facts
from outroute.cluster.process import Process, Setting, Settings
from outroute.formats.java_options import split_options
from outroute.redaction import without_credentials
from outroute.routing.clients.java import OPTION_VARIABLES, TOOL_OPTIONS

Env = Mapping[str, str | None]

JAVA_LIST = "http.nonProxyHosts"
PROXY_NAMES = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy")
LIST_NAMES = ("NO_PROXY", "no_proxy", JAVA_LIST)
_READ = frozenset((*PROXY_NAMES, "NO_PROXY", "no_proxy", "NODE_USE_ENV_PROXY", "NODE_OPTIONS", "proxy"))
# Start scripts pass all but the JVM's own three on the command line.
_JVM_OPTIONS = re.compile(r"\w*(JAVA|JVM)\w*_(OPTS|OPTIONS|ARGS)\w*|(CATALINA|MAVEN|GRADLE|JENKINS|KAFKA)_OPTS")
_PROPERTY = re.compile(r"""(["']?)-D(https?\.\w*[pP]roxy\w*)=(?:"([^"]*)"|'([^']*)'|(\S*))""")
_PLACEHOLDER = re.compile(r"\$\{(\w+)[^}]*\}|\{\{.*?\}\}")


def is_proxy_address(name: str) -> bool:
    return name in PROXY_NAMES or name == "proxy" or name.endswith(".proxyHost") or name.lower().endswith("::proxy")


def proxies_in(env: Env) -> dict[str, str]:
    """The readable settings that point at a proxy."""
    return {
        n: value
        for n, value in env.items()
        if value and is_proxy_address(n) and value not in ("DIRECT", "_none_", "false")
    }


def jvm_option_variables(process: Process) -> list[str]:
    return [name for name in process.settings if ("OPT" in name or "ARGS" in name) and _JVM_OPTIONS.fullmatch(name)]


def unread_jvm_options(process: Process) -> list[str]:
    """With no start script in between, the JVM reads only its own variables."""
    if not process.arguments or process.arguments[0].rpartition("/")[2] != "java":
        return []
    line = " ".join(process.arguments)
    return [name for name in jvm_option_variables(process) if name not in OPTION_VARIABLES and f"$({name})" not in line]


def java_properties(setting: Setting, variable: str) -> Iterator[tuple[str, Setting]]:
    """Each proxy property as a setting of its own."""
    if setting.value is None:
        yield from ((name, setting) for name in ("https.proxyHost", "http.proxyHost", JAVA_LIST))
    for match in _PROPERTY.finditer(setting.value or ""):
        value = match[3] or match[4] or (match[5] or "").removesuffix(match[1])
        yield match[2], replace(setting, value=value, written=None, written_name=variable)


def _stops_the_jvm(options: str) -> bool:
    try:
        return "roxy" in options and not all(option.startswith(("-", "$(")) for option in split_options(options))
    except ValueError:
        return "roxy" in options


def route_settings(process: Process) -> dict[str, Setting]:
    settings = _route_settings(process)
    for name in LIST_NAMES:
        if (found := settings.get(name)) and found.value and "@" in found.value:
            written = found.written and without_credentials(found.written)
            settings[name] = replace(found, value=without_credentials(found.value), written=written)
    return settings


def _route_settings(process: Process) -> dict[str, Setting]:
    settings = {n: s for n, s in process.settings.items() if n in _READ or n.lower().startswith("acquire::")}
    if not process.container:
        return settings
    unread = unread_jvm_options(process)
    variables = [name for name in jvm_option_variables(process) if name not in unread]
    for name in sorted(variables, key=lambda name: (name == "_JAVA_OPTIONS", name not in OPTION_VARIABLES)):
        settings.update(java_properties(process.settings[name], name))
        if name == TOOL_OPTIONS and _stops_the_jvm(process.settings[name].value or ""):
            settings[name] = process.settings[name]
    if any("-Dhttp" in word for word in process.arguments):
        for word in (word for command in commands_of(process.arguments) for word in command):
            if match := re.fullmatch(r"-D(https?\.\w*[pP]roxy\w*)=(.*)", word):
                settings[match[1]] = Setting(match[2], process.location, syntax="pod")
    return settings


def late_values(process: Process, facts: Facts) -> dict[str, str]:
    """What the kubelet fills in, for one pod that stands for all."""
    addresses = facts.api_service_addresses()
    values = {"KUBERNETES_SERVICE_PORT": "443", "KUBERNETES_SERVICE_PORT_HTTPS": "443"}
    if addresses:
        values["KUBERNETES_SERVICE_HOST"] = values["KUBERNETES_PORT_443_TCP_ADDR"] = str(addresses[0][0])
    for name in ("KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"):
        if name in process.settings:
            values[name] = process.settings[name].value or ""
    for name, setting in process.settings.items():
        if setting.pod_field == "status.podIP" and (network := facts.pod_cidrs.first):
            values[name] = str(network[min(2, network.num_addresses - 1)])
        elif setting.pod_field in ("status.hostIP", "spec.nodeName") and facts.nodes:
            node = next(iter(facts.nodes.values()))
            values[name] = (
                node.name if setting.pod_field == "spec.nodeName" else dict(node.addresses).get("InternalIP", "")
            )
    return values


def bound_env(process: Process, settings: Settings, facts: Facts) -> dict[str, str | None]:
    """None stands for a value that cannot be known."""
    env = {name: _bound(process, name, setting, facts) for name, setting in settings.items()}
    if process.unseen_sources:
        for name in ("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"):
            if name not in env and name.lower() not in env:
                env[name] = env[name.lower()] = None
    return env


def is_template(process: Process, value: str) -> bool:
    """Whether a manifest's value still waits for envsubst, clusterctl or Helm. A node's file waits for nothing."""
    if process.tree and not process.spec:
        return False
    names = [match[1] or "" for match in _PLACEHOLDER.finditer(value)]
    return any(not name.startswith("KUBERNETES_") and (process.spec or name not in process.settings) for name in names)


def _bound(process: Process, name: str, setting: Setting, facts: Facts) -> str | None:
    value = setting.value
    if value is None or not ("$" in value or "{{" in value):
        return value
    if is_template(process, value) or (process.spec and not setting.awaits and re.search(r"\$[\w(]", value)):
        return None
    late = {"KUBERNETES_SERVICE_HOST": SOME_ADDRESS.host} | late_values(process, facts)
    for awaited in setting.awaits:
        reference = f"$({awaited})"
        if late.get(awaited):
            value = value.replace(reference, late[awaited])
        elif awaited in process.settings and process.settings[awaited].pod_field:
            value = value.replace(reference, "pod.invalid")
        elif name not in LIST_NAMES and reference not in value.rpartition("@")[2]:
            value = value.replace(reference, "login")
        elif reference in value:
            return None
    return value
