"""A scope of the policy, with its inheritance worked out and its entries resolved."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from zlib import crc32

from outroute.cluster.facts import Facts
from outroute.cluster.judge import Expectations
from outroute.location import Location
from outroute.plan.auto_entries import EntryList, Resolved, resolve_entries
from outroute.policy.model import Credentials, Scope, Spec
from outroute.routing.entries import Entry, EntrySet, parse_entry
from outroute.routing.proxies import Proxies
from outroute.routing.router import Router

# Clear of the ports of Kubernetes' own programs, of NodePorts and of the ephemeral range.
RELAY_PORTS = range(23128, 24128)


@dataclass(frozen=True, eq=False)
class ResolvedScope:
    stated: Scope
    location: Location
    proxies: Proxies
    credentials: Credentials | None
    bypass: EntryList
    only: EntryList | None
    # The list that the scope's components get. For a relayed one, just the in-cluster destinations.
    component_bypass: EntryList
    expectations: Expectations
    relay_port: int | None

    @property
    def name(self) -> str:
        return self.stated.name

    @cached_property
    def router(self) -> Router:
        """What the scope means."""
        only = None if self.only is None else EntrySet(self.only.entries)
        return Router(self.proxies, EntrySet(self.bypass.entries), only)

    @property
    def pending(self) -> tuple[str, ...]:
        """The `auto:` words that the routes wait for. Beside `only`, all else is direct whatever the facts."""
        return (self.only or self.bypass).pending


def resolve_scopes(spec: Spec, facts: Facts, origin: Location) -> list[ResolvedScope]:
    """`origin` is the place of `spec`."""
    taken = {scope.relay_port for scope in spec.scopes if scope.relay_port}
    resolved = []
    for index, scope in enumerate(spec.scopes):
        port = scope.relay_port or (free_relay_port(scope.name, taken) if scope.is_relayed else None)
        taken |= {port} if port else set()
        resolved.append(_resolve(spec, scope, facts, origin, origin.at("scopes", index), port))
    return resolved


def free_relay_port(name: str, taken: set[int]) -> int:
    """A port that depends on the name alone, unless that one is taken."""
    start = crc32(name.encode())
    candidates = (RELAY_PORTS[(start + step) % len(RELAY_PORTS)] for step in range(len(RELAY_PORTS)))
    return next((port for port in candidates if port not in taken), max(taken, default=0) + 1)


def expectations_of(spec: Spec, bypass: EntryList, only: EntryList | None = None) -> Expectations:
    return Expectations(
        spec.cluster.direct_egress,
        [(EntrySet([parse_entry(item.destination)]), item.route) for item in spec.expect],
        EntrySet(item.entry for item in bypass.resolved if item.word in ("", "cloudAPI")),
        None if only is None else EntrySet(only.entries),
    )


def written_entries(texts: list[str], origin: Location) -> list[tuple[str, Location]]:
    return [(text, origin.at(index)) for index, text in enumerate(texts)]


def _resolve(spec: Spec, scope: Scope, facts: Facts, top: Location, here: Location, port: int | None) -> ResolvedScope:
    written = written_entries(spec.no_proxy, top.at("noProxy")) + written_entries(scope.no_proxy, here.at("noProxy"))
    component_bypass = bypass = resolve_entries(written, facts)
    only = resolve_entries(written_entries(scope.only, here.at("only")), facts) if scope.only else None
    if only is not None:
        inside = resolve_entries([("auto:cluster", here)], facts)
        component_bypass = replace(inside, resolved=tuple(_less(inside, only.entries)))
    elif scope.relay:
        component_bypass = replace(bypass, resolved=tuple(r for r in bypass.resolved if r.word not in ("", "cloudAPI")))
    expectations = expectations_of(spec, bypass, only)
    credentials = spec.credentials_of(scope)
    return ResolvedScope(
        scope, here, spec.proxies_of(scope), credentials, bypass, only, component_bypass, expectations, port
    )


def _less(inside: EntryList, only: list[Entry]) -> Iterator[Resolved]:
    """The in-cluster entries, with holes where `only` must see the call."""
    for item in inside.resolved:
        pieces = [item.entry]
        for hole in only:
            pieces = [rest for piece in pieces for rest in _without(piece, hole)]
        yield from (replace(item, entry=piece) for piece in pieces)


def _without(entry: Entry, hole: Entry) -> list[Entry]:
    if hole.covers(entry):
        return []
    if not entry.covers(hole):
        return [entry]
    network: Any = entry.network
    return [Entry.for_network(rest) for rest in sorted(network.address_exclude(hole.network))] if network else []
