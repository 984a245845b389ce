"""A real Squid on the outside of a node."""

from collections import namedtuple
from itertools import count

from tests.lab.node import OUTSIDE_ADDRESS, PROXY_ADDRESS, wait_for
from tests.lab.programs import need

Request = namedtuple("Request", "method target status user")


class Squid:
    """Admits only the hosts in `allowed`, and with a `password` only the user alice.

    `also_logs` names formats of Squid's own, each of which is written to NAME.log in `folder`.
    """

    def __init__(self, node, allowed, password=None, port=3128, also_logs=()):
        self.node, self.port = node, port
        self.url = f"http://proxy.corp.example:{port}"
        self.folder = folder = node.folder / f"squid-{port}"
        folder.mkdir()
        self._log = folder / "access.log"
        self._marks = count()
        self._read = 0
        (folder / "hosts").write_text(f"{OUTSIDE_ADDRESS} {' '.join(allowed)}\n")
        credentials = []
        if password:
            self._write_password(password)
            credentials = [
                f"auth_param basic program {need('basic_ncsa_auth')} {folder}/passwd",
                "acl known proxy_auth REQUIRED",
                "http_access deny !known",
            ]
        lines = [
            f"http_port {PROXY_ADDRESS}:{port}",
            "visible_hostname proxy.corp.example",
            *("pid_filename none", "cache deny all", "pinger_enable off", "netdb_filename none"),
            *("shutdown_lifetime 0 seconds", "max_filedescriptors 1024", "dns_nameservers 127.0.0.1"),
            f"hosts_file {folder}/hosts",
            f"cache_log {folder}/cache.log",
            "logformat lab %rm %ru %>Hs %un",
            f"access_log stdio:{self._log} lab",
            *(f"access_log stdio:{folder}/{name}.log {name}" for name in also_logs),
            *credentials,
            f"acl allowed dstdomain -n {' '.join(allowed)}",
            *("http_access allow allowed", "http_access deny all"),
        ]
        (folder / "squid.conf").write_text("\n".join(lines) + "\n")
        # As uid 0 Squid wants to become "proxy", which a one-user namespace lacks.
        as_user = ("unshare", "--map-user=1000", "--map-group=1000")
        self._command = (*as_user, need("squid"), "-N", "-n", f"lab{port}", "-f", folder / "squid.conf")
        self._start()

    def _write_password(self, password):
        hashed = self.node.run(need("openssl"), "passwd", "-apr1", "-stdin", input=password).stdout
        self._log.with_name("passwd").write_text(f"alice:{hashed}")

    def _start(self):
        self.daemon = self.node.start(f"squid-{self.port}", *self._command, outside=True)
        self.daemon.wait_for(lambda: self.node.is_listening(self.port, outside=True))

    def set_password(self, password):
        """Squid remembers the passwords that it has accepted, so it starts anew."""
        self.daemon.stop()
        self._write_password(password)
        self._start()

    def requests(self):
        """What Squid has logged since the last call. It logs a tunnel only once that has closed."""
        # A request of our own, once it is in the log, shows that all before it are.
        mark = f"mark-{next(self._marks)}.invalid"
        self.node.run(need("curl"), "-qs", "--proxy", self.url, f"http://{mark}/")
        lines = wait_for(lambda: mark in (text := self._log.read_text()) and text, "Squid's log").splitlines()
        new, self._read = lines[self._read :], len(lines)
        return {Request(*line.split()[:4]) for line in new if ".invalid" not in line and "error:" not in line}

    def targets(self):
        return {request.target for request in self.requests()}
