"""apt 2.6 (methods/http.cc, HttpServerState::Open).

apt's own options stand beside the variables in `env`, under their names, such as
`Acquire::http::Proxy::mirror.corp.example`.
"""

import re
from collections.abc import Sequence

from outroute.routing.clients.bypass_list import BypassList, list_parser
from outroute.routing.clients.client import Client, Env, starless_variables
from outroute.routing.clients.proxy_url import dial
from outroute.routing.decision import Decision, bypassed, direct, failed, unset
from outroute.routing.destination import Address, Destination
from outroute.routing.entries import Entry, Kind
from outroute.routing.proxies import Credentials, Proxies

_SCHEMES = ("http", "https", "socks5h")


def decide(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    variable, value = _setting(destination, env)
    if not value:
        return unset(variable, env)
    if value == "DIRECT":
        return direct(f'{variable} is "DIRECT"', variable)
    # CheckDomainList compares raw suffixes: no trimming, and no dot boundary.
    bypass, host = _parse_list(env.get("no_proxy", "")), destination.host
    for start in range(len(host)):
        if entry := bypass.find_text(host[start:]):
            return bypassed("no_proxy", entry)
    # URI::CopyFrom: the scheme is all before the first colon, and only "/" ends the server.
    scheme, _, rest = value.partition(":")
    server = rest.removeprefix("//").partition("/")[0].rpartition("@")[2]
    if not (scheme and server):
        return direct(f"{variable} has no scheme or host that apt can find, and apt then ignores it", variable)
    if scheme not in _SCHEMES:
        return failed(variable, 'has no scheme that apt knows: "Unsupported proxy configured"')
    # atoi reads the port, so junk after it is dropped, and junk in its place means the default port.
    parts = re.fullmatch(r"(.*):([0-9]*)[^:\]]*", server, re.DOTALL)
    return dial(variable, value, parts[1], parts[2]) if parts else dial(variable, value, server)


@list_parser
def _parse_list(bypass: BypassList, text: str) -> None:
    for word in filter(None, text.split(",")):
        bypass.add_text(word, word.lower())


def _setting(destination: Destination, env: Env) -> tuple[str, str]:
    # Option names are case-blind. The https method falls back on the http options.
    options = {name.lower(): name for name in env if "::" in name}
    schemes = ("https", "http") if destination.scheme == "https" else ("http",)
    for suffix in (f"::{destination.host}", ""):
        for scheme in schemes:
            name = options.get(f"acquire::{scheme}::proxy{suffix}")
            if name and env[name]:
                return name, env[name]
    if destination.scheme == "https" and "https_proxy" in env:
        return "https_proxy", env["https_proxy"]
    return "http_proxy", env.get("http_proxy", "")


def _options(proxies: Proxies, hosts: Sequence[str], credentials: Credentials | None) -> dict[str, str]:
    if "*" in hosts:
        return {"Acquire::http::Proxy": "DIRECT", "Acquire::https::Proxy": "DIRECT"}
    options = {}
    if proxies.http:
        options["Acquire::http::Proxy"] = proxies.http.url(credentials)
    # Left out, the https option would inherit the http proxy.
    options["Acquire::https::Proxy"] = proxies.https.url(credentials) if proxies.https else "DIRECT"
    for host in hosts:
        options[f"Acquire::http::Proxy::{host}"] = options[f"Acquire::https::Proxy::{host}"] = "DIRECT"
    return options


def _exact_host(entry: Entry) -> list[str]:
    # "::" separates the parts of an option's name, so an IPv6 address cannot be one.
    if entry.kind in (Kind.DOMAIN, Kind.ADDRESS, Kind.EVERYTHING) and ":" not in str(entry):
        return [str(entry)]
    return []


APT = Client("apt", decide, _options, (_exact_host,), without_file=Client("apt", decide, starless_variables))
