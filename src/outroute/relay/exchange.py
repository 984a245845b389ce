"""One plain HTTP request and its response, streamed in both directions at once."""

import asyncio
import contextlib
import time
from enum import Enum, auto

from outroute.relay.channel import Channel
from outroute.relay.failures import Failure, bad_request, bad_response
from outroute.relay.forwarding import framed, onward_request, onward_response
from outroute.relay.messages import End, Head, Reader, read_head, refusal_in, response_reader
from outroute.relay.rules import Route
from outroute.relay.state import Relay


class After(Enum):
    """What is left to do with the two connections."""

    KEEP_BOTH = auto()
    KEEP_CLIENT = auto()
    CLOSE = auto()
    RESET = auto()
    TUNNEL = auto()


class Exchange:
    def __init__(
        self, relay: Relay, peer: str, client: Channel, requests: Reader, server: Channel, head: Head, route: Route
    ) -> None:
        self._relay, self._peer, self._client, self._requests = relay, peer, client, requests
        self._server, self._head, self._route = server, head, route
        self._patience = relay.limits.idle_timeout
        self._responses = response_reader()
        self._is_uploaded = self._has_answered = False
        self._active_at = time.monotonic()

    async def run(self, path: bytes) -> After:
        """Raises Failure only while the client can still be told."""
        self._server.queue(onward_request(self._head, self._route, path, self._relay.via))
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
            self._responses.close()
            for task in (upload, download):
                task.cancel()
            # Neither may touch a connection once the caller has it back.
            await asyncio.gather(upload, download, return_exceptions=True)

    async def _upload(self) -> None:
        requests, is_chunked = self._requests, self._head.is_chunked
        while not self._is_uploaded:
            data = b""
            while requests.events and not self._is_uploaded:
                event = requests.events.popleft()
                if isinstance(event, Failure | Head):
                    raise event if isinstance(event, Failure) else bad_request("malformed body")
                data += framed(event, chunked=is_chunked)
                self._is_uploaded = isinstance(event, End)
            if not await self._send_up(data):
                self._is_uploaded = False
                return
            if not self._is_uploaded:
                if not (data := await self._receive(self._client)):
                    raise bad_request("the body ended early")
                requests.feed(data)
        await self._pass_on_hang_up()

    async def _send_up(self, data: bytes) -> bool:
        """False if the server has stopped reading. It may still have answered."""
        try:
            await self._server.send(data, self._patience)
        except OSError:
            return False
        self._relay.metrics.add_sent(len(data))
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
        request, route = self._head, self._route
        head, rest = await self._final_head()
        if route.is_proxied and (head.status == 407 or (head.status >= 400 and b"x-squid-error" in head.values)):
            raise refusal_in(head, route)
        if head.status == 101 and not (request.upgrades and head.upgrades):
            raise bad_response(route.peer, "it switched protocols unasked")
        if route.is_proxied and head.status == 403:
            head.target = f"Forbidden By {route.peer} Or By {route.destination}".encode()
        self._has_answered = True
        self._relay.record(self._peer, request.method, route, head.status)
        if head.status == 101:
            self._client.queue(onward_response(head, chunked=False) + rest)
            return After.TUNNEL
        has_body = request.method != b"HEAD" and head.status not in (204, 304)
        is_sized = not has_body or b"content-length" in head.values
        chunked = not is_sized and request.version == "1.1"
        keeps = request.keeps_alive and (is_sized or chunked) and self._is_uploaded and not self._relay.is_draining
        self._client.queue(onward_response(head, chunked=chunked, connection=b"keep-alive" if keeps else b"close"))
        if not has_body:
            await self._client.send(b"", self._patience)
        elif not await self._pass_body(rest, chunked=chunked, ends_at_close=not (is_sized or head.is_chunked)):
            # Where the framing shows that a part is missing, a reset would only lose more.
            return After.CLOSE if is_sized or chunked else After.RESET
        if not keeps:
            return After.CLOSE
        has_surplus = bool(self._responses.events or self._responses.is_inside_message) if has_body else bool(rest)
        return After.KEEP_BOTH if head.keeps_alive and not (has_surplus or self._server.unsent) else After.KEEP_CLIENT

    async def _final_head(self) -> tuple[Head, bytes]:
        """Interim responses, such as 100 Continue, are passed on as they come."""
        rest = b""
        while True:
            began = self._active_at
            try:
                head, rest = await read_head(self._server, self._responses, rest, self._route, began + self._patience)
            except Failure as failure:
                if failure.outcome == "timeout" and self._active_at > began:
                    continue  # The upload is still under way.
                raise
            if head.status >= 200 or head.status == 101:
                return head, rest
            self._responses.close()
            self._responses = response_reader()
            if self._head.version == "1.1":
                await self._client.send(onward_response(head, chunked=False), self._patience)

    async def _pass_body(self, data: bytes, *, chunked: bool, ends_at_close: bool) -> bool:
        """Whether it came whole."""
        responses, client = self._responses, self._client
        while True:
            responses.feed(data)
            while responses.events:
                event = responses.events.popleft()
                if isinstance(event, Failure | Head):
                    await client.send(b"", self._patience)
                    return False
                client.queue(framed(event, chunked=chunked))
                if isinstance(event, End):
                    await client.send(b"", self._patience)
                    return True
                self._relay.metrics.add_received(len(event))
            await client.send(b"", self._patience)
            self._active_at = time.monotonic()
            try:
                data = await self._receive(self._server)
            except OSError:
                return False
            if not data:
                await client.send(framed(End([]), chunked=chunked and ends_at_close), self._patience)
                return ends_at_close
