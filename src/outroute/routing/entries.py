"""Bypass entries as a policy means them, whatever the client."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from ipaddress import ip_network

from outroute.routing.destination import (
    Destination,
    Network,
    bracketed,
    is_host_name,
    parse_address,
    unmapped,
)

_OCTET_WILDCARD = re.compile(r"(\d{1,3}(?:\.\d{1,3}){0,2})(?:\.\*){1,3}", re.ASCII)
_WITH_PORT = re.compile(r"(\[[^\]]*\]|[^:]*|[^/]*/\d+):([^:]*)")


class Kind(Enum):
    EVERYTHING = "everything"
    DOMAIN = "domain"  # The host and its subdomains.
    SUBDOMAINS = "subdomains"
    ADDRESS = "address"
    RANGE = "range"


@dataclass(frozen=True, slots=True)
class Entry:
    kind: Kind
    name: str = ""
    network: Network | None = None
    port: int | None = None
    # Written with a trailing dot. It means the same, but most clients need both spellings.
    rooted: bool = False
    # How loose input was read, for the user's eyes.
    note: str = field(default="", compare=False)

    @classmethod
    def for_network(cls, network: Network, port: int | None = None, note: str = "") -> "Entry":
        kind = Kind.ADDRESS if network.num_addresses == 1 else Kind.RANGE
        return cls(kind, network=network, port=port, note=note)

    @classmethod
    def for_host(cls, host: str, port: int | None = None) -> "Entry":
        if address := parse_address(host):
            return cls.for_network(ip_network(address), port)
        return cls(Kind.DOMAIN, host.removesuffix("."), port=port, rooted=host.endswith("."))

    def matches(self, destination: Destination) -> bool:
        return EntrySet([self]).match(destination) is not None

    def covers(self, other: "Entry") -> bool:
        """Whether all the hosts of another entry are in this one, on one port at least."""
        if self.kind is Kind.EVERYTHING:
            return True
        if self.port and other.port and self.port != other.port:
            return False
        if self.network is not None and other.network is not None:
            return other.network.network_address in self.network and other.network.prefixlen >= self.network.prefixlen
        if self.name and self.name == other.name:
            return self.kind is Kind.DOMAIN or other.kind is Kind.SUBDOMAINS
        return bool(self.name) and other.name.endswith(f".{self.name}")

    @property
    def host_text(self) -> str:
        """The entry without its port."""
        if self.network is not None:
            return str(self.network if self.kind is Kind.RANGE else self.network.network_address)
        if self.kind is Kind.EVERYTHING:
            return "*"
        return f".{self.name}" if self.kind is Kind.SUBDOMAINS else self.name

    def __str__(self) -> str:
        host = self.host_text + ("." if self.rooted else "")
        if self.port is None:
            return host
        return f"{bracketed(host) if self.kind is Kind.ADDRESS else host}:{self.port}"


def parse_entry(text: str) -> Entry:
    """Read one entry. Raises ValueError with the cause and the fix, and never quotes the input."""
    text = text.strip().lower()
    if text == "*":
        return Entry(Kind.EVERYTHING)
    _refuse_lookalikes(text)
    host, port = _split_port(text)
    if address := parse_address(host):
        return Entry.for_network(ip_network(unmapped(address)), port)
    if wildcard := _OCTET_WILDCARD.fullmatch(host):
        octets = wildcard.group(1).split(".")
        network = _network(f"{'.'.join([*octets, '0', '0', '0'][:4])}/{8 * len(octets)}")
        return Entry.for_network(network, port, note=f"`{host}` is read as {network}")
    if "/" in host:
        network = _network(host)
        exact = parse_address(host.partition("/")[0]) == network.network_address
        return Entry.for_network(network, port, note="" if exact else f"`{host}` is read as {network}")
    return _name_entry(host, port)


def _refuse_lookalikes(text: str) -> None:
    if not text:
        raise ValueError("is empty")
    if "$" in text or "{{" in text:
        raise ValueError("is a variable, and variables are never expanded; write the value or an `auto:` entry")
    if "://" in text or "@" in text:
        raise ValueError("is a URL; write only its host")
    if re.search(r"[\s,;|]", text):
        raise ValueError("holds a separator or a space; write one entry for each host")


def _split_port(text: str) -> tuple[str, int | None]:
    match = _WITH_PORT.fullmatch(text)
    host = match.group(1) if match else text
    if host.startswith("[") and host.endswith("]"):
        host = host[1:-1]
    if not match:
        return host, None
    port = match.group(2)
    if not (port.isascii() and port.isdigit() and len(port) <= 5 and 0 < int(port) < 65536):
        raise ValueError("has a port that is not a number from 1 to 65535")
    return host, int(port)


def _network(text: str) -> Network:
    try:
        if "%" not in text:
            return ip_network(text, strict=False)
    except ValueError:
        pass
    raise ValueError("is not a valid address range; write one like 10.96.0.0/12, or a host without a path")


def _name_entry(host: str, port: int | None) -> Entry:
    name = host.removeprefix("*.") if host.startswith("*.") else host.removeprefix(".")
    kind = Kind.DOMAIN if name == host else Kind.SUBDOMAINS
    if "*" in name:
        raise ValueError("has a misplaced `*`; write `*.a.com` for subdomains, or `*` alone for everything")
    try:
        name = name.encode("idna").decode()
    except UnicodeError:
        name = ""
    if not is_host_name(name):
        raise ValueError("is not a host name, an address or an address range")
    return Entry(kind, name.removesuffix("."), port=port, rooted=name.endswith("."))


class EntrySet:
    """Entries indexed so that a match costs the same with ten thousand as with ten."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = tuple(dict.fromkeys(entries))
        self._everything: Entry | None = None
        self._names: dict[str, list[Entry]] = {}
        # By IP version, then by the number of host bits, then by the network's own bits.
        self._networks: dict[int, dict[int, dict[int, list[Entry]]]] = {4: {}, 6: {}}
        for entry in self.entries:
            if (network := entry.network) is not None:
                shift = network.max_prefixlen - network.prefixlen
                same_size = self._networks[network.version].setdefault(shift, {})
                same_size.setdefault(int(network.network_address) >> shift, []).append(entry)
            elif entry.kind is Kind.EVERYTHING:
                self._everything = entry
            else:
                self._names.setdefault(entry.name, []).append(entry)

    def __bool__(self) -> bool:
        return bool(self.entries)

    def match(self, destination: Destination) -> Entry | None:
        """An entry that covers the destination. A name is never resolved, so a range never covers it."""
        ports = (None, destination.port)
        if address := destination.address:
            address = unmapped(address)
            bits = int(address)
            for shift, same_size in self._networks[address.version].items():
                for entry in same_size.get(bits >> shift, ()):
                    if entry.port in ports:
                        return entry
            return self._everything
        host = suffix = destination.host.removesuffix(".")
        while suffix:
            for entry in self._names.get(suffix, ()):
                if entry.port in ports and (entry.kind is Kind.DOMAIN or suffix != host):
                    return entry
            suffix = suffix.partition(".")[2]
        return self._everything
