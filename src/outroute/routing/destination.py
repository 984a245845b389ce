"""The part of a URL that routing looks at."""

import re
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from urllib.parse import unquote, urlsplit

from outroute.redaction import without_url_credentials

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST_NAME = re.compile(r"(?:[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?\.)*[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?\.?")


@lru_cache(maxsize=16384)
def parse_address(text: str) -> Address | None:
    if "%" in text or not (":" in text or text[-1:].isdigit()):
        return None
    try:
        return ip_address(text)
    except ValueError:
        return None


def parse_loose_ipv4(text: str) -> IPv4Address | None:
    """An address as inet_aton reads it: `127.1`, `0x7f.1` and `2130706433` are all 127.0.0.1."""
    parts = text.lower().split(".")
    if len(parts) > 4 or not all(re.fullmatch(r"0x[0-9a-f]{1,8}|0[0-7]{0,11}|[1-9][0-9]{0,9}", p) for p in parts):
        return None
    *octets, last = (int(part, 16 if "x" in part else 8 if part[0] == "0" else 10) for part in parts)
    if any(octet > 255 for octet in octets) or last >> 8 * (4 - len(octets)):
        return None
    return IPv4Address(sum(octet << 24 - 8 * index for index, octet in enumerate(octets)) + last)


def unmapped(address: Address) -> Address:
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def is_host_name(text: str) -> bool:
    """Whether lower-case text is a DNS name. One that ends in a number is a mistyped address."""
    if len(text) > 254 or not _HOST_NAME.fullmatch(text):
        return False
    return not text.rstrip(".").rpartition(".")[2].isdigit()


def bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _split(url: str) -> tuple[str, str, int | None]:
    url = without_url_credentials(url.strip())
    if not re.match(r"[^/?#]*://", url):
        url = f"https://{bracketed(url) if parse_address(url) else url.removeprefix('//')}"
    try:
        parts = urlsplit(url)
        host = parts.hostname or ""
        return parts.scheme, host if host.isascii() else host.encode("idna").decode(), parts.port
    except ValueError:
        # urllib's message quotes its input, which may hold a password.
        raise ValueError("the URL's host or port is malformed") from None


@dataclass(frozen=True, slots=True)
class Destination:
    scheme: str
    # Lower case and without brackets, but otherwise as written: clients differ on a trailing dot
    # and on the spelling of an IPv6 address.
    host: str
    written_port: int | None = None

    @classmethod
    def parse(cls, url: str) -> "Destination":
        """Read a URL or a bare `host[:port]`, which is taken as https. Raises ValueError."""
        scheme, host, port = _split(url)
        if scheme not in DEFAULT_PORTS:
            raise ValueError("the URL must start with http:// or https://")
        if not (parse_address(host) or is_host_name(host)):
            raise ValueError("the URL has no valid host name or address")
        return cls(scheme, host, port)

    @classmethod
    def parse_loosely(cls, url: str) -> "Destination":
        """Also read what no policy should hold but programs do ask for: WebSocket URLs, zones and odd names."""
        scheme, host, port = _split(url)
        scheme = {"ws": "http", "wss": "https"}.get(scheme, scheme)
        if scheme not in DEFAULT_PORTS:
            raise ValueError("the URL must start with http://, https://, ws:// or wss://")
        host = host.partition("%")[0] if ":" in host else unquote(host).lower()
        if not (parse_address(host) or re.fullmatch(r"[\w.~!$&'()*+,;=-]+", host)):
            raise ValueError("the URL has no valid host name or address")
        return cls(scheme, host, port)

    @classmethod
    def parse_or_none(cls, url: object) -> "Destination | None":
        try:
            return cls.parse(url) if isinstance(url, str) else None
        except ValueError:
            return None

    @property
    def port(self) -> int:
        return self.written_port or DEFAULT_PORTS[self.scheme]

    @property
    def address(self) -> Address | None:
        return parse_address(self.host)

    @property
    def canonical_host(self) -> str:
        """The host after a URL parser that rewrites an IPv6 address in its shortest form."""
        return str(self.address or self.host) if ":" in self.host else self.host

    @property
    def is_loopback(self) -> bool:
        address = self.address
        return address.is_loopback if address else self.host == "localhost"

    @property
    def url(self) -> str:
        port = f":{self.written_port}" if self.written_port else ""
        return f"{self.scheme}://{bracketed(self.host)}{port}"

    def __str__(self) -> str:
        return f"{bracketed(self.host)}:{self.port}"
