"""The entries that a bypass list lacks, and the list with them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from outroute.analysis.callers import BypassList, Caller, RouteCheck
from outroute.analysis.corrections import add_like, with_list, write_beside
from outroute.analysis.evidence import network_of
from outroute.analysis.fixes import Fix, SetValue
from outroute.analysis.flows import SOME_ADDRESS
from outroute.analysis.intended_entries import intended_entries, words_for
from outroute.analysis.variables import JAVA_LIST, Env, proxies_in
from outroute.cluster.facts import Facts, Rank
from outroute.location import Location
from outroute.routing.destination import Destination
from outroute.routing.entries import Entry, Kind

Group = tuple[Caller, list[RouteCheck]]
GroupWithFix = tuple[Caller, list[RouteCheck], Fix | str, Location]

_MOST_ENTRIES = 32  # In one correction.
_LIST_FIELDS = {"http-proxy": "no-proxy", "https-proxy": "no-proxy", "httpProxy": "noProxy", "httpsProxy": "noProxy"}


def entry_for(destination: Destination, facts: Facts) -> Entry:
    if address := destination.address:
        for ranges in (facts.service_cidrs, facts.pod_cidrs, facts.node_cidrs):
            if network := ranges.holding(address):
                if ranges is facts.pod_cidrs and ranges.rank is Rank.PARTIAL:
                    # Only each node's share is known, so the whole is guessed.
                    network = network.supernet(new_prefix=min(network.prefixlen, 16 if network.version == 4 else 56))
                return Entry.for_network(network)
    for domain in ("svc", *facts.dns_domain):
        if destination.host.removesuffix(".").endswith(f".{domain}"):
            return Entry(Kind.SUBDOMAINS, domain, rooted=destination.host.endswith("."))
    return Entry.for_host(destination.host)


def missing_words(caller: Caller, changes: Env, facts: Facts) -> list[str]:
    """What its list also needs once it has these settings, so that a fix breaks no call that works now."""
    checks = map(caller.routing.changed(changes).check, caller.calls)
    return _words(caller, [c for c in checks if c.wrong and c.wrong.route == "proxy"], facts)


def java_proxy(server: Destination) -> dict[str, str]:
    parts = {"Host": server.host, "Port": str(server.port)}
    return {f"{scheme}.proxy{part}": text for scheme in ("http", "https") for part, text in parts.items()}


def java_list(caller: Caller, bypass: str, changes: Env, facts: Facts) -> dict[str, str]:
    """Another client's list in Java's spelling, with all that the program needs once it has these properties."""
    words = words_for(intended_entries(bypass), caller.routing.clients)
    words += missing_words(caller, {**changes, JAVA_LIST: "|".join(words)}, facts)
    return {JAVA_LIST: "|".join(dict.fromkeys(words))}


def with_fixes(groups: Sequence[Group], facts: Facts) -> Iterator[GroupWithFix]:
    """Fixes to one list give the same value, so that none undoes another."""
    needs = [
        [word for word in _words(caller, checks, facts) if not _is_listed(word, caller)] for caller, checks in groups
    ]
    by_place: dict[Location, dict[str, None]] = {}
    for (caller, _), words in zip(groups, needs, strict=True):
        by_place.setdefault(_place(caller), {}).update(dict.fromkeys(words))
    for (caller, checks), words in zip(groups, needs, strict=True):
        place = _place(caller)
        every = list(dict.fromkeys([*islice(by_place[place], _MOST_ENTRIES), *words]))
        repository = checks[0].flow.call.origin if caller.client_id == "dnf" else None
        yield caller, checks, _fix(caller, checks, words, every, facts), repository or place


def _is_listed(word: str, caller: Caller) -> bool:
    return bool(caller.lists) and all(word in bypass.words for bypass in caller.lists)


def _words(caller: Caller, checks: Sequence[RouteCheck], facts: Facts) -> list[str]:
    checks = [check for check in checks if check.flow.call.destinations[0] != SOME_ADDRESS]
    known = [d for check in checks if not check.flow.call.is_example for d in check.flow.call.destinations]
    entries = dict.fromkeys(entry_for(check.flow.call.destinations[0], facts) for check in checks)
    if _are_several_nodes(checks, facts):
        # Listed one by one, they would go stale.
        networks = dict.fromkeys(network_of(destination.address) for destination in known)
        entries = dict.fromkeys(Entry.for_network(network) for network in networks if network)
    return words_for(list(islice(entries, _MOST_ENTRIES)), caller.routing.clients, known)


def _are_several_nodes(checks: Sequence[RouteCheck], facts: Facts) -> bool:
    """Whether these go to the addresses of nodes whose network the sources do not show."""
    calls = (check.flow.call for check in checks)
    return len(checks) > 1 and all(
        call.needs == "nodes" and entry_for(call.destinations[0], facts).kind is Kind.ADDRESS for call in calls
    )


def _written_lists(caller: Caller) -> list[BypassList]:
    return [bypass for bypass in caller.lists if bypass.setting.text or bypass.setting.written_name]


def _place(caller: Caller) -> Location:
    """Where its list stands, or ought to."""
    settings = [bypass.setting for bypass in _written_lists(caller)]
    settings += [caller.settings[name] for name in proxies_in(caller.env) if name in caller.settings]
    return settings[0].origin if settings else caller.process.location


def _fix(caller: Caller, checks: Sequence[RouteCheck], words: list[str], every: list[str], facts: Facts) -> Fix | str:
    first = checks[0].flow.call.destinations[0]
    if caller.routing.relay:
        entry = entry_for(first, facts)
        return f"Add `{entry}` to the policy's noProxy, or narrow its `only`, and write the relay's again."
    if caller.client_id == "apt":
        name = f"Acquire::{first.scheme}::Proxy::{first.host}"
        return Fix((SetValue((name,), "DIRECT", _place(caller), "field", "Add"),))
    if caller.client_id == "dnf":
        return "Add `proxy=_none_` to that repository."
    if first == SOME_ADDRESS:
        return "Add the Service range, or the address that `kubectl get service kubernetes` shows."
    proxy_name = next(iter(proxies_in(caller.env)), None)
    if not words or proxy_name is None:
        return "No entry can say this to its client; point it at the relay, which matches exactly."
    added = "Add " + ", ".join(f"`{word}`" for word in words[:4]) + (" and more" if len(words) > 4 else "")
    if _are_several_nodes(checks, facts):
        added += ", if that is the nodes' network"
    if checks[0].flow.call.needs == "pods" and facts.pod_cidrs.rank is Rank.PARTIAL:
        added += ", if that is the pods' range"
    added += ", beside the other entries that the list lacks." if len(every) > len(words) else "."
    if written := _written_lists(caller):
        return Fix(
            tuple(edit for each in written for edit in with_list(caller, each, [*each.words, *every]).edits), added
        )
    return Fix((_new_list(caller, proxy_name, every),), added)


def _new_list(caller: Caller, proxy_name: str, words: list[str]) -> SetValue:
    """A list beside the proxy's setting, and in its style."""
    proxy = caller.settings[proxy_name]
    if caller.is_java:
        return write_beside(proxy, [JAVA_LIST], "|".join(words))
    prefix = proxy.written_name.removesuffix(proxy_name) if proxy.written_name.endswith(proxy_name) else ""
    name = prefix + ("no_proxy" if proxy_name.islower() else "NO_PROXY")
    # A client that is not known for sure may read either case.
    both = [name, name.swapcase()] if len(caller.routing.clients) > 1 and not prefix else [name]
    names = [_LIST_FIELDS[proxy.written_name]] if proxy.written_name in _LIST_FIELDS else both
    return replace(add_like(caller, proxy_name, names, ",".join(words)), verb="Write")
