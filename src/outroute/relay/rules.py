"""From a request's target to its route, by one version of the policy. No I/O."""

import re
from dataclasses import dataclass
from functools import cached_property
from ssl import SSLContext

from outroute.relay.account import Account
from outroute.relay.failures import Failure, bad_request
from outroute.routing.decision import Decision
from outroute.routing.destination import Destination, is_host_name, parse_address
from outroute.routing.router import Router

_AUTHORITY = re.compile(rb"(?:\[([0-9a-f.]*:[0-9a-f:.]*)\]|([\w.-]+))(?::(\d{0,5}))?", re.IGNORECASE)
_URL = re.compile(rb"(https?)://([^/?#]*)([^#]*)(?:#.*)?", re.IGNORECASE)
_REMEMBERED_ROUTES = 1024


@dataclass(frozen=True, eq=False)
class Route:
    destination: Destination
    authority: bytes  # As the client wrote it.
    decision: Decision
    is_proxied: bool
    next_hop: Destination  # The upstream proxy, or the destination itself.
    tls: SSLContext | None = None  # For an https:// upstream.
    account: Account | None = None  # None on a direct route.
    fallbacks: tuple["Route", ...] = ()  # The same call through each of the other proxies.
    has_peers: bool = False  # Its proxy has fallbacks, or is one.

    @cached_property
    def log_fields(self) -> str:
        upstream = f" upstream={self.next_hop}" if self.is_proxied else ""
        return f' destination={self.destination} route={self.decision.route}{upstream} reason="{self.decision.reason}"'

    @property
    def peer(self) -> str:
        """The next hop, as a reason phrase names it."""
        return f"{'Upstream Proxy' if self.is_proxied else 'Destination'} {self.next_hop}"


class Rules:
    def __init__(self, router: Router, account: Account | None = None, tls: SSLContext | None = None) -> None:
        self.router, self.account, self._tls = router, account, tls
        self._routes: dict[tuple[str, bytes], Route] = {}

    @property
    def upstreams(self) -> list[Destination]:
        proxies = self.router.proxies
        return list(dict.fromkeys(proxy.server for proxy in (proxies.https, proxies.http, *proxies.fallbacks) if proxy))

    def routes_like(self, other: "Rules") -> bool:
        mine, theirs = [(r.proxies, r.bypass.entries, r.only and r.only.entries) for r in (self.router, other.router)]
        return mine == theirs

    def for_tunnel(self, target: bytes) -> Route:
        return self._routes.get(("", target)) or self._route("", target)

    def for_url(self, target: bytes) -> tuple[Route, bytes]:
        """The route, and the URL's path and query."""
        url = _URL.fullmatch(target)
        if url is None:
            raise bad_request("this is a proxy; send CONNECT or an absolute http:// URL")
        key = (url[1].decode().lower(), url[2])
        route = self._routes.get(key) or self._route(*key)
        if key[0] == "https" and not route.is_proxied:
            raise Failure(501, "bad_request", "Not Implemented: the relay opens no TLS; use CONNECT for https://")
        return route, b"/" + url[3] if url[3].startswith(b"?") else url[3]

    def _route(self, scheme: str, authority: bytes) -> Route:
        """A tunnel has no scheme."""
        host, port = _split(authority)
        if not (scheme or port):
            raise bad_request("CONNECT needs HOST:PORT")
        # Some clients tunnel http:// too, and port 80 is the only sign of that.
        guessed = "http" if port == 80 and self.router.proxies.http else "https"
        destination = Destination(scheme or guessed, host, port)
        decision = self.router.decide(destination)
        proxy = self.router.proxies.for_scheme(destination.scheme) if decision.route == "proxy" else None
        if proxy:
            others = [other.server for other in self.router.proxies.fallbacks if other != proxy]

            def through(server: Destination, *fallbacks: Route) -> Route:
                tls = self._tls if server.scheme == "https" else None
                return Route(destination, authority, decision, True, server, tls, self.account, fallbacks, bool(others))

            route = through(proxy.server, *map(through, others))
        else:
            route = Route(destination, authority, decision, False, destination)
        if len(self._routes) >= _REMEMBERED_ROUTES:
            self._routes.clear()
        self._routes[scheme, authority] = route
        return route


def _split(authority: bytes) -> tuple[str, int | None]:
    if match := _AUTHORITY.fullmatch(authority):
        host = (match[1] or match[2]).decode().lower()
        port = int(match[3]) if match[3] else None
        if (parse_address(host) or is_host_name(host)) and (port is None or 0 < port < 65536):
            return host, port
    raise bad_request("the target has no valid host and port")
