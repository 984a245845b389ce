"""One attempt, step by step, so that a failure is put down to the step at which it happened."""

import asyncio
import contextlib
import http.client
import io
import os
import socket
import ssl
import time
from dataclasses import dataclass, replace

from outroute import __version__
from outroute.authentication.handshake import AuthenticationError, Authenticator, offered_schemes
from outroute.background import in_background
from outroute.formats.certificates import issuer_of
from outroute.probe.attempts import Attempt, is_metadata
from outroute.probe.refusals import explain_407, explain_no_token
from outroute.probe.verdicts import ADMIT, ASK_PROXY, CHECK_PROXY, TRUST, USE_PROXY, Result, Verdict
from outroute.routing.destination import Destination

# OpenSSL's codes for a chain that leads to no trusted root.
_UNTRUSTED = (2, 18, 19, 20, 21)
# What Squid 5.7 says, for a tunnel and for a plain request, when it finds no address to dial.
_NO_ADDRESS = ("err_cannot_forward 0", "err_read_error 0")
_MAX_HEAD, _MAX_PAGE = 2**16, 2**20
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "UNKNOWN_PROTOCOL", "PACKET_LENGTH_TOO_LONG")


@dataclass(frozen=True)
class Settings:
    timeout: float  # For each step.
    trusting: ssl.SSLContext
    may_ask_metadata: bool = False


@dataclass(frozen=True)
class _Answer:
    status: int
    headers: http.client.HTTPMessage

    @property
    def offers(self) -> bytes:
        return ",".join(self.headers.get_all("proxy-authenticate", [])).encode(errors="replace")

    @property
    def proxy_error(self) -> str:
        """What a proxy says of an answer that it made itself: Squid's header, or that of RFC 9209."""
        said = self.headers.get("x-squid-error") or self.headers.get("proxy-status", "").partition("error=")[2]
        return said.lower()


class _Ended(Exception):
    def __init__(self, result: Result) -> None:
        self.result = result


class _Untrusted(Exception):
    def __init__(self, server: Destination) -> None:
        self.server = server


async def dial(attempt: Attempt, settings: Settings, authenticator: Authenticator | None) -> Result:
    """`authenticator` is that of the attempt's credentials."""
    try:
        dialler = _Dialler(attempt, settings, authenticator)
        return replace(await dialler.run(), are_credentials_untried=dialler.are_credentials_untried)
    except _Untrusted as untrusted:
        server = untrusted.server
    looker = _Dialler(attempt, settings, authenticator, only_look_at=server)
    with contextlib.suppress(_Untrusted):
        await looker.run()
    detail = f"The certificate shown for {server.host} is from {looker.issuer}, which this machine does not trust."
    return Result(Verdict.UNTRUSTED_CA, detail, TRUST.format(host=server.host), server is not attempt.destination)


