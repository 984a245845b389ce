"""The destinations on which a PAC file is tried: those that its own text suggests, and their near misses."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from ipaddress import IPv4Address, ip_network
from itertools import islice

from outroute.formats.pac import Use
from outroute.routing.destination import Address, Destination, is_host_name

FILLER = "zq7"  # Stands for any text. No rule names it.
_TOKEN = re.compile(r"""//.*|/\*[\s\S]*?\*/|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|`([^`]*)`""")
_ANSWER = re.compile(r"\s*;?\s*(DIRECT|PROXY|HTTPS?|SOCKS\d?)(\s|;|$)")
_URL = re.compile(r"(?:[a-z*?]*:(?://)?(?!\d))?(?P<host>[^/:]*)(?::(?P<port>\d{1,5}))?(?P<path>.*)", re.DOTALL)
_CHOICE = re.compile(r"\((?:\?:)?([^()]*)\)(\??)|\[([\w-]+)\](?![+*{])")
_SPELLINGS = 512


@dataclass(frozen=True)
class Rule:
    """A string or a regular expression of the file's."""

    text: str
    line: int | None
    is_regex: bool = False


@dataclass(frozen=True)
class Sample:
    host: str
    port: int | None = None
    path: str = "/"

    def destination(self, scheme: str) -> Destination:
        return Destination(scheme, self.host, self.port)

    def url(self, scheme: str) -> str:
        return self.destination(scheme).url.rstrip("/") + self.path


def rules_in(text: str, uses: Iterable[Use]) -> list[Rule]:
    """`uses` add the patterns that the file puts together as it runs."""
    rules: dict[str, Rule] = {}
    line, counted = 1, 0
    for token in _TOKEN.finditer(text):
        line, counted = line + text.count("\n", counted, token.start()), token.start()
        if (string := token[1] or token[2] or token[3]) and not _ANSWER.match(string):
            for word in re.split(r"[\s,;]+", string) if "(" not in string else [string]:
                rules.setdefault(word, Rule(word, line))
    for use in uses:
        if use.kind in ("pattern", "network", "regex"):
            rules.setdefault(use.text, Rule(use.text, use.line, use.kind == "regex"))
    return [rule for rule in rules.values() if 0 < len(rule.text) < 2000]


def _globs(rule: Rule) -> Iterator[str]:
    """Each way to spell the rule, with `*` for whatever may vary."""
    text = rule.text.lower()
    if rule.is_regex:
        text = re.sub(r"(?:\[[^\]]*\]|\\[wds]|(?<!\\)\.)(?:[*+]|\{[\d,]+\})", "*", text)
        text = re.sub(r"(?<=\w)\?|[$^\\]", "", text.replace(r"\d", "[0-9]"))
    return islice(_expanded(f"({text})"), _SPELLINGS)


def _expanded(text: str) -> Iterator[str]:
    pending = [text]
    for _ in range(20 * _SPELLINGS):
        if not pending:
            return
        if not (choice := _CHOICE.search(text := pending.pop())):
            yield text
            continue
        if choice[3]:
            spans = re.findall(r"(\w)(?:-(\w))?", choice[3])
            options = [chr(code) for first, last in spans for code in range(ord(first), ord(last or first) + 1)]
        else:
            options = choice[1].split("|") + ([""] if choice[2] else [])
        pending += [text[: choice.start()] + option + text[choice.end() :] for option in reversed(options)]


def names_of(rule: Rule) -> Iterator[Sample]:
    """The host names that the rule holds, each also with the rule's port."""
    for glob in _globs(rule):
        host, port, _ = _parts(glob)
        if is_host_name(name := re.split(r"[*?]", host.rstrip("*"))[-1].strip(".")):
            yield from {Sample(name): 0, Sample(name, port): 0}


def examples_of(rule: Rule) -> Iterator[Sample]:
    """What the rule may match besides its names: as a glob, a prefix, a suffix, a part, a port or a path."""
    for glob in _globs(rule):
        host, port, path = _parts(glob)
        host = host.replace("?", "7")
        path = "/" + path.replace("*", FILLER).removeprefix("/")
        if re.fullmatch(r"[\d.*]+", host) and "." in host:
            hosts = [".".join([*host.replace("*", "7").strip(".").split("."), "7", "7", "7"][:4])]
        else:
            name = host.replace("*", FILLER)
            hosts = [name, FILLER + name, f"{name}{FILLER}.example", f"{FILLER}{name}{FILLER}.example"]
        if re.fullmatch(r"[*.]*\w+\*?", glob):  # Such as a file's ending.
            yield Sample(f"{FILLER}.example", path=f"/{FILLER}{glob.strip('*')}")
        for each in hosts:
            if Destination.parse_or_none(each):
                sample = Sample(each if "." in each else f"{each}.example", port, path)
                yield from (sample, replace(sample, path="/"))


def _parts(glob: str) -> tuple[str, int | None, str]:
    match = _URL.fullmatch(glob)
    assert match
    port = int(match["port"] or 0)
    return match["host"], port if 0 < port < 65536 else None, match["path"].lstrip("*")


def range_starts(rules: Iterable[Rule]) -> list[Address]:
    """The addresses at which the file's answer may change."""
    starts: set[Address] = {IPv4Address(first << 24) for first in range(256)}
    for glob in (glob for rule in rules for glob in _globs(rule)):
        prefix = re.match(r"(?:\S*://)?(\d{1,3}(?:\.\d{1,3}){0,3})(?!\d)", glob)
        octets = prefix[1].split(".") if prefix else []
        for text in (glob, f"{'.'.join([*octets, '0', '0', '0'][:4])}/{8 * len(octets)}"):
            try:
                network = ip_network(text, strict=False)
                starts.add(network.network_address)
                starts.add(network.broadcast_address + 1)
            except ValueError:
                continue
    return sorted(starts, key=lambda address: (address.version, int(address)))
