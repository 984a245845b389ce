"""Python's httpx (_utils.py: get_environment_proxies, URLPattern). It makes a URL pattern of every entry."""

import re

from outroute.redaction import mask_text
from outroute.routing.clients.bypass_list import BypassList, list_parser
from outroute.routing.clients.client import Client, Env
from outroute.routing.clients.proxy_url import CONTROL, ProxyUrl, dial, split_url, with_scheme
from outroute.routing.clients.python import setting
from outroute.routing.decision import Decision, bypassed, failed, unset
from outroute.routing.destination import DEFAULT_PORTS, Address, Destination, parse_address


def decide(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    list_variable, text = setting(env, "no")
    bypass = _parse_list(text)
    if bypass.everything == "*":
        return bypassed(list_variable, "*")  # Nothing else is looked at.
    # Every proxy and every entry is parsed when the client is made, so one bad value fails all requests.
    proxies = {stem: setting(env, stem) for stem in ("http", "https", "all")}
    for variable, value in proxies.values():
        url = _parse_url(with_scheme(value))
        if value and url and url.scheme in ("socks5", "socks5h"):
            return failed(variable, "names a SOCKS proxy, which fails unless the optional socksio is installed")
        if value and not (url and url.scheme in DEFAULT_PORTS):
            return failed(variable, "is malformed, so no httpx client can be made")
    if bypass.fatal:
        why = f"has `{mask_text(bypass.fatal)}`, which makes httpx raise InvalidURL on every request"
        return failed(list_variable, why, bypass.fatal)
    variable, value = proxies[destination.scheme]
    if not value and proxies["all"][1]:
        variable, value = proxies["all"]
    if not value:
        return unset(variable, env)
    # A URL loses its default port, while an `all://` pattern keeps it, so `a.com:443` matches nothing.
    port = None if destination.port == DEFAULT_PORTS[destination.scheme] else destination.port
    for key in (f"all:{port}", f"{destination.scheme}:{port}", f"{destination.scheme}:None"):
        if entry := bypass.find_text(destination.host, key):
            return bypassed(list_variable, entry)
    if entry := bypass.find_text("*", f"all:{port}") if port else None:
        return bypassed(list_variable, entry)
    url = split_url(with_scheme(value))
    return dial(variable, value, url.host, url.port.strip())


def _parse_url(text: str) -> ProxyUrl | None:
    url = split_url(text)
    if CONTROL.search(text) or not re.fullmatch(r"| *[+-]?[0-9]{1,20} *", url.port):
        return None
    is_literal = url.host.startswith("[") and url.host.endswith("]")
    if is_literal and not (":" in url.host and parse_address(url.host[1:-1].partition("%")[0])):
        return None
    return None if re.fullmatch(r"[0-9]+(\.[0-9]+){3}", url.host) and not parse_address(url.host) else url


@list_parser
def _parse_list(bypass: BypassList, text: str) -> None:
    for word in filter(None, map(str.strip, text.split(","))):
        if word == "*":
            bypass.everything = word
        elif "://" in word and not re.match(r"(?:[A-Za-z][A-Za-z0-9+.-]*)?://", word):
            continue  # With junk before its scheme it is a URL without a host, which no request has.
        elif url := _parse_url(_pattern(word)):
            _add_pattern(bypass, word, url)
        else:
            bypass.fatal = bypass.fatal or word


def _pattern(word: str) -> str:
    """What follows a slash becomes the path: an IPv4 range is its first address, and an IPv6 one no URL at all."""
    if "://" in word:
        return word
    if address := parse_address(word.partition("/")[0]):
        return f"all://[{word}]" if address.version == 6 else f"all://{word}"
    return f"all://{word}" if word.lower() == "localhost" else f"all://*{word}"


def _add_pattern(bypass: BypassList, word: str, url: ProxyUrl) -> None:
    if not url.host.isascii():
        bypass.fatal = bypass.fatal or word  # The star in front is no part of an international name.
        return
    port = int(url.port) if url.port and int(url.port) != DEFAULT_PORTS.get(url.scheme) else None
    key = None if (url.scheme, port) == ("all", None) else f"{url.scheme}:{port}"
    # An IPv6 address keeps its letter case.
    host = url.host[1:-1] if url.host.startswith("[") else url.host.lower()
    if host.startswith("*."):
        bypass.add_suffix(word, host[1:], key)
    elif host.startswith("*") and host != "*":
        bypass.add_domain(word, host[1:], key)
    else:
        bypass.add_text(word, host, key)


HTTPX = Client("python-httpx", decide)
