"""The stand-in for a program whose HTTP client is unknown."""

from collections.abc import Sequence

from outroute.routing.clients.client import Client, Env
from outroute.routing.decision import Decision
from outroute.routing.destination import Address, Destination


def portable(plausible: Sequence[Client]) -> Client:
    """A client that answers only where all the plausible ones agree."""

    def decide(destination: Destination, env: Env, resolved: Address | None) -> Decision:
        decisions = {client.id: client.decide(destination, env, resolved) for client in plausible}
        by_route: dict[str, list[str]] = {}
        for client_id, decision in decisions.items():
            by_route.setdefault(decision.route, []).append(client_id)
        if len(by_route) == 1:
            return decisions[plausible[0].id]
        split = "; ".join(f"{route} in {', '.join(ids)}" for route, ids in by_route.items())
        return Decision("unknown", f"it depends on the client: {split}")

    return Client("default", decide)
