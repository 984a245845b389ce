"""What works without the relay works through it, and the credentials never come back to a client."""

import contextlib
import gzip
import re
from pathlib import Path
from urllib.parse import quote_from_bytes

import pytest

from tests.lab.node import wait_for
from tests.relay.harness import CLOUD, RelayProcess, Server, cloud_policy, read_head, status_of
from tests.relay.test_faults import fill

OK = b"HTTP/1.1 200 OK\r\n"
GET = f"GET http://{CLOUD}/ HTTP/1.1\r\nConnection: close\r\n\r\n".encode()


@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.1 200 OK\nContent-Length: 5\n\nhello",
        b"HTTP/1.1 200\r\nContent-Length: 5, 5\r\nContent-Length: 05\r\n\r\nhello",
        b"\r\nHTTP/1.2  200 OK\r\nContent-Length : 5\r\nOdd Name: x\r\nX: a\r\n\tb \x01\xff\r\n\r\nhello",
        OK + b"Transfer-Encoding: identity\r\nContent-Length: 5\r\n\r\nhello and more",
        OK + b"Content-Length: 1\r\nTransfer-Encoding: Chunked\r\n\r\n05 \nhello\n0\n\n",
    ],
)
def test_an_answer_with_one_reading(relay, upstream, answer):
    upstream.answer = lambda sock, _: sock.sendall(answer)
    with relay.http() as client:
        client.request("GET", f"http://{CLOUD}/")
        response = client.getresponse()
        assert (response.status, response.read()) == (200, b"hello")
        assert " outroute-" in response.headers["Via"]


@pytest.mark.parametrize(
    "answer",
    [
        OK + b"Content-Length: 5\r\nContent-Length: 4\r\n\r\nhello",
        OK + b"Content-Length: -5\r\n\r\n",
        OK + b"X: a\rContent-Length: 5\r\n\r\n",
        OK + b"Transfer-Encoding: chunked, chunked\r\n\r\n",
        b"HTTP/1.0 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
    ],
)
def test_an_answer_with_two_readings(relay, upstream, answer):
    upstream.answer = lambda sock, _: sock.sendall(answer)
    assert status_of(relay.ask(GET)).startswith("502 Bad Response")


def test_the_framing_of_an_answer_to_connect_means_nothing(relay, upstream):
    upstream.answer = lambda sock, _: sock.sendall(OK + b"Content-Length: x\r\nTransfer-Encoding: chunked\r\n\r\n")
    assert relay.status(f"{CLOUD}:443").startswith("200")


@pytest.mark.parametrize(
    ("sent", "forwarded"),
    [
        ("LIST {}/a HTTP/1.1\r\n\r\n", "LIST {}/a HTTP/1.1\r\n"),
        ("GET {}/?q=Zürich|{{}} HTTP/1.1\r\n\r\n", "GET {}/?q=Zürich|{{}} HTTP/1.1\r\n"),
        ("\r\nGET {}/ HTTP/1.1\nX: a\n b\n\n", "\r\nX: a b\r\n"),
        ("PUT {}/ HTTP/1.1\r\nContent-Length: 0\r\nContent-Length: 0\r\n\r\n", "\r\nContent-Length: 0\r\nVia"),
        ("OPTIONS {}/ HTTP/1.1\r\nMax-Forwards: 3\r\n\r\n", "\r\nMax-Forwards: 2\r\n"),
    ],
)
def test_a_request_with_one_reading(relay, upstream, sent, forwarded):
    with relay.dial(sent.format(f"http://{CLOUD}").encode()) as sock:
        assert status_of(read_head(sock)) == "200 OK"
    assert forwarded.format(f"http://{CLOUD}").encode() in upstream.heads[0]


@pytest.mark.parametrize("method", ["OPTIONS", "TRACE"])
def test_the_last_hop_answers_itself(relay, upstream, method):
    assert status_of(relay.ask(f"{method} http://{CLOUD}/ HTTP/1.1\r\nMax-Forwards: 0\r\n\r\n".encode())) == "200 OK"
    assert upstream.heads == []


def in_chunks(head):
    return b"".join(b"1\r\n%c\r\n" % byte for byte in head) + b"0\r\n\r\n"


@pytest.mark.parametrize(
    "page",
    [
        lambda head: b"HTTP/1.1 503 No\r\n\r\n" + head,
        lambda head: b"HTTP/1.1 403 No\r\n\r\n" + quote_from_bytes(head).encode(),
        lambda head: b"HTTP/1.1 502 No\r\nContent-Encoding: gzip\r\n\r\n" + gzip.compress(head),
        lambda head: b"HTTP/1.1 502 No\r\nContent-Encoding: br\r\n\r\nunreadable",
        lambda head: b"HTTP/1.1 500 No\r\nTransfer-Encoding: chunked\r\n\r\n" + in_chunks(head),
        lambda head: b"HTTP/1.1 302 Portal\r\nLocation: /?%s\r\n\r\n" % quote_from_bytes(head).encode(),
        lambda head: OK + b"\r\n" + head,
    ],
    ids=["plain", "escaped", "gzip", "brotli", "chunked", "in a field", "with 200"],
)
def test_a_page_that_quotes_the_credentials_is_withheld(relay, upstream, page):
    upstream.answer = lambda sock, head: sock.sendall(page(head))
    assert "Page Withheld" in status_of(relay.ask(GET))


def test_a_late_quote_cuts_the_page_off_and_a_servers_own_error_page_passes(relay, upstream):
    upstream.answer = lambda sock, head: sock.sendall(OK + b"\r\n" + b" " * 200_000 + head)
    answer = relay.ask(GET)
    assert re.search(rb"Basic (\S+)", upstream.heads[0])[1] not in answer
    assert not answer.endswith(b"0\r\n\r\n")
    upstream.answer = lambda sock, _: sock.sendall(b"HTTP/1.1 404 No\r\nContent-Length: 7\r\n\r\nno such")
    assert relay.ask(GET).endswith(b"no such")


def test_a_full_relay_is_healthy(tmp_path, upstream, origin):
    with (
        RelayProcess(tmp_path, cloud_policy(upstream.url), "--max-connections=1") as relay,
        relay.tunnel(origin.address),
        contextlib.ExitStack() as silent,
    ):
        for _ in range(40):
            silent.enter_context(relay.dial())
        assert status_of(relay.ask(b"GET /healthz HTTP/1.1\r\n\r\n")) == "200 OK"
        assert relay.status(origin.address).startswith("503 Relay Overloaded")


@pytest.mark.parametrize("is_tunnel", [True, False], ids=["tunnel", "plain"])
def test_stalled_downloads_hold_little(tmp_path, upstream, is_tunnel):
    count, stalled = 100, []

    def flood(sock):
        read_head(sock)
        sock.sendall(OK + b"\r\n")
        stalled.append(len(fill(sock)))
        sock.settimeout(None)
        sock.recv(1)

    def kilobytes():
        return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{relay.process.pid}/status").read_text())[1])

    with (
        Server(flood) as server,
        RelayProcess(tmp_path, cloud_policy(upstream.url)) as relay,
        contextlib.ExitStack() as clients,
    ):
        request, before, at_rest = f"GET {server.url} HTTP/1.1\r\n\r\n".encode(), kilobytes(), relay.descriptors()
        for _ in range(count):
            clients.enter_context(relay.tunnel(server.address, request) if is_tunnel else relay.dial(request))
        wait_for(lambda: len(stalled) == count, "every download to stall")
        assert (kilobytes() - before) / count < 60
        # Each pipe would hold up to a megabyte of the kernel's.
        assert relay.descriptors() - at_rest < 2 * count + 40
