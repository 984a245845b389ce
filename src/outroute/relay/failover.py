"""Which of a scope's proxies are up. Without `fallbackProxies`, none of this runs."""

import asyncio
import contextlib
import socket
import time
from dataclasses import dataclass, field

from outroute.relay.channel import Channel
from outroute.relay.dialing import Dialer
from outroute.relay.failures import Failure, NoAnswer
from outroute.relay.log import Log
from outroute.relay.metrics import Metrics
from outroute.relay.responses import ask
from outroute.relay.rules import Route
from outroute.routing.destination import Destination

DIAL_SECONDS = 3
# A slow destination looks like a silent proxy, so after this long the proxy itself is asked.
_SUSPECT_SECONDS = 1
_CHECK_SECONDS = 2.5
_RECHECK_SECONDS = 3
# RFC 9110, 7.6.2: a proxy answers this itself. Any status shows that it is up.
_CHECK = b"OPTIONS * HTTP/1.1\r\nHost: %s\r\nMax-Forwards: 0\r\nConnection: close\r\n\r\n"


@dataclass
class _Upstream:
    route: Route  # Any that leads to it.
    is_down: bool = False
    heard_at: float = 0
    checked_at: float = 0
    check: asyncio.Task[None] | None = None
    # Requests that may go to another proxy in its place, and since when each has waited.
    watched: dict[Channel, float] = field(default_factory=dict)


class Failover:
    def __init__(self, dialer: Dialer, log: Log, metrics: Metrics) -> None:
        self._dialer, self._log, self._metrics = dialer, log, metrics
        self._upstreams: dict[Destination, _Upstream] = {}

    def is_up(self, proxy: Destination) -> bool:
        return proxy not in self._upstreams or not self._upstreams[proxy].is_down

    def in_order(self, route: Route) -> list[Route]:
        """The policy's order, with those that are down last. No route among them is direct."""
        return sorted((route, *route.fallbacks), key=lambda each: not self.is_up(each.next_hop))

    def keep_only(self, proxies: list[Destination]) -> None:
        self._upstreams = {proxy: upstream for proxy, upstream in self._upstreams.items() if proxy in proxies}

    def watch(self, route: Route, server: Channel) -> None:
        """The connection is cut if the proxy turns out to be silent."""
        self._of(route).watched[server] = time.monotonic()

    def stop_watching(self, route: Route, server: Channel | None) -> None:
        if server and (upstream := self._upstreams.get(route.next_hop)):
            upstream.watched.pop(server, None)

    def note_answer(self, route: Route, server: Channel | None = None) -> None:
        self.stop_watching(route, server)
        upstream = self._of(route)
        upstream.heard_at = time.monotonic()
        if upstream.is_down:
            upstream.is_down = False
            self._log.say(f"proxy {route.next_hop} is up again")

    def mark_down(self, route: Route, why: str) -> None:
        upstream = self._of(route)
        upstream.checked_at = time.monotonic()
        if not upstream.is_down:
            upstream.is_down = True
            self._metrics.failovers += 1
            self._log.say(f"warning: proxy {route.next_hop} is down, so calls fall back to the next one: {why}")

    def check(self, route: Route) -> asyncio.Task[None]:
        upstream = self._of(route)
        upstream.check = upstream.check or asyncio.create_task(self._check(upstream))
        return upstream.check

    async def confirm(self, route: Route) -> None:
        """Raises NoAnswer unless the proxy has answered just now, or does so when asked."""
        if self._of(route).heard_at < time.monotonic() - _SUSPECT_SECONDS:
            await asyncio.shield(self.check(route))
        if not self.is_up(route.next_hop):
            raise NoAnswer(502, "bad_response", f"No Answer From {route.peer}")

    def sweep(self) -> None:
        now = time.monotonic()
        for upstream in self._upstreams.values():
            is_suspect = any(upstream.heard_at < since < now - _SUSPECT_SECONDS for since in upstream.watched.values())
            if is_suspect or (upstream.is_down and upstream.checked_at < now - _RECHECK_SECONDS):
                self.check(upstream.route)

    async def _check(self, upstream: _Upstream) -> None:
        route, began = upstream.route, time.monotonic()
        try:
            with contextlib.closing(await self._dialer.dial(route, began + _CHECK_SECONDS)) as server:
                await ask(server, _CHECK % str(route.next_hop).encode(), route, began + _CHECK_SECONDS)
        except Failure as failure:
            if failure.outcome != "overloaded" and upstream.heard_at < began:
                self.mark_down(route, failure.phrase)
                for waiting in upstream.watched:
                    with contextlib.suppress(OSError):
                        waiting.socket.shutdown(socket.SHUT_RDWR)
        else:
            self.note_answer(route)
        finally:
            upstream.check, upstream.checked_at = None, time.monotonic()

    def _of(self, route: Route) -> _Upstream:
        if (upstream := self._upstreams.get(route.next_hop)) is None:
            upstream = self._upstreams[route.next_hop] = _Upstream(route)
        upstream.route = route  # A reload may have brought another CA.
        return upstream
