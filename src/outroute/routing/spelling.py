"""Write a policy's entries the way a client understands them.

No client declares what it supports. Each way of writing an entry is tried on the client's model,
against destinations that the entry does and does not cover, and the closest one wins. Whatever
still differs from the policy's meaning comes back as a gap.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from outroute.routing.clients.client import Client, Form
from outroute.routing.destination import Destination
from outroute.routing.entries import Entry, EntrySet, Kind, parse_entry
from outroute.routing.proxies import Proxies, Proxy

# A range up to this size is written out, address by address, for a client without ranges.
EXPAND_UP_TO = 256

_TRIAL_PROXY = Proxy.parse("http://proxy.invalid:3128")
_TRIAL_PROXIES = Proxies(_TRIAL_PROXY, _TRIAL_PROXY)


@dataclass(frozen=True)
class Gap:
    """A difference between what an entry means and what its spelling does."""

    entry: Entry
    effect: Literal["narrower", "wider"]
    what: str  # The destinations that differ, such as "its subdomains".


@dataclass(frozen=True)
class Spelling:
    words: tuple[str, ...]
    gaps: tuple[Gap, ...]


@dataclass(frozen=True)
class _Choice:
    form: Form | None
    missed: tuple[str, ...]
    extra: tuple[str, ...]


def spell(entries: Iterable[Entry], client: Client, known: Sequence[Destination] = ()) -> Spelling:
    """Spell `entries`. Where the client cannot say one whole, the `known` hosts in it are written out."""
    words: list[str] = []
    gaps: list[Gap] = []
    for entry in _with_rooted_names(entries, known):
        choice = _choose(client, _exemplar(entry))
        words += _write(entry, choice.form)
        gaps += [Gap(entry, "wider", what) for what in choice.extra]
        if choice.missed:
            parts, whole = _parts(entry, known)
            part_choices = [(part, _choose(client, _exemplar(part))) for part in parts]
            for part, part_choice in part_choices:
                words += _write(part, part_choice.form)
            extra = dict.fromkeys(what for _, part_choice in part_choices for what in part_choice.extra)
            gaps += [Gap(entry, "wider", what) for what in extra if what not in choice.extra]
            if not whole or any(part_choice.missed for _, part_choice in part_choices):
                gaps += [Gap(entry, "narrower", what) for what in choice.missed]
    return Spelling(tuple(dict.fromkeys(words)), tuple(gaps))


def _with_rooted_names(entries: Iterable[Entry], known: Sequence[Destination]) -> list[Entry]:
    entry_set = EntrySet(entries)
    dotted = {entry_set.match(destination) for destination in known if destination.host.endswith(".")}
    return [replace(e, rooted=True) if e.name and e in dotted else e for e in entry_set.entries]


def _write(entry: Entry, form: Form | None) -> list[str]:
    if form is None:
        return []
    words = form(replace(entry, rooted=False))
    return [*words, *form(entry)] if entry.rooted else words


def _parts(entry: Entry, known: Sequence[Destination]) -> tuple[list[Entry], bool]:
    """Single hosts to write in place of an entry, and whether they are all of it."""
    if entry.kind is Kind.RANGE and entry.network and entry.network.num_addresses <= EXPAND_UP_TO:
        return [Entry.for_host(str(address), entry.port) for address in entry.network], True
    covered = EntrySet([entry])
    hosts = dict.fromkeys(destination.host for destination in known if covered.match(destination))
    return [Entry.for_host(host, entry.port) for host in hosts], False


def _exemplar(entry: Entry) -> Entry:
    """A fixed entry of the same shape. Clients treat the two alike, so one trial serves for all."""
    if entry.network is None:
        return replace(entry, name=entry.name and "corp.example", port=entry.port and 8443, rooted=False)
    if entry.network.prefixlen == 0:
        return replace(entry, port=entry.port and 8443)
    text = {
        (4, Kind.ADDRESS): "10.96.0.1",
        (4, Kind.RANGE): "10.96.0.0/12",
        (6, Kind.ADDRESS): "fd00:10:96::1",
        (6, Kind.RANGE): "fd00:10:96::/112",
    }[entry.network.version, entry.kind]
    return replace(parse_entry(text), port=entry.port and 8443)


def _witnesses(entry: Entry) -> Iterator[tuple[Destination, str]]:
    """Destinations in and around an exemplar, each with words for the kind that it stands for."""
    if entry.network is not None:
        first = entry.network.network_address + (entry.kind is Kind.RANGE)
        hosts = {str(first): "the addresses in it" if entry.kind is Kind.RANGE else "that address"}
        if entry.network.version == 4:
            hosts["110.96.0.1"] = hosts.get("110.96.0.1", "addresses that end in the same digits")
    elif entry.kind is Kind.EVERYTHING:
        hosts = {"corp.example": "host names", "10.96.0.1": "addresses"}
    else:
        hosts = {
            "corp.example": "the bare domain",
            "a.corp.example": "its subdomains",
            "notcorp.example": "names that end in the same letters",
        }
    for host, what in hosts.items():
        yield Destination("https", host, entry.port), what
    if entry.port:
        covered = next(host for host in hosts if entry.matches(Destination("https", host, entry.port)))
        yield Destination("https", covered, 9443), "its other ports"


@cache
def _choose(client: Client, exemplar: Entry) -> _Choice:
    trials = [trial for form in (*client.forms, None) if (trial := _try(client, exemplar, form))]
    # Opening other ports would be widening by choice, unlike the slack in a client's own matching.
    allowed = [trial for trial in trials if "its other ports" not in trial.extra]
    return min(allowed, key=lambda trial: (len(trial.missed), len(trial.extra), trial.form is not None))


def _try(client: Client, exemplar: Entry, form: Form | None) -> _Choice | None:
    """How a form fares, or None if it makes the client fail."""
    env = client.variables(_TRIAL_PROXIES, _write(exemplar, form), None)
    missed, extra = [], []
    for destination, what in _witnesses(exemplar):
        route = client.decide(destination, env, None).route
        if route == "error" and form is not None:
            return None
        if exemplar.matches(destination) and route != "direct":
            missed.append(what)
        elif not exemplar.matches(destination) and route == "direct":
            extra.append(what)
    return _Choice(form, tuple(missed), tuple(extra))
