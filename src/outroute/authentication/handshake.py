"""What the schemes have in common, and the simplest of them."""

import re
from collections.abc import Callable
from typing import NamedTuple, Protocol

from outroute.routing.proxies import Credentials

# By the policy's name for a scheme, the one in HTTP.
HTTP_NAMES = {"kerberos": "Negotiate", "ntlm": "NTLM", "basic": "Basic"}
_KNOWN = {name.lower(): name for name in (*HTTP_NAMES.values(), "Digest", "Kerberos", "Bearer")}
# Active Directory forgets a wrong password after 30 minutes, unless it is set up otherwise.
_FIRST_PAUSE_SECONDS = 30 * 60
_LONGEST_PAUSE_SECONDS = 12 * 3600


class AuthenticationError(Exception):
    """No token can be made. The text is one line of ASCII, without a secret."""


class Handshake(NamedTuple):
    """For one connection. `authorization` is the value of Proxy-Authorization."""

    authorization: bytes
    # If set, that value only asks for a challenge. This takes the 407's Proxy-Authenticate, and gives the real one.
    respond: Callable[[bytes], bytes | None] | None = None


class Authenticator(Protocol):
    async def start(self, proxy_host: str, deadline: float) -> Handshake:
        """Raises AuthenticationError. `deadline` is by `time.monotonic`."""


class Basic:
    def __init__(self, credentials: Credentials) -> None:
        self._handshake = Handshake(f"Basic {credentials.basic_token}".encode())

    async def start(self, proxy_host: str, deadline: float) -> Handshake:
        return self._handshake


def offered_schemes(offers: bytes) -> list[str]:
    """The well-known schemes in a 407's Proxy-Authenticate fields, which are joined by commas."""
    unquoted = re.sub(r'"(?:[^"\\]|\\.)*"?', "", offers.decode("latin-1").lower())
    words = (offer.strip().partition(" ")[0] for offer in unquoted.split(","))
    return list(dict.fromkeys(_KNOWN[word] for word in words if word in _KNOWN))


def is_offered(scheme: str, offered: list[str]) -> bool:
    """A proxy that names no scheme may take any."""
    return not offered or HTTP_NAMES[scheme] in offered


def usable_schemes(offered: list[str]) -> list[str]:
    """As a policy names them, the strongest first."""
    return [scheme for scheme, name in HTTP_NAMES.items() if name in offered]


def pause_after(refusals: int) -> float:
    """Seconds until a refused password may be tried again. Random, so that a fleet's tries do not come together."""
    import random  # Not before it is needed, for the sidecar's memory.

    return float(min(_FIRST_PAUSE_SECONDS << min(refusals - 1, 10), _LONGEST_PAUSE_SECONDS)) * random.uniform(1, 2)
