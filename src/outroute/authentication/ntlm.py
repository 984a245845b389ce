"""NTLMv2, by pyspnego. It authenticates a connection, in two requests."""

import re
from base64 import b64decode, b64encode
from functools import partial

import spnego
from spnego._ntlm_raw.crypto import ntowfv1

from outroute.authentication.handshake import AuthenticationError, Handshake
from outroute.routing.proxies import Credentials

_CHALLENGE = re.compile(rb"(?:^|,)\s*NTLM\s+([A-Za-z0-9+/]+=*)", re.IGNORECASE)


class Ntlm:
    def __init__(self, credentials: Credentials) -> None:
        # Given the password, pyspnego would hash it for each connection, in pure Python.
        self._hash = spnego.NTLMHash(credentials.user, nt_hash=ntowfv1(credentials.password.reveal()).hex())

    async def start(self, proxy_host: str, deadline: float) -> Handshake:
        context = spnego.client(
            self._hash,
            hostname=proxy_host,
            service="HTTP",
            protocol="ntlm",
            options=spnego.NegotiateOptions.use_ntlm,
        )
        return Handshake(_authorization(context.step()), partial(_respond, context))


def _respond(context: spnego.ContextProxy, offers: bytes) -> bytes | None:
    if not (challenge := _CHALLENGE.search(offers)):
        return None
    try:
        return _authorization(context.step(b64decode(challenge[1])))
    except Exception:
        # pyspnego lets the errors of its own unpacking through, of any type.
        raise AuthenticationError("the proxy's NTLM challenge is malformed") from None


def _authorization(token: bytes | None) -> bytes:
    return b"NTLM " + b64encode(token or b"")
