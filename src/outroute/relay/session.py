"""One client's connection: its requests, until it closes or becomes a tunnel."""

import contextlib
import time

from outroute.formats import prometheus
from outroute.relay.access import plain_address
from outroute.relay.channel import Channel
from outroute.relay.exchange import After, Exchange
from outroute.relay.failures import Failure, bad_request, loop_detected, own_response
from outroute.relay.forwarding import ESTABLISHED, connect_request
from outroute.relay.messages import Head, NoAnswer, Reader, read_head, refusal_in, response_reader
from outroute.relay.rules import Route
from outroute.relay.state import Relay
from outroute.routing.destination import bracketed


def not_admitted(host: str) -> Failure:
    return Failure(403, "denied", f"Forbidden: {plain_address(host)} is not an allowed client of this relay")


class Session:
    def __init__(self, relay: Relay, client: Channel, host: str, port: int) -> None:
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
            self._requests.close()
            if after is After.TUNNEL and self._server:
                self._server.queue(self._requests.rest or b"")
                self._relay.tunnels.start(self._client, self._server)
            else:
                self._drop_server(reset=after is After.RESET)
                self._client.close(reset=after is After.RESET and not self.is_between_requests)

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
        deadline = time.monotonic() + self._relay.limits.header_timeout
        while not requests.events:
            self.is_between_requests &= not requests.is_inside_message
            try:
                data = await self._client.receive(deadline)
            except TimeoutError:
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
        page = relay.metrics.page(
            connections=relay.connections, limit=relay.limits.connections, lines_dropped=relay.log.dropped
        )
        return own_response(200, "OK", page.encode(), prometheus.CONTENT_TYPE, with_body=with_body)

    async def _open_tunnel(self, head: Head, route: Route) -> After:
        relay, early = self._relay, b""
        deadline = time.monotonic() + relay.limits.connect_timeout
        self._drop_server()
        server = self._server = await relay.dialer.dial(route, deadline)
        if route.is_proxied:
            early = await _ask_upstream(server, connect_request(head, route, relay.via), route, deadline)
        relay.record(self._peer, head.method, route, 200)
        self._client.queue(ESTABLISHED + early)
        return After.TUNNEL

    async def _forward(self, head: Head, route: Route, path: bytes) -> After:
        relay = self._relay
        if head.method == b"TRACE" and route.credentials_header:
            raise Failure(405, "denied", "Method Not Allowed: TRACE would echo the relay's credentials")
        server = kept = self._kept_server(route)
        if server is None:
            self._drop_server()
            server = await relay.dialer.dial(route, time.monotonic() + relay.limits.connect_timeout)
            self._server, self._server_route = server, route
        try:
            return await Exchange(relay, self._peer, self._client, self._requests, server, head, route).run(path)
        except NoAnswer as failure:
            if kept is None:
                raise
            # The server closed a kept connection just now. Doing the same lets the client retry by its own rules.
            relay.record(self._peer, head.method, route, failure)
            return After.CLOSE

    def _kept_server(self, route: Route) -> Channel | None:
        with contextlib.suppress(OSError):
            if self._server and self._server_route is route and self._server.read() is None:
                return self._server
        return None

    def _drop_server(self, *, reset: bool = False) -> None:
        if self._server:
            self._server.close(reset=reset)
            self._server = None


async def _ask_upstream(server: Channel, request: bytes, route: Route, deadline: float) -> bytes:
    """Returns the tunnel's bytes that came with the upstream's consent."""
    try:
        await server.send(request, deadline - time.monotonic())
    except OSError:
        server.unsent = b""  # Reading tells what became of it.
    rest = b""
    while True:
        reader = response_reader()
        try:
            head, rest = await read_head(server, reader, rest, route, deadline)
        finally:
            reader.close()
        if head.status >= 300:
            raise refusal_in(head, route)
        if head.status >= 200:
            return rest
