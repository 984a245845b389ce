"""HTTP/1 bytes to events, by llhttp. No I/O."""

import re
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import httptools

from outroute.relay.channel import Channel
from outroute.relay.failures import Failure, bad_request, bad_response, cause_of, timed_out, upstream_refusal
from outroute.relay.limits import MAX_HEAD_BYTES
from outroute.relay.rules import Route

Header = tuple[bytes, bytes]


@dataclass(slots=True)
class Head:
    """A request's head, or a response's."""

    version: str
    headers: list[Header] = field(repr=False)
    # By lower-case name, with repeated headers joined.
    values: dict[bytes, bytes] = field(repr=False)
    method: bytes = b""
    target: bytes = field(default=b"", repr=False)  # A response has its reason phrase here.
    status: int = 0
    keeps_alive: bool = False
    upgrades: bool = False

    @property
    def is_chunked(self) -> bool:
        return b"transfer-encoding" in self.values

    @property
    def announces_body(self) -> bool:
        return self.is_chunked or bool(self.values.get(b"content-length", b"").strip(b"0"))


@dataclass(slots=True)
class End:
    trailers: list[Header]


# A bytearray is a piece of the body. Nothing follows a Failure.
Event = Head | bytearray | End | Failure


def head_too_large() -> Failure:
    return Failure(431, "bad_request", f"Header Fields Too Large: the limit is {MAX_HEAD_BYTES} bytes")


class Reader:
    """Feed it bytes, and take from `events`. After a CONNECT or an upgrade, bytes gather in `rest`."""

    def __init__(self, parser_type: Any = httptools.HttpRequestParser) -> None:
        self.events: deque[Event] = deque()
        self.rest: bytes | None = None
        self.is_inside_message = False
        self._parser_type = parser_type
        self._parser = parser_type(self)
        self._head: Head | None = None
        self._target = b""
        self._headers: list[Header] = []
        self._size = 0  # Of the fields that are complete.
        self._held = 0  # Bytes that led to no event yet, and that the parser may be hoarding.

    def feed(self, data: bytes) -> None:
        if self.rest is not None:
            self.rest += data
        elif self._parser is not None:
            self._held += len(data)
            try:
                self._parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                self._switch(data[upgrade.args[0] :])
            except httptools.HttpParserError as error:
                # Its own messages may quote the input.
                cause = error.__context__
                self._fail(cause if isinstance(cause, Failure) else bad_request("malformed or ambiguous HTTP"))
            else:
                # The slack is for the first line's and the fields' punctuation.
                if self._held > MAX_HEAD_BYTES + 1024:
                    self._fail(head_too_large())

    def resume(self) -> None:
        """Go on with HTTP, after an upgrade that did not happen. While events wait, its turn has not come."""
        if not self.events:
            self._restart()

    def _restart(self) -> None:
        rest, self.rest = self.rest, None
        if rest is not None:
            self._parser = self._parser_type(self)
            self.feed(rest)

    def close(self) -> None:
        """The parser refers back to this object, so without this both would wait for the collector."""
        self._parser = None

    def _fail(self, failure: Failure) -> None:
        self._parser = None
        self.events.append(failure)

    def _switch(self, rest: bytes) -> None:
        self.rest, self._parser, head = rest, None, self._head
        if head and head.method not in (b"", b"CONNECT") and head.announces_body:
            # httptools skips the body of a request that offers an upgrade, so it is read again without the offer.
            self.events.pop()
            self.events.pop()
            lines = b"".join(b"%s: %s\r\n" % header for header in head.headers if header[0].lower() != b"upgrade")
            self.rest = b"%s %s HTTP/%s\r\n%s\r\n%s" % (head.method, head.target, head.version.encode(), lines, rest)
            self._restart()

    # The parser's callbacks.

    def on_message_begin(self) -> None:
        self.is_inside_message = True

    def on_url(self, part: bytes) -> None:
        self._target += part

    on_status = on_url

    def on_header(self, name: bytes, value: bytes) -> None:
        self._size += len(name) + len(value) + 4
        if self._size > MAX_HEAD_BYTES:
            raise head_too_large()
        self._headers.append((name, value.strip(b" \t")))

    def on_headers_complete(self) -> None:
        if self._size + len(self._target) > MAX_HEAD_BYTES:
            raise head_too_large()
        parser = self._parser
        values: dict[bytes, bytes] = {}
        for name, value in self._headers:
            key = name.lower()
            values[key] = values[key] + b"," + value if key in values else value
        head = Head(parser.get_http_version(), self._headers, values, target=self._target)
        head.keeps_alive, head.upgrades = parser.should_keep_alive(), parser.should_upgrade()
        if self._parser_type is httptools.HttpRequestParser:
            head.method = parser.get_method()
        else:
            head.status = parser.get_status_code()
        _check(head)
        self._head, self._target, self._headers, self._size, self._held = head, b"", [], 0, 0
        self.events.append(head)

    def on_body(self, data: bytes) -> None:
        self._held = 0
        if self.events and isinstance(last := self.events[-1], bytearray):
            last += data
        else:
            self.events.append(bytearray(data))

    def on_message_complete(self) -> None:
        self.events.append(End(self._headers))
        self.is_inside_message, self._headers, self._size, self._held = False, [], 0, 0


