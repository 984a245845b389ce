"""Kerberos under the scheme Negotiate. Whatever may wait for a KDC or for DNS runs on a thread."""

import asyncio
import os
import re
import tempfile
import time
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import gssapi.raw.misc
import krb5
import spnego
from spnego.exceptions import SpnegoError

from outroute.authentication.handshake import AuthenticationError, Handshake, pause_after
from outroute.background import in_background
from outroute.routing.proxies import Credentials

_THREADS_PER_PROXY = 4
_RETRY_SECONDS = 5
# KRB5KDC_ERR_PREAUTH_FAILED and KRB5KRB_AP_ERR_BAD_INTEGRITY: the answers that count towards a lock-out.
_WRONG_KEY = (-1765328360, -1765328353)


class WrongKey(AuthenticationError):
    """The KDC refuses the password or the keytab."""


class _Ticket:
    """A ticket-granting ticket, in a cache in memory that also gathers the proxies' tickets. Making one blocks."""

    def __init__(self, credentials: Credentials) -> None:
        context = self._context = krb5.init_context()
        principal = krb5.parse_name_flags(context, credentials.user.encode())
        options = krb5.get_init_creds_opt_alloc(context)
        krb5.get_init_creds_opt_set_canonicalize(options, True)
        began = time.time()
        if credentials.keytab:
            with _as_file(credentials.keytab) as path:
                keytab = krb5.kt_resolve(context, f"FILE:{path}".encode())
                ticket = krb5.get_init_creds_keytab(context, principal, options, keytab=keytab)
        else:
            password = credentials.password.reveal().encode()
            ticket = krb5.get_init_creds_password(context, principal, options, password=password)
        lifetime = ticket.times.endtime - ticket.times.authtime
        self.renew_at, self.ends_at = began + lifetime / 2, began + lifetime - 1
        self._cache = krb5.cc_new_unique(context, b"MEMORY")
        krb5.cc_initialize(context, self._cache, ticket.client)
        krb5.cc_store_cred(context, self._cache, ticket)
        self._name = f"MEMORY:{(self._cache.name or b'').decode()}"

    def __del__(self) -> None:
        if hasattr(self, "_cache"):
            krb5.cc_destroy(self._context, self._cache)

    def token(self, host: str) -> bytes:
        """A proxy takes each token once."""
        try:
            # Not "negotiate", which would fall back to NTLM and hide the cause.
            cache = spnego.KerberosCCache(self._name)
            return spnego.client(cache, hostname=host, service="HTTP", protocol="kerberos").step() or b""
        except (SpnegoError, gssapi.raw.misc.GSSError, krb5.Krb5Error) as error:
            if "not found in Kerberos database" in str(error):
                message = f"the KDC knows no service HTTP/{host}; name the proxy by its full host name"
                raise AuthenticationError(message) from None
            raise AuthenticationError(f"no ticket for HTTP/{host}: {_words(error)}") from None


class Kerberos:
    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._ticket: _Ticket | None = None
        self._request: asyncio.Future[_Ticket] | None = None  # One at a time, however many clients wait.
        self._failure = AuthenticationError("the KDC's ticket has expired already; check this machine's clock")
        self._retry_at, self._refusals = 0.0, 0
        self._threads: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_THREADS_PER_PROXY))

    async def start(self, proxy_host: str, deadline: float) -> Handshake:
        try:
            async with asyncio.timeout(deadline - time.monotonic()):
                ticket = await self._valid_ticket()
                threads = self._threads[proxy_host]
                await threads.acquire()
                making = in_background(partial(ticket.token, proxy_host.removesuffix(".")))
                making.add_done_callback(lambda _: threads.release())
                return Handshake(b"Negotiate " + b64encode(await asyncio.shield(making)))
        except TimeoutError:
            raise AuthenticationError("the KDC gives no answer in time") from None

    async def _valid_ticket(self) -> _Ticket:
        """From half its lifetime on, a ticket is renewed while it still serves."""
        is_due = self._ticket is None or time.time() > self._ticket.renew_at
        if is_due and self._request is None and time.monotonic() >= self._retry_at:
            self._request = in_background(partial(_Ticket, self._credentials))
            self._request.add_done_callback(self._take)
        if self._request and not (self._ticket and time.time() < self._ticket.ends_at):
            await asyncio.wait([self._request])
        if self._ticket and time.time() < self._ticket.ends_at:
            return self._ticket
        raise type(self._failure)(*self._failure.args)

    def _take(self, request: "asyncio.Future[_Ticket]") -> None:
        self._request, error = None, request.exception()
        if error is None:
            self._ticket, self._refusals = request.result(), 0
        elif isinstance(error, krb5.Krb5Error) and error.err_code in _WRONG_KEY:
            self._refusals += 1
            self._retry_at = time.monotonic() + pause_after(self._refusals)
            self._failure = WrongKey(f"the KDC rejects the {'keytab' if self._credentials.keytab else 'password'}")
        else:
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            self._failure = AuthenticationError(f"no Kerberos ticket: {_words(error)}")


@contextmanager
def _as_file(content: bytes) -> Iterator[str]:
    """On Linux it stays in memory, which also suits a read-only container."""
    if hasattr(os, "memfd_create"):
        with os.fdopen(os.memfd_create("keytab"), "wb", buffering=0) as memory:
            memory.write(content)
            yield f"/proc/self/fd/{memory.fileno()}"
    else:
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(content)
            yield file.name


def _words(error: BaseException) -> str:
    """The library's own words, which name principals and realms but never a key."""
    text = re.sub(r".*Minor \(\d+\): |, Context: .*| -\d{10}$", "", str(error), flags=re.DOTALL)
    return re.sub(r"[^ -~]", "?", text.replace('"', "'"))[:200]
