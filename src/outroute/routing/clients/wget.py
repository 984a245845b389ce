"""GNU Wget 1.21 (src/retr.c getproxy, src/host.c sufmatch, src/url.c url_parse)."""

from outroute.routing.clients.bypass_list import BypassList, list_parser
from outroute.routing.clients.client import Client, Env, starless_variables
from outroute.routing.clients.proxy_url import dial, split_url
from outroute.routing.decision import Decision, bypassed, failed, unset
from outroute.routing.destination import Address, Destination


def decide(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    # Only the lower-case names are read.
    variable = f"{destination.scheme}_proxy"
    value = env.get(variable)
    if not value:
        return unset(variable, env)
    if entry := _parse_list(env.get("no_proxy", "")).find_text(destination.host):
        return bypassed("no_proxy", entry)
    url = split_url(value)
    # The credentials ends at the first "@", unless a "[" comes before that. Its user may not be empty.
    has_bad_credentials = "@" in url.credentials or "[" in url.credentials or url.credentials.startswith(":")
    # Without a scheme, a colon that no port follows makes it FTP shorthand (rewrite_shorthand_url).
    is_shorthand = not url.scheme and ":" in url.credentials + url.host
    if url.scheme not in ("", "http", "https") or url.has_bad_port or has_bad_credentials or is_shorthand:
        return failed(variable, 'is malformed: "Error parsing proxy URL"')
    if (destination.scheme, url.scheme) == ("http", "https"):
        return failed(variable, 'names an https proxy: "Must be HTTP"')
    return dial(variable, value, url.host, url.port)


@list_parser
def _parse_list(bypass: BypassList, text: str) -> None:
    for index, item in enumerate(text.split(",") if text else ()):
        # sepstring skips blanks after a comma, but keeps those before one.
        word = item.lstrip() if index else item
        if word.startswith("."):
            bypass.add_suffix(word, word.lower())
        else:
            # An empty entry is a domain too: it covers every name with a trailing dot.
            bypass.add_domain(word or "(empty)", word.lower())


WGET = Client("wget", decide, starless_variables, speaks_tls_to_proxy=False)
