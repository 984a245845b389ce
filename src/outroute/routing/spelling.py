"""Write a policy's entries the way a client understands them, and say what still differs."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from outroute.routing.clients.client import Client
from outroute.routing.destination import Destination
from outroute.routing.entries import Entry, EntrySet, Kind
from outroute.routing.trials import Differences, Trial, best_trial, write

# For a client without ranges, one up to this size is written out address by address, smallest first.
EXPAND_UP_TO = 256
# All such ranges together. The list is copied into every pod, twice.
EXPAND_IN_ALL = 1024


@dataclass(frozen=True)
class Gap:
    """A difference between what an entry means and what its spelling does."""

    entry: Entry
    effect: Literal["narrower", "wider"]
    what: str  # The destinations that differ, such as "its subdomains".
    clients: tuple[str, ...]  # In which they do.


@dataclass(frozen=True)
class Spelling:
    words: tuple[str, ...]
    gaps: tuple[Gap, ...]

    @property
    def size(self) -> int:
        return sum(map(len, self.words)) + len(self.words)


def spell(
    entries: Iterable[Entry],
    client: Client,
    known: Sequence[Destination] = (),
    *,
    room: int | None = None,
    optional: Collection[Entry] = (),
    expand: bool = True,
    unexpanded: Collection[Entry] = (),
) -> Spelling:
    """Spell `entries`. Where the client cannot say one whole, the `known` hosts in it are written out.

    To fit into `room` bytes it gives up expanding ranges, and then writing a name twice. It never drops an entry
    for that, so the result may still be too long. An `optional` entry is left out rather than read too widely.
    The ranges in `unexpanded` are never written out address by address.
    """
    client = client.spelled_as or client
    entries = _with_rooted_names(entries, known)
    everything = Entry(Kind.EVERYTHING)
    if everything in entries and client.forms:
        entries = [everything]  # Most clients know a star only as the whole list.
    trials = {entry: best_trial(client, entry, may_widen=entry not in optional) for entry in entries}
    trials |= _under_a_parent(client, trials)
    hosts = _known_hosts(client, trials, known)
    spelling = _assemble(client, trials, hosts)
    if room is not None and spelling.size > room:
        trials = {entry: best_trial(client, entry, may_widen=entry not in optional, terse=True) for entry in entries}
        return _assemble(client, trials, _known_hosts(client, trials, known))
    expandable = {entry: trial for entry, trial in trials.items() if entry not in unexpanded}
    whole = _expansions(client, expandable, None if room is None else room - spelling.size) if expand else {}
    return _assemble(client, trials, hosts | whole, whole) if whole else spelling


def _with_rooted_names(entries: Iterable[Entry], known: Sequence[Destination]) -> list[Entry]:
    entry_set = EntrySet(entries)
    dotted = {entry_set.match(destination) for destination in known if destination.host.endswith(".")}
    return [replace(e, rooted=True) if e.name and e in dotted else e for e in entry_set.entries]


def _under_a_parent(client: Client, trials: dict[Entry, Trial]) -> dict[Entry, Trial]:
    """A name needs no second word for its subdomains where a parent domain has them."""
    parents = EntrySet(entry for entry, trial in trials.items() if entry.name and not (entry.port or trial.missed))
    return {
        entry: replace(best_trial(client, entry, terse=True), missed={})
        for entry in trials
        if entry.kind is Kind.DOMAIN and "." in entry.name and not entry.rooted
        if parents.match(Destination("https", f"_.{entry.name.partition('.')[2]}"))
    }


def _helps(client: Client, trial: Trial, part: Entry) -> bool:
    """Whether some client that misses the entry would match this host of it."""
    return bool(trial.failing - best_trial(client, part).failing_on_host)


def _known_hosts(client: Client, trials: dict[Entry, Trial], known: Sequence[Destination]) -> dict[Entry, list[Entry]]:
    incomplete = [entry for entry, trial in trials.items() if trial.missed]
    # Apart, so that an entry with a port, which few clients read, cannot hide one without.
    entry_sets = [EntrySet(entry for entry in incomplete if bool(entry.port) is ported) for ported in (False, True)]
    hosts: dict[Entry, list[Entry]] = {}
    for destination in dict.fromkeys(known) if incomplete else ():
        for entry in filter(None, (entries.match(destination) for entries in entry_sets)):
            part = Entry.for_host(destination.host, entry.port)
            if _helps(client, trials[entry], part):
                hosts.setdefault(entry, []).append(part)
    return hosts


def _expansions(client: Client, trials: dict[Entry, Trial], room: int | None) -> dict[Entry, list[Entry]]:
    ranges = [(e.network, e) for e, trial in trials.items() if e.kind is Kind.RANGE and e.network and trial.missed]
    expansions: dict[Entry, list[Entry]] = {}
    count = size = 0
    for network, entry in sorted(ranges, key=lambda pair: pair[0].num_addresses):
        if network.num_addresses > min(EXPAND_UP_TO, EXPAND_IN_ALL - count):
            break
        if not _helps(client, trials[entry], Entry.for_host(str(network[0]), entry.port)):
            continue
        parts = [Entry.for_host(str(address), entry.port) for address in network]
        size += sum(len(word) + 1 for part in parts for word in write(part, best_trial(client, part).form))
        if room is not None and size > room:
            break
        expansions[entry] = parts
        count += len(parts)
    return expansions


def _assemble(
    client: Client, trials: dict[Entry, Trial], parts: dict[Entry, list[Entry]], whole: Collection[Entry] = ()
) -> Spelling:
    """`parts` are single hosts to write beside an entry. For the entries in `whole` they are all of it."""
    words: list[str] = []
    gaps: list[Gap] = []
    for entry, trial in trials.items():
        words += write(entry, trial.form)
        missed, extra = trial.missed, trial.extra
        part_trials = [best_trial(client, part) for part in parts.get(entry, ())]
        for part, part_trial in zip(parts.get(entry, ()), part_trials, strict=True):
            words += write(part, part_trial.form)
            extra = part_trial.extra | extra
        if entry in whole:
            missed = _among(missed, part_trials[0].failing)
        gaps += [Gap(entry, "wider", what, clients) for what, clients in extra.items()]
        gaps += [Gap(entry, "narrower", what, clients) for what, clients in missed.items()]
    return Spelling(tuple(dict.fromkeys(words)), tuple(gaps))


def _among(differences: Differences, clients: Collection[str]) -> Differences:
    left = {what: tuple(each for each in ids if each in clients) for what, ids in differences.items()}
    return {what: ids for what, ids in left.items() if ids}
