"""`fallbackProxies`: the next one while a proxy is down, the first again once it is back, and never direct."""

import contextlib
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.lab.node import wait_for
from tests.relay.harness import (
    CLOUD,
    RelayProcess,
    Server,
    Upstream,
    closed_port,
    cloud_policy,
    read_all,
    read_exactly,
    status_of,
)
from tests.support import REPOSITORY, findings

PROXY_PROCESS = """
import time
from tests.relay.harness import Upstream
with Upstream() as proxy:
    print(proxy.address, flush=True)
    time.sleep(600)
"""


@contextlib.contextmanager
def proxy_process():
    with subprocess.Popen([sys.executable, "-c", PROXY_PROCESS], stdout=subprocess.PIPE, cwd=REPOSITORY) as process:
        try:
            process.address = process.stdout.readline().decode().strip()
            yield process
        finally:
            process.kill()


def post(body):
    return f"POST http://{CLOUD}/ HTTP/1.1\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


def requests_at(upstream):
    return [head for head in upstream.heads if not head.startswith(b"OPTIONS *")]


def test_the_first_proxy_is_killed_under_load(tmp_path, upstream):
    is_over, statuses = threading.Event(), []

    def call(relay, target):
        while not is_over.is_set():
            statuses.append(relay.status(target)[:3])

    with proxy_process() as first, Server(read_all) as listed:
        policy = cloud_policy(first.address, [listed.address], fallbackProxies=[upstream.url])
        with RelayProcess(tmp_path, policy) as relay, ThreadPoolExecutor(8) as pool:
            try:
                callers = [pool.submit(call, relay, listed.address) for _ in range(8)]
                wait_for(lambda: len(statuses) > 100, "calls through the first proxy")
                assert requests_at(upstream) == []
                first.kill()
                wait_for(lambda: len(upstream.heads) > 100, "calls through the second proxy")
            finally:
                is_over.set()
            assert [caller.result() for caller in callers] == [None] * 8
            assert (set(statuses), listed.connections) == ({"200"}, 0)
            assert relay.metric(f'upstream_up{{proxy="{first.address}"}}') == 0
            assert relay.metric(f'upstream_up{{proxy="{upstream.address}"}}') == relay.metric("failovers_total") == 1


@pytest.mark.parametrize("is_tunnel", [True, False], ids=["tunnel", "post"])
def test_a_silent_proxy_is_left_and_returned_to(tmp_path, upstream, is_tunnel):
    def call():
        return relay.status(f"{CLOUD}:443") if is_tunnel else status_of(relay.ask(post("once")))

    with proxy_process() as first:
        policy = cloud_policy(first.address, fallbackProxies=[upstream.url])
        with RelayProcess(tmp_path, policy, "--connect-timeout=60") as relay:
            first.send_signal(signal.SIGSTOP)
            assert all(call().startswith("200") for _ in range(20))
            assert len(requests_at(upstream)) == 20
            assert relay.log.count(f"proxy {first.address} is down") == 1
            first.send_signal(signal.SIGCONT)
            relay.wait_for_log(f"proxy {first.address} is up again")
            assert relay.status(f"{CLOUD}:443").startswith("200")
            assert len(requests_at(upstream)) == 20


def test_a_body_is_never_sent_twice_and_a_slow_destination_or_a_refusal_is_no_outage(tmp_path, upstream):
    checked = threading.Event()

    def answer(sock, head):
        if head.startswith(b"OPTIONS"):
            sock.sendall(b"HTTP/1.1 501 No\r\n\r\n")
            checked.set()
        elif head.startswith(b"POST"):
            read_exactly(sock, 4)
        elif head.startswith(b"CONNECT"):
            checked.wait(60)
            sock.sendall(b"HTTP/1.1 403 No\r\n\r\n")

    with Upstream() as first, RelayProcess(tmp_path, cloud_policy(first.url, fallbackProxies=[upstream.url])) as relay:
        first.answer = answer
        assert relay.status(f"{CLOUD}:443").startswith("403")
        assert status_of(relay.ask(post("once"))).startswith("502 No Answer")
        assert upstream.heads == []
        assert relay.ask(f"GET http://{CLOUD}/ HTTP/1.0\r\n\r\n".encode()).endswith(b"upstream")


def test_with_every_proxy_down_nothing_goes_direct(tmp_path):
    with closed_port() as first, closed_port() as second, Server(read_all) as listed:
        with RelayProcess(tmp_path, cloud_policy(first, [listed.address], fallbackProxies=[second])) as relay:
            assert all("Is Unreachable" in relay.status(listed.address) for _ in range(3))
        assert listed.connections == 0


@pytest.mark.parametrize(
    "spec", [{"fallbackProxies": ["second.corp.example:3128"]}, {"credentials": {"scheme": "ntlm", "file": "login"}}]
)
def test_without_the_relay_a_scope_is_refused_even_with_force(work, spec):
    policy = work.policy("containerd", **spec)
    assert [finding["rule"] for finding in findings(work.json("plan", policy))] == ["relay-needed"]
    work.write("login", "alice:secret\n")
    assert work.run("render", policy, "--target", "node", "--out", work.folder / "out", "--force").exit_code == 1
    assert not (work.folder / "out").exists()


def test_a_kept_connection_to_a_proxy_that_falls_silent_is_left_too(tmp_path, upstream):
    def answer_once(sock, head):
        if first.connections == 1:
            sock.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nfirst")
        read_all(sock)

    with Upstream() as first, RelayProcess(tmp_path, cloud_policy(first.url, fallbackProxies=[upstream.url])) as relay:
        first.answer = answer_once
        with relay.http() as client:
            for expected in (b"first", b"upstream"):
                client.request("GET", f"http://{CLOUD}/")
                assert client.getresponse().read() == expected
