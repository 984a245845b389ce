"""A real relay process on loopback, and small servers for both of its sides."""

import contextlib
import http.client
import re
import socket
import struct
import subprocess
import threading
from pathlib import Path

import yaml

from tests.lab.node import wait_for
from tests.support import OUTROUTE, PASSWORD, policy_document

PATIENCE = 60
# Only ever sent to a stand-in upstream, so never resolved.
CLOUD = "vcenter.corp.example"


def cloud_policy(proxy, only=(CLOUD,), **spec):
    scope = {"name": "cloud", "components": ["cloud-provider"], **({"only": list(only)} if only else {})}
    spec = {"httpsProxy": proxy, "httpProxy": proxy, "credentials": {"file": "login"}, **spec}
    return policy_document(scopes=[scope], **spec)


class RelayProcess:
    def __init__(self, folder, policy, *options, env=None, before=(), log=None):
        """`policy` is a document, or None if the folder has one. `before` wraps the command."""
        self.folder = folder
        if policy:
            self.write_policy(policy)
            (folder / "login").write_text(f"alice:{PASSWORD}\n")
        self._log = folder / "relay.log"
        command = [*OUTROUTE, "relay", folder / "policy.yaml", "--scope", "cloud", "--listen", "127.0.0.1:0", *options]
        with self._log.open("w") as file:
            self.process = subprocess.Popen([*before, *map(str, command)], stderr=log or file, env=env)
        if not log:
            self.port = int(self.wait_for_log(r"listening on \S+:(\d+)")[1])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        assert "internal error" not in self.log
        assert PASSWORD not in self.log

    def write_policy(self, policy):
        (self.folder / "policy.new").write_text(yaml.safe_dump(policy))
        (self.folder / "policy.new").replace(self.folder / "policy.yaml")

    @property
    def log(self):
        return self._log.read_text()

    def wait_for_log(self, pattern):
        def find():
            has_exited = self.process.poll() is not None
            found = re.search(pattern, self.log)
            assert found or not has_exited, self.log
            return found

        return wait_for(find, lambda: f"{pattern} in:\n{self.log[-2000:]}", PATIENCE)

    def dial(self, data=b"", source="127.0.0.1"):
        sock = socket.create_connection(("127.0.0.1", self.port), PATIENCE, (source, 0))
        sock.sendall(data)
        return sock

    def ask(self, data):
        """Send bytes, and read until the relay closes."""
        with self.dial(data) as sock:
            return read_all(sock)

    def connect(self, target, early=b""):
        """The socket, and the status line without its version."""
        sock = self.dial(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n\r\n".encode() + early)
        return sock, status_of(read_head(sock))

    def status(self, target):
        sock, status = self.connect(target)
        sock.close()
        return status

    def tunnel(self, target, early=b""):
        sock, status = self.connect(target, early)
        assert status.startswith("200 "), status
        return sock

    def http(self):
        return contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE))

    def metric(self, name):
        page = self.ask(b"GET /metrics HTTP/1.1\r\n\r\n").decode()
        found = re.search(rf"^outroute_relay_{re.escape(name)} (\d+)$", page, re.MULTILINE)
        return int(found[1]) if found else 0

    def descriptors(self):
        return len(list(Path(f"/proc/{self.process.pid}/fd").iterdir()))

    def wait_until_descriptors(self, count):
        wait_for(
            lambda: self.descriptors() <= count, lambda: f"{count} descriptors, not {self.descriptors()}", PATIENCE
        )


class Server:
    """Runs `handle(sock)` on a thread for each connection."""

    def __init__(self, handle):
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=512)
        self.port = self._socket.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.address}"
        self.connections = 0
        threading.Thread(target=self._accept, args=(handle,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def _accept(self, handle):
        def serve(sock):
            with sock, contextlib.suppress(OSError):
                handle(sock)

        with contextlib.suppress(OSError):
            while True:
                sock = self._socket.accept()[0]
                self.connections += 1
                threading.Thread(target=serve, args=(sock,), daemon=True).start()


class Upstream(Server):
    """A stand-in proxy that notes each head. It echoes tunnels, unless `answer(sock, head)` is set."""

    def __init__(self, wrap=lambda sock: sock):
        self.heads, self.answer, self._wrap = [], None, wrap
        super().__init__(self._handle)

    def _handle(self, plain):
        with self._wrap(plain) as sock:
            self.heads.append(head := read_head(sock))
            if self.answer:
                self.answer(sock, head)
            elif head.startswith(b"CONNECT"):
                sock.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                echo(sock)
            else:
                sock.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 8\r\nConnection: close\r\n\r\nupstream")


@contextlib.contextmanager
def closed_port():
    """A port that this test holds, and on which nothing listens."""
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{sock.getsockname()[1]}"


def echo(sock):
    while data := sock.recv(2**16):
        sock.sendall(data)


def reset(sock):
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    sock.close()


def read_until(sock, end):
    data = b""
    while not data.endswith(end) and (byte := sock.recv(1)):
        data += byte
    return data


def read_head(sock):
    return read_until(sock, b"\r\n\r\n")


def read_exactly(sock, size):
    data = bytearray()
    while len(data) < size and (more := sock.recv(min(size - len(data), 2**20))):
        data += more
    return bytes(data)


def read_all(sock):
    return read_exactly(sock, 2**40)


def status_of(response):
    return response.partition(b"\r\n")[0].partition(b" ")[2].decode()


def echoes(sock, data):
    """Whether an echoing tunnel gives back these very bytes."""
    sender = threading.Thread(target=sock.sendall, args=(data,), daemon=True)
    sender.start()
    return read_exactly(sock, len(data)) == data
