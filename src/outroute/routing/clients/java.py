"""Java 17's HttpURLConnection (sun.net.spi.DefaultProxySelector). It reads properties, and no proxy variable."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from outroute.formats.java_options import split_options
from outroute.routing.clients.bypass_list import number
from outroute.routing.clients.client import Client, Env
from outroute.routing.clients.proxy_url import dial
from outroute.routing.decision import Decision, bypassed, direct, failed
from outroute.routing.destination import DEFAULT_PORTS, Address, Destination, bracketed
from outroute.routing.entries import Entry, Kind
from outroute.routing.forms import starred
from outroute.routing.proxies import Credentials, Proxies

TOOL_OPTIONS = "JAVA_TOOL_OPTIONS"
# In the order that the JVM applies them; the last one wins. JAVA_OPTS is only a habit of start scripts.
OPTION_VARIABLES = (TOOL_OPTIONS, "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")
# It governs https too: there is no https.nonProxyHosts.
_LIST = "http.nonProxyHosts"
_SOCKS = "socksProxy"
_LOOPBACK = "localhost|127.*|[::1]|0.0.0.0|[::0]"

# By name: the value, and the variable that holds it.
Properties = dict[str, tuple[str, str]]


def decide(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    properties: Properties = {}
    for variable in OPTION_VARIABLES:
        try:
            properties |= read_properties(variable, env.get(variable, ""))
        except ValueError as error:
            return failed(variable, f"{error}, so the JVM does not start")

    prefixes = (f"{destination.scheme}.proxy", "proxy", _SOCKS)
    decision = _select(destination, properties, prefixes, _LIST)
    # For https the plain socket asks again, and it knows only SOCKS, with a list of its own.
    if decision.route == "direct" and destination.scheme == "https" and f"{_SOCKS}Host" in properties:
        return _select(destination, properties, (_SOCKS,), "socksNonProxyHosts")
    return decision


def _select(destination: Destination, properties: Properties, prefixes: Sequence[str], list_name: str) -> Decision:
    def value(name: str) -> str:
        return properties.get(name, ("", ""))[0]

    prefix = next((prefix for prefix in prefixes if value(f"{prefix}Host")), None)
    if prefix is None:
        return direct(f"Java reads no proxy variable, and -D{prefixes[0]}Host is not set", TOOL_OPTIONS)
    host = bracketed(destination.host)
    if entry := _find(value(list_name), host):
        return replace(bypassed(list_name, entry), variable=properties[list_name][1])
    # Loopback is added to any list but an empty one.
    if (value(list_name) or list_name not in properties) and _find(_LOOPBACK, host):
        return direct(f"Java sends loopback direct unless {list_name} is empty")
    if prefix == _SOCKS:
        scheme, port = "socks5", number(value(f"{prefix}Port")) or 1080
    else:
        ports = (number(value(f"{each}Port")) for each in (prefix, *prefixes[:2]))
        scheme, port = "http", next(filter(None, ports), DEFAULT_PORTS[destination.scheme])
    server, variable = properties[f"{prefix}Host"]
    server = server if server.startswith("[") else bracketed(server)
    return replace(dial(f"{prefix}Host", f"{scheme}://{server}:{port}", server, str(port)), variable=variable)


@lru_cache(maxsize=64)
def read_properties(variable: str, text: str) -> Properties:
    """Raises ValueError where the JVM would not start."""
    options = split_options(text)
    # Only the launcher's variable has options that take the next word.
    if variable != "JDK_JAVA_OPTIONS" and not all(option.startswith("-") for option in options):
        raise ValueError('has a word that is no option, often after a space in a list: "Unrecognized option"')
    pairs = (option[2:].partition("=") for option in options if option.startswith("-D"))
    return {name: (value, variable) for name, _, value in pairs}


@lru_cache(maxsize=64)
def _patterns(text: str) -> tuple[dict[str, str], list[str]]:
    """Split at `|` alone, with no trimming. The second part holds those with a star at both ends."""
    patterns = {word.lower(): word for word in text.split("|") if word}
    return patterns, [word for word in patterns if len(word) > 1 and word[0] == word[-1] == "*"]


def _find(text: str, host: str) -> str | None:
    """A star at either end stands for any text, dots included. One in the middle is just a star."""
    patterns, infixes = _patterns(text)
    fitting = [host, *(f"*{host[cut:]}" for cut in range(len(host) + 1))]
    fitting += [f"{host[:cut]}*" for cut in range(1, len(host) + 1)]
    fitting += [word for word in infixes if word[1:-1] in host]
    return next((patterns[word] for word in fitting if word in patterns), None)


def _options(proxies: Proxies, words: Sequence[str], credentials: Credentials | None) -> dict[str, str]:
    """The credentials are left out: Java prints these options when it starts, and has no property for one."""
    options = []
    for scheme, proxy in (("http", proxies.http), ("https", proxies.https)):
        if proxy:
            options += [f"-D{scheme}.proxyHost={proxy.server.host}", f"-D{scheme}.proxyPort={proxy.server.port}"]
    if words:
        options.append(f"-D{_LIST}={'|'.join(words)}")
    return {TOOL_OPTIONS: " ".join(options)}


def _pattern(entry: Entry) -> list[str]:
    if entry.port:
        return []
    if entry.network is None:
        return starred(entry) or ["*"]
    if entry.kind is Kind.ADDRESS:
        return [bracketed(entry.host_text)]
    if entry.network.version == 6 or entry.network.prefixlen > 24:
        return []
    # A range is the whole octets in it: 10.96.0.0/12 is `10.96.*` to `10.111.*`.
    octets = max(1, -(-entry.network.prefixlen // 8))
    blocks = entry.network.subnets(new_prefix=8 * octets)
    return [".".join([*str(block.network_address).split(".")[:octets], "*"]) for block in blocks]


JAVA = Client("java", decide, _options, (_pattern,), speaks_tls_to_proxy=False)
