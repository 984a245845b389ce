"""What every adapter routes by."""

import ssl
from dataclasses import dataclass

from outroute.routing.decision import Decision
from outroute.routing.destination import Destination
from outroute.routing.proxies import Credentials, Proxy
from outroute.routing.router import Router


@dataclass(frozen=True)
class Routes:
    router: Router
    credentials: Credentials | None
    certificates: tuple[str, ...]

    def decide(self, url: str) -> Decision:
        return self.router.decide(Destination.parse_loosely(url))

    def proxy_for(self, url: str) -> Proxy | None:
        """Raises ValueError for a URL that has no host to route by."""
        destination = Destination.parse_loosely(url)
        is_proxied = self.router.decide(destination).route == "proxy"
        return self.router.proxies.for_scheme(destination.scheme) if is_proxied else None

    def tls_context(self) -> ssl.SSLContext | None:
        """The system's trust and the policy's `trustedCA`, or None where the library's own default will do."""
        if not self.certificates:
            return None
        context = ssl.create_default_context()
        context.load_verify_locations(cadata="\n".join(self.certificates))
        return context
