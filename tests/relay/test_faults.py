"""Whatever befalls one connection, the others lose no byte and the relay no descriptor."""

import contextlib
import os
import random
import resource
import socket
import subprocess
import sys
import threading

import pytest

from tests.lab.node import wait_for
from tests.relay.bystanders import bystanders
from tests.relay.harness import (
    CLOUD,
    RelayProcess,
    Server,
    Upstream,
    closed_port,
    cloud_policy,
    echoes,
    read_all,
    read_exactly,
    read_head,
    reset,
    status_of,
)

FLOODING_PROXY = """
import socket
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
sock = server.accept()[0]
sock.recv(4096)
sock.sendall(b"HTTP/1.1 200 OK\\r\\n\\r\\n")
for _ in range(4096):
    sock.sendall(bytes(range(256)) * 256)
"""


def fill(sock):
    """Send until every buffer on the way is full. Returns what was sent."""
    sent, block = bytearray(), os.urandom(2**16)
    sock.settimeout(0.3)
    with contextlib.suppress(TimeoutError):
        while len(sent) < 2**28:
            sent += block[: sock.send(block)]
    return bytes(sent)


def test_an_upstream_killed_in_mid_transfer_and_no_falling_back_to_direct(tmp_path, origin):
    with subprocess.Popen([sys.executable, "-c", FLOODING_PROXY], stdout=subprocess.PIPE) as proxy:
        try:
            address = f"127.0.0.1:{int(proxy.stdout.readline())}"
            with Server(read_all) as listed, RelayProcess(tmp_path, cloud_policy(address, [listed.address])) as relay:
                at_rest = relay.descriptors()
                with bystanders(relay, origin.address), relay.tunnel(listed.address) as sock:
                    received = read_exactly(sock, 2**20)
                    proxy.kill()
                    proxy.wait()
                    with contextlib.suppress(ConnectionResetError):
                        received += read_all(sock)
                    assert received == (bytes(range(256)) * (len(received) // 256 + 1))[: len(received)]
                    down = f"502 Upstream Proxy {address} Is Unreachable: connection refused"
                    assert relay.status(listed.address) == down
                    assert status_of(relay.ask(f"GET {listed.url} HTTP/1.1\r\n\r\n".encode())) == down
                assert listed.connections == 0
                relay.wait_until_descriptors(at_rest)
        finally:
            proxy.kill()


@pytest.mark.parametrize("is_tunnel", [True, False], ids=["tunnel", "plain"])
def test_a_slow_reader_holds_back_its_sender_alone(relay, origin, is_tunnel):
    sent = []

    def flood(sock):
        read_head(sock)
        sock.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
        sent.append(fill(sock))

    with Server(flood) as server:
        request = f"GET {server.url} HTTP/1.0\r\n\r\n".encode()
        with relay.tunnel(server.address, request) if is_tunnel else relay.dial(request) as sock:
            wait_for(lambda: sent, "the sender to be held back")
            assert len(sent[0]) < 2**26
            with bystanders(relay, origin.address):
                pass
            read_head(sock)
            assert read_all(sock) == sent[0]


def test_the_bytes_of_an_abandoned_tunnel_reach_no_other(relay, origin):
    with bystanders(relay, origin.address):
        sock = relay.tunnel(origin.address)
        fill(sock)
        reset(sock)


def test_garbage_and_clients_that_vanish(relay, origin, upstream):
    chance = random.Random(5)
    whole = [
        f"CONNECT {CLOUD}:443 HTTP/1.1\r\n\r\nhello".encode(),
        f"POST http://{CLOUD}/ HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n".encode(),
    ]
    with bystanders(relay, origin.address, f"{CLOUD}:443"):
        for _ in range(40):
            assert status_of(relay.ask(b"\x16\x03" + chance.randbytes(chance.randrange(5000)))).startswith("400 ")
        for request in whole:
            for length in range(len(request) + 1):
                sock = relay.dial(request[:length])
                reset(sock) if length % 2 else sock.close()


def test_a_bad_chunk_ends_the_request_at_the_server_too(relay):
    got = []

    def listen(sock):
        with contextlib.suppress(ConnectionResetError):
            got.append(read_all(sock))

    with Server(listen) as server:
        head = f"POST {server.url} HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n".encode()
        assert status_of(relay.ask(head + b"2\r\nokXX0\r\n\r\n")).startswith("400 ")
    assert not any(b"0\r\n\r\n" in data.partition(b"\r\n\r\n")[2] for data in got)


def test_each_kind_of_silence_ends_at_its_limit(tmp_path, origin):
    limits = ("--header-timeout=2", "--connect-timeout=2", "--idle-timeout=3")
    with Upstream() as mute, RelayProcess(tmp_path, cloud_policy(mute.url), *limits) as relay:
        mute.answer = lambda sock, _: read_all(sock)
        at_rest = relay.descriptors()
        with (
            bystanders(relay, origin.address, pause=0.1),
            relay.tunnel(origin.address) as idle,
            relay.dial() as wordless,
            relay.dial(f"CONNECT {CLOUD}:443 HTTP/1.1\r\n\r\n".encode()) as unanswered,
            relay.dial(f"GET http://{CLOUD}/ HTTP/1.1\r\n\r\n".encode()) as plain,
            relay.dial(b"GET http://") as dripping,
        ):
            is_refused = threading.Event()

            def drip():
                while not is_refused.wait(0.1):
                    dripping.send(b"a")

            dripper = threading.Thread(target=drip)
            dripper.start()
            status = status_of(read_head(dripping))
            is_refused.set()
            dripper.join()
            assert status.startswith("408 ")
            for sock in (unanswered, plain):
                assert status_of(read_all(sock)) == f"504 Timed Out Waiting For Upstream Proxy {mute.address}"
            assert read_all(wordless) == b""
            with pytest.raises(ConnectionResetError):
                idle.recv(1)
        relay.wait_until_descriptors(at_rest)


def test_too_many_clients_and_too_few_descriptors(tmp_path, origin, upstream):
    with RelayProcess(tmp_path, cloud_policy(upstream.url), "--max-connections=6") as relay:
        at_rest = relay.descriptors()
        held = [relay.tunnel(origin.address) for _ in range(6)]
        assert relay.status(origin.address) == "503 Relay Overloaded: it takes 6 connections"
        for sock in held[2:]:
            sock.close()
        relay.wait_until_descriptors(at_rest + 4)
        usual = resource.prlimit(relay.process.pid, resource.RLIMIT_NOFILE)
        # Room for the client but not for its destination, and then for neither.
        for room in (1, 0):
            resource.prlimit(relay.process.pid, resource.RLIMIT_NOFILE, (at_rest + 4 + room, usual[1]))
            assert relay.status(origin.address) == "503 Relay Overloaded: too many open files"
            relay.wait_until_descriptors(at_rest + 4)
        # The one pipe is taken by a lagging reader, so the other tunnel must do without.
        sent = fill(held[0])
        assert echoes(held[1], os.urandom(2_000_000))
        held[0].settimeout(60)
        assert read_exactly(held[0], len(sent)) == sent
        resource.prlimit(relay.process.pid, resource.RLIMIT_NOFILE, usual)
        assert relay.status(origin.address).startswith("200")
        for sock in held[:2]:
            sock.close()
        relay.wait_until_descriptors(at_rest)


def test_a_log_that_nobody_reads_stops_no_traffic(tmp_path, upstream):
    ours, theirs = socket.socketpair()
    theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2048)
    with ours, theirs, closed_port() as dead, RelayProcess(tmp_path, cloud_policy(upstream.url), log=theirs) as relay:
        relay.port = int(ours.makefile().readline().rpartition(":")[2])
        assert all(relay.status(dead).startswith("502") for _ in range(200))
