"""What the author of a bypass list evidently meant, whatever a client makes of it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from ipaddress import IPv4Address, summarize_address_range

from outroute.analysis.clients import BUSYBOX_WGET, Clients
from outroute.analysis.variables import JAVA_LIST
from outroute.routing.clients import client_named
from outroute.routing.clients.client import Client
from outroute.routing.decision import Route
from outroute.routing.destination import Destination, parse_address
from outroute.routing.entries import Entry, Kind, parse_entry
from outroute.routing.spelling import spell

QUOTES = "\"'`\u201c\u201d\u2018\u2019"
_TRIAL_PROXY = "http://proxy.invalid:3128"
_MOST_WORDS = 8  # For one range.
PUBLIC_ENDINGS = ("com", "net", "org", "io", "dev", "cloud", "co", "app")


def split_leniently(text: str) -> list[str]:
    """The entries of a list, under any separator."""
    words = (word.strip(QUOTES) for word in re.split(r"[\s,;|]+", text))
    return [word for word in map(_without_list_brackets, words) if word]


def _without_list_brackets(word: str) -> str:
    """A template may print a whole list, as `[a b]` or `['a', 'b']`."""
    is_address = word.startswith("[") and "]" in word and ":" in word.partition("]")[0]
    return word if is_address else word.strip("[]").strip(QUOTES)


@lru_cache(maxsize=16384)
def intended_entries_of(word: str) -> tuple[Entry, ...]:
    """Empty where nothing can be made of it."""
    word = word.strip().strip(QUOTES).lower()
    if "://" in word:
        word = word.partition("://")[2].partition("/")[0]
    elif not re.search(r"/\d+(:\d+)?$", word):
        word = word.partition("/")[0]
    first, dash, last = re.sub(r"\{(\d+)\.\.(\d+)\}$", r"\1-\2", word).partition("-")
    if dash and isinstance(start := parse_address(first), IPv4Address):
        end = parse_address(last if "." in last else f"{first.rpartition('.')[0]}.{last}")
        if isinstance(end, IPv4Address) and end >= start:
            return tuple(map(Entry.for_network, summarize_address_range(start, end)))
    if re.fullmatch(r"\d{1,3}(\.\d{1,3}){0,2}(\.|\*|(\.x)+)|\d{1,3}(\.\d{1,3}){1,2}", word):
        word = re.sub(r"(\.x)+$|[.*]$", "", word) + ".*"
    try:
        return (parse_entry(re.sub(r"^\*(?=\w)|^\.\*(?=\.)", "", word)),)
    except ValueError:
        return ()


@lru_cache(maxsize=1024)
def intended_entries(text: str) -> tuple[Entry, ...]:
    return tuple(entry for word in split_leniently(text) for entry in intended_entries_of(word))


def widened(entries: Iterable[Entry]) -> list[Entry]:
    """As people often read them: a port means the whole host, and `.a.com` also `a.com`."""
    return [replace(e, port=None, kind=Kind.DOMAIN if e.kind is Kind.SUBDOMAINS else e.kind) for e in entries]


def is_over_broad(entry: Entry) -> bool:
    """Whether it takes in a large part of the internet."""
    if network := entry.network:
        return network.prefixlen == 0 or (network.version == 4 and network.prefixlen <= 8 and network[1 << 8].is_global)
    return entry.kind is Kind.EVERYTHING or entry.name in PUBLIC_ENDINGS


def example_of(entry: Entry) -> Destination:
    """A destination that the entry is certainly meant to cover."""
    if entry.network is not None:
        return Destination("https", str(entry.network[min(2, entry.network.num_addresses - 1)]), entry.port)
    host = entry.name if entry.kind is Kind.DOMAIN else f"host.{entry.name or 'invalid'}"
    return Destination("https", f"{host}." if entry.rooted else host, entry.port)


@lru_cache(maxsize=16384)
def route_under(client: Client, bypass: str, destination: Destination) -> Route:
    """Which way a call goes with a working proxy and this list."""
    env = dict.fromkeys(("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"), _TRIAL_PROXY)
    env |= {"NO_PROXY": bypass, "no_proxy": bypass, "NODE_USE_ENV_PROXY": "1"}
    env |= {"https.proxyHost": "proxy.invalid", "http.proxyHost": "proxy.invalid", JAVA_LIST: bypass}
    return client.decide(destination, env, None).route


def fails_on(client: Client, word: str) -> bool:
    return route_under(client, word, Destination("https", "other.invalid")) == "error"


def words_for(entries: Sequence[Entry], clients: Clients, known: Sequence[Destination] = ()) -> list[str]:
    """A short way to say these entries to all the clients. Where a range cannot be said, its known hosts are."""
    words: list[str] = []
    for entry in entries:
        inside = [destination for destination in known if entry.matches(destination)][:64]
        for client in (client for client in clients if client is not BUSYBOX_WGET):
            if all(
                route_under(client, _separator(client).join(words), d) == "direct" for d in [example_of(entry), *inside]
            ):
                continue
            spelled = _spelled(entry, client, tuple(inside))
            if len(spelled) > _MOST_WORDS and entry.network:
                spelled = tuple(w for d in inside for w in _spelled(Entry.for_host(d.host), client, ()))
            words += [word for word in spelled if word not in words and not any(fails_on(c, word) for c in clients)]
    return words


def _separator(client: Client) -> str:
    return "|" if client.id == "java" else ","


@lru_cache(maxsize=4096)
def _spelled(entry: Entry, client: Client, known: tuple[Destination, ...]) -> tuple[str, ...]:
    # apt's own spelling is for its options. In a variable it takes plain suffixes, as wget does.
    reader = client_named("wget") if client.id == "apt" else client
    return spell([entry], reader, known, expand=not entry.network or entry.network.num_addresses <= _MOST_WORDS).words
