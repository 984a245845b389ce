"""Which way a call goes, which way it ought to, and whether that is a fault."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

from outroute.analysis.findings import Severity
from outroute.cluster.calls.call import SERVICE_HOST, Call, Side
from outroute.routing.clients.client import Client
from outroute.routing.decision import Decision
from outroute.routing.destination import Destination, bracketed
from outroute.routing.entries import EntrySet
from outroute.routing.router import Router

Decide = Callable[[Destination], Decision]
Expected = Literal["direct", "proxy", "either"]

# Hosts that no real list covers. They show what happens to a destination that is still unknown.
SOME_ADDRESS = Destination("https", "192.0.2.213", 443)
_SOME_NAME = Destination("https", "unknown.invalid")


@dataclass(frozen=True)
class Expectation:
    route: Expected
    why: str
    severity: Severity = "error"  # Of a call that goes the other way.


class Expects(Protocol):
    def of(self, call: Call) -> Expectation: ...


@dataclass(frozen=True)
class Expectations:
    """Which way the calls of one component ought to go."""

    direct_egress: Literal["none", "allowed"] | None = None
    stated: Sequence[tuple[EntrySet, Literal["direct", "proxy"]]] = ()
    own_bypass: EntrySet = field(default_factory=EntrySet)  # The user's entries, without the derived ones.
    only: EntrySet | None = None

    def of(self, call: Call) -> Expectation:
        def covers(entries: EntrySet | None) -> bool:
            return bool(entries and call.destinations and all(map(entries.match, call.destinations)))

        for entries, route in self.stated:
            if covers(entries):
                return Expectation(route, "the policy's `expect` says so")
        if call.side is Side.CLUSTER:
            return Expectation("direct", "it is inside the cluster")
        if covers(self.only):
            return Expectation("proxy", "the scope's `only` lists it")
        if covers(self.own_bypass):
            return Expectation("direct", "the policy's noProxy lists it")
        if call.side is Side.PRIVATE or self.only is not None or self.direct_egress == "allowed":
            return Expectation("either", "it may be reached either way")
        if self.direct_egress == "none":
            return Expectation("proxy", "nodes have no direct way out (directEgress: none)")
        return Expectation("proxy", "it is outside, and nodes may have no direct way out", "warning")


@dataclass(frozen=True)
class Flow:
    component: str
    call: Call
    expectation: Expectation
    decision: Decision
    planned_scope: str = ""  # The scope whose plan gives it its proxy, if one does.

    @property
    def fault(self) -> Severity | None:
        """How bad the route is. An unknown one is never a fault."""
        route, expected = self.decision.route, self.expectation.route
        if route in ("unknown", expected) or (expected == "either" and route != "error"):
            return None
        if self.call.is_harmless and route == "direct":
            return None
        if self.call.is_optional or self.call.stated_route:
            return "warning"
        return "error" if route == "error" else self.expectation.severity


def decider(client: Client, env: Mapping[str, str | None]) -> Decide:
    """Ask a client's model. None stands for a value that cannot be read."""
    unreadable = [name for name, value in env.items() if value is None and "proxy" in name.lower()]
    readable = {name: value for name, value in env.items() if value is not None}

    def guess(proxy: str, bypass: str) -> dict[str, str]:
        return readable | {
            name: bypass if name.lower().endswith(("no_proxy", "nonproxyhosts")) else proxy for name in unreadable
        }

    worst = guess("http://unknown.invalid:3128", "none.invalid")

    def decide(destination: Destination) -> Decision:
        decision = client.decide(destination, worst, None)
        if not unreadable:
            return decision
        # The route is known only if it is the same whatever the unreadable values are.
        spellings = {destination.host, bracketed(destination.host)}
        if any(client.decide(destination, guess("", host), None).route != decision.route for host in spellings):
            return Decision("unknown", f"the value of {unreadable[0]} cannot be read", variable=unreadable[0])
        return decision

    return decide


def through_relay(first_hop: Decide, router: Router | None) -> Decide:
    """Both hops of a component that points at the relay. None stands for a relay whose policy is unseen."""

    def decide(destination: Destination) -> Decision:
        decision = first_hop(destination)
        if decision.route in ("direct", "error"):
            return decision
        if router is None:
            return Decision("unknown", "it goes to a relay whose policy cannot be seen")
        second = router.decide(destination)
        # A client that may or may not bypass the relay ends up direct either way, if the relay agrees.
        if decision.route == "unknown" and second.route != "direct":
            return decision
        return replace(second, reason=f"at the relay, {second.reason}")

    return decide


def judge(call: Call, decide: Decide, expectations: Expects, pending: Collection[str] = ()) -> Flow:
    """`pending` are the `auto:` words that the settings still wait for. The flow names no component."""
    expectation = expectations.of(call)
    flow = Flow("", call, expectation, _route(call, decide, expectation))
    if call.needs in pending and (flow.fault or not call.destinations):
        return replace(flow, decision=Decision("unknown", f"auto:{call.needs} is pending"))
    return flow


def _route(call: Call, decide: Decide, expectation: Expectation) -> Decision:
    if stated := call.stated_route:
        # Where the variables and a setting of its own both name a proxy, it does not matter which one decides.
        is_moot = stated.route == "unknown" and call.side is Side.OUTSIDE and call.destinations
        return by_variables if is_moot and (by_variables := decide(call.destinations[0])).route == "proxy" else stated
    if not call.destinations:
        decision = decide(SOME_ADDRESS if call.side is Side.CLUSTER else _SOME_NAME)
        if decision.route == "direct":
            return replace(decision, reason=decision.reason.replace(SOME_ADDRESS.host, SERVICE_HOST))
        return Decision("unknown", "the sources do not show the destination", variable=decision.variable)
    decisions = [decide(destination) for destination in call.destinations]
    return next((decision for decision in decisions if decision.route != expectation.route), decisions[0])
