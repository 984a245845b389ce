"""A bypass entry that matches nothing in this client."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from outroute.analysis.callers import Caller
from outroute.analysis.clients import Clients
from outroute.analysis.corrections import changes_for, shown, subject_of, with_list
from outroute.analysis.intended_entries import example_of, intended_entries_of, route_under, split_leniently, words_for
from outroute.analysis.model import Analysis
from outroute.analysis.rules.rule import Cause
from outroute.formats.prose import some_of
from outroute.routing.destination import Destination
from outroute.routing.entries import Entry, Kind

_NO_SPELLING = "This client cannot be told that. List each host that it calls there, or use the relay."


def entry_ignored(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    """The entries that are ignored for one reason are one cause, but those that a call needs stand apart."""
    clients = caller.routing.clients
    known = tuple(destination for check in caller.faults for destination in check.flow.call.destinations)
    for bypass in caller.lists:
        subject, origin = subject_of(caller, bypass.names), bypass.setting.origin
        is_inherited = bool(bypass.setting.inherited_from)
        for fault, spellings in _respellings(bypass.text, bypass.separator, clients, known).items():
            first, *others = map(shown, spellings)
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
        spelled = [word] * bool(is_kept) + words_for(entries, clients, affected)
        found.setdefault(_Fault(why, tuple(ignoring), is_harmless, bool(affected)), {})[word] = spelled
    return found


@lru_cache(maxsize=1024)
def _ignored(text: str, separator: str, clients: Clients) -> list[tuple[str, list[str], bool]]:
    """Each entry, the clients that ignore it, and whether it is harmless as long as no known call needs it."""
    found = []
    for word in dict.fromkeys(filter(None, map(str.strip, text.split(separator)))):
        if split_leniently(word) != [word] or "$" in word:
            continue  # Other rules have these.
        entries = intended_entries_of(word)
        if not entries:
            found.append((word, [client.id for client in clients], False))
            continue
        entry, example = entries[0], example_of(entries[0])
        # A lone star may work where one among other entries does not.
        alone = text if entry.kind is Kind.EVERYTHING else word
        if ignoring := [client for client in clients if route_under(client, alone, example) == "proxy"]:
            is_covered = all(route_under(client, text, example) == "direct" for client in ignoring)
            is_usual = entry.network is not None and word.strip("[]").lower() == str(entry)
            if not is_covered:
                found.append((word, [client.id for client in ignoring], is_usual or len(ignoring) < len(clients)))
    return found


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
    return "it needs a star for subdomains" if client == "java" and entry.name else "it spells this address otherwise"
