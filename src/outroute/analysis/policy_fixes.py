"""The change to the policy that sets a planned call right."""

from typing import TYPE_CHECKING

from outroute.analysis.callers import Caller, RouteCheck
from outroute.analysis.fixes import AddToPolicy, Fix
from outroute.cluster.calls.call import Call, Side
from outroute.formats.prose import listed
from outroute.routing.decision import Decision

if TYPE_CHECKING:
    from outroute.analysis.scopes import ResolvedScope


def policy_fix(caller: Caller, check: RouteCheck) -> Fix | str:
    scope, flow, wrong = caller.scope, check.flow, check.wrong
    assert scope is not None and wrong is not None
    meant = {scope.router.decide(destination).route for destination in flow.call.destinations}
    is_left_out = (
        flow.call.needs == "clusterDNS" and "clusterDNS" in scope.component_bypass.asked and scope.only is None
    )
    if wrong.route == "error" or meant == {flow.expectation.route} or is_left_out:
        name_client = "name its `client`, or " if check.failing else ""
        client = listed(check.failing) or caller.client_id
        if scope.relay_port:
            return (
                f"Scope `{scope.name}` already has the relay, so {name_client}check the settings that {client} reads."
            )
        return f"No setting says this exactly to {client}; {name_client}set `relay: true` on scope `{scope.name}`."
    return _keep_direct(flow.call, wrong, scope) if wrong.route == "proxy" else _send_to_proxy(flow.call, scope)


def _keep_direct(call: Call, wrong: Decision, scope: "ResolvedScope") -> Fix | str:
    if scope.only is not None:
        return f"Narrow `{wrong.entry}` in the `only` of scope `{scope.name}`."
    if call.side is Side.CLUSTER and call.needs and call.needs not in scope.bypass.asked:
        return Fix((AddToPolicy("noProxy", f"auto:{call.needs}"),), after="`auto:cluster` covers all in-cluster calls.")
    return Fix((AddToPolicy("noProxy", call.destinations[0].host if len(call.destinations) == 1 else call.label),))


def _send_to_proxy(call: Call, scope: "ResolvedScope") -> Fix | str:
    destination = next(iter(call.destinations), None)
    scheme = destination.scheme if destination else "https"
    if scope.proxies.for_scheme(scheme) is None:
        return f"Set `{scheme}Proxy`; it is never inherited from the other proxy."
    if scope.only is not None:
        return Fix((AddToPolicy("only", destination.host if destination else "auto:cloudAPI", scope.name),))
    entry = scope.router.bypass.match(destination) if destination else None
    return f"Narrow `{entry}` in noProxy, or add an `expect` with `route: direct` if that is the right way."
