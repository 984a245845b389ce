"""The relay as a process: starting, reloading, draining, and TLS to the upstream."""

import base64
import os
import signal
import socket
import ssl
import subprocess
import sys

import pytest
import yaml

from tests.lab.programs import need
from tests.relay.bystanders import bystanders
from tests.relay.harness import (
    CLOUD,
    PATIENCE,
    RelayProcess,
    Upstream,
    cloud_policy,
    echoes,
    read_all,
    read_head,
    read_until,
)


def route_of(relay, upstream, target):
    """Both ends echo, so only the upstream's notes tell the way."""
    before = sum(target.encode() in head for head in upstream.heads)
    relay.tunnel(target).close()
    return "proxy" if sum(target.encode() in head for head in upstream.heads) > before else "direct"


def wait_for_reload(relay, number):
    relay.wait_for_log(rf"(?s)(reload(ed|\sfailed).*){{{number}}}")


def test_changes_apply_under_load_and_a_broken_one_does_not(work, upstream, origin):
    config = work.write("facts/vsphere.conf", f'[VirtualCenter "{CLOUD}"]\n')
    with RelayProcess(work.folder, cloud_policy(upstream.url, ["auto:cloudAPI"]), "-f", config.parent) as relay:
        at_rest = relay.descriptors()
        with bystanders(relay, f"{CLOUD}:443", pause=0.02), relay.tunnel(origin.address) as old:
            assert route_of(relay, upstream, origin.address) == "direct"

            config.write_text(f'[VirtualCenter "{CLOUD}"]\n[VirtualCenter "127.0.0.1"]\n')
            wait_for_reload(relay, 1)
            assert route_of(relay, upstream, origin.address) == "proxy"

            relay.write_policy(cloud_policy(upstream.url, ["auto:typo"]))
            relay.wait_for_log(r"reload failed, so the old policy stays in use: .*policy.yaml:\d+.*auto:typo")
            assert (route_of(relay, upstream, origin.address), relay.metric("policy_stale")) == ("proxy", 1)

            relay.write_policy(cloud_policy(upstream.url))
            wait_for_reload(relay, 3)
            assert (route_of(relay, upstream, origin.address), relay.metric("policy_stale")) == ("direct", 0)

            work.write("login", "bob:new")
            wait_for_reload(relay, 4)
            relay.tunnel(f"{CLOUD}:8443").close()
            assert base64.b64encode(b"bob:new") in next(head for head in upstream.heads if b":8443 " in head)

            for number in range(5, 10):
                relay.process.send_signal(signal.SIGHUP)
                wait_for_reload(relay, number)
            assert echoes(old, b"never dropped")
        relay.wait_until_descriptors(at_rest)


def test_a_config_maps_swap_and_a_scope_without_only(work, upstream, origin):
    def publish(version, **spec):
        work.write(f"{version}/policy.yaml", cloud_policy(upstream.url, only=None, credentials=None, **spec))
        (work.folder / "..new").symlink_to(version)
        (work.folder / "..new").replace(work.folder / "..data")

    publish("..1", noProxy=["auto:cluster"])
    (work.folder / "policy.yaml").symlink_to("..data/policy.yaml")
    with RelayProcess(work.folder, None) as relay:
        assert "note: auto:pods is pending" in relay.log
        assert route_of(relay, upstream, origin.address) == "direct"
        publish("..2")
        wait_for_reload(relay, 1)
        assert route_of(relay, upstream, origin.address) == "proxy"
        assert b"Proxy-Authorization" not in upstream.heads[0]


def test_it_tells_systemd_and_drains(tmp_path, upstream, origin):
    upstream.answer = lambda sock, _: sock.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("")
        systemd.settimeout(PATIENCE)
        env = os.environ | {"NOTIFY_SOCKET": f"@{systemd.getsockname()[1:].decode()}"}
        with RelayProcess(tmp_path, cloud_policy(upstream.url), "--drain=600", env=env) as relay:
            assert systemd.recv(64) == b"READY=1"
            with (
                relay.tunnel(origin.address) as sock,
                relay.dial(f"GET http://{CLOUD} HTTP/1.1\r\n\r\n".encode()) as kept,
            ):
                read_until(kept, b"ok")
                relay.process.terminate()
                assert systemd.recv(64) == b"STOPPING=1"
                assert read_all(kept) == b""
                relay.wait_for_log("draining")
                with pytest.raises(ConnectionRefusedError):
                    relay.dial()
                assert echoes(sock, os.urandom(1_000_000))
            assert relay.process.wait(PATIENCE) == 0
            assert "stopped: 0 cut off" in relay.log


