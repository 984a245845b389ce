"""A bypass entry that matches nothing in this client."""

from collections.abc import Iterator
from functools import lru_cache

from outroute.analysis.callers import Caller
from outroute.analysis.clients import Clients
from outroute.analysis.corrections import changes_for, shown, subject_of, with_list
from outroute.analysis.intended_entries import example_of, intended_entries_of, route_under, split_leniently, words_for
from outroute.analysis.model import Analysis
from outroute.analysis.rules.rule import Cause
from outroute.routing.entries import Entry, Kind


def entry_ignored(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    clients = caller.routing.clients
    known = [destination for check in caller.faults for destination in check.flow.call.destinations]
    for bypass in caller.lists:
        for word, ignoring, is_harmless in _ignored(bypass.text, bypass.separator, clients):
            entries = intended_entries_of(word)
            affected = [destination for destination in known if any(entry.matches(destination) for entry in entries)]
            if is_harmless and not affected:
                continue
            subject, origin = subject_of(caller, bypass.names), bypass.setting.origin
            is_inherited = bool(bypass.setting.inherited_from)
            if not entries:
                message = f"{shown(word)} in {subject} is no host name, address or range, and matches nothing."
                fix = with_list(caller, bypass, [other for other in bypass.words if other != word])
                yield Cause(message, fix, origin, is_inherited=is_inherited)
                continue
            # An entry that other clients understand stays, for the program's children and later versions.
            why = _why(word, entries[0], ignoring[0])
            kept = [word] if len(ignoring) < len(clients) or word.lower() == str(entries[0]) else []
            spelled = [*kept, *words_for(entries, clients, affected)]
            words = [new for old in bypass.words for new in (spelled if old == word else [old])]
            yield Cause(
                f"{shown(word)} in {subject} is ignored by {', '.join(ignoring)}: {why}.",
                with_list(caller, bypass, words),
                origin,
                None if is_harmless else "warning",
                changes_for(bypass, words),
                clients=tuple(ignoring),
                is_inherited=is_inherited,
            )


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
