"""Tunnels and plain HTTP through a real relay, with splice and without."""

import base64
import os
import re
import socket
import threading

import pytest

from tests.lab.node import wait_for
from tests.relay.harness import (
    CLOUD,
    PATIENCE,
    Server,
    closed_port,
    echo,
    echoes,
    read_all,
    read_exactly,
    read_head,
    read_until,
    reset,
    status_of,
)
from tests.support import PASSWORD

CREDENTIALS = b"Proxy-Authorization: Basic " + base64.b64encode(f"alice:{PASSWORD}".encode())
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


def replying(*replies, seen=None):
    """A server that answers each head with the next reply, and then closes."""

    def handle(sock):
        for reply in replies:
            head = read_head(sock)
            if seen is not None:
                seen.append(head)
            sock.sendall(reply)

    return Server(handle)


def request(server, *headers, method="GET", path="/", version="1.1"):
    return "\r\n".join([f"{method} {server.url}{path} HTTP/{version}", *headers, "", ""]).encode()


def test_a_listed_host_goes_upstream_with_the_credentials_and_any_other_direct(relay, upstream, origin):
    with relay.tunnel(f"{CLOUD}:443") as listed, relay.tunnel(origin.address) as other:
        assert echoes(listed, os.urandom(3_000_000))
        assert echoes(other, os.urandom(3_000_000))
    [head] = upstream.heads
    assert head.startswith(f"CONNECT {CLOUD}:443 HTTP/1.1\r\n".encode())
    assert CREDENTIALS in head
    relay.wait_for_log(f'destination={CLOUD}:443 route=proxy upstream={upstream.address} reason="only has `{CLOUD}`"')
    relay.wait_for_log(f'destination={origin.address} route=direct reason="no `only` entry matches"')
    assert relay.metric('requests_total{route="proxy",outcome="ok"}') >= 1
    assert relay.metric('bytes_total{direction="received"}') >= 6_000_000


def test_bytes_that_come_with_either_head_are_kept(relay, upstream):
    def greet(sock, _):
        sock.sendall(b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\nbanner")
        echo(sock)

    upstream.answer = greet
    with relay.tunnel(f"{CLOUD}:22", early=b"hello") as sock:
        assert read_exactly(sock, 11) == b"bannerhello"


def test_half_close_works_in_both_directions(relay):
    heard = []

    def speak_first(sock):
        sock.sendall(b"all I have")
        sock.shutdown(socket.SHUT_WR)
        heard.append(read_all(sock))

    with Server(lambda sock: sock.sendall(read_all(sock)[::-1])) as late, relay.tunnel(late.address) as sock:
        sock.sendall(data := os.urandom(500_000))
        sock.shutdown(socket.SHUT_WR)
        assert read_all(sock) == data[::-1]
    with Server(speak_first) as early, relay.tunnel(early.address) as sock:
        assert read_all(sock) == b"all I have"
        sock.sendall(b"still open")
    assert wait_for(lambda: heard, "the server") == [b"still open"]


def test_a_reset_is_not_passed_off_as_the_end(relay):
    with Server(lambda sock: (sock.recv(1), reset(sock))) as server, relay.tunnel(server.address) as sock:
        sock.sendall(b"x")
        with pytest.raises(ConnectionResetError):
            read_all(sock)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (b"HTTP/1.1 407 No\r\nProxy-Authenticate: NTLM\r\n\r\n", "407 Upstream Proxy {} Requires Authentication: it"),
        (b"HTTP/1.1 500 No\r\nX-Squid-Error: ERR_CANNOT_FORWARD 0\r\n\r\n", "503 DNS Lookup Failed: Upstream Proxy {}"),
        (b"HTTP/1.1 403 No\r\n\r\n", f"403 Forbidden: Upstream Proxy {{}} does not admit {CLOUD}:443"),
        (b"HTTP/1.1 503 No\r\nX-Squid-Error: ERR_DNS_FAIL 0\r\n\r\n", "503 DNS Lookup Failed: Upstream Proxy {}"),
        (b"HTTP/1.1 302 Portal\r\n\r\n", f"502 Upstream Proxy {{}} Did Not Reach {CLOUD}:443: it answered 302"),
        (b"SSH-2.0-OpenSSH\r\n", "502 Bad Response From Upstream Proxy {}: not HTTP"),
        (b"", "502 No Answer From Upstream Proxy {}"),
    ],
)
def test_the_reason_phrase_names_what_the_upstream_did(relay, upstream, answer, expected):
    upstream.answer = lambda sock, _: sock.sendall(answer)
    assert relay.status(f"{CLOUD}:443").startswith(expected.format(upstream.address))


