"""Read what the next hop answers."""

import re

from outroute.relay.channel import Channel
from outroute.relay.failures import Failure, bad_response, cause_of, timed_out, upstream_refusal
from outroute.relay.limits import MAX_HEAD_BYTES
from outroute.relay.messages import Head, Reader
from outroute.relay.rules import Route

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
    return upstream_refusal(head.status, error, route.next_hop, route.destination, sent_login=bool(route.login_header))
