"""Go's net/http, and so every core Kubernetes component (golang.org/x/net/http/httpproxy)."""

import re
from functools import lru_cache
from ipaddress import ip_network

from outroute.routing.clients.client import Client, Env, first_set, with_scheme
from outroute.routing.decision import Decision, bypassed, direct, failed, proxied
from outroute.routing.destination import Address, Destination, Network, is_host_name, parse_address

_HOST_PORT = re.compile(r"\[([^\]]*)\]:([^:]*)|([^:\[\]]*):([^:]*)")
_USERINFO = re.compile(r"(?:[\w.~:!$&'()*+,;=@-]|%[0-9A-Fa-f]{2})*", re.ASCII)
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://([^/?#]*).*", re.DOTALL)


def decide(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    upper = f"{destination.scheme.upper()}_PROXY"
    variable, value = first_set(env, upper, upper.lower())
    if not value:
        return direct(f"{upper} is not set", upper)
    host = _proxy_host(value) or _proxy_host(f"http://{value}")
    if host is None:
        # config.init drops the parse error, so a malformed proxy is no proxy.
        return direct(f"{variable} is not a URL, and Go then ignores it", variable)
    if destination.scheme == "http" and env.get("REQUEST_METHOD"):
        return failed(variable, "is refused while REQUEST_METHOD is set, as in a CGI program")
    if destination.is_loopback:
        return direct("Go never sends loopback to a proxy")
    list_variable, bypass = first_set(env, "NO_PROXY", "no_proxy")
    if entry := _parse_list(bypass).match(destination):
        return bypassed(list_variable, entry)
    # The retry with "http://" in front turns the scheme of a malformed URL into the host.
    if host in ("http", "https") or not (parse_address(host) or is_host_name(host)):
        return failed(variable, "is malformed, so Go dials a proxy host that does not exist")
    return proxied(variable, with_scheme(value))


def _proxy_host(value: str) -> str | None:
    """The host that url.Parse finds, or None where it fails or finds none."""
    match = _URL.fullmatch(value)
    if not match or re.search(r"[\x00-\x1f\x7f]", value.partition("#")[0]):
        return None
    if re.search(r"%(?![0-9A-Fa-f]{2})", value.partition("?")[0]):
        return None
    userinfo, _, server = match.group(2).rpartition("@")
    parts = re.fullmatch(r"\[([^\]]+)\](?::\d*)?|([^\s\[\]\\^`{|}]*?)(?::\d*)?", server)
    if not (server and parts and _USERINFO.fullmatch(userinfo)):
        return None
    if parts.group(2) and ":" in parts.group(2):
        return None
    return (parts.group(1) or parts.group(2)).lower()


class _BypassList:
    def __init__(self, text: str) -> None:
        self.everything = False
        self.networks: list[tuple[Network, str]] = []
        self.addresses: dict[tuple[Address, str], str] = {}
        self.hosts: dict[tuple[str, str], str] = {}
        self.suffixes: dict[tuple[str, str], str] = {}
        for written in map(str.strip, text.split(",")):
            self._add(written.lower(), written)

    def _add(self, word: str, written: str) -> None:
        if word == "*":
            self.everything = True
        elif network := _parse_cidr(word):
            self.networks.append((network, written))
        elif word:
            split = _HOST_PORT.fullmatch(word)
            host, port = (split[1] or split[3] or "", split[2] or split[4] or "") if split else (word, "")
            if address := parse_address(host):
                self.addresses.setdefault((address, port), written)
            elif host.startswith((".", "*.")):
                self.suffixes.setdefault((host.removeprefix("*"), port), written)
            elif host:
                self.hosts.setdefault((host, port), written)
                self.suffixes.setdefault((f".{host}", port), written)

    def match(self, destination: Destination) -> str | None:
        if self.everything:
            return "*"
        ports = ("", str(destination.port))
        if address := destination.address:
            found = [self.addresses.get((address, port)) for port in ports]
            found += [written for network, written in self.networks if address in network]
        else:
            # Names are compared as text, so a trailing dot must be in the entry too.
            host = destination.host
            found = [self.hosts.get((host, port)) for port in ports]
            dots = [index for index, letter in enumerate(host) if letter == "."]
            found += [self.suffixes.get((host[index:], port)) for index in dots for port in ports]
        return next(filter(None, found), None)


def _parse_cidr(word: str) -> Network | None:
    address, _, bits = word.partition("/")
    if not (bits.isascii() and bits.isdigit() and parse_address(address)):
        return None
    try:
        return ip_network(word, strict=False)
    except ValueError:
        return None


_parse_list = lru_cache(maxsize=256)(_BypassList)

GO = Client("go", decide)
