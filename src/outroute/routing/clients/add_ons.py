"""Fluent Bit, .NET, Rust's reqwest and Vector, Keycloak and fabric8. None of them makes an exception for loopback."""

import re
from collections.abc import Callable, Iterator, Sequence

from outroute.routing.clients.bypass_list import BypassList, list_parser, number
from outroute.routing.clients.client import Client, Env, first_present, first_set, starless_variables
from outroute.routing.clients.proxy_url import dial, split_url
from outroute.routing.decision import Decision, bypassed, direct, unset
from outroute.routing.destination import Address, Destination, parse_address
from outroute.routing.forms import COMMON_FORMS, undotted


def _decide(
    destination: Destination, env: Env, proxies: Sequence[str], lists: Sequence[str], parse: Callable[[str], BypassList]
) -> Decision:
    variable, value = first_set(env, *proxies)
    if not value:
        return unset(variable, env)
    list_variable, text = first_set(env, *lists)
    bypass, address = parse(text), destination.address
    if entry := bypass.find_text(destination.host, destination.port) or (address and bypass.find_address(address)):
        return bypassed(list_variable, entry)
    url = split_url(value)
    return dial(variable, value, url.host, url.port)


def _words(text: str) -> Iterator[str]:
    return filter(None, map(str.strip, text.split(",")))


def _add_range(bypass: BypassList, word: str) -> bool:
    base, slash, length = word.partition("/")
    if (address := parse_address(base)) and (not slash or number(length) is not None):
        bypass.add_range(word, address, number(length))
    return address is not None


@list_parser
def _fluent_bit_list(bypass: BypassList, text: str) -> None:
    """flb_upstream_needs_proxy in src/flb_upstream.c compares with strcmp."""
    bypass.everything = text if text == "*" else None
    for word in _words(text):
        bypass.add_text(word, word)


def decide_fluent_bit(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    """HTTP_PROXY serves every connection, and HTTPS_PROXY is never read (src/flb_config.c)."""
    return _decide(destination, env, ("HTTP_PROXY", "http_proxy"), ("NO_PROXY", "no_proxy"), _fluent_bit_list)


@list_parser
def _dotnet_list(bypass: BypassList, text: str) -> None:
    for word in _words(text):
        if word.startswith("."):
            bypass.add_domain(word, word[1:].lower())
        else:
            # It compares with the URL's host, in which an IPv6 address has brackets.
            bypass.add_text(word, word.lower().strip("[]") if word.startswith("[") or ":" not in word else "")


def decide_dotnet(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    """HttpEnvironmentProxy.Unix.cs."""
    name = f"{destination.scheme}_proxy"
    proxies = (name, name.upper(), "all_proxy", "ALL_PROXY")
    return _decide(destination, env, proxies, ("no_proxy", "NO_PROXY"), _dotnet_list)


@list_parser
def _reqwest_list(bypass: BypassList, text: str) -> None:
    for word in _words(text):
        if word == "*":
            bypass.everything = word
        elif not _add_range(bypass, word):
            bypass.add_domain(word, word.lower().removeprefix("."))


def decide_reqwest(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    """hyper-util's src/client/proxy/matcher.rs. An address matches no name, and no `*`."""
    if "REQUEST_METHOD" in env:
        return direct("reqwest uses no proxy while REQUEST_METHOD is set, as in a CGI program")
    name = f"{destination.scheme}_proxy"
    variable, value = first_present(env, name.upper(), name)
    if not value and (fallback := first_present(env, "ALL_PROXY", "all_proxy"))[1]:
        variable, value = fallback
    if not value:
        return unset(variable, env)
    list_variable, text = first_present(env, "NO_PROXY", "no_proxy")
    bypass, address = _reqwest_list(text), destination.address
    entry = bypass.find_address(address) if address else bypass.find_text(destination.host)
    if entry and not (address and entry == "*"):
        return bypassed(list_variable, entry)
    url = split_url(value)
    return dial(variable, value, url.host, url.port)


@list_parser
def _vector_list(bypass: BypassList, text: str) -> None:
    """The crate no-proxy."""
    for word in _words(text):
        host, _, port = word.rpartition(":") if word.count(":") == 1 else (word, "", "")
        if word == "*":
            bypass.everything = word
        elif host.startswith((".", "*.")):
            bypass.add_suffix(word, host.removeprefix("*"), number(port))
        elif not _add_range(bypass, word):
            bypass.add_text(word, host, number(port))


def decide_vector(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    """lib/vector-core/src/config/proxy.rs."""
    name = f"{destination.scheme}_proxy"
    return _decide(destination, env, (name, name.upper()), ("no_proxy", "NO_PROXY"), _vector_list)


@list_parser
def _keycloak_list(bypass: BypassList, text: str) -> None:
    """Up to 26.7, ProxyMappings.java trims nothing, and takes a leading dot as part of the name."""
    for word in text.split(","):
        bypass.add_domain(word, word)


@list_parser
def _newer_keycloak_list(bypass: BypassList, text: str) -> None:
    for word in _words(text):
        bypass.add_domain(word, word.removeprefix("."))


def _keycloak(name: str, parse: Callable[[str], BypassList]) -> Client:
    """One proxy serves both schemes."""
    proxies = ("https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY")
    return Client(
        name,
        lambda to, env, _: _decide(to, env, proxies, ("no_proxy", "NO_PROXY"), parse),
        starless_variables,
        (*COMMON_FORMS, undotted),
    )


@list_parser
def _fabric8_list(bypass: BypassList, text: str) -> None:
    for word in _words(text):
        if word.startswith("."):
            bypass.add_suffix(word, word)
        elif not _add_range(bypass, word):
            bypass.add_domain(word, word)


def decide_fabric8(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    """Java's Kubernetes client (HttpClientUtils.java). It stops at an entry with a `*` that comes before the match."""
    name = f"{destination.scheme}_proxy"
    decision = _decide(destination, env, (name.upper(),), ("NO_PROXY",), _fabric8_list)
    for word in _words(env.get("NO_PROXY", "") if env.get(name.upper()) else ""):
        if word == decision.entry:
            break
        if re.search(r"[^\w.:/-]|_", word):
            return Decision("error", f"fabric8 refuses the entry `{word}`", variable="NO_PROXY", entry=word)
    return decision


KEYCLOAK = _keycloak("keycloak", _newer_keycloak_list)
KEYCLOAK_26_7 = _keycloak("keycloak-26.7", _keycloak_list)
FABRIC8 = Client("fabric8", decide_fabric8, starless_variables)
FLUENT_BIT = Client("fluent-bit", decide_fluent_bit, speaks_tls_to_proxy=False)
DOTNET = Client("dotnet", decide_dotnet, starless_variables)
REQWEST = Client("reqwest", decide_reqwest, starless_variables)
VECTOR = Client("vector", decide_vector)
