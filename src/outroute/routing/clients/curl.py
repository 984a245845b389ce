"""Three generations of curl (lib/url.c detect_proxy, lib/noproxy.c)."""

import re
from collections.abc import Callable
from functools import partial

from outroute.routing.clients.client import Client, Env, first_set, with_scheme
from outroute.routing.decision import Decision, bypassed, direct, failed, proxied
from outroute.routing.destination import Address, Destination, parse_address

_PROXY = re.compile(
    r"(?:https?|socks[45]?|socks4a|socks5h)://(?:[^\s@/?#]*@)?(?:\[[0-9a-f:.]+\]|[\w.-]+)(?::\d{0,5})?(?:[/?#]\S*)?",
    re.IGNORECASE,
)


def _decide(
    match: Callable[[Destination, str], str | None],
    destination: Destination,
    env: Env,
    resolved: Address | None,
) -> Decision:
    # Upper-case HTTP_PROXY is never read: a CGI request can set it.
    names = ("http_proxy",) if destination.scheme == "http" else ("https_proxy", "HTTPS_PROXY")
    variable, value = first_set(env, *names, "all_proxy", "ALL_PROXY")
    if not value:
        return direct(f"{variable} is not set", variable)
    list_variable, bypass = first_set(env, "no_proxy", "NO_PROXY")
    # A star counts only as the whole list.
    if entry := "*" if bypass == "*" else match(destination, bypass):
        return bypassed(list_variable, entry)
    if not _PROXY.fullmatch(with_scheme(value)):
        return failed(variable, 'is malformed: "Unsupported proxy syntax"')
    return proxied(variable, with_scheme(value))


def _host(destination: Destination) -> str:
    """curl's URL parser rewrites an address in its shortest form."""
    return str(destination.address or destination.host)


def _in_domain(host: str, domain: str) -> bool:
    return host == domain or host.endswith(f".{domain}")


def _match_text(destination: Destination, bypass: str) -> str | None:
    """Before 7.86: names and addresses alike are text, split at commas and spaces."""
    words = re.findall(r"[^, ]+", bypass)
    return next((word for word in words if _in_domain(_host(destination), word.lower().removeprefix("."))), None)


def _match_word(destination: Destination, word: str, *, ipv6_ranges: bool) -> bool:
    address = destination.address
    if address is None:
        domain = word.lower().removesuffix(".").removeprefix(".")
        return bool(domain) and _in_domain(destination.host.removesuffix("."), domain)
    if address.version == 6 and not ipv6_ranges:
        # 7.88 strips the brackets before this check, so it takes the address for a name.
        return word.lower() == _host(destination)
    text, slash, length = word.partition("/")
    base = parse_address(text)
    # Newer curl wants only digits after the slash; 7.88 calls atoi, which stops at the first non-digit.
    digits = (re.fullmatch if ipv6_ranges else re.match)(r"[0-9]{1,9}", length)
    if base is None or base.version != address.version or (slash and ipv6_ranges and not digits):
        return False
    # Zero bits means "no mask", so 0.0.0.0/0 matches that one address.
    bits = (int(digits.group()) if digits else 0) or address.max_prefixlen
    shift = address.max_prefixlen - bits
    return shift >= 0 and int(address) >> shift == int(base) >> shift


def _match_7_88(destination: Destination, bypass: str) -> str | None:
    words = re.findall(r"[^, \t]+", bypass)
    return next((word for word in words if _match_word(destination, word, ipv6_ranges=False)), None)


def _match_8(destination: Destination, bypass: str) -> str | None:
    for item in bypass.split(","):
        words = re.findall(r"[^ \t]+", item)
        if words and _match_word(destination, words[0], ipv6_ranges=True):
            return str(words[0])
        if len(words) > 1:
            break  # Since 8.9 a blank alone is no separator, and ends the list.
    return None


CURL_7_85 = Client("curl-7.85", partial(_decide, _match_text))
CURL_7_88 = Client("curl-7.88", partial(_decide, _match_7_88))
CURL_8 = Client("curl-8", partial(_decide, _match_8))
