"""A policy applied to one cluster: its facts, its scopes with their entries resolved, and who is in which."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any
from zlib import crc32

from outroute.analysis.auto_entries import EntryList, Resolved, resolve_entries
from outroute.analysis.flows import Expectations
from outroute.cluster.calls.known import in_tree_cloud
from outroute.cluster.discovery.kops import EGRESS_COMPONENTS, egress_environment
from outroute.cluster.facts import Facts, Rank, add_destinations, add_domain, add_ranges
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process
from outroute.cluster.workloads import Workload
from outroute.location import Location
from outroute.policy.model import ClusterFacts, CredentialsRef, Policy, Scope, Spec
from outroute.policy.values import is_placeholder
from outroute.programs.catalog import CLOUD_GROUP
from outroute.routing.entries import Entry, EntrySet, parse_entry
from outroute.routing.proxies import Proxies
from outroute.routing.router import Router

if TYPE_CHECKING:
    from outroute.analysis.calls import CallFinder

# Clear of the ports of Kubernetes' own programs, of NodePorts and of the ephemeral range.
RELAY_PORTS = range(23128, 24128)


@dataclass(frozen=True, eq=False)
class ResolvedScope:
    stated: Scope
    location: Location
    proxies: Proxies
    credentials: CredentialsRef | None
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
        return Router(self.proxies, self.bypass.indexed, only)

    @property
    def listed(self) -> EntrySet:
        return self.component_bypass.indexed

    @cached_property
    def relay_router(self) -> Router:
        return replace(self.router, sends_short_names_direct=True)

    @property
    def needs_relay_for(self) -> str | None:
        """What the scope asks that only the relay can do."""
        if self.credentials and self.credentials.scheme != "basic":
            return f"authenticate with `scheme: {self.credentials.scheme}`"
        return "fail over to `fallbackProxies`" if self.proxies.fallbacks else None

    @property
    def pending(self) -> tuple[str, ...]:
        """The `auto:` words that the routes wait for. Beside `only`, all else is direct whatever the facts."""
        return (self.only or self.bypass).pending


class AppliedPolicy:
    """`location` is the place of the policy's document."""

    def __init__(self, policy: "Policy", inventory: Inventory, location: Location) -> None:
        self.policy, self.location, self.catalog = policy, location, inventory.catalog
        self.facts = with_stated_facts(inventory.facts, policy.spec.cluster, location.at("spec", "cluster"))
        self.inventory = replace(inventory, facts=self.facts)
        self.scopes = resolve_scopes(policy.spec, self.facts, location.at("spec"))
        self.by_name = {scope.name: scope for scope in self.scopes}
        self.by_member = {
            self.catalog.aliases.get(member, member): scope
            for scope in self.scopes
            for member in scope.stated.components
        }

    def scope_of(self, component: str) -> ResolvedScope | None:
        """A component named directly beats its group."""
        names = [component]
        if program := self.catalog.components.get(component):
            names += [CLOUD_GROUP, *program.groups] if in_tree_cloud(program, self.facts) else program.groups
        return next((self.by_member[name] for name in names if name in self.by_member), None)

    def scope_of_workload(self, workload: Workload) -> ResolvedScope | None:
        """The first scope that matches. Selectors never reach a static pod."""
        if workload.opts_out:
            return None
        named = self.scope_of(workload.component.name) if workload.component else None
        namespace, labels = workload.manifest.namespace, workload.labels
        keys = [None, namespace, *(label for label in labels.items() if isinstance(label[1], str)), named]
        for index in sorted({index for key in keys for index in self._candidates.get(key, ())}):
            scope = self.scopes[index]
            pods = None if workload.is_static else scope.stated.workloads
            if scope is named or (pods and pods.matches(namespace, labels)):
                return scope
        return None

    @cached_property
    def call_finder(self) -> "CallFinder":
        from outroute.analysis.calls import CallFinder  # A relay does without it.

        return CallFinder(self.inventory)

    @cached_property
    def _candidates(self) -> dict[object, list[int]]:
        """The scopes' places: by themselves, and by a label or else a namespace that their pods must have."""
        found: dict[object, list[int]] = {}
        for index, scope in enumerate(self.scopes):
            pods = scope.stated.workloads
            keys: Sequence[object] = (
                ([*pods.selector.match_labels.items()][:1] or [*pods.namespaces] or [None]) if pods else []
            )
            for key in (scope, *keys):
                found.setdefault(key, []).append(index)
        return found

    def scope_of_process(self, process: Process) -> ResolvedScope | None:
        if process.planned_scope:
            return self.by_name[process.planned_scope]
        if process.workload:
            return self.scope_of_workload(process.workload)
        return self.scope_of(process.component) or self.scope_of(process.embedded_in)

    @cached_property
    def unscoped_expectations(self) -> Expectations:
        spec = self.policy.spec
        return expectations_of(spec, resolve_entries(written_entries(spec.no_proxy, self.location), self.facts))

    @cached_property
    def reached_by_kops(self) -> Collection[str]:
        """Whatever the scopes, these get kops' egressProxy. Only `inject` can tell with which list."""
        clusters = [m for m in self.inventory.by_kind.get("Cluster", ()) if m.group == "kops.k8s.io"]
        has_egress = clusters and (self.scope_of("bootstrap") or any(map(egress_environment, clusters)))
        return EGRESS_COMPONENTS if has_egress else ()


