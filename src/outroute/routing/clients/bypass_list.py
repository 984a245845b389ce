"""A client's bypass list after its own parsing, indexed so that a long one is as quick as a short one."""

from collections.abc import Callable
from functools import lru_cache

from outroute.routing.destination import Address

# Clients compare ports as text or as numbers. None is any port.
Port = str | int | None


class BypassList:
    """Each lookup gives the entry as it was written, or None."""

    def __init__(self) -> None:
        self._texts: dict[tuple[str, Port], str] = {}
        self._suffixes: dict[tuple[str, Port], str] = {}
        # By IP version and number of host bits, then by the network's own bits.
        self._ranges: dict[tuple[int, int], dict[tuple[int, Port], str]] = {}
        self.everything: str | None = None
        self.fatal: str | None = None  # An entry that the client fails on.

    def add_text(self, written: str, text: str, port: Port = None) -> None:
        self._texts.setdefault((text, port), written)

    def add_suffix(self, written: str, suffix: str, port: Port = None) -> None:
        """`suffix` starts with a dot."""
        self._suffixes.setdefault((suffix, port), written)

    def add_domain(self, written: str, domain: str, port: Port = None) -> None:
        self.add_text(written, domain, port)
        self.add_suffix(written, f".{domain}", port)

    def add_range(self, written: str, base: Address, bits: int | None = None, port: Port = None) -> None:
        shift = 0 if bits is None else base.max_prefixlen - bits
        if shift >= 0:
            self._ranges.setdefault((base.version, shift), {}).setdefault((int(base) >> shift, port), written)

    @property
    def has_ranges(self) -> bool:
        return bool(self._ranges)

    def find_text(self, host: str, port: Port = None) -> str | None:
        if found := self.everything or self._texts.get((host, None)) or self._texts.get((host, port)):
            return found
        dot = host.find(".")
        while dot >= 0:
            if found := self._suffixes.get((host[dot:], None)) or self._suffixes.get((host[dot:], port)):
                return found
            dot = host.find(".", dot + 1)
        return None

    def find_address(self, address: Address, port: Port = None) -> str | None:
        for (version, shift), ranges in self._ranges.items():
            bits = int(address) >> shift
            if version == address.version and (found := ranges.get((bits, None)) or ranges.get((bits, port))):
                return found
        return self.everything


def list_parser(fill: Callable[[BypassList, str], None]) -> Callable[[str], BypassList]:
    """Makes a cached parser of a function that fills a list from a variable's value."""

    @lru_cache(maxsize=64)
    def parse(text: str) -> BypassList:
        bypass = BypassList()
        fill(bypass, text)
        return bypass

    return parse


def number(text: str) -> int | None:
    """Plain digits, and no more of them than a port or a prefix length can need."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 20 else None