def response_reader() -> Reader:
    return Reader(httptools.HttpResponseParser)


def _check(head: Head) -> None:
    """Refuse what two servers could frame differently. llhttp has refused the rest of that kind."""
    if head.version not in ("1.1", "1.0"):
        raise Failure(505, "bad_request", "HTTP Version Not Supported: the relay speaks HTTP/1.0 and 1.1")
    coding = head.values.get(b"transfer-encoding")
    if coding is not None and (
        coding.lower() != b"chunked" or head.version == "1.0" or b"content-length" in head.values
    ):
        raise bad_request("ambiguous framing; send Content-Length or, in HTTP/1.1, Transfer-Encoding: chunked")
    if head.method == b"CONNECT" and head.announces_body:
        raise bad_request("ambiguous framing; CONNECT takes no body")
    if head.method and b"," in head.values.get(b"host", b""):
        raise bad_request("more than one Host")


_HEAD_END = re.compile(rb"\n\r?\n")
_START = b"HTTP/1."


class NoAnswer(Failure):
    """The next hop hung up without a byte."""


async def read_head(server: Channel, reader: Reader, data: bytes, route: Route, deadline: float) -> tuple[Head, bytes]:
    """A response's head, and the bytes after it. `data` has been read already.

    The parser gets the head alone, since only the request tells whether a body follows.
    """
    searched = 0
    while not (end := _HEAD_END.search(data, searched)):
        if not _START.startswith(data[: len(_START)]) or len(data) > MAX_HEAD_BYTES:
            raise bad_response(route.peer, "not HTTP, or too long a head")
        searched = max(len(data) - 2, 0)
        try:
            if not (more := await server.receive(deadline)):
                raise ConnectionResetError
        except TimeoutError:
            raise timed_out(f"Waiting For {route.peer}") from None
        except OSError as error:
            kind = Failure if data else NoAnswer
            raise kind(502, "bad_response", f"No Answer From {route.peer}: {cause_of(error)}") from None
        data += more
    reader.feed(data[: end.end()])
    head = reader.events.popleft() if reader.events else None
    if not isinstance(head, Head) or head.status < 100:
        raise bad_response(route.peer, "malformed or ambiguous HTTP")
    return head, data[end.end() :]


def refusal_in(head: Head, route: Route) -> Failure:
    error = head.values.get(b"x-squid-error", b"")
    return upstream_refusal(
        head.status, error, route.next_hop, route.destination, sent_credentials=bool(route.credentials_header)
    )