def test_a_dead_destination_and_a_loop_are_named(relay):
    with closed_port() as dead:
        assert relay.status(dead) == f"502 Destination {dead} Is Unreachable: connection refused"
    assert relay.status(f"127.0.0.1:{relay.port}").startswith("508 Loop Detected")


def test_an_origin_gets_no_credentials_and_no_hop_headers(relay, upstream):
    seen = []
    own = {"Proxy-Authorization": "Basic b3du", "Connection": "X-Hop", "X-Hop": "1", "X-End": "2", "Host": "liar"}
    with replying(OK, seen=seen) as server, relay.http() as client:
        client.request("GET", f"http://{CLOUD}/sdk?token=hush", headers=own)
        assert client.getresponse().read() == b"upstream"
        client.request("GET", f"{server.url}?q", headers=own)
        assert client.getresponse().read() == b"ok"
    assert upstream.heads[0].startswith(f"GET http://{CLOUD}/sdk?token=hush HTTP/1.1\r\nHost: {CLOUD}\r\n".encode())
    assert CREDENTIALS in upstream.heads[0]
    assert b"b3du" not in upstream.heads[0]
    assert seen[0].startswith(f"GET /?q HTTP/1.1\r\nHost: {server.address}\r\n".encode())
    assert b"X-End: 2" in seen[0]
    assert not any(word in seen[0] for word in (b"Proxy-", b"X-Hop", b"liar"))
    relay.wait_for_log(f"method=GET status=200 destination={server.address}")
    assert "hush" not in relay.log


def test_the_credentials_cannot_be_read_back(relay, upstream):
    page = b"HTTP/1.1 503 No\r\nX-Squid-Error: ERR_CONNECT_FAIL 111\r\n\r\n"
    upstream.answer = lambda sock, head: sock.sendall(page + head)
    answer = relay.ask(f"GET http://{CLOUD}/ HTTP/1.1\r\n\r\n".encode())
    assert status_of(answer).endswith("it answered 503 ERR_CONNECT_FAIL")
    assert CREDENTIALS not in answer
    assert status_of(relay.ask(f"TRACE http://{CLOUD}/ HTTP/1.1\r\n\r\n".encode())).startswith("405")


