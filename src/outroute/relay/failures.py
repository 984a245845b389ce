"""The relay's own answers. Go shows nothing of a failed CONNECT but the reason phrase, so that names the cause."""

import errno
import os
import re

from outroute.routing.destination import Destination

_SQUID_ERROR = re.compile(rb"ERR_[A-Z_]{1,40}")
_EXHAUSTED = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)


class Failure(Exception):
    """`outcome` labels it in the metrics. `phrase` holds no text that a peer chose, except a checked host."""

    def __init__(self, status: int, outcome: str, phrase: str) -> None:
        super().__init__(phrase)
        self.status, self.outcome, self.phrase = status, outcome, phrase

    def response(self, *, with_body: bool = True) -> bytes:
        body = f"outroute relay: {self.phrase}\n".encode()
        return own_response(self.status, self.phrase, body, with_body=with_body)


def own_response(status: int, phrase: str, body: bytes, kind: str = "text/plain", *, with_body: bool = True) -> bytes:
    head = f"HTTP/1.1 {status} {phrase}\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\nConnection: close"
    return head.encode() + b"\r\n\r\n" + body * with_body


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


def upstream_refusal(
    status: int, squid_error: bytes, proxy: Destination, destination: Destination, *, sent_credentials: bool
) -> Failure:
    """The upstream's own page is not passed on, since some quote the request with its credentials."""
    who = f"Upstream Proxy {proxy}"
    if status == 407:
        why = "it rejected the relay's credentials" if sent_credentials else "the policy has no credentials"
        return Failure(407, "upstream_login", f"{who} Requires Authentication: {why}")
    if status == 403:
        return Failure(403, "upstream_forbidden", f"Forbidden: {who} does not admit {destination}")
    if status == 508:
        return loop_detected()
    code = match.group().decode() if (match := _SQUID_ERROR.match(squid_error)) else ""
    if code == "ERR_DNS_FAIL":
        return Failure(503, "dns", f"DNS Lookup Failed: {who} cannot resolve {destination.host}")
    detail = f"it answered {status} {code}".rstrip()
    return Failure(504 if status == 504 else 502, "upstream_error", f"{who} Did Not Reach {destination}: {detail}")