class _Dialler:
    """With `only_look_at`, it accepts that server's certificate, notes the issuer, and sends nothing more."""

    def __init__(
        self,
        attempt: Attempt,
        settings: Settings,
        authenticator: Authenticator | None,
        only_look_at: Destination | None = None,
    ) -> None:
        self._authenticator, self.are_credentials_untried = authenticator, False
        self._attempt, self._settings, self._only_look_at = attempt, settings, only_look_at
        self._target = attempt.destination
        self._proxy = attempt.way.proxy.server if attempt.way.proxy else None
        self.issuer = "an unknown issuer"

    async def run(self) -> Result:
        try:
            self._reader, self._writer = await self._connect(self._proxy or self._target)
            transport = self._writer.transport
            try:
                await self._converse()
            finally:
                transport.abort()
        except _Ended as ended:
            return ended.result
        return Result(Verdict.OK)

    async def _converse(self) -> None:
        target, proxy = self._target, self._proxy
        if proxy and proxy.scheme == "https":
            await self._start_tls(proxy)
        if proxy:
            line = f"CONNECT {target}" if target.scheme == "https" else f"HEAD {target.url}/"
            self._judge_proxy(await self._ask_proxy(proxy, line))
        if target.scheme == "https" and not self._attempt.is_inside:
            await self._start_tls(target)
            # A proxy that inspects TLS opens every tunnel, and refuses inside it.
            with contextlib.suppress(OSError):
                answer = await self._ask("HEAD /") if proxy else None
                if answer and answer.proxy_error:
                    self._judge_proxy(answer)

    async def _connect(self, server: Destination) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        is_proxy = server is self._proxy
        fix = CHECK_PROXY if is_proxy else USE_PROXY.format(host=server.host)
        if self._attempt.is_inside and not is_proxy:
            fix = "Check that it is up, and that this machine has a route to it."
        try:
            addresses = await asyncio.wait_for(in_background(lambda: _look_up(server)), self._settings.timeout)
        except (OSError, UnicodeError) as error:
            detail = f"This machine cannot resolve {'the proxy ' if is_proxy else ''}{server.host}: {_words(error)}."
            fix = "Check the proxy's name, and this machine's DNS." if is_proxy else f"Check the name. {fix}"
            raise _Ended(Result(Verdict.DNS_FAILURE, detail, fix, is_proxy)) from None
        if not self._settings.may_ask_metadata and any(map(is_metadata, addresses)):
            raise _Ended(Result(Verdict.WITHHELD, f"{server.host} is a metadata address.", "Pass --metadata."))
        failure: OSError = OSError()
        # One of each family first, so that a broken IPv6 route does not hide a good IPv4 one.
        for address in list(dict.fromkeys([addresses[0], addresses[-1], *addresses]))[:3]:
            try:
                return await asyncio.wait_for(asyncio.open_connection(address, server.port), self._settings.timeout)
            except OSError as error:
                failure = error
        if is_proxy:
            detail = f"The proxy {server} cannot be reached: {_words(failure)}."
            raise _Ended(Result(Verdict.PROXY_UNREACHABLE, detail, fix, is_about_proxy=True))
        verdict = Verdict.TIMEOUT if isinstance(failure, TimeoutError) else Verdict.UNREACHABLE
        raise _Ended(Result(verdict, f"{server} cannot be reached without a proxy: {_words(failure)}.", fix))

    async def _start_tls(self, server: Destination) -> None:
        is_proxy, context = server is self._proxy, self._settings.trusting
        if server is self._only_look_at:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        try:
            handshake = self._writer.start_tls(context, server_hostname=server.host.rstrip("."))
            await asyncio.wait_for(handshake, self._settings.timeout)
        except ssl.SSLCertVerificationError as error:
            if error.verify_code in _UNTRUSTED:
                raise _Untrusted(server) from None
            detail = f"The certificate shown for {server.host} is not valid: {error.verify_message.rstrip('.')}."
            fix = "Check this machine's clock, and the host's name. The server may need a new certificate."
            raise _Ended(Result(Verdict.TLS_FAILURE, detail, fix, is_proxy)) from None
        except OSError as error:
            raise _Ended(await self._handshake_failure(server, error)) from None
        if server is self._only_look_at:
            self.issuer = issuer_of(self._writer.get_extra_info("ssl_object").getpeercert(binary_form=True) or b"")
            raise _Untrusted(server)

    async def _handshake_failure(self, server: Destination, error: OSError) -> Result:
        is_proxy = server is self._proxy
        if is_proxy and (getattr(error, "reason", "") in _NOT_TLS or await self._speaks_plain_http(server)):
            detail = f"The proxy {server} speaks plain HTTP, but its URL starts with https://."
            fix = f"Write http://{server}, in httpsProxy too: the scheme says how the proxy itself is reached."
            return Result(Verdict.PLAIN_HTTP_PROXY, detail, fix, is_about_proxy=True)
        verdict = Verdict.TIMEOUT if isinstance(error, TimeoutError) else Verdict.TLS_FAILURE
        fix = f"Check that {server} speaks TLS, and that no firewall on the way blocks its name."
        return Result(verdict, f"TLS with {server} fails: {_words(error)}.", fix, is_proxy)

    async def _speaks_plain_http(self, proxy: Destination) -> bool:
        """Some proxies just hang up on a TLS greeting. The question goes in the clear, so without credentials."""
        with contextlib.suppress(OSError, _Ended):
            self._reader, self._writer = await self._connect(proxy)
            with contextlib.closing(self._writer):
                return await self._ask("OPTIONS *") is not None
        return False

    async def _ask_proxy(self, proxy: Destination, line: str) -> _Answer:
        try:
            answer = await self._ask_with_credentials(proxy, line)
        except AuthenticationError as error:
            raise _Ended(explain_no_token(proxy, error)) from None
        except TimeoutError:
            detail = f"The proxy {proxy} took the request for {self._target}, and gave no answer in time."
            raise _Ended(Result(Verdict.TIMEOUT, detail, ASK_PROXY.format(host=self._target.host))) from None
        except OSError:
            answer = None
        if answer is None:
            fix = "Check the proxy's port. If it expects TLS, write https:// in its URL."
            raise _Ended(Result(Verdict.NOT_A_PROXY, f"{proxy} does not answer in HTTP.", fix, is_about_proxy=True))
        return answer

    async def _ask_with_credentials(self, proxy: Destination, line: str) -> _Answer | None:
        if self._authenticator is None:
            return await self._ask(line)
        value, respond = await self._authenticator.start(proxy.host, time.monotonic() + self._settings.timeout)
        answer = await self._ask(line, f"Proxy-Authorization: {value.decode()}\r\nProxy-Connection: keep-alive\r\n")
        if not (answer and respond):
            return answer
        self.are_credentials_untried = answer.status != 407
        if answer.status != 407 or not (response := respond(answer.offers)):
            return answer
        if line.startswith("CONNECT"):
            await self._skip_body(answer)
        return await self._ask(line, f"Proxy-Authorization: {response.decode()}\r\n")

    async def _skip_body(self, answer: _Answer) -> None:
        """If that fails, so does the next request."""
        with contextlib.suppress(ValueError, asyncio.IncompleteReadError):
            async with asyncio.timeout(self._settings.timeout):
                if "chunked" not in answer.headers.get("transfer-encoding", "").lower():
                    await self._reader.readexactly(min(int(answer.headers.get("content-length", 0)), _MAX_PAGE))
                    return
                while size := int((await self._reader.readline()).partition(b";")[0], 16):
                    await self._reader.readexactly(min(size, _MAX_PAGE) + 2)
                while (await self._reader.readline()).strip():
                    pass

    async def _ask(self, line: str, headers: str = "") -> _Answer | None:
        host = str(self._target) if line.startswith("CONNECT") else self._target.url.partition("://")[2]
        request = f"{line} HTTP/1.1\r\nHost: {host}\r\nUser-Agent: outroute/{__version__}\r\n{headers}\r\n"
        self._writer.write(request.encode())
        try:
            async with asyncio.timeout(self._settings.timeout):
                if await self._reader.readexactly(5) != b"HTTP/":
                    return None
                head = b"HTTP/"
                # Like Go, take a bare line feed for the end of a line.
                while len(head) < _MAX_HEAD and (line_read := await self._reader.readuntil()).strip():
                    head += line_read
        except (asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            return None
        try:
            status_line, _, fields = head.partition(b"\n")
            return _Answer(int(status_line.split()[1]), http.client.parse_headers(io.BytesIO(fields)))
        except (IndexError, ValueError, http.client.HTTPException):
            return None

    def _judge_proxy(self, answer: _Answer) -> None:
        status, said, host = answer.status, answer.proxy_error, self._target.host
        if status == 407:
            raise _Ended(explain_407(self._attempt.way, offered_schemes(answer.offers)))
        # Over plain HTTP the status may be the destination's own, which shows that the way is open.
        is_forwarded = "via" in answer.headers or status not in (403, 451, 502, 503, 504)
        if not said and (status < 300 or (self._target.scheme == "http" and is_forwarded)):
            return
        if "dns" in said or said in _NO_ADDRESS:
            other_cause = ", or has lost its parent proxy" if said in _NO_ADDRESS else ""
            detail = f"The proxy cannot resolve {host}{other_cause}."
            fix = f"Check the name. If {host} is internal, add it to noProxy."
            raise _Ended(Result(Verdict.DNS_FAILURE, detail, fix))
        if status == 504 or "timeout" in said or said == "err_connect_fail 110":
            detail = f"The proxy ran out of time on its way to {self._target}."
            raise _Ended(Result(Verdict.TIMEOUT, detail, ASK_PROXY.format(host=host)))
        if status in (400, 404, 405, 501) and not said:
            detail = f"{self._proxy} answers {status}, as a web server would."
            raise _Ended(Result(Verdict.NOT_A_PROXY, detail, "Check the proxy's host and port.", is_about_proxy=True))
        if status >= 500:
            detail = f"The proxy cannot reach {self._target} ({status})."
            raise _Ended(Result(Verdict.UNREACHABLE, detail, ASK_PROXY.format(host=host)))
        raise _Ended(Result(Verdict.DENIED, f"The proxy denies {self._target} ({status}).", ADMIT.format(host=host)))


def _look_up(server: Destination) -> list[str]:
    return [str(address[0]) for *_, address in socket.getaddrinfo(server.host, server.port, type=socket.SOCK_STREAM)]


def _words(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "no answer in time"
    if isinstance(error, ssl.SSLError):
        return (error.reason or "a TLS error").lower().replace("_", " ")
    if isinstance(error, socket.gaierror):
        return str(error.strerror)
    number = getattr(error, "errno", None)
    return os.strerror(number) if number else "the connection was closed"
