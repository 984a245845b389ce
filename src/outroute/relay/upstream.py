"""One request's way to the upstream proxy: its turn, the choice of proxy, and authentication."""

import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from outroute.authentication.handshake import AuthenticationError, is_offered, offered_schemes, usable_schemes
from outroute.relay.channel import Channel
from outroute.relay.failover import DIAL_SECONDS
from outroute.relay.failures import Failure, NoAnswer, not_authenticated, timed_out
from outroute.relay.forwarding import challenge_request, connect_request
from outroute.relay.lockout import Paused
from outroute.relay.messages import Head
from outroute.relay.responses import ask, refusal_in, skip_body
from outroute.relay.rules import Route
from outroute.relay.state import Relay

T = TypeVar("T")
_UNREACHABLE = ("upstream_down", "upstream_tls", "dns", "timeout")
_REJECTED = "it rejected the relay's credentials"
_PAUSED = f"{_REJECTED}; to keep the account from being locked, they are not sent again for now"


class SentWithoutCredentials(Failure):
    """The proxy wants credentials for a request that went without, so another connection may do better."""


def is_repeatable(request: Head) -> bool:
    return request.method in (b"GET", b"HEAD") and not request.announces_body


class UpstreamCall:
    """`route` is that of the proxy being tried. `server` is its connection, which the caller has to close."""

    def __init__(self, relay: Relay, head: Head, route: Route, kept: tuple[Channel, Route] | None = None) -> None:
        """`kept` is the connection of an earlier request, and the route that it took."""
        self._relay, self._head, self._first = relay, head, route
        self.server = kept[0] if kept else None
        self.route = kept[1] if kept else route
        self._guard = route.account.guard if route.account else None
        self._deadline = time.monotonic() + relay.limits.connect_timeout
        self._may_repeat = True  # Nothing has left that must not be sent twice.
        self.authorization = b""  # What went with the request itself.

    async def open_tunnel(self) -> bytes:
        """Returns the tunnel's bytes that came with the upstream's consent."""
        return await self._run(self._connect)

    async def forward(self, path: bytes, exchange: Callable[[Channel], Awaitable[T]]) -> T:
        """`exchange` sends the request on the connection that it is given, and calls `judge` with the response."""

        async def send(*, has_alternative: bool) -> T:
            server = await self._prepare(path, has_alternative)
            self._may_repeat = is_repeatable(self._head)
            if has_alternative and not self._may_repeat:
                self._relay.failover.stop_watching(self.route, server)
            return await exchange(server)

        return await self._run(send)

    def judge(self, response: Head) -> None:
        """Raises Failure for a 407."""
        route, guard = self.route, self._guard
        self._note_answer()
        if response.status == 407:
            raise self._refusal(response)
        if guard:
            # A proxy may deny a host before it looks at the credentials.
            if self.authorization and (response.status != 403 or (route.account and route.account.binds_connection)):
                guard.note_accepted(route.destination)
            guard.end(self)

    async def _run(self, attempt: Callable[..., Awaitable[T]]) -> T:
        failover, guard = self._relay.failover, self._guard
        try:
            if guard:
                guard.check(self.route.destination)
                await self._wait_for_turn()
            *earlier, last = failover.in_order(self._first) if self._first.fallbacks else [self._first]
            for route in earlier:
                self._turn_to(route)
                try:
                    return await attempt(has_alternative=True)
                except Failure as failure:
                    if not self._gives_way(failure):
                        raise
                finally:
                    failover.stop_watching(self.route, self.server)
                self._deadline = time.monotonic() + self._relay.limits.connect_timeout
            self._turn_to(last)
            return await attempt(has_alternative=False)
        except Paused:
            raise not_authenticated(self.route.next_hop, _PAUSED) from None
        finally:
            if guard:
                guard.end(self)

    def _turn_to(self, route: Route) -> None:
        if route is not self.route:
            self._close()
            self.route = route

    async def _wait_for_turn(self) -> None:
        assert self._guard
        try:
            await self._guard.begin(self, self._deadline)
        except TimeoutError:
            raise timed_out(f"Waiting For {self.route.peer}") from None
        self._guard.check(self.route.destination)

    def _gives_way(self, failure: Failure) -> bool:
        """Whether the next proxy should be tried."""
        if self.server is None and failure.outcome in _UNREACHABLE:
            self._relay.failover.mark_down(self.route, failure.phrase)
            return True
        if isinstance(failure, NoAnswer):
            self._relay.failover.check(self.route)
            return self._may_repeat
        return False

    async def _connect(self, *, has_alternative: bool) -> bytes:
        head, route, via = self._head, self.route, self._relay.via
        server = await self._dial(has_alternative)
        answer = await self._authenticate(server, None)
        if answer is None:
            answer = await ask(server, connect_request(head, route, via, self.authorization), route, self._deadline)
        self.judge(answer[0])
        if answer[0].status >= 300:
            raise refusal_in(answer[0], route)
        return answer[1]

    async def _prepare(self, path: bytes, has_alternative: bool) -> Channel:
        """A connection on which the request itself can go."""
        account = self.route.account
        if self.server and account and account.binds_connection and not is_repeatable(self._head):
            self._close()  # Some proxies ask anew for each request, and this one could not be sent again.
        kept = self.server
        server = kept or await self._dial(has_alternative)
        if kept and has_alternative:
            self._relay.failover.watch(self.route, kept)
        # What cannot be sent again must not go to a proxy that has fallen silent.
        if has_alternative and not is_repeatable(self._head):
            await self._relay.failover.confirm(self.route)
        if kept and account and account.binds_connection:
            return kept
        if answer := await self._authenticate(server, path):
            if answer[0].status == 407:
                raise self._refusal(answer[0])
            # The proxy asks no credentials for this destination.
            self._close()
            return await self._dial(has_alternative)
        return server

    async def _dial(self, has_alternative: bool) -> Channel:
        deadline = min(self._deadline, time.monotonic() + DIAL_SECONDS) if has_alternative else self._deadline
        self.server = await self._relay.dialer.dial(self.route, deadline)
        if has_alternative:
            self._relay.failover.watch(self.route, self.server)
        return self.server

    async def _authenticate(self, server: Channel, path: bytes | None) -> tuple[Head, bytes] | None:
        """Sets `authorization`, or returns the answer that came in place of a challenge. A tunnel has no `path`."""
        route, via, self.authorization = self.route, self._relay.via, b""
        if route.account is None:
            return None
        try:
            value, respond = await route.account.authenticator.start(route.next_hop.host, self._deadline)
            if respond:
                if path is None:
                    method, request = b"CONNECT", connect_request(self._head, route, via, value, keep_alive=True)
                else:
                    method, request = b"HEAD", challenge_request(self._head, route, path, via, value)
                head, rest = await ask(server, request, route, self._deadline)
                value = (head.status == 407 and respond(head.values.get(b"proxy-authenticate", b""))) or b""
                if not value:
                    return head, rest
                await skip_body(server, head, method, rest, route, self._deadline)
        except AuthenticationError as error:
            raise not_authenticated(route.next_hop, str(error)) from None
        if self._guard:
            self._guard.check(route.destination)
        self.authorization = value
        return None

    def _refusal(self, response: Head) -> Failure:
        route, offered = self.route, offered_schemes(response.values.get(b"proxy-authenticate", b""))
        scheme = route.account.credentials.scheme if route.account else ""
        if not scheme:
            return not_authenticated(route.next_hop, "the policy has no credentials")
        if not is_offered(scheme, offered):
            usable = usable_schemes(offered)
            fix = f"; set credentials.scheme to {' or '.join(usable)}" if usable else ""
            return not_authenticated(route.next_hop, f"it offers only {' and '.join(offered)}{fix}")
        if not self.authorization:
            failure = not_authenticated(route.next_hop, "it sent no challenge")
            return SentWithoutCredentials(failure.status, failure.outcome, failure.phrase)
        if self._guard and self._guard.note_refused(route.destination):
            self._relay.log.say(
                f"error: {route.next_hop} rejected the credentials. To keep the account from being locked, they are "
                f"not sent again for {self._guard.seconds_paused / 60:.0f} minutes, unless they change or SIGHUP comes"
            )
        return not_authenticated(route.next_hop, _REJECTED)

    def _note_answer(self) -> None:
        self._may_repeat = False
        if self.route.has_peers:
            self._relay.failover.note_answer(self.route, self.server)

    def _close(self) -> None:
        if self.server:
            self._relay.failover.stop_watching(self.route, self.server)
            self.server.close()
            self.server = None
