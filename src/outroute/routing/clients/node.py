"""Node 26: `fetch` (undici's EnvHttpProxyAgent) and `node:http` (lib/internal/http.js), two dialects in one binary."""

import re
from collections.abc import Sequence
from functools import lru_cache
from ipaddress import IPv4Address, summarize_address_range
from urllib.parse import unquote

from outroute.routing.clients.bypass_list import BypassList, list_parser, number
from outroute.routing.clients.client import Client, Env, first_present, first_set, standard_variables
from outroute.routing.clients.proxy_url import BAD_ESCAPE, ProxyUrl, dial, split_url
from outroute.routing.decision import Decision, bypassed, direct, failed, unset
from outroute.routing.destination import Address, Destination, parse_address
from outroute.routing.forms import as_written, first_to_last, starred
from outroute.routing.proxies import Credentials, Proxies

OPT_IN = {"NODE_USE_ENV_PROXY": "1"}
_SCHEMES = ("http", "https")
_WITH_PORT = re.compile(r"\[(.+)\]:([0-9]+)|([^:]+):([0-9]+)")


def decide_fetch(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    if at_start := _at_start(env):
        return at_start
    variable, value = _undici_proxy(env, destination.scheme)
    if not value and (fallback := _undici_proxy(env, "http"))[1]:
        variable, value = fallback  # The http proxy serves https too.
    if not value:
        return unset(variable, env)
    list_variable, text = first_present(env, "no_proxy", "NO_PROXY")
    host = destination.canonical_host.removesuffix(".")
    if entry := _parse_fetch_list(text).find_text(host, destination.port):
        return bypassed(list_variable, entry)
    url = _parse_url(value)
    assert url
    # undici sends the proxy's host as the TLS server name, and Node refuses an address there.
    if url.scheme == "https" and parse_address(url.host):
        return failed(variable, "names an https proxy by its address, which fetch cannot use as a TLS server name")
    return dial(variable, value, url.host, url.port)


def decide_http(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    if at_start := _at_start(env) or _agent_failure(env, destination.scheme):
        return at_start
    variable, value = _agent_proxy(env, destination.scheme)
    if not value:
        return unset(variable, env)
    if not value.startswith(("http://", "https://")):
        return direct(f"{variable} does not start with http:// or https://, and node:http then ignores it", variable)
    list_variable, text = first_set(env, "no_proxy", "NO_PROXY")
    bypass, host, address = _parse_http_list(text), destination.canonical_host, destination.address
    # A port counts only in an entry that is the whole host, and an IPv6 address has no brackets there.
    entry = bypass.find_text(host) or bypass.find_text(f"{host}:{destination.port}")
    if entry := entry or (bypass.find_address(address) if address else None):
        return bypassed(list_variable, entry)
    url = _parse_url(value)
    assert url
    return dial(variable, value, url.host, url.port)


def _undici_proxy(env: Env, scheme: str) -> tuple[str, str]:
    return first_present(env, f"{scheme}_proxy", f"{scheme.upper()}_PROXY")


def _agent_proxy(env: Env, scheme: str) -> tuple[str, str]:
    return first_set(env, f"{scheme}_proxy", f"{scheme.upper()}_PROXY")


def _at_start(env: Env) -> Decision | None:
    """What is settled before any request: both dialects read both proxies when the process starts."""
    flags = re.findall(r"(?<!\S)--(no-)?use[-_]env[-_]proxy(?![^\s=])", env.get("NODE_OPTIONS", ""))
    if not (flags[-1] == "" if flags else env.get("NODE_USE_ENV_PROXY") == "1"):
        return direct("Node reads no proxy variable without NODE_USE_ENV_PROXY=1", "NODE_USE_ENV_PROXY")
    for scheme in _SCHEMES:
        variable, value = _undici_proxy(env, scheme)
        url = _parse_url(value)
        if value and not (url and url.scheme in (*_SCHEMES, "socks5", "socks")):
            return failed(variable, "is not a URL that Node takes for a proxy, so the process exits at start")
        if url and url.scheme in _SCHEMES and url.rest not in ("", "/"):
            return failed(variable, 'has a path, so the process exits at start: "invalid url"')
    return _agent_failure(env, "http")


def _agent_failure(env: Env, scheme: str) -> Decision | None:
    """A scheme's global agent is made when its module loads, and node:http always does."""
    variable, value = _agent_proxy(env, scheme)
    if "\n" in value or "\r" in value or (value.startswith(("http://", "https://")) and not _parse_url(value)):
        return failed(variable, "is malformed, so the process exits: ERR_PROXY_INVALID_CONFIG")
    return None


@lru_cache(maxsize=256)
def _parse_url(value: str) -> ProxyUrl | None:
    """WHATWG parsing, and decodeURIComponent on the credentials."""
    value = re.sub(r"[\t\r\n]", "", value.strip())
    if special := re.match(r"(?i)(https?):[/\\]*(.*)", value):
        value = f"{special[1]}://" + special[2].replace("\\", "/")
    url = split_url(value)
    if not (url.scheme and url.host) or url.has_bad_port or int(url.port or 0) > 65535:
        return None
    is_literal = url.host.startswith("[") and parse_address(url.host[1:-1])
    if not is_literal and re.search(r"[\x00-\x20<>\[\]^|%]", url.host):
        return None
    return None if BAD_ESCAPE.search(url.credentials) or "\ufffd" in unquote(url.credentials) else url


@list_parser
def _parse_fetch_list(bypass: BypassList, text: str) -> None:
    if text == "*":
        bypass.everything = text
    for word in re.findall(r"[^,\s]+", text):
        split = _WITH_PORT.fullmatch(word)
        host = (split[1] or split[3]) if split else re.sub(r"^\[(.+)\]$", r"\1", word)
        port = number(split[2] or split[4]) if split else None
        # `a.com`, `.a.com`, `*.a.com` and `a.com.` all mean the same.
        domain = re.sub(r"(?<=.)\.$", "", re.sub(r"^\*?\.", "", host))
        bypass.add_domain(word, domain.lower(), port or None)


@list_parser
def _parse_http_list(bypass: BypassList, text: str) -> None:
    for written in filter(None, map(str.strip, text.split(","))):
        word = written.lower()
        if word == "*":
            bypass.everything = written
        # A plain name covers no subdomain.
        bypass.add_text(written, word)
        if ":" in word:
            continue
        if word.startswith("."):
            bypass.add_domain(written, word[1:])
        elif word.startswith("*."):
            bypass.add_suffix(written, word[1:])
        elif "-" in word:
            first, last = (parse_address(end.strip()) for end in word.split("-")[:2])
            if isinstance(first, IPv4Address) and isinstance(last, IPv4Address) and first <= last:
                for network in summarize_address_range(first, last):
                    bypass.add_range(written, network.network_address, network.prefixlen)


def _variables(proxies: Proxies, words: Sequence[str], credentials: Credentials | None) -> dict[str, str]:
    return standard_variables(proxies, words, credentials) | OPT_IN


NODE = Client("node", decide_fetch, _variables)
NODE_HTTP = Client("node-http", decide_http, _variables, (as_written, starred, first_to_last))
