"""The policy that one scope's relay runs from: self-contained, with every known fact written out."""

from typing import Any

from outroute.analysis.auto_entries import EntryList
from outroute.analysis.scopes import ResolvedScope
from outroute.policy.model import API_VERSION, KIND
from outroute.programs.catalog import BUILT_IN

# Names a copy of the credentials, for a relay that may not read the file in its policy.
CREDENTIALS_COPY_VARIABLE = "OUTROUTE_LOGIN_COPY"


def relay_policy(scope: ResolvedScope, *, credentials_file: str, ca_file: str | None = None) -> dict[str, Any]:
    """`credentials_file` and `ca_file` are the paths at which the relay will find them."""
    # The relay never looks at who its clients are, but a scope must name somebody.
    members = [name for name in scope.stated.components if name in BUILT_IN.scope_members] or ["bootstrap"]
    own: dict[str, Any] = {"name": scope.name, "components": members, "relay": True, "relayPort": scope.relay_port}
    spec: dict[str, Any] = {
        "httpProxy": scope.proxies.http and scope.proxies.http.url(),
        "httpsProxy": scope.proxies.https and scope.proxies.https.url(),
        "fallbackProxies": [proxy.url() for proxy in scope.proxies.fallbacks],
        "credentials": scope.credentials and {"file": credentials_file},
        "trustedCA": ca_file and {"file": ca_file},
    }
    if scope.credentials and scope.credentials.scheme != "basic":
        spec["credentials"]["scheme"] = scope.credentials.scheme
    if scope.only is not None:
        own["only"] = _texts(scope.only)
    else:
        spec["noProxy"] = _texts(scope.bypass)
    spec = {key: value for key, value in spec.items() if value} | {"scopes": [own]}
    return {"apiVersion": API_VERSION, "kind": KIND, "metadata": {"name": scope.name}, "spec": spec}


def _texts(entries: EntryList) -> list[str]:
    """What is still pending stays an `auto:` entry, for the relay's own sources to resolve."""
    return [*map(str, entries.entries), *(f"auto:{word}" for word in entries.pending)]
