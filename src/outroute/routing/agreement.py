"""Settings under which all clients send a URL the same way, made from the ones at hand."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

from outroute.redaction import Password
from outroute.routing.clients import DEFAULT, MEASURED
from outroute.routing.clients.client import Env, first_set, standard_variables
from outroute.routing.clients.java import JAVA, OPTION_VARIABLES, read_properties
from outroute.routing.clients.node import OPT_IN
from outroute.routing.decision import Decision, Route
from outroute.routing.destination import Address, Destination
from outroute.routing.entries import Entry, EntrySet, parse_entry
from outroute.routing.proxies import Credentials, Proxies, Proxy
from outroute.routing.spelling import spell
from outroute.routing.variables import is_proxy_variable

_IPV6_LOOPBACK = parse_entry("::1")


@dataclass(frozen=True)
class Agreement:
    route: Route
    env: dict[str, str]  # It may hold a password. JAVA_TOOL_OPTIONS holds only the proxy's properties.
    unset: tuple[str, ...]
    dropped: tuple[str, ...]  # Entries of the old list that the new one lacks.
    dissenters: dict[str, Decision]  # The clients that no list can bring round.


def find_agreement(destination: Destination, env: Env, resolved: Address | None = None) -> Agreement | None:
    """The route is the one that the list means, read as a policy's. None if no proxy's address can be made out."""
    http, https = (next(_candidates(env, scheme), None) for scheme in ("http", "https"))
    # Where one scheme has no proxy it gets the other's, since Ruby and fetch cannot tell them apart.
    http, https = http or https, https or http
    if not (http and https):
        return None
    proxies = Proxies(http[0], https[0])
    # Each proxy keeps its own credentials.
    addresses = standard_variables(Proxies(http=http[0]), (), http[1])
    addresses |= standard_variables(Proxies(https=https[0]), (), https[1])
    entries, dropped = _entries(env)
    is_direct = EntrySet(entries).match(destination) is not None or destination.is_loopback
    route: Route = "direct" if is_direct else "proxy"
    # A host is named on its own where the list holds it only with a port, which most clients do not read.
    attempts = [entries, [*entries, Entry.for_host(destination.host)]] if is_direct else [entries]
    found = []
    for attempt in attempts:
        optional = () if destination.host == "::1" else (_IPV6_LOOPBACK,)
        spelling = spell(attempt, DEFAULT, [destination], optional=optional, expand=False)
        words = spelling.words
        java_words = spell(attempt, JAVA, [destination], expand=False).words
        settings = {name: addresses.get(name, value) for name, value in DEFAULT.variables(proxies, words, None).items()}
        settings |= OPT_IN | JAVA.variables(proxies, java_words, None)
        decisions = {client.id: client.decide(destination, settings, resolved) for client in MEASURED}
        dissenters = {name: decision for name, decision in decisions.items() if decision.route != route}
        unset = tuple(name for name in env if _is_read(name) and name not in settings)
        unsaid = [str(gap.entry) for gap in spelling.gaps if gap.effect == "narrower" and str(gap.entry) not in words]
        found.append(Agreement(route, settings, unset, tuple(dict.fromkeys(dropped + unsaid)), dissenters))
        if not dissenters:
            break
    return min(found, key=lambda agreement: len(agreement.dissenters))


def _is_read(name: str) -> bool:
    return is_proxy_variable(name) and name.lower()[:-6] in ("http", "https", "all", "no")


def _entries(env: Env) -> tuple[list[Entry], list[str]]:
    """All that any of the lists holds, forgiving the separators, quotes and schemes that people put in."""
    texts = [value for name, value in env.items() if name.lower() == "no_proxy"]
    entries, dropped = [], []
    for word in re.findall(r"""[^\s,;|"']+""", ",".join([*texts, _java(env).get("http.nonProxyHosts", "")])):
        try:
            entries.append(parse_entry(re.sub(r"^\w+://|/$", "", word)))
        except ValueError:
            dropped.append(word)
    return entries, dropped


def _candidates(env: Env, scheme: str) -> Iterator[tuple[Proxy, Credentials | None]]:
    names = sorted((name for name in env if name.lower() == f"{scheme}_proxy"), reverse=True)
    java = _java(env)
    values = [*(env[name] for name in names), first_set(env, "all_proxy", "ALL_PROXY")[1]]
    if host := java.get(f"{scheme}.proxyHost"):
        values.append(f"{host}:{java.get(f'{scheme}.proxyPort') or (443 if scheme == 'https' else 80)}")
    for value in filter(None, values):
        url = re.fullmatch(r"(\w+://)?(?:([^:]*)(?::(.*))?@)?([^@]*)", value.strip().strip("\"'"), re.DOTALL)
        with suppress(ValueError):
            if url:
                credentials = Credentials(unquote(url[2]), Password(unquote(url[3] or ""))) if url[2] else None
                yield Proxy.parse((url[1] or "") + url[4]), credentials


def _java(env: Env) -> dict[str, str]:
    properties: dict[str, str] = {}
    for variable in OPTION_VARIABLES:
        with suppress(ValueError):
            properties |= {name: value for name, (value, _) in read_properties(variable, env.get(variable, "")).items()}
    return properties
