"""What all of a relay's connections share."""

import os

from outroute.relay.access import Access
from outroute.relay.dialing import Dialer
from outroute.relay.failover import Failover
from outroute.relay.failures import Failure
from outroute.relay.limits import Limits
from outroute.relay.lockout import LockoutGuard
from outroute.relay.log import Log
from outroute.relay.metrics import Metrics
from outroute.relay.pipes import Pipes
from outroute.relay.poller import EpollPoller, Poller
from outroute.relay.rules import Route, Rules
from outroute.relay.tunnel import Tunnels


class Relay:
    def __init__(self, rules: Rules, access: Access, limits: Limits, log: Log, *, portable: bool = False) -> None:
        """`portable` does without epoll and splice, as on any system but Linux."""
        is_linux = hasattr(os, "splice") and not portable
        self.rules = rules  # Replaced as a whole by a reload.
        self.access, self.limits, self.log = access, limits, log
        self.metrics = Metrics()
        self.poller = EpollPoller() if is_linux else Poller()
        self.dialer = Dialer(self.poller, access)
        self.failover = Failover(self.dialer, log, self.metrics)
        self.tunnels = Tunnels(Pipes() if is_linux else None, self.metrics)
        self.sessions = 0  # The clients that are no tunnel, or not yet.
        self._guards: set[LockoutGuard] = set()  # Also those of earlier credentials, while requests wait there.
        self.is_draining = False
        # Its name in Via headers. Relays may be chained, so each has its own.
        self.via = f"outroute-{os.urandom(6).hex()}".encode()

    @property
    def connections(self) -> int:
        return self.sessions + len(self.tunnels.open)

    def sweep(self) -> None:
        """Act on whatever has run out of time."""
        self.poller.expire()
        self.tunnels.sweep(self.limits.idle_timeout)
        self.failover.sweep()
        self._guards = {guard for guard in self._guards if guard.is_busy}
        if self.rules.account and self.rules.account.guard:
            self._guards.add(self.rules.account.guard)
        for guard in self._guards:
            guard.sweep()

    def metrics_page(self) -> str:
        rules = self.rules
        checked = rules.upstreams if rules.router.proxies.fallbacks else []
        return self.metrics.page(
            connections=self.connections,
            limit=self.limits.connections,
            lines_dropped=self.log.dropped,
            upstreams={str(proxy): self.failover.is_up(proxy) for proxy in checked},
            is_paused=bool(rules.account and rules.account.guard and rules.account.guard.seconds_paused),
        )

    def record(self, client: str, method: bytes, route: Route | None, result: int | Failure) -> None:
        """Log and count a request, with the status that it got or its failure."""
        status, failure = (result.status, result) if isinstance(result, Failure) else (result, None)
        self.metrics.requests[route.decision.route if route else "none", failure.outcome if failure else "ok"] += 1
        self.log.request(client, method, route, status, failure)
