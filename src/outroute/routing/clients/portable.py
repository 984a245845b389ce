"""The stand-in for a program whose HTTP client is unknown."""

from collections.abc import Sequence

from outroute.routing.clients.client import Client, Env, starless_variables
from outroute.routing.clients.node import OPT_IN
from outroute.routing.decision import Decision
from outroute.routing.destination import Address, Destination
from outroute.routing.forms import as_written, in_halves, with_subdomains


def portable(members: Sequence[Client], unlikely: Sequence[Client]) -> Client:
    """A client that is spelled for all the members, and answers only where all but the unlikely ones agree.

    Node counts as opted in: without that it uses no proxy, and no list matters to it.
    """
    likely = [client for client in members if client not in unlikely]

    def decide(destination: Destination, env: Env, resolved: Address | None) -> Decision:
        env = _one_scheme(env, destination.scheme) | OPT_IN
        decisions = {client.id: client.decide(destination, env, resolved) for client in likely}
        by_route: dict[str, list[str]] = {}
        for client_id, decision in decisions.items():
            by_route.setdefault(decision.route, []).append(client_id)
        if len(by_route) == 1:
            return decisions[likely[0].id]
        split = "; ".join(f"{route} in {', '.join(ids)}" for route, ids in by_route.items())
        return Decision("unknown", f"it depends on the client: {split}")

    return Client("default", decide, starless_variables, (as_written, with_subdomains, in_halves), tuple(members))


def _one_scheme(env: Env, scheme: str) -> dict[str, str]:
    """Ruby and fetch borrow the http proxy for https. That is reported once for a scope, not on every call."""
    if scheme == "http":
        return dict(env)
    own = {name: value for name, value in env.items() if name.lower() != "http_proxy"}
    return own | {name[:4] + name[5:]: value for name, value in env.items() if name.lower() == "https_proxy"}
