"""Which way a call ought to go: by a policy, or by what the settings show."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from outroute.analysis.evidence import ProxyUse, is_public
from outroute.analysis.flows import Expectation, Expects
from outroute.analysis.intended_entries import intended_entries, is_over_broad, widened
from outroute.cluster.calls.call import Call, Side
from outroute.cluster.calls.known import CLOUD_API
from outroute.routing.entries import Entry, EntrySet

_EITHER = Expectation("either", "it may be reached either way")
_WHY_DIRECT = {"loopback": "it is the caller's own loopback", "metadata": "each machine must ask for itself"}


@dataclass(frozen=True)
class InferredExpectations:
    """What the settings that exist say of the right way."""

    proxy_use: ProxyUse
    lists: tuple[str, ...]  # The program's own bypass lists.
    lost_lists: tuple[str, ...]  # Those that were meant for it, but do not reach it.
    proxy_sign: str  # What shows that the site uses a proxy, if anything does.
    has_own_proxy: bool
    is_applied: bool  # `apply` wrote its settings, after it had tried the routes.

    def of(self, call: Call) -> Expectation:
        if call.side is Side.CLUSTER:
            return Expectation("direct", _WHY_DIRECT.get(call.needs, "it is inside the cluster"))
        if not call.destinations:
            return self._outside
        destination = call.destinations[0]
        if is_public(destination):
            return self._outside
        if self._meant.match(destination):
            return Expectation("direct", "an entry of its bypass list is meant for it")
        # Reaching the cloud API is often the very reason for the proxy.
        is_cloud = call.purpose == CLOUD_API
        if call.side is Side.PRIVATE:
            return Expectation(
                "direct", "it is a private address", "warning" if is_cloud or self.is_applied else "error"
            )
        if self._loosely_meant.match(destination):
            return Expectation("direct", "an entry of its bypass list seems to be meant for it", "warning")
        if self.proxy_use.node_domains.match(destination) or "." not in destination.host:
            return _EITHER if is_cloud else Expectation("direct", "it is in the site's own domain", "warning")
        if self.proxy_use.bypassed.match(destination):
            return _EITHER if is_cloud else Expectation("direct", "other bypass lists here cover it", "warning")
        return _EITHER if self.proxy_use.own_domains.match(destination) and not self.has_own_proxy else self._outside

    @property
    def _outside(self) -> Expectation:
        if not self.proxy_sign:
            return _EITHER
        return Expectation("proxy", f"it is outside, and {self.proxy_sign} that the site uses a proxy", "warning")

    @cached_property
    def _meant(self) -> EntrySet:
        return EntrySet(_narrow_entries(self.lists))

    @cached_property
    def _loosely_meant(self) -> EntrySet:
        return EntrySet(widened(_narrow_entries((*self.lists, *self.lost_lists))))


def _narrow_entries(lists: Iterable[str]) -> list[Entry]:
    return [entry for text in lists for entry in intended_entries(text) if not is_over_broad(entry)]


@dataclass(frozen=True, eq=False)
class PolicyExpectations:
    """A policy's expectations. A name in the nodes' own domain counts like a private address."""

    policy: Expects
    proxy_use: ProxyUse

    def of(self, call: Call) -> Expectation:
        is_local = call.side is Side.OUTSIDE and any(map(self.proxy_use.node_domains.match, call.destinations))
        return self.policy.of(replace(call, side=Side.PRIVATE) if is_local else call)
