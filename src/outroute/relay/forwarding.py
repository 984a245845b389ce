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


def connect_request(head: Head, route: Route, via: bytes, authorization: bytes, *, keep_alive: bool = False) -> bytes:
    """`via` is this relay's name, by which it knows a request that comes back."""
    start = b"CONNECT %s HTTP/1.1\r\nHost: %s\r\n" % (route.authority, route.authority)
    return start + _own_request_fields(head, via, authorization, keep_alive=keep_alive)


def challenge_request(head: Head, route: Route, path: bytes, via: bytes, authorization: bytes) -> bytes:
    """Asks for NTLM's challenge. It is a HEAD, since a proxy that wants no credentials passes it on."""
    url = _url(route, path.partition(b"?")[0])
    start = b"HEAD %s HTTP/1.1\r\nHost: %s\r\n" % (url, route.authority)
    return start + _own_request_fields(head, via, authorization, keep_alive=True)


def onward_request(head: Head, route: Route, path: bytes, via: bytes, authorization: bytes = b"") -> bytes:
    target = _url(route, path) if route.is_proxied else path or (b"*" if head.method == b"OPTIONS" else b"/")
    # The URL's host decided the route, so it replaces whatever Host said.
    start = b"%s %s HTTP/1.1\r\nHost: %s\r\n" % (head.method, target, route.authority)
    own = _authorization(authorization) + (_CHUNKED if head.is_chunked else _length(head)) + _upgrade(head)
    if hops := forwards_left(head):
        own += b"Max-Forwards: %d\r\n" % (hops - 1)
    return b"%s%s%s%s\r\n" % (start, _end_to_end(head, b"max-forwards" if hops else b""), own, _via(head, via))


def forwards_left(head: Head) -> int | None:
    """RFC 9110, 7.6.2. At 0, the relay is the one to answer."""
    hops = head.values.get(b"max-forwards", b"")
    return int(hops) if head.method in (b"OPTIONS", b"TRACE") and hops.isdigit() and len(hops) < 20 else None


def onward_response(head: Head, via: bytes, *, chunked: bool, connection: bytes = b"") -> bytes:
    own = (_CHUNKED if chunked else _length(head)) + _upgrade(head)
    own = b"Transfer-Encoding: %s, chunked\r\n" % head.codings if head.codings else own
    own += b"Connection: %s\r\n" % connection if connection else b""
    return b"HTTP/1.1 %d %s\r\n%s%s%s\r\n" % (head.status, head.target, _end_to_end(head), _via(head, via), own)


def framed(event: bytes | End, *, chunked: bool) -> bytes:
    if isinstance(event, End):
        trailers = (header for header in event.trailers if header[0].lower() not in _NOT_PASSED)
        return b"0\r\n%s\r\n" % _lines(trailers) if chunked else b""
    return b"%x\r\n%s\r\n" % (len(event), event) if chunked and event else event


def _url(route: Route, path: bytes) -> bytes:
    return b"%s://%s%s" % (route.destination.scheme.encode(), route.authority, path)


def _own_request_fields(head: Head, via: bytes, authorization: bytes, *, keep_alive: bool) -> bytes:
    passed = _lines([(name, value) for name, value in head.headers if name.lower() in (b"via", b"user-agent")])
    connection = b"Proxy-Connection: keep-alive\r\n" if keep_alive else b""
    return b"%s%s%sVia: 1.1 %s\r\n\r\n" % (_authorization(authorization), connection, passed, via)


def _authorization(value: bytes) -> bytes:
    return b"Proxy-Authorization: %s\r\n" % value if value else b""


def _via(head: Head, via: bytes) -> bytes:
    return b"Via: %s %s\r\n" % (head.version.encode(), via)


def _end_to_end(head: Head, rewritten: bytes = b"") -> bytes:
    dropped = _NOT_PASSED.union(head.words(b"connection"), [rewritten])
    return _lines(header for header in head.headers if header[0].lower() not in dropped)


def _length(head: Head) -> bytes:
    return b"" if head.length is None else b"Content-Length: %d\r\n" % head.length


def _upgrade(head: Head) -> bytes:
    protocol = head.values.get(b"upgrade")
    return b"Connection: Upgrade\r\nUpgrade: %s\r\n" % protocol if head.upgrades and protocol else b""


def _lines(headers: Iterable[Header]) -> bytes:
    return b"".join([b"%s: %s\r\n" % header for header in headers])
