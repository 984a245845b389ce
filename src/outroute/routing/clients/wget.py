"""GNU Wget 1.21 (src/retr.c getproxy, src/host.c sufmatch)."""

import re

from outroute.routing.clients.client import Client, Env, with_scheme
from outroute.routing.decision import Decision, bypassed, direct, failed, proxied
from outroute.routing.destination import Address, Destination

_PROXY = re.compile(r"https?://(?:[^@/?#]+@)?(?:\[[0-9a-f:.]+\]|[\w.-]+)(?::\d{0,5})?(?:[/?#].*)?", re.IGNORECASE)


def decide(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    # Only the lower-case names are read.
    variable = f"{destination.scheme}_proxy"
    value = env.get(variable)
    if not value:
        return direct(f"{variable} is not set", variable)
    bypass = env.get("no_proxy", "")
    for word in bypass.split(",") if bypass else ():
        # sepstring skips blanks after a comma, but keeps those before one.
        if _covers(word.lstrip().lower(), destination.host):
            return bypassed("no_proxy", word.lstrip())
    if not _PROXY.fullmatch(with_scheme(value)):
        return failed(variable, 'is malformed: "Error parsing proxy URL"')
    return proxied(variable, with_scheme(value))


def _covers(word: str, host: str) -> bool:
    # An empty entry is a suffix too, at a dot boundary: it covers every name with a trailing dot.
    return host == word or host.endswith(word if word.startswith(".") else f".{word}")


WGET = Client("wget", decide)
