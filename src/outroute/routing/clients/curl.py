"""Three generations of curl (lib/url.c detect_proxy and parse_proxy, lib/noproxy.c).

dnf hands the `proxy` option of dnf.conf to libcurl. The option stands in `env` under that name.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial

from outroute.routing.clients.bypass_list import BypassList, list_parser, number
from outroute.routing.clients.client import Client, Env, first_set
from outroute.routing.clients.proxy_url import CONTROL, dial, split_url
from outroute.routing.decision import Decision, bypassed, failed, proxied, unset
from outroute.routing.destination import Address, Destination, parse_address
from outroute.routing.proxies import Credentials, Proxies

_SCHEMES = ("", "http", "https", "socks", "socks4", "socks4a", "socks5", "socks5h")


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
        return unset(variable, env)
    list_variable, text = first_set(env, "no_proxy", "NO_PROXY")
    # A star counts only as the whole list.
    if entry := "*" if text == "*" else match(destination, text):
        return bypassed(list_variable, entry)
    # One to three slashes may follow the scheme.
    url = split_url(re.sub(r"^(\w+):/{1,3}", r"\1://", value))
    # The credentials ends at the first "@", and the host may hold none.
    if CONTROL.search(value) or " " in value or "@" in url.credentials or url.has_bad_port:
        return failed(variable, 'is malformed: "Unsupported proxy syntax"')
    if url.scheme not in _SCHEMES:
        return failed(variable, 'has a scheme that curl does not know: "Unsupported proxy scheme"')
    return dial(variable, value, url.host, url.port)


@list_parser
def _parse_7_85(bypass: BypassList, text: str) -> None:
    for word in re.findall(r"[^, ]+", text):
        bypass.add_domain(word, word.lower().removeprefix("."))


def _match_7_85(destination: Destination, text: str) -> str | None:
    """Before 7.86 names and addresses alike are text."""
    return _parse_7_85(text).find_text(destination.canonical_host)


def _add_name(bypass: BypassList, word: str) -> None:
    if domain := word.lower().removesuffix(".").removeprefix("."):
        bypass.add_domain(word, domain)


@list_parser
def _parse_7_88(bypass: BypassList, text: str) -> None:
    for word in re.findall(r"[^, \t]+", text):
        _add_name(bypass, word)
        base, _, length = word.partition("/")
        if address := parse_address(base):
            # atoi stops at the first other character, and zero bits means "no mask".
            digits = re.match(r"[0-9]*", length)
            bypass.add_range(word, address, number(digits[0] if digits else "") or None)


def _match_7_88(destination: Destination, text: str) -> str | None:
    address = destination.address
    # The brackets are gone before this check, so an IPv6 address is taken for a name.
    if address and address.version == 4:
        return _parse_7_88(text).find_address(address)
    return _parse_7_88(text).find_text(destination.canonical_host.removesuffix("."))


@list_parser
def _parse_8(bypass: BypassList, text: str) -> None:
    for item in text.split(","):
        words = re.findall(r"[^ \t]+", item)
        for word in words[:1]:
            _add_name(bypass, word)
            base, slash, length = word.partition("/")
            if (address := parse_address(base)) and (not slash or number(length) is not None):
                bypass.add_range(word, address, number(length) or None)
        if len(words) > 1:
            break  # Since 8.9 a blank alone is no separator, and ends the list.


def _match_8(destination: Destination, text: str) -> str | None:
    if address := destination.address:
        return _parse_8(text).find_address(address)
    return _parse_8(text).find_text(destination.host.removesuffix("."))


CURL_7_85 = Client("curl-7.85", partial(_decide, _match_7_85))
CURL_7_88 = Client("curl-7.88", partial(_decide, _match_7_88))
CURL_8 = Client("curl-8", partial(_decide, _match_8))


def decide(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    option = env.get("proxy", "")
    if option in ("", "_none_"):
        return CURL_8.decide(destination, env, resolved)
    # libcurl applies no_proxy to a proxy that the program sets, too.
    decision = CURL_8.decide(destination, {**env, "http_proxy": option, "https_proxy": option}, resolved)
    return proxied("proxy", option) if decision.route == "proxy" else decision


def _options(proxies: Proxies, words: Sequence[str], credentials: Credentials | None) -> dict[str, str]:
    """dnf has one proxy for both schemes, and no bypass list."""
    proxy = proxies.https or proxies.http
    # The credentials go into the URL, because some versions percent-decode `proxy_password` and others do not.
    return {"proxy": proxy.url(credentials)} if proxy else {}


DNF = Client("dnf", decide, _options, forms=(), without_file=Client("dnf", decide))
