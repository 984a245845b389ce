"""The relay's own answers. Go shows nothing of a failed CONNECT but the reason phrase, so that names the cause."""

import errno
import os
import re

from outroute.routing.destination import Destination

_SQUID_ERROR = re.compile(rb"ERR_[A-Z_]{1,40}")
# What Squid 5 says, for a tunnel and for a plain request, when it finds no address to dial.
_NO_ADDRESS = (b"ERR_CANNOT_FORWARD 0", b"ERR_READ_ERROR 0")
_EXHAUSTED = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)


class Failure(Exception):
    """`outcome` labels it in the metrics. `phrase` holds no text that a peer chose, except a checked host."""

    def __init__(self, status: int, outcome: str, phrase: str) -> None:
        super().__init__(phrase)
        self.status, self.outcome, self.phrase = status, outcome, phrase

    def response(self, *, with_body: bool = True) -> bytes:
        body = f"outroute relay: {self.phrase}\n".encode()
        return own_response(self.status, self.phrase, body, with_body=with_body)


class NoAnswer(Failure):
    """The next hop hung up without a byte."""


def own_response(status: int, phrase: str, body: bytes, kind: str = "text/plain", *, with_body: bool = True) -> bytes:
    head = f"HTTP/1.1 {status} {phrase}\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\nConnection: close"
    # A 407 must name a scheme. One that no client knows keeps them from asking their users for a password.
    challenge = b'\r\nProxy-Authenticate: Outroute realm="relay"' if status == 407 else b""
    return head.encode() + challenge + b"\r\n\r\n" + (body if with_body else b"")


def bad_request(why: str) -> Failure:
    return Failure(400, "bad_request", f"Bad Request: {why}")


def overloaded(what: str) -> Failure:
    return Failure(503, "overloaded", f"Relay Overloaded: {what}")


def loop_detected() -> Failure:
    return Failure(508, "loop", "Loop Detected: the request leads back to this relay")


def timed_out(what: str) -> Failure:
    return Failure(504, "timeout", f"Timed Out {what}")


def bad_response(peer: str, why: str) -> Failure:
    return Failure(502, "bad_response", f"Bad Response From {peer}: {why}")


def is_exhaustion(error: OSError) -> bool:
    return error.errno in _EXHAUSTED


def cause_of(error: OSError) -> str:
    return os.strerror(error.errno).lower() if error.errno else "connection closed"


def not_authenticated(proxy: Destination, why: str) -> Failure:
    return Failure(407, "upstream_login", f"Upstream Proxy {proxy} Requires Authentication: {why}")


def page_withheld(status: int, proxy: Destination) -> Failure:
    why = f"the answer through Upstream Proxy {proxy} may quote the relay's credentials"
    return Failure(status if status >= 400 else 502, "upstream_error", f"Page Withheld: {why}")


def upstream_refusal(status: int, squid_error: bytes, proxy: Destination, destination: Destination) -> Failure:
    """The upstream's own page is not passed on, since some quote the request with its credentials."""
    who = f"Upstream Proxy {proxy}"
    if status == 403:
        return Failure(403, "upstream_forbidden", f"Forbidden: {who} does not admit {destination}")
    if status == 508:
        return loop_detected()
    code = match.group().decode() if (match := _SQUID_ERROR.match(squid_error)) else ""
    if code == "ERR_DNS_FAIL":
        return Failure(503, "dns", f"DNS Lookup Failed: {who} cannot resolve {destination.host}")
    if squid_error in _NO_ADDRESS:
        why = f"cannot resolve {destination.host}, or has lost its parent proxy"
        return Failure(503, "dns", f"DNS Lookup Failed: {who} {why}")
    detail = f"it answered {status} {code}".rstrip()
    return Failure(504 if status == 504 else 502, "upstream_error", f"{who} Did Not Reach {destination}: {detail}")
