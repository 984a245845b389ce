"""What the clients' readings of a proxy's URL have in common."""

import re
from functools import lru_cache
from typing import NamedTuple

from outroute.routing.clients.bypass_list import number
from outroute.routing.decision import Decision, failed, proxied
from outroute.routing.destination import is_host_name, parse_address

CONTROL = re.compile(r"[\x00-\x1f\x7f]")
BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2})")
_URL = re.compile(r"(?:([A-Za-z][A-Za-z0-9+.-]*)://)?([^/?#]*)(.*)", re.DOTALL)
_SERVER = re.compile(r"(\[[^\]]*\]|[^:]*):?(.*)", re.DOTALL)


class ProxyUrl(NamedTuple):
    scheme: str  # In lower case; empty if there is none.
    credentials: str
    host: str  # With its brackets.
    port: str
    rest: str

    @property
    def has_bad_port(self) -> bool:
        return bool(self.port) and number(self.port) is None


@lru_cache(maxsize=256)
def split_url(value: str) -> ProxyUrl:
    """As RFC 3986 has it, checking nothing: the server ends at the first `/`, `?` or `#`."""
    match = _URL.fullmatch(value)
    assert match
    credentials, _, server = match[2].rpartition("@")
    return ProxyUrl((match[1] or "").lower(), credentials, *split_server(server), match[3])


def split_server(server: str) -> tuple[str, str]:
    match = _SERVER.fullmatch(server)
    assert match
    return match[1], match[2]


def with_scheme(proxy: str) -> str:
    return proxy if "://" in proxy else f"http://{proxy}"


@lru_cache(maxsize=256)
def dial(variable: str, value: str, host: str, port: str = "") -> Decision:
    """The route of a client that took this host and port from the variable's value."""
    host = host.lower()
    if "@" in value and not value.rpartition("@")[2].lower().startswith(host):
        return failed(
            variable, "has credentials with an unescaped `/`, `?` or `#`, so part of it is taken for the host"
        )
    is_host = parse_address(host.removeprefix("[").removesuffix("]")) or is_host_name(host)
    if not is_host or value.strip().lower().startswith(f"{host}:/"):
        return failed(variable, "is malformed, so the client dials a proxy host that does not exist")
    if port and (number(port) is None or int(port) > 65535):
        return failed(variable, "has a port that is not a number up to 65535")
    return proxied(variable, with_scheme(value.strip()))