def resolve_scopes(spec: Spec, facts: Facts, origin: Location) -> list[ResolvedScope]:
    """`origin` is the place of `spec`."""
    taken = {scope.relay_port for scope in spec.scopes if scope.relay_port}
    resolved = []
    plain: dict[bool, ResolvedScope] = {}  # Scopes with no entries of their own share their lists.
    for index, scope in enumerate(spec.scopes):
        port = scope.relay_port or (free_relay_port(scope.name, taken) if scope.is_relayed else None)
        taken |= {port} if port else set()
        here, is_plain = origin.at("scopes", index), not (scope.no_proxy or scope.only)
        if is_plain and (model := plain.get(bool(scope.relay))):
            proxies, credentials = spec.proxies_of(scope), spec.credentials_of(scope)
            own = replace(model, stated=scope, location=here, proxies=proxies, credentials=credentials, relay_port=port)
        else:
            own = _resolve(spec, scope, facts, origin, here, port)
        plain |= {bool(scope.relay): own} if is_plain else {}
        resolved.append(own)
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


def with_stated_facts(discovered: Facts, stated: ClusterFacts, origin: Location) -> Facts:
    def known(*texts: str) -> list[str]:
        # A placeholder states nothing, so it must not push aside what was discovered.
        return [text for text in texts if not is_placeholder(text)]

    facts = replace(
        discovered,
        service_cidrs=discovered.service_cidrs.copy(),
        pod_cidrs=discovered.pod_cidrs.copy(),
        node_cidrs=discovered.node_cidrs.copy(),
        dns_domain=discovered.dns_domain.copy(),
        control_plane_endpoint=discovered.control_plane_endpoint.copy(),
        cloud_api=discovered.cloud_api.copy(),
    )
    add_ranges(facts.service_cidrs, known(*stated.service_cidrs), origin.at("serviceCIDRs"), Rank.STATED)
    add_ranges(facts.pod_cidrs, known(*stated.pod_cidrs), origin.at("podCIDRs"), Rank.STATED)
    add_ranges(facts.node_cidrs, known(*stated.node_cidrs), origin.at("nodeCIDRs"), Rank.STATED)
    add_destinations(facts.cloud_api, known(*stated.cloud_api), origin.at("cloudAPI"), Rank.STATED)
    endpoint = known(stated.control_plane_endpoint)
    add_destinations(facts.control_plane_endpoint, endpoint, origin.at("controlPlaneEndpoint"), Rank.STATED, 6443)
    if known(stated.dns_domain) or facts.dns_domain.rank is Rank.DEFAULT:
        add_domain(facts.dns_domain, stated.dns_domain, origin.at("dnsDomain"), Rank.STATED)
    return facts
