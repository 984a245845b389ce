"""The change to the policy that mends a faulty flow."""

from outroute.cluster.calls.call import Side
from outroute.cluster.judge import Flow
from outroute.plan.grants import Grant
from outroute.routing.entries import EntrySet


def cure(flow: Flow, grant: Grant | None, member: str) -> str:
    """`member` is the component's name as a scope would list it."""
    if grant is None:
        if flow.decision.route == "direct":
            return f"Add `{member}` to a scope, or state `spec.cluster.directEgress: allowed` if nodes have a way out."
        return f"Remove its own proxy settings, or add `{member}` to a scope with `auto:cluster` in noProxy."
    if flow.decision.route == "error" or _meant_route(flow, grant) == flow.expectation.route:
        return _beyond_the_client(flow, grant)
    return _keep_direct(flow, grant) if flow.decision.route == "proxy" else _send_to_proxy(flow, grant)


def _meant_route(flow: Flow, grant: Grant) -> str:
    routes = {grant.scope.router.decide(destination).route for destination in flow.call.destinations}
    return routes.pop() if len(routes) == 1 else "unknown"


def _beyond_the_client(flow: Flow, grant: Grant) -> str:
    return f"{grant.client.id} cannot be told this exactly; set `relay: true` on scope `{grant.scope.name}`."


def _keep_direct(flow: Flow, grant: Grant) -> str:
    call, scope = flow.call, grant.scope
    if scope.only is not None:
        return f"Narrow `{flow.decision.entry}` in the `only` of scope `{scope.name}`."
    if call.side is Side.CLUSTER and call.needs and call.needs not in scope.bypass.asked:
        return f"Add `auto:{call.needs}` to noProxy, or `auto:cluster` for all in-cluster calls."
    host = call.destinations[0].host if len(call.destinations) == 1 else call.label
    return f"Add `{host}` to noProxy."


def _send_to_proxy(flow: Flow, grant: Grant) -> str:
    scope = grant.scope
    destination = next(iter(flow.call.destinations), None)
    scheme = destination.scheme if destination else "https"
    if scope.proxies.for_scheme(scheme) is None:
        return f"Set `{scheme}Proxy`; it is never inherited from the other proxy."
    if scope.only is not None:
        return f"Add `{destination.host if destination else 'auto:cloudAPI'}` to the `only` of scope `{scope.name}`."
    entry = EntrySet(scope.bypass.entries).match(destination) if destination else None
    return f"Narrow `{entry}` in noProxy, or add an `expect` with `route: direct` if that is the right way."
