"""apt 2.6 (methods/http.cc, HttpServerState::Open).

apt's own options stand beside the variables in `env`, under their names, such as
`Acquire::http::Proxy::mirror.corp.example`.
"""

import re
from collections.abc import Sequence

from outroute.routing.clients.client import Client, Env
from outroute.routing.decision import Decision, bypassed, direct, failed, proxied
from outroute.routing.destination import Address, Destination
from outroute.routing.entries import Entry, Kind
from outroute.routing.proxies import Login, Proxies

_SCHEMES = ("http", "https", "socks5h")


def decide(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    variable, value = _setting(destination, env)
    if not value:
        return direct(f"{variable} is not set", variable)
    if value == "DIRECT":
        return direct(f'{variable} is "DIRECT"', variable)
    for word in env.get("no_proxy", "").split(","):
        # CheckDomainList compares raw suffixes: no trimming, and no dot boundary.
        if word and destination.host.endswith(word.lower()):
            return bypassed("no_proxy", word)
    scheme, _, rest = value.partition(":")
    host = rest.removeprefix("//").rpartition("@")[2].partition("/")[0]
    # apt takes all before the first colon for the scheme. With no host left, or a port that is
    # not a number, it finds no proxy to dial.
    if not host or (scheme in _SCHEMES and re.search(r":(?!\d)[^\]:]+$", host)):
        return direct(f"{variable} is malformed, and apt then ignores it", variable)
    if scheme not in _SCHEMES:
        return failed(variable, 'has no scheme that apt knows: "Unsupported proxy configured"')
    return proxied(variable, value)


def _setting(destination: Destination, env: Env) -> tuple[str, str]:
    # Option names are case-blind. The https method falls back on the http options.
    options = {name.lower(): name for name in env if name.lower().startswith("acquire::")}
    schemes = ("https", "http") if destination.scheme == "https" else ("http",)
    for suffix in (f"::{destination.host}", ""):
        for scheme in schemes:
            name = options.get(f"acquire::{scheme}::proxy{suffix}")
            if name and env[name]:
                return name, env[name]
    if destination.scheme == "https" and "https_proxy" in env:
        return "https_proxy", env["https_proxy"]
    return "http_proxy", env.get("http_proxy", "")


def _options(proxies: Proxies, hosts: Sequence[str], login: Login | None) -> dict[str, str]:
    options = {}
    if proxies.http:
        options["Acquire::http::Proxy"] = proxies.http.url(login)
    # Left out, the https option would inherit the http proxy.
    options["Acquire::https::Proxy"] = proxies.https.url(login) if proxies.https else "DIRECT"
    for host in hosts:
        options[f"Acquire::http::Proxy::{host}"] = options[f"Acquire::https::Proxy::{host}"] = "DIRECT"
    return options


def _exact_host(entry: Entry) -> list[str]:
    # "::" separates the parts of an option's name, so an IPv6 address cannot be one.
    if entry.kind in (Kind.DOMAIN, Kind.ADDRESS) and ":" not in str(entry):
        return [str(entry)]
    return []


APT = Client("apt", decide, _options, (_exact_host,))
