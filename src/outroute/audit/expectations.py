"""Which way a call ought to go, where no policy says."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from outroute.audit.meanings import PUBLIC_ENDINGS, is_over_broad, loosened, meant_entries
from outroute.audit.site import Site, is_public
from outroute.cluster.calls.call import Call, Side
from outroute.cluster.calls.cloud import CLOUD_API
from outroute.cluster.judge import Expectation, Expects
from outroute.routing.destination import Destination
from outroute.routing.entries import Entry, EntrySet

_EITHER = Expectation("either", "it may be reached either way")
_WHY_DIRECT = {"loopback": "it is the caller's own loopback", "metadata": "each machine must ask for itself"}


@dataclass(frozen=True)
class Guesses:
    site: Site
    lists: tuple[str, ...]  # The program's own bypass lists.
    lost_lists: tuple[str, ...]  # Those that were meant for it, but do not reach it.
    proxy_sign: str  # What shows that the site uses a proxy, if anything does.
    has_own_proxy: bool
    is_deliberate: bool  # A policy that was not given has chosen these routes.

    def of(self, call: Call) -> Expectation:
        if call.side is Side.CLUSTER:
            return Expectation("direct", _WHY_DIRECT.get(call.needs, "it is inside the cluster"))
        if not call.destinations:
            return self._outside
        destination = call.destinations[0]
        if self.is_deliberate:
            return _EITHER
        if is_public(destination):
            return self._outside
        if self._meant.match(destination):
            return Expectation("direct", "its bypass list evidently means it")
        # Reaching the cloud API is often the very reason for the proxy.
        is_cloud = call.purpose == CLOUD_API
        if call.side is Side.SITE:
            return Expectation("direct", "it is a private address", "warning" if is_cloud else "error")
        if self._loosely_meant.match(destination):
            return Expectation("direct", "its bypass list seems to mean it", "warning")
        if self.site.node_domains.match(destination) or "." not in destination.host:
            return _EITHER if is_cloud else Expectation("direct", "it is in the site's own domain", "warning")
        if _looks_like_a_service(destination):
            return (
                _EITHER if is_cloud else Expectation("direct", "it looks like a Service and its namespace", "warning")
            )
        if self.site.bypassed.match(destination):
            return _EITHER if is_cloud else Expectation("direct", "other bypass lists here cover it", "warning")
        return _EITHER if self.site.own_domains.match(destination) and not self.has_own_proxy else self._outside

    @property
    def _outside(self) -> Expectation:
        if self.is_deliberate or not self.proxy_sign:
            return _EITHER
        return Expectation("proxy", f"it is outside, and {self.proxy_sign} that the site uses a proxy", "warning")

    @cached_property
    def _meant(self) -> EntrySet:
        return EntrySet(_narrow_entries(self.lists))

    @cached_property
    def _loosely_meant(self) -> EntrySet:
        return EntrySet(loosened(_narrow_entries((*self.lists, *self.lost_lists))))


def _looks_like_a_service(destination: Destination) -> bool:
    """Such as `http://orders.shop:8080`, where the sources do not show that namespace."""
    name, _, ending = destination.host.partition(".")
    is_odd = name and "." not in ending and len(ending) > 2 and ending not in PUBLIC_ENDINGS
    return bool(is_odd) and destination.scheme == "http" and destination.port != 80


def _narrow_entries(lists: Iterable[str]) -> list[Entry]:
    return [entry for text in lists for entry in meant_entries(text) if not is_over_broad(entry)]


@dataclass(frozen=True, eq=False)
class Stated:
    """A policy's expectations, for programs whose calls the policy's author may not have thought of."""

    policy: Expects
    site: Site

    def of(self, call: Call) -> Expectation:
        is_local = call.side is Side.OUTSIDE and any(map(self.site.node_domains.match, call.destinations))
        return self.policy.of(replace(call, side=Side.SITE) if is_local else call)
