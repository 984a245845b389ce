"""Connect to a route's next hop, or say why not. There is no second route to fall back on."""

import asyncio
import errno
import os
import socket
import ssl
import time
from functools import partial

from outroute.background import in_background
from outroute.relay.access import Access, plain_address
from outroute.relay.channel import Channel
from outroute.relay.failures import Failure, cause_of, is_exhaustion, loop_detected, overloaded, timed_out
from outroute.relay.poller import Poller
from outroute.relay.rules import Route
from outroute.relay.tls import Tls

# How long an address may stay silent while the name has another.
_SECONDS_PER_ADDRESS = 3
# Where the system has the flag, it spares a call.
_STREAM = int(socket.SOCK_STREAM) | getattr(socket, "SOCK_NONBLOCK", 0)
_UNDER_WAY = (errno.EINPROGRESS, errno.EALREADY, errno.EINTR)


def family_of(address: str) -> int:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


class Dialer:
    def __init__(self, poller: Poller, access: Access) -> None:
        self._poller, self._access, self._resolver = poller, access, Resolver()

    async def dial(self, route: Route, deadline: float) -> Channel:
        hop = route.next_hop
        addresses = [hop.host] if hop.address else await self._resolve(route, deadline)
        if not route.is_proxied:
            # The very addresses that are checked are dialled, so a name cannot change in between.
            self._access.check_destination(hop, addresses)
        if hop.port == self._access.port and any(map(self._is_own, addresses)):
            raise loop_detected()
        try:
            for address in addresses[:-1]:
                try:
                    return await self._connect(route, address, min(deadline, time.monotonic() + _SECONDS_PER_ADDRESS))
                except OSError as error:
                    if isinstance(error, ssl.SSLError) or time.monotonic() >= deadline:
                        raise
            return await self._connect(route, addresses[-1], deadline)
        except OSError as error:
            raise _explained(error, route) from None

    async def _resolve(self, route: Route, deadline: float) -> list[str]:
        try:
            return await self._resolver.addresses(route.next_hop.host, deadline)
        except OSError as error:
            if not isinstance(error, socket.gaierror) and is_exhaustion(error):
                raise overloaded(cause_of(error)) from None
            why = (error.strerror or "no answer in time").lower()
            raise Failure(503, "dns", f"DNS Lookup Failed For {route.peer}: {why}") from None

    async def _connect(self, route: Route, address: str, deadline: float) -> Channel:
        # The bare type, whose constructor is several times cheaper.
        sock = socket.SocketType(family_of(address), _STREAM)
        channel, poller = Channel(sock, self._poller), self._poller
        try:
            if sock.getblocking():
                sock.setblocking(False)
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            target = (address, route.next_hop.port)
            code = sock.connect_ex(target)
            # Asking again tells how it went, and a near peer has answered already.
            while code in _UNDER_WAY and (code := sock.connect_ex(target)) in _UNDER_WAY:
                await poller.wait(poller.when_writable, channel.fd, deadline)
                code = sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) or code
            if code not in (0, errno.EISCONN):
                raise OSError(code, os.strerror(code))
            if route.tls:
                await channel.start_tls(Tls(route.tls, route.next_hop.host), deadline)
        except BaseException:
            channel.close()
            raise
        return channel

    def _is_own(self, text: str) -> bool:
        """Whether the relay listens on this address."""
        address, own = plain_address(text), plain_address(self._access.host)
        if not own.is_unspecified:
            return address == own or (address.is_unspecified and own.is_loopback)
        # Only an address of this machine can be bound.
        try:
            with socket.socket(family_of(str(address)), socket.SOCK_DGRAM) as probe:
                probe.bind((str(address), 0))
        except OSError:
            return False
        return True


def _explained(error: OSError, route: Route) -> Failure:
    if isinstance(error, TimeoutError):
        return timed_out(f"Connecting To {route.peer}")
    if isinstance(error, ssl.SSLCertVerificationError):
        why = f"its certificate is not trusted ({error.verify_message.rstrip('.')}); check trustedCA"
        return Failure(502, "upstream_tls", f"TLS Failed With {route.peer}: {why}")
    if isinstance(error, ssl.SSLError):
        why = f"{(error.reason or 'no handshake').replace('_', ' ').lower()}; if it speaks plain HTTP, write http://"
        return Failure(502, "upstream_tls", f"TLS Failed With {route.peer}: {why}")
    if is_exhaustion(error):
        return overloaded(cause_of(error))
    outcome = "upstream_down" if route.is_proxied else "unreachable"
    return Failure(502, outcome, f"{route.peer} Is Unreachable: {cause_of(error)}")


# The system's resolver tells no time to live, so an answer is kept just long enough to serve a burst.
_KEPT_SECONDS = 5
_MAX_KEPT = 1024
_MAX_LOOKUPS = 128


class Resolver:
    def __init__(self) -> None:
        self._known: dict[str, tuple[float, list[str]]] = {}
        self._lookups: dict[str, asyncio.Future[list[str]]] = {}

    async def addresses(self, host: str, deadline: float) -> list[str]:
        """Raises OSError, which is TimeoutError at the deadline."""
        now = time.monotonic()
        if (known := self._known.get(host)) and known[0] > now:
            return known[1]
        if host not in self._lookups:
            if len(self._lookups) >= _MAX_LOOKUPS:
                raise overloaded("too many DNS lookups are unanswered")
            self._lookups[host] = in_background(partial(_look_up, host))
            self._lookups[host].add_done_callback(partial(self._remember, host))
        lookup = self._lookups[host]
        await asyncio.wait([lookup], timeout=deadline - now)
        if not lookup.done():
            raise TimeoutError
        return lookup.result()

    def _remember(self, host: str, lookup: "asyncio.Future[list[str]]") -> None:
        del self._lookups[host]
        if not lookup.cancelled() and lookup.exception() is None:
            if len(self._known) >= _MAX_KEPT:
                self._known.clear()
            self._known[host] = (time.monotonic() + _KEPT_SECONDS, lookup.result())


def _look_up(host: str) -> list[str]:
    # As bytes, which spares loading a codec when descriptors may have run out.
    found = socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))
