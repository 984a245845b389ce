"""What the relay counts, and its Prometheus page."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from outroute.formats.prometheus import family, labelled


@dataclass
class Metrics:
    # By route and outcome. No label holds a destination, since clients could then make series without end.
    requests: Counter[tuple[str, str]] = field(
        default_factory=lambda: Counter({("direct", "ok"): 0, ("proxy", "ok"): 0})
    )
    reloads: Counter[str] = field(default_factory=lambda: Counter(ok=0, failed=0))
    is_stale: bool = False
    sent: int = 0
    received: int = 0
    idle_closed: int = 0
    failovers: int = 0

    def add_sent(self, size: int) -> None:
        self.sent += size

    def add_received(self, size: int) -> None:
        self.received += size

    def page(
        self, *, connections: int, limit: int, lines_dropped: int, upstreams: Mapping[str, bool], is_paused: bool
    ) -> str:
        """`upstreams` tells of each proxy whether it is up. It is empty without fallbacks, since none is checked."""
        up = {labelled(proxy=proxy): int(is_up) for proxy, is_up in upstreams.items()}
        requests = {labelled(route=route, outcome=outcome): n for (route, outcome), n in self.requests.items()}
        moved = {labelled(direction="sent"): self.sent, labelled(direction="received"): self.received}
        reloads = {labelled(result=result): count for result, count in self.reloads.items()}
        return "".join(
            (
                _family("requests_total", "Tunnels and plain requests.", requests),
                _family("bytes_total", "Bytes of tunnels and bodies, as the clients see the direction.", moved),
                _family("connections", "Open client connections.", {"": connections}),
                _family("connections_limit", "The most client connections that it takes.", {"": limit}),
                _family("idle_closed_total", "Tunnels closed for being idle.", {"": self.idle_closed}),
                _family("upstream_up", "0 while calls avoid this proxy.", up),
                _family("failovers_total", "Times that a proxy was found to be down.", {"": self.failovers}),
                _family("credentials_paused", "1 while a rejected password is not sent.", {"": int(is_paused)}),
                _family("reloads_total", "Times that the policy was read again.", reloads),
                _family("policy_stale", "1 while a broken policy leaves the old one in use.", {"": int(self.is_stale)}),
                _family("log_dropped_total", "Log lines dropped because nobody read them.", {"": lines_dropped}),
            )
        )


def _family(name: str, meaning: str, samples: Mapping[str, int]) -> str:
    kind = "counter" if name.endswith("_total") else "gauge"
    return family(f"outroute_relay_{name}", kind, meaning, samples)
