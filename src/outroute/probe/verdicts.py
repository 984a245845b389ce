"""How an attempt can end, and the fix for each way."""

from dataclasses import dataclass, field
from enum import Enum


class Verdict(Enum):
    OK = "ok"
    PROXY_UNREACHABLE = "proxy-unreachable"
    PLAIN_HTTP_PROXY = "plain-http-proxy"
    NOT_A_PROXY = "not-a-proxy"
    PASSWORD_REFUSED = "password-refused"
    CREDENTIALS_UNSEEN = "login-unseen"
    DENIED = "destination-denied"
    DNS_FAILURE = "dns-failure"
    TIMEOUT = "timeout"
    UNREACHABLE = "destination-unreachable"
    UNTRUSTED_CA = "untrusted-ca"
    TLS_FAILURE = "tls-failure"
    WITHHELD = "withheld"


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    detail: str = ""
    fix: str = ""
    is_about_proxy: bool = False  # It would be the same for any destination.
    # The proxy answered without asking for the credentials, so they may still be wrong.
    are_credentials_untried: bool = field(default=False, compare=False)

    @property
    def is_failure(self) -> bool:
        """The others tell nothing of the call."""
        return self.verdict not in (Verdict.OK, Verdict.CREDENTIALS_UNSEEN, Verdict.WITHHELD)


ADMIT = "Ask for the proxy to admit {host}; `outroute probe -o squid` prints the whole list."
CHECK_PROXY = "Check the proxy's host and port, and that a firewall lets this machine reach it."
USE_PROXY = "If nodes have no direct way there, put the component in a scope and keep {host} out of noProxy."
ASK_PROXY = "Check that {host} is up. If it is internal, the proxy may have no way to it: add it to noProxy."
TRUST = (
    "If the proxy inspects TLS, name that CA in `trustedCA`, or have {host} exempted from inspection. "
    "If it is the server's own CA, pass it with --ca-file."
)
