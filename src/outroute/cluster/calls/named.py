"""The URLs that a container names in its command, arguments, variables and probes."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from outroute.cluster.calls.call import Call, Side, configured_call
from outroute.cluster.calls.service_names import call_from_pod, is_top_level_domain
from outroute.cluster.commands import command_line, commands_of, interpreter_in, sets_a_proxy, split_at_exports, tool_in
from outroute.cluster.facts import Facts
from outroute.cluster.process import Process, Settings
from outroute.cluster.workloads import Container
from outroute.formats.expansion import CONTAINER_SCRIPT, expand
from outroute.formats.shell_script import assignments_in
from outroute.formats.untyped import list_at, text_at, texts_at
from outroute.location import Location
from outroute.redaction import without_url_credentials
from outroute.routing.destination import Destination, is_host_name

_PROBES = {
    "readinessProbe": (("readinessProbe",), "the pod never becomes ready"),
    "livenessProbe": (("livenessProbe",), "the container restarts again and again"),
    "startupProbe": (("startupProbe",), "the container restarts before it has started"),
    "postStart hook": (("lifecycle", "postStart"), "FailedPostStartHook"),
    "preStop hook": (("lifecycle", "preStop"), "FailedPreStopHook"),
}
_URL = re.compile(r"(?<![\w+])https?://[^\s,;\"'<>`|]+")
_OPTIONS = re.compile(r"OPT(S|IONS?)?(?![A-Z])")
_URL_PROPERTY = re.compile(r"-D([\w.-]+)=(https?://\S+)")
_HOST_AND_PORT = re.compile(r"(?:dns:///)?([a-z0-9][\w.-]*:\d{2,5})(/\S*)?")
_OTHER_SCHEME = re.compile(r"(grpcs?|wss?|oci)://(\S+)")
_PLAIN_OTLP = re.compile(r"^http://([^/]+:4317)\b")
_BARE_HOST = re.compile(r"(localhost|\d+(\.\d+){3}|[a-z0-9.-]+\.svc(\.[a-z.]+)?)(/\S*)?")
# These name the program's own address, one for browsers, or a proxy.
_NOT_CALLED = re.compile(
    r"(?:^|[^a-z])(?:listen|bind|adv|advertised?|external|public|redirect|callback|origins?|cors|audiences?|self|"
    r"root|site|frontend|browser|docs?|home|homepage|link|logo|proxy|allowed|serve|namespace|schema|"
    r"hostname|authorize|logout)(?![a-z])|service-account-issuer|vault_(?:api|cluster)_addr|(?:metrics|health|probe|pprof)[-_]add?r"
)
# A secret may look like `host:port`, and would then be shown.
_SECRET_NAMES = ("password", "passwd", "passphrase", "secret", "token", "key", "credentials")
_MAYBE_ITS_OWN = re.compile(r"\W*(base|app|server|web)[-_]?ur[il]")
_NOT_HTTP = re.compile(
    r"redis|sql|postgres|pg|mongo|db|database|kafka|broker|bootstrap|amqp|smtp|ldap|cache|statsd|dns|"
    r"rabbit|mq|nats|mail|zookeeper|syslog|ftp|ssh"
)
_NOT_HTTP_PORTS = {22, 25, 53, 389, 587, 636, 1433, 2181, 3306, 4222, 5432, 5672, 6379, 9042, 9092, 11211, 27017}
_NOT_HTTP_PORTS |= {465, 514, 2003, 5044, 5671, 6831, 6832, 7946, 8125, 9094, 9300, 24224, 26379}
# With any of these, the command decides its route itself.
_OWN_ROUTE = re.compile(r"--noproxy.*|--no-proxy|--proxy(=.*)?|--socks[45].*|--unix-socket|(?i:[\w.]*[_.]proxy(=.*)?)")
# Letter case counts: curl's -X is the method and its -Y a speed limit, and wget's -x makes folders.
_OWN_ROUTE_OF = {"curl": re.compile(r"-[fsSLkvIi]*x.*"), "wget": re.compile(r"-[qcS]*Y.*")}
_NOT_FETCHED = (
    "-d",
    "-H",
    "-e",
    "-u",
    "-A",
    "-F",
    "--header",
    "--user",
    "--resolve",
    "--interface",
    "--json",
    "--referer",
)
_INSTALLS = re.compile(r"(?:^|[/ ])(pip3?|npm|apk|apt|apt-get) (?:-\S+ )*(?:install|add|ci|update)\b")
_OTHER_INDEX = re.compile(r"(?i)^-i$|index.url|no-index|registry|--repository|--offline|--proxy|Acquire::")
_INDEXES = {
    "pip": ("https://pypi.org", "https://files.pythonhosted.org"),
    "npm": ("https://registry.npmjs.org",),
    "apk": ("https://dl-cdn.alpinelinux.org",),
    "apt ubuntu": ("http://archive.ubuntu.com", "http://security.ubuntu.com"),
    "apt debian": ("http://deb.debian.org",),
}


@dataclass(frozen=True)
class Named:
    call: Call
    tool: str = ""  # The command that makes the call, where that is not the container's own program.
    script: tuple[str, ...] = field(default=(), repr=False)  # Or a probe's interpreter, with its arguments.


def named_calls(
    process: Process, values: Mapping[str, str], facts: Facts, shared: Collection[str] = ()
) -> Iterator[Named]:
    """Those of its own program. `values` are the variables that the running pod has beside its own.

    `shared` names the ConfigMaps and Secrets that other programs take whole too, so that a key may be for one of them.
    """
    container = process.container
    assert container is not None
    reader = _Reader.of(process, values, facts)
    for name, setting in process.settings.items():
        if setting.value and (":" in setting.value or name.endswith("ENDPOINT")):
            named = _options_in(name, setting.value)
        elif name.endswith("_HOST") and (port := process.settings.get(f"{name[:-4]}PORT")) and "KUBERNETES" not in name:
            named = [(name, f"{setting.value}:{port.value}")]
        else:
            continue
        for key, value in named:
            for call in reader.in_value(key, value, f"named in {name}", setting.origin):
                is_anyones = setting.origin.subject in shared and not _asks_for(container, name)
                yield Named(replace(call, is_optional=True) if is_anyones else call)
    _, commands = split_at_exports(commands_of(command_line(process)))
    yield from reader.in_commands(commands, "named in its arguments", container.location, "")


def probe_calls(process: Process, values: Mapping[str, str], facts: Facts) -> Iterator[Named]:
    """The calls of a container's exec probes and lifecycle hooks."""
    container = process.container
    assert container is not None
    for purpose, (path, symptom) in _PROBES.items():
        if path[0] in container.data and (words := texts_at(container.data, *path, "exec", "command")):
            reader = _Reader.of(process, values, facts)
            yield from reader.in_commands(commands_of(words), purpose, container.location.at(*path), symptom)


