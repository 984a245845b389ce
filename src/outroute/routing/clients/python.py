"""Python 3.11's urllib, and the libraries that lean on its bypass check: requests, aiohttp and botocore."""

import re
from ipaddress import IPv4Address
from urllib.parse import unquote

from outroute.routing.clients.bypass_list import BypassList, list_parser, number
from outroute.routing.clients.client import Client, Env, first_set
from outroute.routing.clients.proxy_url import ProxyUrl, dial, split_server, split_url
from outroute.routing.decision import Decision, bypassed, direct, failed, unset
from outroute.routing.destination import Address, Destination, bracketed, parse_address, parse_loose_ipv4


def setting(env: Env, stem: str) -> tuple[str, str]:
    """urllib.request.getproxies_environment: any letter case counts, and a name that ends in `_proxy` wins."""
    lower = f"{stem}_proxy"
    found = (lower, "")
    names = [name for name in env if name.lower() == lower]
    # In a CGI program a request can set HTTP_PROXY.
    if not (stem == "http" and "REQUEST_METHOD" in env):
        found = next(((name, env[name]) for name in reversed(names) if env[name]), found)
    # Even when it is empty.
    return next(((name, env[name]) for name in reversed(names) if name.endswith("_proxy")), found)


def _bypass(env: Env, *hosts: str) -> Decision | None:
    """proxy_bypass_environment: plain text, so a port or brackets match only if the caller passes them."""
    variable, text = setting(env, "no")
    entry = next(filter(None, map(_parse_list(text).find_text, hosts)), None)
    return bypassed(variable, entry) if entry else None


@list_parser
def _parse_list(bypass: BypassList, text: str) -> None:
    if text == "*":
        bypass.everything = text
    for word in filter(None, map(str.strip, text.split(","))):
        bypass.add_domain(word, word.lstrip(".").lower())


def _as_in_the_url(destination: Destination, host: str) -> tuple[str, ...]:
    return (host, f"{host}:{destination.written_port}") if destination.written_port else (host,)


