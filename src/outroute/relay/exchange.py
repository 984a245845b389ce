"""One plain HTTP request and its response, streamed in both directions at once."""

import asyncio
import contextlib
import time
from enum import Enum, auto

from outroute.relay.channel import Channel
from outroute.relay.failures import Failure, bad_request, bad_response, page_withheld
from outroute.relay.forwarding import framed, onward_request, onward_response
from outroute.relay.messages import Body, End, Head, Reader, has_body
from outroute.relay.quoting import QuoteFinder
from outroute.relay.responses import read_head, refusal_in
from outroute.relay.rules import Route
from outroute.relay.state import Relay
from outroute.relay.upstream import UpstreamCall

# How much of an error page is searched for the credentials before any of it is passed on, and the wait for that.
_PAGE_BYTES, _PAGE_SECONDS = 64 * 2**10, 2


class After(Enum):
    """What is left to do with the two connections."""

    KEEP_BOTH = auto()
    KEEP_CLIENT = auto()
    CLOSE = auto()
    RESET = auto()
    TUNNEL = auto()


class Exchange:
    def __init__(
        self,
        relay: Relay,
        peer: str,
        client: Channel,
        requests: Reader,
        server: Channel,
        head: Head,
        route: Route,
        call: UpstreamCall | None = None,
    ) -> None:
        """`call` is there on a route through the upstream proxy."""
        self._call, self._authorization = call, call.authorization if call else b""
        self._relay, self._peer, self._client, self._requests = relay, peer, client, requests
        self._server, self._head, self._route = server, head, route
        self._patience = relay.limits.idle_timeout
        account = route.account if self._authorization else None
        self._quotes = QuoteFinder(self._authorization, account.credentials) if account else None
        self._is_uploaded, self._has_answered = not head.announces_body, False
        self._active_at = time.monotonic()

    async def run(self, path: bytes) -> After:
        """Raises Failure only while the client can still be told."""
        self._server.queue(onward_request(self._head, self._route, path, self._relay.via, self._authorization))
        upload, download = asyncio.create_task(self._upload()), asyncio.create_task(self._download())
        try:
            await asyncio.wait((upload, download), return_when=asyncio.FIRST_COMPLETED)
            if not download.done():
                upload.result()
            return await download
        except Failure:
            if self._has_answered:
                return After.RESET
            raise
        finally:
            for task in (upload, download):
                task.cancel()
            # Neither may touch a connection once the caller has it back.
            await asyncio.gather(upload, download, return_exceptions=True)

    async def _upload(self) -> None:
        requests, is_chunked = self._requests, self._head.is_chunked
        if self._is_uploaded and not await self._send_up(0):
            return
        while not self._is_uploaded:
            data = b""
            while requests.events and not self._is_uploaded:
                event = requests.events.popleft()
                if isinstance(event, Failure | Head):
                    raise event if isinstance(event, Failure) else bad_request("malformed body")
                data += framed(event, chunked=is_chunked)
                self._is_uploaded = isinstance(event, End)
            size = len(data)
            self._server.queue(data)
            data = event = b""  # A stalled upload holds one copy.
            if not await self._send_up(size):
                self._is_uploaded = False
                return
            if not self._is_uploaded:
                if not (data := await self._receive(self._client)):
                    raise bad_request("the body ended early")
                requests.feed(data)
        await self._pass_on_hang_up()

    async def _send_up(self, size: int) -> bool:
        """False if the server has stopped reading. It may still have answered."""
        try:
            await self._server.send(b"", self._patience)
        except OSError:
            return False
        self._relay.metrics.add_sent(size)
        self._active_at = time.monotonic()
        return True

    async def _pass_on_hang_up(self) -> None:
        """So that a server which holds a request open learns that its client has gone."""
        if self._requests.events or self._requests.is_inside_message or self._requests.rest:
            return
        if data := await self._client.receive(float("inf")):
            self._requests.feed(data)
        else:
            with contextlib.suppress(OSError):
                self._server.end_writing()

    async def _receive(self, channel: Channel) -> bytes:
        """Bytes in either direction keep the exchange alive."""
        while True:
            try:
                data = await channel.receive(self._active_at + self._patience)
            except TimeoutError as error:
                if error.errno or time.monotonic() >= self._active_at + self._patience:
                    raise
            else:
                self._active_at = time.monotonic()
                return data

    async def _download(self) -> After:
        request, route, via = self._head, self._route, self._relay.via
        head, rest = await self._final_head()
        self._check(head)
        body = Body(head) if has_body(head, request.method) else None
        if body:
            rest = await self._start_of_body(head, body, rest)
        if route.is_proxied and head.status == 403:
            head.target = f"Forbidden By {route.peer} Or By {route.destination}".encode()
        self._has_answered = True
        self._relay.record(self._peer, request.method, route, head.status)
        if head.status == 101:
            self._client.queue(onward_response(head, via, chunked=False) + rest)
            return After.TUNNEL
        is_sized = body is None or head.length is not None
        chunked = not is_sized and request.version == "1.1"
        keeps = request.keeps_alive and (is_sized or chunked) and self._is_uploaded and not self._relay.is_draining
        self._client.queue(onward_response(head, via, chunked=chunked, connection=b"keep-alive" if keeps else b"close"))
        if body is None:
            await self._client.send(b"", self._patience)
        else:
            self._pass_on(rest, chunked=chunked)
            rest = b""
            if not await self._pass_body(body, chunked=chunked, ends_at_close=not (is_sized or head.is_chunked)):
                # Where the framing shows that a part is missing, a reset would only lose more.
                return After.CLOSE if is_sized or chunked else After.RESET
        if not keeps:
            return After.CLOSE
        is_clean = bool(body.end and not body.rest) if body else not rest
        return After.KEEP_BOTH if head.keeps_alive and is_clean and not self._server.unsent else After.KEEP_CLIENT

    def _check(self, head: Head) -> None:
        """Raises Failure for a response that is not to be passed on."""
        request, route = self._head, self._route
        if self._call:
            self._call.judge(head)
            if head.status >= 400 and b"x-squid-error" in head.values:
                raise refusal_in(head, route)
        if head.status == 101 and not (request.upgrades and head.upgrades and self._is_uploaded):
            raise bad_response(route.peer, "it switched protocols unasked")
        if head.codings and request.version == "1.0":
            raise bad_response(route.peer, "HTTP/1.0 has no transfer codings")

    async def _final_head(self) -> tuple[Head, bytes]:
        """Interim responses, such as 100 Continue, are passed on as they come."""
        rest, route = b"", self._route
        while True:
            began = self._active_at
            try:
                head, rest = await read_head(self._server, self._head.method, rest, route, began + self._patience)
            except Failure as failure:
                if failure.outcome == "timeout" and self._active_at > began:
                    continue  # The upload is still under way.
                raise
            if self._quotes and head.status != 407 and self._quotes.in_head(head):
                raise page_withheld(head.status, route.next_hop)
            if head.status >= 200 or head.status == 101:
                return head, rest
            if self._head.version == "1.1":
                await self._client.send(onward_response(head, self._relay.via, chunked=False), self._patience)

    async def _start_of_body(self, head: Head, body: Body, data: bytes) -> bytes:
        """The content that has come. Nothing tells a proxy's error page from a server's, so each is searched."""
        try:
            content = body.decode(data)
            is_page = head.status >= 300 or b"html" in head.values.get(b"content-type", b"")
            deadline = time.monotonic() + _PAGE_SECONDS
            with contextlib.suppress(TimeoutError):
                while self._quotes and head.status >= 300 and not body.end and len(content) < _PAGE_BYTES:
                    if not (data := await self._server.receive(deadline)):
                        break
                    content += body.decode(data)
        except (Failure, OSError):
            raise bad_response(self._route.peer, "its body is malformed or cut off") from None
        quotes = self._quotes
        if quotes and (quotes.in_stream(content) or (is_page and quotes.in_page(head, content))):
            raise page_withheld(head.status, self._route.next_hop)
        return content

    async def _pass_body(self, body: Body, *, chunked: bool, ends_at_close: bool) -> bool:
        """Whether it came whole. While the client is slow, all that is held is what waits in its channel."""
        while not body.end:
            await self._client.send(b"", self._patience)
            self._active_at = time.monotonic()
            try:
                data = await self._receive(self._server)
                if not data:
                    break
                data = body.decode(data)
            except (Failure, OSError):
                return False
            if self._quotes and self._quotes.in_stream(data):
                return False
            self._pass_on(data, chunked=chunked)
            del data
        is_whole = bool(body.end) or ends_at_close
        await self._client.send(framed(body.end or End([]), chunked=chunked and is_whole), self._patience)
        return is_whole

    def _pass_on(self, content: bytes, *, chunked: bool) -> None:
        self._client.queue(framed(content, chunked=chunked))
        self._relay.metrics.add_received(len(content))
