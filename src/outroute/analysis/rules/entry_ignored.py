"""A bypass entry that matches nothing in this client."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from outroute.analysis.callers import Caller
from outroute.analysis.clients import Clients
from outroute.analysis.corrections import changes_for, shown, subject_of, with_list
from outroute.analysis.intended_entries import (
    example_of,
    intended_entries_of,
    route_under,
    split_leniently,
    widened,
    words_for,
)
from outroute.analysis.model import Analysis
from outroute.analysis.rules.rule import Cause
from outroute.formats.prose import some_of
from outroute.routing.clients.client import Client
from outroute.routing.destination import Destination
from outroute.routing.entries import Entry, EntrySet, Kind

_NO_SPELLING = "This client cannot be told that. List each host that it calls there, or use the relay."


def entry_ignored(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    """The entries that are ignored for one reason are one cause, but those that a call needs stand apart."""
    clients = caller.routing.clients
    known = tuple(destination for check in caller.faults for destination in check.flow.call.destinations)
    for bypass in caller.lists:
        subject, origin = subject_of(caller, bypass.names), bypass.setting.origin
        is_inherited = bool(bypass.setting.inherited_from)
        # Only these make a difference, so pods that share the list share the work, whatever else they call.
        needed = tuple(filter(_ignored_entries(bypass.text, bypass.separator, clients).match, known))
        for fault, spellings in _respellings(bypass.text, bypass.separator, clients, needed).items():
            first, *others = [*map(shown, islice(spellings, 4)), *islice(spellings, 4, None)]
            words = list(dict.fromkeys(new for old in bypass.words for new in spellings.get(old, [old])))
            fix = with_list(caller, bypass, words) if words != list(dict.fromkeys(bypass.words)) else _NO_SPELLING
            also = f" So {'is' if len(others) == 1 else 'are'} {some_of(others, 3)}." if others else ""
            if not fault.why:
                message = f"{first} in {subject} is no host name, address or range, and matches nothing.{also}"
                yield Cause(message, fix, origin, is_inherited=is_inherited)
                continue
            yield Cause(
                f"{first} in {subject} is ignored by {', '.join(fault.ignoring)}: {fault.why}.{also}",
                fix,
                origin,
                None if fault.is_harmless else "warning",
                changes_for(bypass, words),
                clients=fault.ignoring,
                is_inherited=is_inherited,
            )


class _Fault(NamedTuple):
    why: str  # Empty for a word that is no entry at all.
    ignoring: tuple[str, ...]
    is_harmless: bool
    is_needed: bool


@lru_cache(maxsize=256)
def _ignored_entries(text: str, separator: str, clients: Clients) -> EntrySet:
    return EntrySet(entry for word, *_ in _ignored(text, separator, clients) for entry in intended_entries_of(word))


@lru_cache(maxsize=256)
def _respellings(
    text: str, separator: str, clients: Clients, known: tuple[Destination, ...]
) -> dict[_Fault, dict[str, list[str]]]:
    """For each fault, its words and what to write in the place of each."""
    found: dict[_Fault, dict[str, list[str]]] = {}
    for word, ignoring, is_harmless in _ignored(text, separator, clients):
        entries = intended_entries_of(word)
        affected = [destination for destination in known if any(entry.matches(destination) for entry in entries)]
        if is_harmless and not affected:
            continue
        why = _why(word, entries[0], ignoring[0]) if entries else ""
        # An entry that other clients understand stays, for the program's children and later versions.
        is_kept = entries and (len(ignoring) < len(clients) or word.lower() == str(entries[0]))
        spelled = ([word] if is_kept else []) + words_for(entries, clients, affected)
        found.setdefault(_Fault(why, tuple(ignoring), is_harmless, bool(affected)), {})[word] = spelled
    return found


@lru_cache(maxsize=1024)
def _ignored(text: str, separator: str, clients: Clients) -> list[tuple[str, list[str], bool]]:
    """Each entry, the clients that ignore it, and whether it is harmless as long as no known call needs it."""
    ignoring: dict[str, list[Client]] = {}
    for word in dict.fromkeys(filter(None, map(str.strip, text.split(separator)))):
        if split_leniently(word) == [word] and "$" not in word:  # Other rules have the rest.
            entries = intended_entries_of(word)
            # A lone star may work where one among other entries does not.
            alone = text if entries and entries[0].kind is Kind.EVERYTHING else word
            ignoring[word] = [
                c for c in clients if not entries or route_under(c, alone, example_of(entries[0])) == "proxy"
            ]
    covers = {c: _cover_by(c, [word for word, deaf in ignoring.items() if c not in deaf]) for c in clients}
    found = []
    for word, deaf in ignoring.items():
        entry = next(iter(intended_entries_of(word)), None)
        if deaf and not (entry and all(covers[client](example_of(entry)) for client in deaf)):
            is_usual = entry is not None and entry.network is not None and word.strip("[]").lower() == str(entry)
            found.append((word, [client.id for client in deaf], is_usual or len(deaf) < len(clients)))
    return found


def _cover_by(client: Client, words: list[str]) -> Callable[[Destination], bool]:
    """Whether one of these words sends a call direct. Trying the whole list for each entry would cost its square."""
    by_entry = {entry: word for word in words for entry in widened(intended_entries_of(word))}
    entries = EntrySet(by_entry)

    def covers(destination: Destination) -> bool:
        entry = entries.match(destination)
        return entry is not None and route_under(client, by_entry[entry], destination) == "direct"

    return covers


def _why(word: str, entry: Entry, client: str) -> str:
    if "://" in word or ("/" in word and entry.network is None):
        return "an entry is a host, not a URL"
    if entry.kind is Kind.EVERYTHING:
        return "a star counts only when it is the whole list"
    if entry.kind is Kind.RANGE:
        return "it knows no CIDR ranges" if "/" in word else "it knows no wildcards or spans in addresses"
    if "*" in word:
        return "it knows no wildcards in names"
    if entry.port:
        return "it knows no ports in entries"
    if entry.name:
        return "it needs a star for subdomains" if client == "java" else "it does not match this name's subdomains"
    return "it spells this address otherwise"
