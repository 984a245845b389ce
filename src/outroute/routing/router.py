"""What a scope means: the routing that clients approximate and the relay performs."""

from dataclasses import dataclass, field

from outroute.routing.decision import Decision, bypassed, direct
from outroute.routing.destination import Destination
from outroute.routing.entries import EntrySet
from outroute.routing.proxies import Proxies


@dataclass(frozen=True)
class Router:
    proxies: Proxies
    bypass: EntrySet = field(default_factory=EntrySet)
    # None when the scope has no `only:`. An empty set, all of it pending, sends everything direct.
    only: EntrySet | None = None
    # As the relay does: a name of one label is a Service's or a neighbour's, and no proxy can resolve it.
    sends_short_names_direct: bool = False

    def decide(self, destination: Destination) -> Decision:
        chosen = None
        if self.only is not None:
            chosen = self.only.match(destination)
            if chosen is None:
                return direct("no `only` entry matches", "only")
        elif entry := self.bypass.match(destination):
            return bypassed("noProxy", str(entry))
        elif self.sends_short_names_direct and "." not in destination.host and not destination.address:
            return direct("a name without a dot is never an outside host")
        key = f"{destination.scheme}Proxy"
        proxy = self.proxies.for_scheme(destination.scheme)
        if proxy is None:
            return direct(f"{key} is not set", key)
        if chosen:
            return Decision("proxy", f"only has `{chosen}`", proxy.url(), "only", str(chosen))
        return Decision("proxy", "no noProxy entry matches", proxy.url(), key)
