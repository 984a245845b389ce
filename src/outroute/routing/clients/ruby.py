"""Ruby 3.1's Net::HTTP (URI::Generic#find_proxy and .use_proxy?)."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from ipaddress import IPv4Address, IPv4Network

from outroute.routing.clients.bypass_list import BypassList, list_parser, number
from outroute.routing.clients.client import Client, Env, first_present, starless_variables
from outroute.routing.clients.proxy_url import BAD_ESCAPE, dial, split_url
from outroute.routing.decision import Decision, bypassed, direct, failed, unset
from outroute.routing.destination import Address, Destination, parse_address
from outroute.routing.proxies import Credentials, Proxies

# Colons separate too, so an IPv6 address falls apart: `::1` is the entry `1`, which covers 10.96.0.1.
_ENTRY = re.compile(r"([^:,\s]+)(?::([0-9]+))?", re.ASCII)
_CREDENTIALS = re.compile(r"[\w!$%&'()*+,.:;=~-]*", re.ASCII)
_REST = re.compile(r"[\w!$%&'()*+,.:;=~@/-]*(?:\?[^#]*)?(?:#[\w!$%&'()*+,.:;=~@/?-]*)?", re.ASCII)


def decide(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    variable, value = _proxy(env)
    if not value:
        decision = unset(variable, env)
        is_https = destination.scheme == "https"
        return replace(decision, reason=f"{decision.reason}; Ruby uses it for https too") if is_https else decision
    # The name is looked up first, and its address counts as if it were in the URL.
    address = destination.address or resolved
    if address.is_loopback if address else destination.host == "localhost":
        return direct("Ruby never sends loopback to a proxy")
    list_variable, text = first_present(env, "no_proxy", "NO_PROXY")
    bypass = _parse_list(text)
    entry = bypass.find_text(destination.host, destination.port)
    if entry := entry or (bypass.find_address(address, destination.port) if address else None):
        return bypassed(list_variable, entry)
    # Any scheme will do, and is then ignored.
    url = split_url(value)
    if not (url.scheme and _CREDENTIALS.fullmatch(url.credentials) and _REST.fullmatch(url.rest)) or BAD_ESCAPE.search(
        url.credentials
    ):
        return failed(variable, "is not a whole, well-formed URL, so Ruby finds no host in it")
    decision = dial(variable, value, url.host, url.port)
    if decision.route == "proxy" and address is None and bypass.has_ranges:
        return replace(decision, reason=f"{decision.reason}, unless the name resolves to a listed address")
    return decision


def _proxy(env: Env) -> tuple[str, str]:
    """Net::HTTP asks for the proxy of an http URL, whatever the scheme."""
    if "REQUEST_METHOD" not in env:
        return first_present(env, "http_proxy", "HTTP_PROXY")
    # In a CGI program a request can set HTTP_PROXY.
    return first_present(env, "http_proxy", "CGI_HTTP_PROXY")


@list_parser
def _parse_list(bypass: BypassList, text: str) -> None:
    for item in text.split(","):
        # The whole item is named, since a piece of an IPv6 address would puzzle the reader.
        for match in _ENTRY.finditer(item):
            written = item.strip() if item.count(":") > 1 else match[0]
            host, port = match[1].lower(), number(match[2] or "")
            if host.startswith("."):
                bypass.add_suffix(written, host, port)
            else:
                bypass.add_domain(written, host, port)
            base, slash, mask = host.partition("/")
            if isinstance(address := parse_address(base), IPv4Address) and not slash:
                bypass.add_range(written, address, None, port)
            elif address and not re.match(r"0[0-9]|0\.(?!0\.0\.0)", mask):
                # IPAddr takes a netmask too, but no length with a leading zero.
                with suppress(ValueError):
                    bypass.add_range(written, address, IPv4Network(host, strict=False).prefixlen, port)


def _variables(proxies: Proxies, words: Sequence[str], credentials: Credentials | None) -> dict[str, str]:
    """Without http_proxy, https would go direct."""
    return starless_variables(Proxies(proxies.http or proxies.https, proxies.https), words, credentials)


RUBY = Client("ruby", decide, _variables, speaks_tls_to_proxy=False)
