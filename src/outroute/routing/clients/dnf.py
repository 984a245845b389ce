"""dnf, which hands the `proxy` option of dnf.conf to libcurl. The option stands in `env` under that name."""

from collections.abc import Sequence

from outroute.routing.clients.client import Client, Env
from outroute.routing.clients.curl import CURL_8
from outroute.routing.decision import Decision, proxied
from outroute.routing.destination import Address, Destination
from outroute.routing.proxies import Login, Proxies


def decide(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    option = env.get("proxy", "")
    if option in ("", "_none_"):
        return CURL_8.decide(destination, env, resolved)
    # libcurl applies no_proxy to a proxy that the program sets, too.
    decision = CURL_8.decide(destination, {**env, "http_proxy": option, "https_proxy": option}, resolved)
    return proxied("proxy", option) if decision.route == "proxy" else decision


def _options(proxies: Proxies, words: Sequence[str], login: Login | None) -> dict[str, str]:
    """dnf has one proxy for both schemes, and no bypass list."""
    proxy = proxies.https or proxies.http
    # The login goes into the URL, because some versions percent-decode `proxy_password` and others do not.
    return {"proxy": proxy.url(login)} if proxy else {}


DNF = Client("dnf", decide, _options, forms=(), without_file=Client("dnf", decide))
