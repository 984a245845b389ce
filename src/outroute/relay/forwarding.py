"""What the relay writes for what it has read. It frames every message itself. No I/O."""

from collections.abc import Iterable

from outroute.relay.messages import End, Head, Header
from outroute.relay.rules import Route

ESTABLISHED = b"HTTP/1.1 200 Connection established\r\n\r\n"
# These concern one hop alone, or are written anew.
_NOT_PASSED = frozenset(
    (
        *(b"connection", b"proxy-connection", b"keep-alive", b"te", b"upgrade"),
        *(b"proxy-authorization", b"proxy-authenticate", b"proxy-authentication-info"),
        *(b"host", b"content-length", b"transfer-encoding"),
    )
)
_CHUNKED = b"Transfer-Encoding: chunked\r\n"


def connect_request(head: Head, route: Route, via: bytes) -> bytes:
    """`via` is this relay's name, by which it knows a request that comes back."""
    passed = [(name, value) for name, value in head.headers if name.lower() in (b"via", b"user-agent")]
    start = b"CONNECT %s HTTP/1.1\r\nHost: %s\r\n" % (route.authority, route.authority)
    return b"%s%s%sVia: 1.1 %s\r\n\r\n" % (start, route.credentials_header, _lines(passed), via)


def onward_request(head: Head, route: Route, path: bytes, via: bytes) -> bytes:
    if route.is_proxied:
        target = b"%s://%s%s" % (route.destination.scheme.encode(), route.authority, path)
    else:
        target = path or (b"*" if head.method == b"OPTIONS" else b"/")
    # The URL's host decided the route, so it replaces whatever Host said.
    start = b"%s %s HTTP/1.1\r\nHost: %s\r\n" % (head.method, target, route.authority)
    framing = _CHUNKED if head.is_chunked else _length(head)
    own = b"%s%s%sVia: %s %s\r\n" % (route.credentials_header, framing, _upgrade(head), head.version.encode(), via)
    return b"%s%s%s\r\n" % (start, _end_to_end(head), own)


def onward_response(head: Head, *, chunked: bool, connection: bytes = b"") -> bytes:
    own = (_CHUNKED if chunked else _length(head)) + _upgrade(head)
    own += b"Connection: %s\r\n" % connection if connection else b""
    return b"HTTP/1.1 %d %s\r\n%s%s\r\n" % (head.status, head.target, _end_to_end(head), own)


def framed(event: bytearray | End, *, chunked: bool) -> bytes:
    if isinstance(event, End):
        trailers = (header for header in event.trailers if header[0].lower() not in _NOT_PASSED)
        return b"0\r\n%s\r\n" % _lines(trailers) if chunked else b""
    return b"%x\r\n%s\r\n" % (len(event), event) if chunked and event else bytes(event)


def _end_to_end(head: Head) -> bytes:
    dropped = _NOT_PASSED.union(word.strip() for word in head.values.get(b"connection", b"").lower().split(b","))
    return _lines(header for header in head.headers if header[0].lower() not in dropped)


def _length(head: Head) -> bytes:
    length = head.values.get(b"content-length")
    return b"" if length is None else b"Content-Length: %s\r\n" % (length.lstrip(b"0") or b"0")


def _upgrade(head: Head) -> bytes:
    protocol = head.values.get(b"upgrade")
    return b"Connection: Upgrade\r\nUpgrade: %s\r\n" % protocol if head.upgrades and protocol else b""


def _lines(headers: Iterable[Header]) -> bytes:
    return b"".join([b"%s: %s\r\n" % header for header in headers])
