"""Go's net/http, and so every core Kubernetes component (golang.org/x/net/http/httpproxy, net/url)."""

import re
from contextlib import suppress
from functools import lru_cache

from outroute.routing.clients.bypass_list import BypassList, list_parser, number
from outroute.routing.clients.client import Client, Env, first_set
from outroute.routing.clients.proxy_url import BAD_ESCAPE, CONTROL, ProxyUrl, dial, split_url
from outroute.routing.decision import Decision, bypassed, direct, failed, unset
from outroute.routing.destination import Address, Destination, parse_address, unmapped

_HOST_PORT = re.compile(r"\[([^\]]*)\]:([^:]*)|([^:\[\]]*):([^:]*)")
_CREDENTIALS = re.compile(r"[\w.~:!$&'()*+,;=@%-]*", re.ASCII)
# Only bytes beyond ASCII may be escaped in a host.
_BAD_HOST = re.compile(r"[ \[\\^`{|}]|%[0-7](?<!%2)|%2(?!5)")


def decide(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    upper = f"{destination.scheme.upper()}_PROXY"
    variable, value = first_set(env, upper, upper.lower())
    if not value:
        return unset(variable, env)
    url = _parse_proxy(value)
    if url is None:
        # config.init drops the parse error, so a malformed proxy is no proxy.
        return direct(f"{variable} is not a URL, and Go then ignores it", variable)
    if destination.scheme == "http" and env.get("REQUEST_METHOD"):
        return failed(variable, "is refused while REQUEST_METHOD is set, as in a CGI program")
    address = destination.address and unmapped(destination.address)
    if destination.host == "localhost" or (address and address.is_loopback):
        return direct("Go never sends loopback to a proxy")
    list_variable, text = first_set(env, "NO_PROXY", "no_proxy")
    bypass, port = _parse_list(text), str(destination.port)
    # Names are compared as text, so a trailing dot must be in the entry too.
    if entry := bypass.find_address(address, port) if address else bypass.find_text(destination.host, port):
        return bypassed(list_variable, entry)
    return dial(variable, value, url.host, url.port)


@lru_cache(maxsize=256)
def _parse_proxy(value: str) -> ProxyUrl | None:
    """parseProxy tries again with "http://" in front, which turns the scheme of a malformed URL into the host."""
    first = split_url(value)
    if first.scheme and first.host and _is_valid(value):
        return first
    if _is_valid(f"http://{value}"):
        return split_url(f"http://{value}")
    # What parses as `scheme:opaque` or as a path is kept, with no host.
    opaque = not first.scheme and re.match(r"[A-Za-z][A-Za-z0-9+.-]*:|[^:%]*$", value)
    return first._replace(host="") if opaque and not CONTROL.search(value.partition("#")[0]) else None


def _is_valid(value: str) -> bool:
    url = split_url(value)
    before, _, fragment = value.partition("#")
    if CONTROL.search(before) or BAD_ESCAPE.search(before.partition("?")[0]) or BAD_ESCAPE.search(fragment):
        return False
    if url.has_bad_port or not _CREDENTIALS.fullmatch(url.credentials):
        return False
    if url.host.startswith("["):
        return url.host.endswith("]") and ":" in url.host and bool(parse_address(url.host[1:-1].partition("%25")[0]))
    return not _BAD_HOST.search(url.host)


@list_parser
def _parse_list(bypass: BypassList, text: str) -> None:
    for written in filter(None, map(str.strip, text.split(","))):
        word = written.lower()
        base, _, length = word.partition("/")
        if word == "*":
            bypass.everything = written
        elif (bits := number(length)) is not None and (address := parse_address(base)):
            # An IPv4-mapped range is the IPv4 range.
            plain = unmapped(address) if bits >= 96 else address
            bypass.add_range(written, plain, bits - address.max_prefixlen + plain.max_prefixlen)
        else:
            _add_host(bypass, written, word)


def _add_host(bypass: BypassList, written: str, word: str) -> None:
    # Brackets come off only together with a port, so `[::1]` alone matches nothing.
    split = _HOST_PORT.fullmatch(word)
    host, port = (split[1] or split[3] or "", split[2] or split[4] or None) if split else (word, None)
    if not host.isascii():
        with suppress(UnicodeError):
            host = ".".join(label.encode("idna").decode() for label in host.split("."))
    if address := parse_address(host):
        bypass.add_range(written, unmapped(address), None, port)
    elif host.startswith((".", "*.")):
        bypass.add_suffix(written, host.removeprefix("*"), port)
    elif host:
        bypass.add_domain(written, host, port)


GO = Client("go", decide)