def decide_urllib(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    variable, value = setting(env, destination.scheme)
    if not value:
        return unset(variable, env)
    # _parse_proxy runs before the bypass check. It ends the server at the first "/" after the first "@".
    url = re.fullmatch(r"(?:([^/:]+):)?/(/?)((?:[^@]*@)?[^/]*).*", value, re.DOTALL)
    if url and not url[2]:
        return failed(variable, 'is malformed: "proxy URL with no authority"')
    if bypass := _bypass(env, *_as_in_the_url(destination, bracketed(destination.host))):
        return bypass
    # For https the scheme is ignored, and CONNECT is sent in the clear.
    if destination.scheme == "http" and url and (url[1] or "http").lower() not in ("http", "https"):
        return failed(variable, 'has a scheme that urllib does not know: "unknown url type"')
    host, port = split_server(unquote((url[3] if url else value).rpartition("@")[2]))
    return dial(variable, value, host, port.strip())  # int() forgives blanks.


def decide_requests(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    variable, value = setting(env, destination.scheme)
    if not value and (fallback := setting(env, "all"))[1]:
        variable, value = fallback
    if not value:
        return unset(variable, env)
    # should_bypass_proxies has a check of its own, in which an empty no_proxy does not hide NO_PROXY.
    list_variable, text = first_set(env, "no_proxy", "NO_PROXY")
    own, address = _parse_requests_list(text), destination.address
    if isinstance(address, IPv4Address):
        entry = own.find_address(address)
    else:
        entry = next(filter(None, map(own.find_text, _as_in_the_url(destination, destination.host))), None)
    if entry:
        return bypassed(list_variable, entry)
    if bypass := _bypass(env, *_without_brackets(destination.host)):
        return bypass
    url = split_url(value)
    # In `user:password@host` urllib3 takes the user for the scheme.
    if not url.scheme and re.match(r"[A-Za-z][A-Za-z0-9+-]*:", value):
        return failed(variable, 'has no scheme: "Please check proxy URL"')
    return _bracket_in_credentials(variable, url) or _urllib3(variable, value, value)


def _without_brackets(host: str) -> tuple[str, str]:
    """The check then takes the last group of an IPv6 address for a port, if it is all digits."""
    return host, re.sub(r":[0-9]*$", "", host)


def _bracket_in_credentials(variable: str, url: ProxyUrl) -> Decision | None:
    """urlsplit takes a bracket anywhere in the server's part for the start of an IPv6 address."""
    is_bad = "[" in url.credentials or "]" in url.credentials
    return failed(variable, 'has an unescaped bracket in its credentials: "Invalid IPv6 URL"') if is_bad else None


@list_parser
def _parse_requests_list(bypass: BypassList, text: str) -> None:
    for word in filter(None, text.replace(" ", "").split(",")):
        bypass.add_domain(word, word.lstrip("."))
        base, slash, length = word.partition("/")
        # IPv4 only, and not /0. inet_aton also reads `10.96`, as 10.0.0.96, and stops at a line break.
        base = re.split(r"\s", base)[0]
        if slash and (bits := number(length.strip())) and (address := parse_loose_ipv4(base)):
            bypass.add_range(word, address, bits)
        elif isinstance(exact := parse_address(word), IPv4Address):
            bypass.add_range(word, exact)


def _urllib3(variable: str, value: str, passed: str) -> Decision:
    url = split_url(passed.replace("\\", "/"))
    if url.scheme.startswith("socks"):
        return failed(variable, "names a SOCKS proxy, which fails unless the optional PySocks is installed")
    if url.scheme not in ("", "http", "https"):
        return failed(variable, 'is malformed: "Proxy URL had unsupported scheme"')
    return dial(variable, value, url.host, url.port)


def decide_botocore(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    variable, value = setting(env, destination.scheme)
    if not value:
        return unset(variable, env)
    if bypass := _bypass(env, *_as_in_the_url(destination, bracketed(destination.host))):
        return bypass
    # _fix_proxy_url puts "http://" before any other scheme, and before one in upper case.
    fixed = value if value.startswith(("http:", "https:")) else f"http://{value.removeprefix('//')}"
    if not unquote(split_url(fixed).credentials).isascii():
        return failed(variable, "has credentials beyond ASCII, which botocore cannot encode")
    # urllib3 is then left with a proxy that has no host, and makes no tunnel.
    if destination.scheme == "https" and re.match(r"https?:/(?!/)", value):
        return direct(f"{variable} has no host that botocore can find, and it then ignores it", variable)
    return _bracket_in_credentials(variable, split_url(fixed)) or _urllib3(variable, value, fixed)


def decide_aiohttp(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    """With `trust_env=True`; without it aiohttp reads no variable."""
    variable, value = setting(env, destination.scheme)
    if bypass := _bypass(env, *_without_brackets(destination.canonical_host)):
        return bypass if value else unset(variable, env)
    # proxies_from_env parses them all, whichever is needed.
    for name, other in (setting(env, stem) for stem in ("http", "https", "ws", "wss")):
        url = split_url(_cleaned(other))
        port = number(url.port.strip() or "0")
        has_bad_credentials = "\\" in url.credentials or (
            "[" in url.credentials and "]" not in url.credentials + url.host
        )
        if url.scheme and (port is None or port > 65535 or has_bad_credentials):
            return failed(name, 'is malformed, which fails every proxied request: "Invalid URL"')
    if not value:
        return unset(variable, env)
    url = split_url(_cleaned(value))
    if url.scheme in ("https", "wss"):
        return direct(f"{variable} names an https proxy, and aiohttp then ignores it", variable)
    if not url.scheme:
        return failed(variable, 'has no scheme: "InvalidURL"')
    return dial(variable, value, url.host, url.port.strip())


def _cleaned(value: str) -> str:
    """yarl drops leading blanks, and tabs and line ends anywhere."""
    return re.sub(r"[\t\r\n]", "", value.lstrip())


URLLIB = Client("python-urllib", decide_urllib, speaks_tls_to_proxy=False)
REQUESTS = Client("python-requests", decide_requests)
AIOHTTP = Client("python-aiohttp", decide_aiohttp, speaks_tls_to_proxy=False)
BOTOCORE = Client("python-botocore", decide_botocore)