def test_allowed_clients_a_loop_through_the_upstream_and_the_end_of_a_drain(tmp_path, upstream, origin):
    with RelayProcess(tmp_path, cloud_policy(upstream.url), "--allow=127.0.0.1/32", "--drain=0.1") as relay:
        with relay.dial(f"CONNECT {origin.address} HTTP/1.1\r\n\r\n".encode(), source="127.0.0.2") as other:
            assert b"403 Forbidden: 127.0.0.2 is not an allowed client" in read_head(other)
        upstream.answer = lambda sock, head: sock.sendall(relay.ask(head))
        assert relay.status(f"{CLOUD}:443").startswith("508 Loop Detected")
        assert len(upstream.heads) == 1
        with relay.tunnel(origin.address):
            relay.process.terminate()
            assert relay.process.wait(PATIENCE) == 0
        assert "stopped: 1 cut off" in relay.log


def test_an_https_upstream_is_trusted_by_the_policys_ca_alone(tmp_path):
    certificate, key = tmp_path / "ca.pem", tmp_path / "ca.key"
    make = [need("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    make += ["-subj", "/CN=proxy", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(make, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    def answer_after_half_close(sock, _):
        sock.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        sock.sendall(read_all(sock)[::-1])

    with Upstream(lambda sock: context.wrap_socket(sock, server_side=True)) as proxy:
        url = f"https://{proxy.address}"
        with RelayProcess(tmp_path, cloud_policy(url)) as relay:
            at_rest = relay.descriptors()
            assert "its certificate is not trusted" in relay.status(f"{CLOUD}:443")
            assert proxy.heads == []
            relay.write_policy(cloud_policy(url, trustedCA={"file": "ca.pem"}))
            wait_for_reload(relay, 1)
            with relay.tunnel(f"{CLOUD}:443") as sock:
                assert echoes(sock, os.urandom(5_000_000))
            assert relay.ask(f"GET http://{CLOUD}/ HTTP/1.0\r\n\r\n".encode()).endswith(b"upstream")
            proxy.answer = answer_after_half_close
            with relay.tunnel(f"{CLOUD}:443") as sock:
                sock.sendall(data := os.urandom(300_000))
                sock.shutdown(socket.SHUT_WR)
                assert read_all(sock) == data[::-1]
            relay.wait_until_descriptors(at_rest)


@pytest.mark.parametrize(
    ("only", "options", "message"),
    [
        ([CLOUD], ["--scope", "clod"], "has no scope `clod`: did you mean `cloud`?"),
        ([CLOUD], ["--listen", "192.0.2.1:3128"], "list the allowed clients with --allow"),
        ([CLOUD], ["--listen", "3128"], "--listen takes an address and a port"),
        ([CLOUD], ["--allow", "friends"], "--allow takes addresses and ranges"),
        ([CLOUD], [], "address already in use; stop what listens there"),
        (["auto:cloudAPI"], [], "auto:cloudAPI is pending, so calls meant for the proxy would go direct"),
    ],
)
def test_it_says_why_it_cannot_start(work, origin, only, options, message):
    policy = yaml.safe_dump(cloud_policy(origin.url, only, credentials=None))
    result = work.run("relay", "-", "--scope", "cloud", "--listen", origin.address, *options, input=policy)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_missing_extra_is_named():
    program = "import sys; sys.modules['uvloop'] = None; from outroute.cli.main import main; main()"
    result = subprocess.run([sys.executable, "-c", program, "relay", "p", "--scope=s"], capture_output=True, text=True)
    assert result.returncode == 2
    assert "outroute[relay]" in result.stderr