def test_both_connections_are_kept_across_every_kind_of_body(relay):
    replies = [
        ("GET", OK, b"ok"),
        ("HEAD", b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n", b""),
        ("GET", b"HTTP/1.1 304 Same\r\nContent-Length: 99\r\n\r\n", b""),
        ("GET", b"HTTP/1.1 204 None\r\n\r\n", b""),
        ("GET", b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n", b""),
        (
            "GET",
            b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n2;x\r\nbc\r\n0\r\nT: 1\r\n\r\n",
            b"abc",
        ),
        ("GET", b"HTTP/1.0 200 OK\r\n\r\nuntil the end", b"until the end"),
    ]
    with replying(*(reply for _, reply, _ in replies)) as server, relay.http() as client:
        client.connect()
        first = client.sock
        for method, _, body in replies:
            client.request(method, server.url)
            assert client.getresponse().read() == body
        assert (client.sock, server.connections) == (first, 1)


def test_pipelined_requests_are_answered_in_order_each_by_its_own_route(relay, upstream):
    with replying(OK) as server:
        second = f"GET http://{CLOUD}/ HTTP/1.1\r\n\r\n".encode()
        answer = relay.ask(request(server) + second + request(server, "Connection: close"))
    assert [part.partition(b"\r\n\r\n")[2] for part in answer.split(b"HTTP/1.1 200")[1:]] == [b"ok", b"upstream", b"ok"]


def test_a_tunnel_may_follow_a_request_in_one_packet(relay, origin):
    connect = f"CONNECT {origin.address} HTTP/1.1\r\n\r\nearly".encode()
    with replying(OK) as server, relay.dial(request(server) + connect) as sock:
        assert read_until(sock, b"early").endswith(b"okHTTP/1.1 200 Connection established\r\n\r\nearly")


def test_an_old_client_gets_no_chunks(relay):
    with replying(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n") as server:
        answer = relay.ask(request(server, version="1.0"))
    assert re.fullmatch(rb"HTTP/1.1 200 OK\r\nVia: 1.1 outroute-\w+\r\nConnection: close\r\n\r\nok", answer)


def test_bodies_stream_both_ways_at_once(relay):
    def converse(sock):
        read_head(sock)
        sock.sendall(b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        echo(sock)

    with Server(converse) as server:
        head = request(server, "Transfer-Encoding: chunked", "Expect: 100-continue", method="POST")
        with relay.dial(head) as sock:
            assert [status_of(read_head(sock)) for _ in range(2)] == ["100 Continue", "200 OK"]
            for piece in (b"3\r\none\r\n", b"3\r\ntwo\r\n", b"0\r\nSum: 3\r\n\r\n"):
                sock.sendall(piece)
                assert read_exactly(sock, len(piece)) == piece


def test_a_large_body_arrives_whole_both_ways(relay):
    body = os.urandom(8_000_000)

    def mirror(sock):
        read_head(sock)
        sock.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(body) + read_exactly(sock, len(body)))

    with Server(mirror) as server, relay.http() as client:
        client.request("PUT", server.url, body)
        assert client.getresponse().read() == body


def test_a_truncated_body_is_not_completed(relay):
    with replying(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n") as server:
        assert relay.ask(request(server)).endswith(b"\r\n\r\n2\r\nok\r\n")


def test_an_upgrade_becomes_a_tunnel_and_a_declined_one_stays_http(relay):
    offer = ("Connection: Upgrade", "Upgrade: websocket")

    def decline_then_accept(sock):
        read_head(sock)
        sock.sendall(OK)
        if b"Upgrade: websocket" in read_head(sock):
            sock.sendall(b"HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\nfirst")
            echo(sock)

    with Server(decline_then_accept) as server, relay.dial(request(server, *offer)) as sock:
        read_until(sock, b"ok")
        sock.sendall(request(server, *offer) + b"early")
        assert b"Upgrade: websocket" in read_head(sock)
        assert read_exactly(sock, 10) == b"firstearly"
        assert echoes(sock, os.urandom(100_000))


def test_the_body_of_a_request_that_offers_an_upgrade_is_not_lost(relay):
    def mirror(sock):
        read_head(sock)
        sock.sendall(b"HTTP/1.1 200 OK\r\n\r\n" + read_exactly(sock, 4))

    with Server(mirror) as server, relay.http() as client:
        client.request("POST", server.url, b"body", {"Connection": "Upgrade", "Upgrade": "h2c"})
        assert client.getresponse().read() == b"body"


def test_a_server_learns_that_its_client_has_gone(relay):
    asked, gone = threading.Event(), threading.Event()
    with Server(lambda sock: (read_head(sock), asked.set(), sock.recv(1), gone.set())) as server:
        with relay.dial(request(server)):
            assert asked.wait(PATIENCE)
        assert gone.wait(PATIENCE)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (["Content-Length: 4", "Transfer-Encoding: chunked"], "400"),
        (["Transfer-Encoding: chunked", "Content-Length: 4"], "400"),
        (["Content-Length: 4", "Content-Length: 5"], "400"),
        (["Content-Length: +4"], "400"),
        (["Content-Length : 4"], "400"),
        (["Transfer-Encoding: gzip, chunked"], "400"),
        (["Transfer-Encoding: chunked", "Transfer-Encoding: chunked"], "400"),
        (["Transfer-Encoding: xchunked"], "400"),
        (["Transfer-Encoding:"], "400"),
        (["X: a\nContent-Length: 4"], "400"),
        (["X: a", " Content-Length: 4"], "400"),
        (["Host: a", "Host: b"], "400"),
        (["X: " + "a" * 70_000], "431"),
        (["X: a"] * 20_000, "431"),
    ],
    ids=lambda value: repr(value)[:50],
)
def test_an_ambiguous_or_huge_head_reaches_nobody(relay, headers, status):
    with replying(OK) as server:
        assert status_of(relay.ask(request(server, *headers, method="POST") + b"0\r\n\r\n")).startswith(status)
        assert server.connections == 0


def test_its_own_pages(relay, work):
    assert work.run("relay", "--check", f"127.0.0.1:{relay.port}").exit_code == 0
    with closed_port() as dead:
        result = work.run("relay", "--check", dead)
    assert (result.exit_code, result.stderr) == (1, f"No healthy relay on {dead}: connection refused.\n")
    assert b"# TYPE outroute_relay_requests_total counter" in relay.ask(b"GET /metrics HTTP/1.0\r\n\r\n")
    assert status_of(relay.ask(b"GET /other HTTP/1.1\r\n\r\n")).startswith("400 Bad Request: this is a proxy")
