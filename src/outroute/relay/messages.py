"""HTTP/1 bytes to events (RFC 9112). No I/O.

It takes whatever has one reading, as Go and curl do, and refuses what two programs could frame differently.
Nothing that it tolerates is passed on as it came, since `forwarding` writes every message anew.
"""

import re
from collections import deque
from dataclasses import dataclass, field
from functools import lru_cache

from outroute.relay.failures import Failure, bad_request
from outroute.relay.limits import MAX_HEAD_BYTES

Header = tuple[bytes, bytes]

HEAD_END = re.compile(rb"\n\r?\n")
_REMEMBERED_HEAD_BYTES = 512
_TOKEN = rb"[!#$%&'*+.^_`|~0-9A-Za-z-]+"
_REQUEST_LINE = re.compile(rb"(%s) +([^\x00-\x20\x7f]+) +HTTP/(\d)\.(\d)" % _TOKEN)
_METHOD_SO_FAR = re.compile(rb"%s(?: |\Z)" % _TOKEN)
_STATUS_LINE = re.compile(rb"HTTP/1\.(\d) +([1-9]\d\d)(?:[ \t]+([^\x00\r]*))?")
_REQUEST_FIELD = re.compile(rb"(%s):([^\x00-\x08\x0a-\x1f\x7f]*)" % _TOKEN)
# Section 5.1: a proxy removes the white space before a response's colon.
_RESPONSE_FIELD = re.compile(rb"(%s)[ \t]*:([^\x00\r]*)" % _TOKEN)
_FIELD_WITH_ODD_NAME = re.compile(rb"[ -9;-~]+:[^\x00\r]*")
_FRAMING_FIELD = re.compile(rb"\s*(?:content-length|transfer-encoding)\s*:", re.IGNORECASE)
_CHUNK_SIZE = re.compile(rb"0*([0-9A-Fa-f]{1,15})[ \t]*(?:;[^\x00\r]*)?")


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
    length: int | None = None
    is_chunked: bool = False
    codings: bytes = b""  # A response's transfer codings besides `chunked`.

    def words(self, name: bytes) -> list[bytes]:
        value = self.values.get(name)
        return [] if value is None else [word.strip(b" \t") for word in value.lower().split(b",")]

    @property
    def announces_body(self) -> bool:
        return self.is_chunked or bool(self.length)

    @property
    def keeps_alive(self) -> bool:
        options = self.words(b"connection")
        if b"transfer-encoding" in self.values and b"content-length" in self.values:
            return False
        return b"close" not in options and (self.version == "1.1" or b"keep-alive" in options)

    @property
    def upgrades(self) -> bool:
        return b"upgrade" in self.values and (self.status == 101 or b"upgrade" in self.words(b"connection"))


@dataclass(slots=True)
class End:
    trailers: list[Header]


# Bytes are a piece of the body. Nothing follows a Failure.
Event = Head | bytes | End | Failure


def head_too_large() -> Failure:
    return Failure(431, "bad_request", f"Header Fields Too Large: the limit is {MAX_HEAD_BYTES} bytes")


def _malformed() -> Failure:
    return bad_request("malformed or ambiguous HTTP")


def parse_request(data: bytes) -> Head:
    """`data` is a whole head, with its empty line. Raises Failure."""
    # Either line end, but not both: a bare LF among CRLFs is a line to some and a part of a value to others.
    first, *lines = data.split(b"\r\n" if data.endswith(b"\r\n") else b"\n")
    start = _REQUEST_LINE.fullmatch(first)
    if start is None or len(lines) < 2 or lines.pop() or lines.pop():
        raise _malformed()
    if start[3] != b"1":
        raise Failure(505, "bad_request", "HTTP Version Not Supported: the relay speaks HTTP/1.0 and 1.1")
    headers = _fields(lines, _REQUEST_FIELD)
    values = _by_name(headers)
    head = Head("1.0" if start[4] == b"0" else "1.1", headers, values, start[1], start[2])
    if b"transfer-encoding" in values:
        if head.words(b"transfer-encoding") != [b"chunked"] or head.version == "1.0" or b"content-length" in values:
            raise bad_request("ambiguous framing; send Content-Length or, in HTTP/1.1, Transfer-Encoding: chunked")
        head.is_chunked = True
    elif b"content-length" in values:
        head.length = _length(head)
    if head.method == b"CONNECT" and head.announces_body:
        raise bad_request("ambiguous framing; CONNECT takes no body")
    if b"," in values.get(b"host", b""):
        raise bad_request("more than one Host")
    return head


