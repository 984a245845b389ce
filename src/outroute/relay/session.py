"""One client's connection: its requests, until it closes or becomes a tunnel."""

import contextlib
import time
from collections.abc import Awaitable

from outroute.formats import prometheus
from outroute.relay.access import plain_address
from outroute.relay.channel import Channel
from outroute.relay.exchange import After, Exchange
from outroute.relay.failures import Failure, NoAnswer, bad_request, loop_detected, overloaded, own_response
from outroute.relay.forwarding import ESTABLISHED, forwards_left
from outroute.relay.messages import Head, Reader
from outroute.relay.rules import Route
from outroute.relay.state import Relay
from outroute.relay.upstream import SentWithoutCredentials, UpstreamCall, is_repeatable
from outroute.routing.destination import bracketed

_SURPLUS_SECONDS = 2


def not_admitted(host: str) -> Failure:
    return Failure(403, "denied", f"Forbidden: {plain_address(host)} is not an allowed client of this relay")


class Session:
    def __init__(self, relay: Relay, client: Channel, host: str, port: int, *, is_surplus: bool = False) -> None:
        """A surplus client came when the relay was full, and gets nothing but its own pages."""
        self._is_surplus = is_surplus
        self._relay, self._client, self._host, self._peer = relay, client, host, f"{bracketed(host)}:{port}"
        self._requests = Reader()
        self._method = b""
        self._route: Route | None = None
        # The connection to the next hop, which the next request may use again if it has the same route.
        self._server: Channel | None = None
        self._server_route: Route | None = None
        self.is_between_requests = False

    async def run(self) -> None:
        after = After.RESET
        try:
            after = await self._serve()
        except Failure as failure:
            self._drop_server(reset=True)
            self._relay.record(self._peer, self._method, self._route, failure)
            with contextlib.suppress(OSError):
                response = failure.response(with_body=self._method != b"HEAD")
                await self._client.send(response, self._relay.limits.header_timeout)
                await self._client.linger()
                after = After.CLOSE
        except OSError:
            pass  # The client has gone, or has stopped reading.
        finally:
            if after is After.TUNNEL and self._server:
                self._server.queue(self._requests.rest or b"")
                self._relay.tunnels.start(self._client, self._server)
            else:
                self._drop_server(reset=after is After.RESET)
                self._client.close(reset=after is After.RESET and not self.is_between_requests)

    def turn_away(self) -> None:
        """For a surplus client that must make room."""
        if self._route is None and not self._method:
            self._relay.record(self._peer, b"", None, self._too_many())
            with contextlib.suppress(OSError):
                self._client.queue(self._too_many().response())
                self._client.end_writing()
        self._client.close()

    def _too_many(self) -> Failure:
        return overloaded(f"it takes {self._relay.limits.connections} connections")

    async def _serve(self) -> After:
        while head := await self._next_head():
            after = await self._answer(head)
            if after in (After.TUNNEL, After.RESET):
                return after
            if after is not After.KEEP_BOTH:
                self._drop_server()
            if after is After.CLOSE or self._relay.is_draining:
                await self._client.linger()
                break
            self._method, self._route, self.is_between_requests = b"", None, True
            self._requests.resume()
        return After.CLOSE

    async def _next_head(self) -> Head | None:
        requests = self._requests
        deadline = time.monotonic() + (_SURPLUS_SECONDS if self._is_surplus else self._relay.limits.header_timeout)
        while not requests.events:
            self.is_between_requests &= not requests.is_inside_message
            try:
                data = await self._client.receive(deadline)
            except TimeoutError:
                if self._is_surplus:
                    raise self._too_many() from None
                if requests.is_inside_message:
                    raise Failure(408, "bad_request", "Request Timeout: its head came too slowly") from None
                return None
            if not data:
                return None
            requests.feed(data)
        self.is_between_requests = False
        event = requests.events.popleft()
        if isinstance(event, Head):
            return event
        raise event if isinstance(event, Failure) else bad_request("malformed HTTP")

    async def _answer(self, head: Head) -> After:
        relay, self._method = self._relay, head.method
        if head.method != b"CONNECT" and head.target.startswith(b"/"):
            await self._client.send(self._own_page(head), relay.limits.header_timeout)
            return After.CLOSE
        if self._is_surplus:
            raise self._too_many()
        if (head.method == b"OPTIONS" and head.target == b"*") or forwards_left(head) == 0:
            await self._client.send(_as_final_recipient(head), relay.limits.header_timeout)
            return After.CLOSE
        if not relay.access.admits(self._host):
            raise not_admitted(self._host)
        if relay.via in head.values.get(b"via", b""):
            raise loop_detected()
        if head.method == b"CONNECT":
            return await self._open_tunnel(head, self._take(relay.rules.for_tunnel(head.target)))
        route, path = relay.rules.for_url(head.target)
        return await self._forward(head, self._take(route), path)

    def _take(self, route: Route) -> Route:
        self._route = route
        self._relay.access.check_destination(route.destination)
        return route

    def _own_page(self, head: Head) -> bytes:
        relay, path, with_body = self._relay, head.target.partition(b"?")[0], head.method != b"HEAD"
        if head.method not in (b"GET", b"HEAD") or path not in (b"/healthz", b"/metrics"):
            raise bad_request("this is a proxy, whose own pages are /healthz and /metrics")
        if path == b"/healthz":
            return own_response(200, "OK", b"ok\n", with_body=with_body)
        return own_response(200, "OK", relay.metrics_page().encode(), prometheus.CONTENT_TYPE, with_body=with_body)

    async def _open_tunnel(self, head: Head, route: Route) -> After:
        relay, early = self._relay, b""
        self._drop_server()
        if route.is_proxied:
            call = UpstreamCall(relay, head, route)
            try:
                early = await call.open_tunnel()
            finally:
                self._server, self._route = call.server, call.route
        else:
            self._server = await relay.dialer.dial(route, time.monotonic() + relay.limits.connect_timeout)
        relay.record(self._peer, head.method, self._route, 200)
        self._client.queue(ESTABLISHED + early)
        return After.TUNNEL

    async def _forward(self, head: Head, route: Route, path: bytes) -> After:
        relay = self._relay
        if head.method == b"TRACE" and route.account:
            raise Failure(405, "denied", "Method Not Allowed: TRACE would echo the relay's credentials")
        if not head.announces_body:
            self._requests.events.popleft()  # Its End, so that it can be sent to more than one proxy.
        hop = relay.failover.in_order(route)[0] if route.fallbacks else route
        kept = self._kept_server(hop)
        if kept is None:
            self._drop_server()
        try:
            if route.is_proxied:
                return await self._forward_upstream(
                    head, UpstreamCall(relay, head, route, (kept, hop) if kept else None), path
                )
            self._server = kept or await relay.dialer.dial(route, time.monotonic() + relay.limits.connect_timeout)
            self._server_route = route
            return await Exchange(relay, self._peer, self._client, self._requests, self._server, head, route).run(path)
        except SentWithoutCredentials:
            if not (kept and is_repeatable(head)):
                raise
            self._drop_server()
            return await self._forward_upstream(head, UpstreamCall(relay, head, route), path)
        except NoAnswer as failure:
            if kept is None:
                raise
            # The server closed a kept connection just now. Doing the same lets the client retry by its own rules.
            relay.record(self._peer, head.method, self._route, failure)
            return After.CLOSE

    async def _forward_upstream(self, head: Head, call: UpstreamCall, path: bytes) -> After:
        def exchange(server: Channel) -> Awaitable[After]:
            ends = (self._client, self._requests, server)
            return Exchange(self._relay, self._peer, *ends, head, call.route, call).run(path)

        try:
            return await call.forward(path, exchange)
        finally:
            self._server, self._route, self._server_route = call.server, call.route, call.route

    def _kept_server(self, route: Route) -> Channel | None:
        with contextlib.suppress(OSError):
            if self._server and self._server_route is route and self._server.read() is None:
                return self._server
        return None

    def _drop_server(self, *, reset: bool = False) -> None:
        if self._server:
            self._server.close(reset=reset)
            self._server = None


def _as_final_recipient(head: Head) -> bytes:
    """RFC 9110, 9.3.7 and 9.3.8. No field is echoed, since any may hold a secret."""
    if head.method == b"OPTIONS":
        return own_response(200, "OK", b"")
    return own_response(200, "OK", b"TRACE %s HTTP/%s\r\n\r\n" % (head.target, head.version.encode()), "message/http")
