"""What a relay runs from. It is plain data, so that another process can do the reading."""

import ssl
from dataclasses import dataclass
from typing import Protocol

from outroute.relay.account import Account
from outroute.relay.rules import Rules
from outroute.routing.proxies import Credentials
from outroute.routing.router import Router


@dataclass(frozen=True)
class Settings:
    scope: str
    router: Router
    credentials: Credentials | None
    certificates: tuple[str, ...]  # To trust besides the system's, for an https:// upstream.
    port: int  # Where the scope's components are pointed.
    summary: str
    notes: tuple[str, ...]

    def rules(self, earlier: Rules | None = None) -> Rules:
        """With the account of `earlier`, if it is the same one at the same proxies."""
        account = earlier.account if earlier and earlier.router.proxies == self.router.proxies else None
        if account is None or account.credentials != self.credentials:
            account = Account(self.credentials) if self.credentials else None
        return Rules(self.router, account, trusting(self.certificates) if self.router.proxies.has_tls else None)


class Source(Protocol):
    # Whose change calls for a new load. It only grows, also when a load fails, so that a missing file is noticed.
    paths: frozenset[str]
    folders: tuple[str, ...]  # Those of them whose contents count too.
    # Node trees and live clusters can change in ways that no watched file shows.
    needs_refresh: bool

    def load(self) -> Settings:
        """Raises InputError."""


def trusting(certificates: tuple[str, ...]) -> ssl.SSLContext:
    context = ssl.create_default_context()
    # As in Go: a corporate CA often lacks extensions that Python 3.13 demands, and may be an intermediate.
    context.verify_flags = (context.verify_flags & ~ssl.VERIFY_X509_STRICT) | ssl.VERIFY_X509_PARTIAL_CHAIN
    for certificate in certificates:
        context.load_verify_locations(cadata=certificate)
    return context
