"""Find the best way to write one entry for a client.

No client declares what it supports. Each form is tried on the client's model, against destinations
that the entry does and does not cover, and the closest one wins.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from ipaddress import ip_network

from outroute.routing.clients.client import Client
from outroute.routing.clients.node import OPT_IN
from outroute.routing.destination import DEFAULT_PORTS, Destination
from outroute.routing.entries import Entry, Kind
from outroute.routing.forms import Form, as_written
from outroute.routing.proxies import Proxies, Proxy

# Kinds of destination, in words that fit "... may go direct too".
BARE_DOMAIN = "the bare domain"
SAME_LETTERS = "names that end in the same letters"
SAME_DIGITS = "addresses that end in the same digits"
SAME_START = "names that start like its addresses"
SAME_GROUP = "IPv4 addresses whose last number is one of its groups"
OTHER_PORTS = "its other ports"

# The kinds of destination that a form gets wrong, each with the ids of the clients in which it does.
Differences = dict[str, tuple[str, ...]]

_PROXY = Proxy.parse("http://proxy.invalid:3128")
_NAME, _IPV4, _IPV6 = "corp.example", "10.96.0.1", "fd00:10:96::1"


@dataclass(frozen=True)
class Trial:
    form: Form | None
    missed: Differences
    extra: Differences
    failing_on_host: frozenset[str]  # The clients that miss even the entry's own host.

    @cached_property
    def failing(self) -> frozenset[str]:
        return frozenset(client for clients in self.missed.values() for client in clients)


def write(entry: Entry, form: Form | None) -> list[str]:
    if form is None:
        return []
    return [*form(replace(entry, rooted=False)), *form(entry)] if entry.rooted else form(entry)


def best_trial(client: Client, entry: Entry, *, may_widen: bool = True, terse: bool = False) -> Trial:
    """Clients treat entries of one shape alike, so one trial of an exemplar serves for them all."""
    network = entry.network
    port = entry.port if entry.port in (None, *DEFAULT_PORTS.values()) else 8443
    if network is None:
        shape = entry.name if entry.name in ("", "localhost") else _NAME
    elif entry.kind is Kind.ADDRESS and network.is_loopback and network.version == 6:
        shape = "::1"
    else:
        shape = f"{_IPV4 if network.version == 4 else _IPV6}/{network.prefixlen}"
    return _best(client, entry.kind, shape, port, may_widen, terse and entry.kind is Kind.DOMAIN)


@cache
def _best(client: Client, kind: Kind, shape: str, port: int | None, may_widen: bool, terse: bool) -> Trial:
    if kind in (Kind.ADDRESS, Kind.RANGE):
        exemplar = Entry.for_network(ip_network(shape, strict=False), port)
    else:
        exemplar = Entry(kind, shape, port=port)
    forms = [form for form in client.forms[: 1 if terse else None] if form(exemplar)]
    trials = [trial for form in (*forms, None) if (trial := _try(client, exemplar, form))]
    # Opening other ports would be widening by choice, unlike the slack in a client's own matching.
    allowed = [t for t in trials if OTHER_PORTS not in t.extra and (may_widen or not t.extra)] or trials[-1:]
    # On a tie a loopback address is still written, for the programs that this one starts.
    preferred = (as_written, None) if shape == "::1" else (None,)
    allowed.sort(key=lambda trial: preferred.index(trial.form) if trial.form in preferred else len(preferred))
    return min(allowed, key=lambda trial: (_count(trial.missed), _count(trial.extra)))


def _count(differences: Differences) -> int:
    return sum(map(len, differences.values()))


def _try(client: Client, exemplar: Entry, form: Form | None) -> Trial | None:
    """How a form fares, or None if it makes a client fail."""
    env = client.variables(Proxies(_PROXY, _PROXY), write(exemplar, form), None) | OPT_IN
    listless = client.variables(Proxies(_PROXY, _PROXY), (), None) | OPT_IN
    missed: dict[str, dict[str, None]] = {}
    extra: dict[str, dict[str, None]] = {}
    for destination, what in _witnesses(exemplar):
        is_meant = exemplar.matches(destination)
        for member in client.members or (client,):
            route = member.decide(destination, env, None).route
            if route == "error" and form is not None:
                return None
            if is_meant and route != "direct":
                missed.setdefault(what, {})[member.id] = None
            # Some clients send loopback direct under any list, which is no fault of the spelling.
            elif not is_meant and route == "direct" and member.decide(destination, listless, None).route != "direct":
                extra.setdefault(what, {})[member.id] = None
    on_host = frozenset(client_id for what, ids in missed.items() if what != "its subdomains" for client_id in ids)
    return Trial(form, _frozen(missed), _frozen(extra), on_host)


def _frozen(differences: dict[str, dict[str, None]]) -> Differences:
    return {what: tuple(clients) for what, clients in differences.items()}


def _witnesses(entry: Entry) -> Iterator[tuple[Destination, str]]:
    """Destinations in and around an exemplar, each with words for the kind that it stands for."""
    hosts = dict(reversed(list(_hosts(entry))))
    for host, what in reversed(hosts.items()):
        yield Destination("https", host, entry.port), what
        # Some clients see a default port only where the URL spells it out, and some not even there.
        for scheme, port in DEFAULT_PORTS.items():
            if port == entry.port:
                yield Destination(scheme, host), what
        if entry.port and entry.matches(Destination("https", host, entry.port)):
            yield Destination("https", host, 9443), OTHER_PORTS


def _hosts(entry: Entry) -> Iterator[tuple[str, str]]:
    if (network := entry.network) is not None:
        for address in (network[0], network[network.num_addresses // 2], network[-1]):
            yield str(address), "the addresses in it" if entry.kind is Kind.RANGE else "that address"
        if network.version == 6:
            yield from ((f"192.0.2.{group}", SAME_GROUP) for group in (1, 96))
        elif network.prefixlen:
            yield f"1{network[-1]}" if network[-1].packed[0] < 100 else "192.0.2.1", SAME_DIGITS
        if network.version == 4:
            yield f"{network[0]}.example", SAME_START
    elif entry.kind is Kind.EVERYTHING:
        yield from ((host, "all hosts") for host in (_NAME, _IPV4, _IPV6))
    else:
        yield entry.name, BARE_DOMAIN if entry.kind is Kind.SUBDOMAINS else "that host"
        yield f"a.{entry.name}", "its subdomains"
        yield f"not{entry.name}", SAME_LETTERS