def download_calls(process: Process, facts: Facts) -> Iterator[Call]:
    """The calls of one curl or wget among a machine's boot commands."""
    commands, symptom = [list(process.arguments)], "the machine never joins"
    for named in _Reader.of(process, {}, facts).in_commands(commands, "boot command", process.location, symptom):
        # On a node, a short name is no Service.
        yield configured_call(named.call.destinations[0], "boot command", facts, process.location, symptom)


def _options_in(name: str, value: str) -> list[tuple[str, str]]:
    """What a variable sets that may be called, each with the name that tells what it is for."""
    if "OPT" in name and _OPTIONS.search(name):
        return [(key, url) for key, url in _URL_PROPERTY.findall(value) if "proxy" not in key.lower()]
    name = name.removeprefix("OAUTH2_PROXY_")  # The program's own name.
    return [] if "proxy" in name.lower() else [(name, value)]


def script_calls(
    process: Process, script: str, purpose: str, origin: Location, values: Mapping[str, str], facts: Facts
) -> Iterator[Named]:
    """Those of the tools in a shell script, up to its first change to a proxy variable."""
    named = _Reader.of(process, values, facts).in_commands(commands_of(["sh", "-c", script]), purpose, origin, "")
    return (each for each in named if each.tool)


def value_calls(name: str, value: str, purpose: str, origin: Location, namespace: str, facts: Facts) -> list[Call]:
    """Those in one value of a file or an object. `name` tells what it is for."""
    return _Reader({}, {}, namespace, facts).in_value(name, value, purpose, origin)


def _is_public_name(text: str) -> bool:
    labels = text.split(".")
    return len(labels) > 2 and is_host_name(text) and is_top_level_domain(labels[-1]) and labels[-1] != "local"


def _asks_for(container: Container, name: str) -> bool:
    """Whether it takes this variable by name, or hands it to its program."""
    is_listed = any(text_at(variable, "name") == name for variable in list_at(container.data, "env"))
    return is_listed or any(name in word for word in container.arguments)


def _has_own_route(tool: str, command: Sequence[str]) -> bool:
    short = _OWN_ROUTE_OF.get(tool)
    return any(_OWN_ROUTE.fullmatch(word) or (short and short.fullmatch(word)) for word in command)