# A client asks for each tunnel to a host in the very same bytes. No request's Head is ever changed.
_parse_connect = lru_cache(maxsize=128)(parse_request)


def parse_response(data: bytes, method: bytes) -> Head:
    """`data` is a whole head, and `method` that of its request. Raises Failure."""
    first, *lines = data.replace(b"\r\n", b"\n").split(b"\n")[:-2]
    start = _STATUS_LINE.fullmatch(first)
    if start is None:
        raise _malformed()
    headers = _fields(lines, _RESPONSE_FIELD)
    version = "1.0" if start[1] == b"0" else "1.1"
    head = Head(version, headers, _by_name(headers), target=start[3] or b"", status=int(start[2]))
    if has_body(head, method):
        _frame_response(head)
    elif head.status >= 200 and head.status != 204 and _is_number(stated := head.values.get(b"content-length", b"")):
        head.length = int(stated)  # Of the body that a GET would have had.
    return head


def has_body(response: Head, method: bytes) -> bool:
    """Section 6.3. Without one, the framing fields mean nothing."""
    status = response.status
    return not (status < 200 or status in (204, 304) or method == b"HEAD" or (method == b"CONNECT" and status < 300))


def _frame_response(head: Head) -> None:
    codings = [word for word in head.words(b"transfer-encoding") if word not in (b"", b"identity")]
    if codings:
        head.is_chunked = codings[-1] == b"chunked"
        others = codings[:-1] if head.is_chunked else codings
        if head.version == "1.0" or any(word not in (b"gzip", b"x-gzip", b"deflate", b"compress") for word in others):
            raise _malformed()
        head.codings = b", ".join(others)
    elif b"content-length" in head.values:
        head.length = _length(head)


def _length(head: Head) -> int:
    """It may be repeated, with one value."""
    words = head.words(b"content-length")
    if not all(map(_is_number, words)) or len(set(map(int, words))) > 1:
        raise bad_request("ambiguous framing; Content-Length must be one number")
    return int(words[0])


def _is_number(text: bytes) -> bool:
    return text.isdigit() and len(text) < 100 and int(text) < 2**63


def _fields(lines: list[bytes], pattern: re.Pattern[bytes]) -> list[Header]:
    headers: list[Header] = []
    for line in lines:
        if match := pattern.fullmatch(line):
            headers.append((match[1], match[2].strip(b" \t")))
        elif line.startswith((b" ", b"\t")):
            # Section 5.2: a folded line continues the value before it.
            if not headers or _FRAMING_FIELD.match(line) or not pattern.fullmatch(b"x:" + line):
                raise _malformed()
            name, value = headers[-1]
            headers[-1] = (name, b" ".join(filter(None, (value, line.strip(b" \t")))))
        elif pattern is _REQUEST_FIELD or not _FIELD_WITH_ODD_NAME.fullmatch(line):
            raise _malformed()
    return headers


def _by_name(headers: list[Header]) -> dict[bytes, bytes]:
    values: dict[bytes, bytes] = {}
    for name, value in headers:
        key = name.lower()
        values[key] = values[key] + b"," + value if key in values else value
    return values


