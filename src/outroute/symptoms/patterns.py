"""The patterns of error messages, which lie beside the clients' models, and what they find in one line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, Literal, get_args

import msgspec
import yaml

from outroute.routing.destination import Destination, bracketed, parse_address

# The verdicts of `probe` that an error message can show.
Verdict = Literal[
    "proxy-unreachable",
    "plain-http-proxy",
    "password-refused",
    "destination-denied",
    "dns-failure",
    "timeout",
    "destination-unreachable",
    "untrusted-ca",
    "tls-failure",
]
# Where an error shows several, the first of these says most.
Event = Literal[
    "bad-proxy-url",
    "plain-proxy",  # TLS was tried on a proxy that speaks none.
    "proxy-answer",  # A status or a reason phrase that only a proxy can have sent.
    "unrelated",
    "untrusted",
    "not-tls",
    "dns",
    "no-route",
    "refused",
    "proxy-silent",  # The proxy took the connection, and never answered.
    "connect-timeout",
    "server-status",  # A status that is the server's own over https, since this client words a proxy's otherwise.
    "status",  # A status that a proxy or the server may have sent.
    "timeout",
    "closed",
    "connect-failed",
    "proxy-failed",  # The proxy was not reached, or it refused.
    "tunnel-failed",  # The proxy was reached, and opened no tunnel.
    "hidden",  # The client hides what went wrong.
]
EVENTS: tuple[Event, ...] = get_args(Event)

# What an `@` follows is the end of a password, which a client has taken for a host.
_HOST = r"(?:\[[\da-f:.]{2,45}\]|[\w-][\w.-]{0,252}(?<!\.))(?::\d{1,5})?(?![\w-]|[^\s\"',]{0,256}@(?!sha256))"
_STATUS = r"(?P<status>[345]\d\d)(?!\d)"


class Pattern(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A line fits if it has one of the lower-case `words`, and `match` is found in it. See docs/why.md."""

    words: tuple[str, ...]
    match: str = ""
    means: Event | None = None
    at: Literal["proxy", "destination"] | None = None  # Whom the client was talking to.
    verdict: Verdict | None = None
    because: str = ""  # Why it is no proxy fault.
    component: str = ""  # Who made the call.
    is_whole: bool = False  # The line's other matches add nothing.


@dataclass(frozen=True)
class Clue:
    """One pattern, found in one line."""

    pattern: Pattern
    text: str
    start: int
    groups: dict[str, str]

    def host(self, name: Literal["peer", "proxy", "destination"]) -> Destination | None:
        text = self.groups.get(name, "")
        port = self.groups.get({"peer": "port"}.get(name, f"{name}_port"))
        text = bracketed(text) if parse_address(text) else text
        text = f"{text}:{port}" if port else text
        return Destination.parse_or_none(f"http://{text}" if text.endswith(":80") else text)


def _load(file: Traversable) -> Any:
    return yaml.load(file.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@cache
def patterns() -> list[Pattern]:
    folder = files("outroute.routing") / "clients" / "errors"
    ordered = sorted(folder.iterdir(), key=lambda file: file.name)
    return [pattern for file in ordered for pattern in msgspec.convert(_load(file), list[Pattern])]


@cache
def phrases() -> dict[str, Verdict]:
    table = msgspec.convert(_load(files("outroute.symptoms") / "phrases.yaml"), dict[Verdict, list[str]])
    return {phrase.lower(): verdict for verdict, listed in table.items() for phrase in listed}


@cache
def compiled(match: str) -> re.Pattern[str]:
    """Only when a line has the pattern's words, since compiling all of them would take longer than the answer."""
    known = "|".join(map(re.escape, sorted(phrases(), key=len, reverse=True)))
    # A registry's own error codes are these, in lower case.
    phrase = rf"(?!(?-i:denied|unauthorized|forbidden|unknown)\b)(?P<phrase>{known})"
    hosts = {name: rf"(?P<{name}>{_HOST})" for name in ("peer", "proxy", "destination")}
    for name, part in {"status": _STATUS, "phrase": phrase, **hosts}.items():
        match = match.replace(f"{{{name}}}", part)
    return re.compile(match, re.IGNORECASE)


@cache
def _by_word() -> list[tuple[str, Pattern]]:
    return [(word, pattern) for pattern in patterns() for word in pattern.words]


def clues_in(line: str) -> list[Clue]:
    clues = list(_clues(line))
    return [clue for clue in clues if clue.pattern.is_whole] or clues


def _clues(line: str) -> Iterator[Clue]:
    lowered = line.lower()
    for pattern, word in {pattern: word for word, pattern in _by_word() if word in lowered}.items():
        if not pattern.match:
            start = lowered.index(word)
            yield Clue(pattern, line[start : start + len(word)], start, {})
        elif found := compiled(pattern.match).search(line):
            groups = {name: text for name, text in found.groupdict().items() if text}
            yield Clue(pattern, found.group(), found.start(), groups)