@dataclass
class _Reader:
    settings: Settings
    values: Mapping[str, str]
    namespace: str
    facts: Facts
    image: str = ""
    assigned: dict[str, str] = field(default_factory=dict)  # By the script that is read.

    @classmethod
    def of(cls, process: Process, values: Mapping[str, str], facts: Facts) -> "_Reader":
        namespace = process.workload.manifest.namespace if process.workload else ""
        return cls(process.settings, values, namespace, facts, process.container.image if process.container else "")

    def in_commands(
        self, commands: Sequence[list[str]], purpose: str, origin: Location, symptom: str
    ) -> Iterator[Named]:
        for command in commands:
            if len(command) == 1 and (assigned := assignments_in(command)):
                # Cut short, since a script can double a value on every line.
                self.assigned |= {name: self._expand(value)[:2048] for name, value in assigned.items()}
                continue
            if sets_a_proxy(command):
                return
            tool = tool_in(command)
            script = tuple(command) if symptom and interpreter_in(command) else ()
            if command[0] in ("echo", "printf", "sed") or (tool and _has_own_route(tool, command)):
                continue
            if not symptom:
                yield from self._package_calls(command, origin)
            for before, word in zip(["", *command], command, strict=False):
                if ":" not in word and "$" not in word and not (tool and _BARE_HOST.fullmatch(word.rstrip(")"))):
                    continue
                flag, equals, value = word.partition("=")
                if not (equals and flag.startswith("-")):
                    flag, value = before if before.startswith("-") else "", word
                if tool in ("curl", "wget"):
                    is_data = flag in _NOT_FETCHED or "data" in flag
                    calls = [] if is_data else self._fetched(self._expand(value), purpose, origin)
                else:
                    calls = self.in_value(flag, value, purpose, origin)
                yield from (Named(replace(call, symptom=symptom), tool, script) for call in calls)

    def _package_calls(self, command: list[str], origin: Location) -> Iterator[Named]:
        """A package manager's own index, unless the command or a variable names another. Its image may too."""
        if not (match := _INSTALLS.search(" ".join(command[:8]))):
            return
        tool = match[1].rstrip("3").removesuffix("-get")
        if any(_OTHER_INDEX.search(word) for word in (*command, *self.settings)):
            return
        system = next((name for name in ("ubuntu", "debian") if name in self.image), "")
        for call in self._calls(_INDEXES.get(f"{tool} {system}") or _INDEXES.get(tool, ()), f"{tool} packages", origin):
            yield Named(replace(call, is_optional=True, source="known"), tool)

    def in_value(self, name: str, value: str, purpose: str, origin: Location) -> list[Call]:
        if _NOT_CALLED.search(name.lower()) or name.lower().endswith(_SECRET_NAMES):
            return []
        value = self._expand(value)
        calls = self._calls(_URL.findall(value), purpose, origin)
        if other := _OTHER_SCHEME.fullmatch(value):
            scheme = "http" if other[1] == "ws" else "https"
            calls += [
                replace(call, is_optional=True) for call in self._calls([f"{scheme}://{other[2]}"], purpose, origin)
            ]
        elif name.lower().endswith("endpoint") and _is_public_name(value) and not _NOT_HTTP.search(name.lower()):
            calls += [replace(call, is_optional=True) for call in self._calls([value], purpose, origin)]
        if (bare := _HOST_AND_PORT.fullmatch(value)) and not _NOT_HTTP.search(f"{name} {value}".lower()):
            # gRPC dials these through HTTPS_PROXY. The protocol is a guess, so the call is too.
            guessed = self._calls([bare[1]], purpose, origin)
            calls += [
                replace(call, is_optional=True)
                for call in guessed
                if call.needs != "loopback"
                and call.destinations[0].port not in _NOT_HTTP_PORTS
                and (call.side is Side.CLUSTER or (call.side is Side.OUTSIDE and call.destinations[0].port == 443))
            ]
        return [replace(call, is_optional=True) for call in calls] if _MAYBE_ITS_OWN.fullmatch(name.lower()) else calls

    def _fetched(self, word: str, purpose: str, origin: Location) -> list[Call]:
        """curl and wget take a URL without a scheme as http."""
        is_bare = _HOST_AND_PORT.fullmatch(word.rstrip(")")) or _BARE_HOST.fullmatch(word.rstrip(")"))
        return self._calls([f"http://{word}"] if is_bare else _URL.findall(word), purpose, origin)

    def _calls(self, urls: Sequence[str], purpose: str, origin: Location) -> list[Call]:
        # OTLP's port takes gRPC, which reads HTTPS_PROXY even without TLS.
        urls = [_PLAIN_OTLP.sub(r"https://\1", url) if ":4317" in url else url for url in urls]
        destinations = (Destination.parse_or_none(url.rstrip(")")) for url in urls)
        return [
            replace(call_from_pod(destination, purpose, self.facts, origin, self.namespace), source="configured")
            for destination in destinations
            if destination and not (destination.address and destination.address.is_unspecified)
        ]

    def _expand(self, text: str) -> str:
        def value_of(name: str) -> str | None:
            known = self.settings[name].value if name in self.settings else None
            return self.assigned.get(name) or known or self.values.get(name) or None

        if "$" in text:
            text = expand(expand(text, CONTAINER_SCRIPT, value_of), CONTAINER_SCRIPT, value_of)
        return without_url_credentials(text)
