"""Fuzz the request parsing. h11, a parser that shares no code with it, reads back what would be forwarded."""

import contextlib

import h11
from hypothesis import given, settings
from hypothesis import strategies as st

from outroute.relay.failures import Failure
from outroute.relay.forwarding import framed, onward_request
from outroute.relay.limits import MAX_HEAD_BYTES
from outroute.relay.messages import End, Head, Reader
from outroute.relay.rules import Rules
from outroute.routing.proxies import Proxies
from outroute.routing.router import Router

RULES = Rules(Router(Proxies()))
SEEDS = [
    b"GET http://a.example/p?q HTTP/1.1\r\nHost: a.example\r\nConnection: keep-alive, X\r\nX: 1\r\n\r\n",
    b"POST http://a.example:81 HTTP/1.1\r\nContent-Length: 5\r\nY: 2\r\n\r\nhello",
    b"PUT http://[fd12::1] HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2;e=1\r\nhe\r\n3\r\nllo\r\n0\r\nT: 1\r\n\r\n",
    b"POST http://a.example/ HTTP/1.1\r\nConnection: upgrade\r\nUpgrade: h2c\r\nContent-Length: 2\r\n\r\nhi",
    b"GET http://a.example/ HTTP/1.1\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n",
    b"CONNECT a.example:443 HTTP/1.1\r\nHost: a.example:443\r\n\r\n",
]
TOKENS = [
    *(
        b"\r",
        b"\n",
        b"\r\n",
        b" ",
        b"\t",
        b"\0",
        b":",
        b",",
        b";",
        b"@",
        b"#",
        b"\\",
        b"\x7f",
        b"\xff",
        b"0",
        b"-",
        b"f" * 17,
    ),
    *(b"Content-Length: 3\r\n", b"Transfer-Encoding: chunked\r\n", b"Connection: content-length\r\n", b"Host: b\r\n"),
]
LONGER = settings(max_examples=settings().max_examples * 4)


@st.composite
def streams(draw):
    """A few good requests, with pieces cut out and put in. Half of the changes start a line."""
    data = b"".join(draw(st.lists(st.sampled_from(SEEDS), min_size=1, max_size=3)))
    for _ in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, len(data)))
        at = data.find(b"\n", at) + 1 if draw(st.booleans()) else at
        piece = draw(st.sampled_from(TOKENS) | st.binary(max_size=3))
        data = data[:at] + piece + data[at + draw(st.sampled_from([0, 0, 1, 4])) :]
    return data


def requests_in(*pieces):
    """Each whole request as its head and the events of its body."""
    reader, whole, current = Reader(), [], []
    for piece in pieces:
        reader.feed(piece)
        while reader.events:
            current.append(event := reader.events.popleft())
            if isinstance(event, Failure):
                assert event.phrase.isprintable()
                return whole
            if isinstance(event, End):
                whole.append((current[0], current[1:]))
                if current[0].method == b"CONNECT":
                    return whole
                current = []
                reader.resume()
    return whole


def body_of(events):
    return b"".join(event for event in events if isinstance(event, bytes))


@LONGER
@given(streams(), st.integers(1, 40))
def test_the_split_into_packets_changes_nothing(data, size):
    def summary(requests):
        return [(head.method, head.target, head.headers, body_of(events)) for head, events in requests]

    pieces = [data[at : at + size] for at in range(0, len(data), size)]
    assert summary(requests_in(*pieces)) == summary(requests_in(data))


@LONGER
@given(streams())
def test_what_is_forwarded_reads_as_that_one_request(data):
    for head, events in requests_in(data):
        with contextlib.suppress(Failure):
            if head.method == b"CONNECT":
                assert RULES.for_tunnel(head.target).authority.decode().isprintable()
                continue
            route, path = RULES.for_url(head.target)
            wire = onward_request(head, route, path, b"relay")
            wire += b"".join(framed(event, chunked=head.is_chunked) for event in events)
            server = h11.Connection(h11.SERVER)
            server.receive_data(wire)
            request, body = server.next_event(), b""
            while not isinstance(event := server.next_event(), h11.EndOfMessage):
                body += event.data
            assert (request.method, dict(request.headers)[b"host"]) == (head.method, route.authority)
            assert (body, server.trailing_data[0]) == (body_of(events), b"")


def test_the_seeds_are_all_accepted():
    assert [body_of(events) for _, events in requests_in(b"".join(SEEDS))] == [b"", b"hello", b"hello", b"hi", b"", b""]


@given(st.sampled_from(SEEDS), st.data())
def test_nothing_but_a_body_can_be_endless(seed, data):
    reader = Reader()
    reader.feed(seed[: data.draw(st.integers(0, len(seed) - 1))])
    filler = data.draw(st.sampled_from([b"a", b" ", b"\r\n", b"X: y\r\n"])) * 4096
    for _ in range(2 * MAX_HEAD_BYTES // len(filler) + 1):
        reader.feed(filler)
    assert reader.rest is not None or not isinstance(reader.events[-1], Head)
