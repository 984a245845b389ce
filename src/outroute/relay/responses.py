"""Wait for the next hop's response."""

from outroute.relay.channel import Channel
from outroute.relay.failures import Failure, NoAnswer, bad_response, cause_of, timed_out, upstream_refusal
from outroute.relay.limits import MAX_HEAD_BYTES
from outroute.relay.messages import HEAD_END, Body, Head, has_body, parse_response
from outroute.relay.rules import Route

_START = b"HTTP/1."


async def read_head(server: Channel, method: bytes, data: bytes, route: Route, deadline: float) -> tuple[Head, bytes]:
    """The head of a response to `method`, and the bytes after it. `data` has been read already."""
    searched = 0
    while not (end := HEAD_END.search(data := data.lstrip(b"\r\n"), searched)):
        if not _START.startswith(data[: len(_START)]) or len(data) > MAX_HEAD_BYTES:
            raise bad_response(route.peer, "not HTTP, or too long a head")
        searched = max(len(data) - 2, 0)
        data += await _receive(server, route, deadline, Failure if data else NoAnswer)
    try:
        return parse_response(data[: end.end()], method), data[end.end() :]
    except Failure:
        raise bad_response(route.peer, "malformed or ambiguous HTTP") from None


async def ask(server: Channel, request: bytes, route: Route, deadline: float) -> tuple[Head, bytes]:
    """Send a request that has no body. Returns the final response's head, and the bytes after it."""
    try:
        server.queue(request)
        while not server.flush():
            await server.poller.wait(server.poller.when_writable, server.fd, deadline)
    except OSError:
        server.unsent = b""  # Reading tells what became of it.
    method, rest = request.partition(b" ")[0], b""
    while True:
        head, rest = await read_head(server, method, rest, route, deadline)
        if head.status >= 200:
            return head, rest


async def skip_body(server: Channel, head: Head, method: bytes, data: bytes, route: Route, deadline: float) -> None:
    """Make the connection ready for another request."""
    if not (has_body(head, method) and head.announces_body):
        return
    body = Body(head)
    while True:
        try:
            body.decode(data)
        except Failure:
            raise bad_response(route.peer, "malformed or ambiguous HTTP") from None
        if body.end:
            return
        data = await _receive(server, route, deadline, NoAnswer)


async def _receive(server: Channel, route: Route, deadline: float, kind: type[Failure]) -> bytes:
    try:
        if not (data := await server.receive(deadline)):
            raise ConnectionResetError
    except TimeoutError:
        raise timed_out(f"Waiting For {route.peer}") from None
    except OSError as error:
        raise kind(502, "bad_response", f"No Answer From {route.peer}: {cause_of(error)}") from None
    return data


def refusal_in(head: Head, route: Route) -> Failure:
    return upstream_refusal(head.status, head.values.get(b"x-squid-error", b""), route.next_hop, route.destination)