class Body:
    """Takes the framing off one body. `end` is set once it is whole, and `rest` then holds what came after it."""

    def __init__(self, head: Head) -> None:
        self.end: End | None = None
        self.rest = b""
        self._is_request, self._is_chunked = bool(head.method), head.is_chunked
        self._left = 0 if head.is_chunked else head.length  # Of the body or the chunk. None is until the close.
        self._is_after_chunk = False
        self._trailers: list[bytes] | None = None
        self._trailer_bytes = 0

    def decode(self, data: bytes) -> bytes:
        """Raises Failure."""
        if self._left is None:
            return data
        if not self._is_chunked:
            content, self.rest = data[: self._left], data[self._left :]
            self._left -= len(content)
            self.end = None if self._left else End([])
            return content
        data, at, pieces = self.rest + data, 0, []
        while at < len(data) and not self.end:
            if self._left:
                pieces.append(piece := data[at : at + self._left])
                self._left -= len(piece)
                at += len(piece)
                continue
            line_end = data.find(b"\n", at)
            if self._trailer_bytes + (len(data) if line_end < 0 else line_end) - at > MAX_HEAD_BYTES:
                raise head_too_large()
            if line_end < 0:
                break
            self._take_line(data[at:line_end])
            at = line_end + 1
        self.rest = data[at:]
        return b"".join(pieces)

    def _take_line(self, ended: bytes) -> None:
        line = ended.removesuffix(b"\r")
        if self._is_request and line == ended:
            raise _malformed()
        if self._trailers is not None and line:
            self._trailers.append(line)
            self._trailer_bytes += len(line) + 2
        elif self._trailers is not None:
            self.end = End(_fields(self._trailers, _REQUEST_FIELD if self._is_request else _RESPONSE_FIELD))
        elif self._is_after_chunk and not line:
            self._is_after_chunk = False
        elif not self._is_after_chunk and (size := _CHUNK_SIZE.fullmatch(line)):
            self._left, self._is_after_chunk = int(size[1], 16), True
            self._trailers = None if self._left else []
        else:
            raise _malformed()


class Reader:
    """Feed it a client's bytes, and take from `events`. After a CONNECT or an upgrade, bytes gather in `rest`."""

    __slots__ = ("_body", "_has_failed", "_held", "_may_switch", "events", "rest")

    def __init__(self) -> None:
        self.events: deque[Event] = deque()
        self.rest: bytes | None = None
        self._held = b""  # The start of a head.
        self._body: Body | None = None
        self._may_switch = self._has_failed = False

    @property
    def is_inside_message(self) -> bool:
        return bool(self._held or self._body)

    def feed(self, data: bytes) -> None:
        try:
            while data and self.rest is None and not self._has_failed:
                data = self._read_body(self._body, data) if self._body else self._read_head(data)
        except Failure as failure:
            self._has_failed = True
            self.events.append(failure)
        if self.rest is not None:
            self.rest += data

    def resume(self) -> None:
        """Go on with HTTP, after an upgrade that did not happen. While events wait, its turn has not come."""
        if self.rest is not None and not self.events:
            rest, self.rest = self.rest, None
            self.feed(rest)

    def _read_head(self, data: bytes) -> bytes:
        searched = max(len(self._held) - 2, 0)
        data = self._held + data if self._held else data.lstrip(b"\r\n")
        end = HEAD_END.search(data, searched, MAX_HEAD_BYTES)
        if end is None:
            if data and not _METHOD_SO_FAR.match(data, 0, 100):
                raise _malformed()  # Such as TLS, which would never send an empty line.
            if len(data) >= MAX_HEAD_BYTES:
                raise head_too_large()
            self._held = data
            return b""
        text = data[: end.end()]
        is_small_connect = len(text) < _REMEMBERED_HEAD_BYTES and text.startswith(b"CONNECT ")
        self._held, head = b"", (_parse_connect if is_small_connect else parse_request)(text)
        self.events.append(head)
        self._may_switch = head.method == b"CONNECT" or head.upgrades
        if head.announces_body:
            self._body = Body(head)
        else:
            self._finish(End([]))
        return data[end.end() :]

    def _read_body(self, body: Body, data: bytes) -> bytes:
        if content := body.decode(data):
            self.events.append(content)
        if body.end is None:
            return b""
        self._finish(body.end)
        return body.rest

    def _finish(self, end: End) -> None:
        self.events.append(end)
        self._body, self.rest = None, b"" if self._may_switch else None
