"""The URLs that a container names in its command, arguments, variables and probes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from outroute.cluster.calls.call import Call, Side, call_anywhere
from outroute.cluster.facts import Facts
from outroute.cluster.images import repository_of
from outroute.cluster.process import Process
from outroute.formats.shell_script import assignments_in, parse_script
from outroute.formats.untyped import texts_at
from outroute.location import Location
from outroute.routing.destination import Destination

TOOLS = ("curl", "wget", "git", "kubectl", "helm", "aws", "pip", "pip3")
TOOL_IMAGES = {"curl": "curl", "aws-cli": "aws"}  # Their entry points.
_SHELLS = ("sh", "bash", "ash", "dash", "zsh")
_HOOKS = {
    "readinessProbe": (("readinessProbe",), "the pod never becomes ready"),
    "livenessProbe": (("livenessProbe",), "the container restarts again and again"),
    "startupProbe": (("startupProbe",), "the container restarts before it has started"),
    "postStart hook": (("lifecycle", "postStart"), "FailedPostStartHook"),
    "preStop hook": (("lifecycle", "preStop"), "FailedPreStopHook"),
}
_URL = re.compile(r"(?<![\w+])https?://[^\s,;\"'<>`|]+")
_HOST_AND_PORT = re.compile(r"(?:dns:///)?([a-z0-9][\w.-]*:\d{2,5})(/\S*)?")
_BARE_HOST = re.compile(r"(localhost|\d+(\.\d+){3}|[a-z0-9.-]+\.svc(\.[a-z.]+)?)(/\S*)?")
_REFERENCE = re.compile(r"\$(?:\((\w+)\)|\{(\w+)(?::?-([^}$]*))?\}|(\w+))")
# These name the program's own address, one for browsers, or a proxy.
_NOT_CALLED = re.compile(
    r"(?:^|[^a-z])(?:listen|bind|adv|advertised?|external|public|redirect|callback|origins?|cors|audiences?|self|"
    r"root|site|frontend|browser|docs?|home|homepage|link|logo|proxy|allowed|serve|namespace|schema|"
    r"hostname|authorize|logout)(?![a-z])|service-account-issuer|vault_(?:api|cluster)_addr|(?:metrics|health|probe|pprof)[-_]add?r"
)
_MAYBE_ITS_OWN = re.compile(r"\W*(base|app|server|web)[-_]?ur[il]")
_NOT_HTTP = re.compile(
    r"redis|sql|postgres|pg|mongo|db|database|kafka|broker|bootstrap|amqp|smtp|ldap|cache|statsd|dns|"
    r"rabbit|mq|nats|mail|zookeeper|syslog|ftp|ssh"
)
_NOT_HTTP_PORTS = {22, 25, 53, 389, 587, 636, 1433, 2181, 3306, 4222, 5432, 5672, 6379, 9042, 9092, 11211, 27017}
# With any of these, the command decides its route itself.
_OWN_ROUTE = re.compile(r"--noproxy.*|--no-proxy|--proxy(=.*)?|-x|-Y|--unix-socket|\w*_proxy(=.*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Named:
    call: Call
    tool: str = ""  # The command that makes the call, where that is not the container's own program.


def command_line(process: Process) -> tuple[str, ...]:
    """A container's arguments, after its image's entry point where that is a known tool."""
    container = process.container
    if container and not container.data.get("command"):
        tool = TOOL_IMAGES.get(repository_of(container.image).rpartition("/")[2])
        if tool and not {tool, *_SHELLS}.intersection(word.rpartition("/")[2] for word in process.arguments[:1]):
            return (tool, *process.arguments)
    return process.arguments


def commands_of(words: Sequence[str]) -> list[list[str]]:
    """A command line, or the commands of the script that it hands to a shell."""
    if words and words[0].rpartition("/")[2] in _SHELLS:
        for index, word in enumerate(words[1:-1], 1):
            if re.fullmatch(r"-[a-z]*c[a-z]*", word):
                script = next((rest for rest in words[index + 1 :] if rest != "--"), "")
                return [command.words for command in parse_script(script) if command.words]
    return [list(words)] if words else []


def tool_in(words: Sequence[str]) -> str:
    names = (re.split(r"[/(`]", word)[-1] for word in words[:5] if "://" not in word and not word.startswith("-"))
    return next((name for name in names if name in TOOLS), "")


def named_calls(process: Process, values: Mapping[str, str], facts: Facts) -> Iterator[Named]:
    """`values` are the variables that the running pod has beside its own."""
    container = process.container
    assert container is not None
    reader = _Reader(process, values, facts)
    for name, setting in process.settings.items():
        if setting.value and ":" in setting.value and "proxy" not in name.lower() and "OPT" not in name:
            yield from map(Named, reader.in_value(name, setting.value, f"named in {name}", setting.origin))
        elif name.endswith("_HOST") and (port := process.settings.get(f"{name[:-4]}PORT")) and "KUBERNETES" not in name:
            server = f"{setting.value}:{port.value}"
            yield from map(Named, reader.in_value(name, server, f"named in {name}", setting.origin))
    yield from reader.in_commands(command_line(process), "named in its arguments", container.location, "")
    for purpose, (path, symptom) in _HOOKS.items():
        if path[0] in container.data and (words := texts_at(container.data, *path, "exec", "command")):
            yield from reader.in_commands(words, purpose, container.location.at(*path), symptom)


def call_from_pod(
    destination: Destination, purpose: str, facts: Facts, origin: Location | None, namespace: str = ""
) -> Call:
    """In a pod, the DNS search list makes a Service of `name` and of `name.namespace`."""
    call = call_anywhere(destination, purpose, facts, origin)
    labels = destination.host.split(".")
    if call.side is Side.OUTSIDE and not destination.address:
        is_service = len(labels) == 1 or (labels[-1], labels[-2]) in facts.services or "svc" in labels[2:4]
        if is_service or labels[1:] in (["default"], ["kube-system"], [namespace]):
            return replace(call, side=Side.CLUSTER, needs="clusterDNS")
    return call


class _Reader:
    def __init__(self, process: Process, values: Mapping[str, str], facts: Facts) -> None:
        self.settings, self.values, self.facts = process.settings, values, facts
        self.namespace = process.workload.manifest.namespace if process.workload else ""
        self.assigned: dict[str, str] = {}  # By the script that is being read.

    def in_commands(self, words: Sequence[str], purpose: str, origin: Location, symptom: str) -> Iterator[Named]:
        self.assigned = {}
        for command in commands_of(words):
            if len(command) == 1 and (assigned := assignments_in(command)):
                # Cut short, since a script can double a value on every line.
                self.assigned |= {name: self._expand(value)[:2048] for name, value in assigned.items()}
                continue
            if any(_OWN_ROUTE.fullmatch(word) for word in command) and command[0] in ("unset", "export"):
                return
            tool = tool_in(command)
            if command[0] in ("echo", "printf", "sed") or (tool and any(map(_OWN_ROUTE.fullmatch, command))):
                continue
            for before, word in zip(["", *command], command, strict=False):
                if ":" not in word and "$" not in word and not (tool and _BARE_HOST.fullmatch(word.rstrip(")"))):
                    continue
                flag, equals, value = word.partition("=")
                if not (equals and flag.startswith("-")):
                    flag, value = before if before.startswith("-") else "", word
                if tool in ("curl", "wget"):
                    is_data = (
                        flag in ("-d", "-H", "-e", "-u", "--header", "--user", "--resolve", "--interface")
                        or "data" in flag
                    )
                    calls = [] if is_data else self._fetched(self._expand(value), purpose, origin)
                else:
                    calls = self.in_value(flag, value, purpose, origin)
                yield from (Named(replace(call, symptom=symptom), tool) for call in calls)

    def in_value(self, name: str, value: str, purpose: str, origin: Location) -> list[Call]:
        if _NOT_CALLED.search(name.lower()):
            return []
        value = self._expand(value)
        calls = self._calls(_URL.findall(value), purpose, origin)
        if (bare := _HOST_AND_PORT.fullmatch(value)) and not _NOT_HTTP.search(f"{name} {value}".lower()):
            # gRPC dials these through HTTPS_PROXY. The protocol is a guess, so the call is too.
            guessed = self._calls([bare[1]], purpose, origin)
            calls += [
                replace(call, is_optional=True)
                for call in guessed
                if call.side is Side.CLUSTER
                and call.needs != "loopback"
                and call.destinations[0].port not in _NOT_HTTP_PORTS
            ]
        return [replace(call, is_optional=True) for call in calls] if _MAYBE_ITS_OWN.fullmatch(name.lower()) else calls

    def _fetched(self, word: str, purpose: str, origin: Location) -> list[Call]:
        """curl and wget take a URL without a scheme as http."""
        is_bare = _HOST_AND_PORT.fullmatch(word.rstrip(")")) or _BARE_HOST.fullmatch(word.rstrip(")"))
        return self._calls([f"http://{word}"] if is_bare else _URL.findall(word), purpose, origin)

    def _calls(self, urls: Sequence[str], purpose: str, origin: Location) -> list[Call]:
        destinations = (Destination.parse_or_none(url.rstrip(")")) for url in urls)
        return [
            call_from_pod(destination, purpose, self.facts, origin, self.namespace)
            for destination in destinations
            if destination and not (destination.address and destination.address.is_unspecified)
        ]

    def _expand(self, text: str) -> str:
        def value(match: re.Match[str]) -> str:
            name = match[1] or match[2] or match[4]
            known = self.settings[name].value if name in self.settings else None
            return self.assigned.get(name) or known or self.values.get(name) or match[3] or match.group()

        return _REFERENCE.sub(value, _REFERENCE.sub(value, text)) if "$" in text else text
