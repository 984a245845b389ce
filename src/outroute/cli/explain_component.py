"""`outroute explain URL --component NAME`."""

import click

from outroute.audit.one_call import PURPOSE, flows_to
from outroute.audit.scene import Scene
from outroute.cli.options import say_skipped
from outroute.cluster.calls.call import call_anywhere
from outroute.cluster.components import COMPONENTS
from outroute.cluster.judge import Expectations, Flow, judge
from outroute.errors import InputError, suggest
from outroute.location import Location
from outroute.policy.vocabulary import ALIASES
from outroute.redaction import printable
from outroute.report.as_json import dumps, flow_json
from outroute.routing.decision import direct
from outroute.routing.destination import Destination
from outroute.sources.inventory import Sources, read_inventory


def explain_component(
    destination: Destination, component: str, sources: Sources, policy_path: str | None, output: str
) -> None:
    """With a policy, the answer is for the settings that its plan gives. Without, for those that exist."""
    component = ALIASES.get(component, component)
    if policy_path:
        answers = [_by_plan(destination, component, sources, policy_path)]
    else:
        inventory = read_inventory(sources)
        say_skipped(inventory)
        answers = flows_to(destination, component, Scene(inventory))
    if output == "json":
        flows = [flow_json(flow) | {"client": client, "location": str(origin)} for flow, client, origin in answers]
        # The first answer also stands at the top, since there is nearly always just one.
        click.echo(dumps(flows[0] | {"url": destination.url, "flows": flows}))
        return
    for flow, client, origin in answers:
        via = f" {flow.decision.proxy}" if flow.decision.proxy else ""
        lines = [f"{flow.component} -> {destination.url}: {flow.decision.route}{via}", f"  why: {flow.decision.reason}"]
        lines += [f"  client: {client}", f"  at: {origin}"]
        if flow.fault:
            way = "to the proxy" if flow.expectation.route == "proxy" else "direct"
            lines.append(f"  {flow.fault}: it ought to go {way}, as {flow.expectation.why}")
        click.echo("\n".join(map(printable, lines)))


def _by_plan(destination: Destination, component: str, sources: Sources, path: str) -> tuple[Flow, str, Location]:
    from outroute.cli.planning import load_plan
    from outroute.plan.flows import grant_decider

    plan = load_plan(path, sources)[1]
    planner = plan.planner
    call = call_anywhere(destination, PURPOSE, planner.facts)
    host = plan.grants.get(planner.distribution or "") if component == "containerd" else None
    if grant := plan.grants.get(component) or planner.grant_component(component) or host:
        decide = grant_decider(grant, planner.facts, host)
        flow = judge(component, [call], decide, grant.scope.expectations, grant.pending)[0]
        return flow, grant.client.id, grant.scope.location
    known = [*COMPONENTS, *plan.grants, *(workload.name for workload in planner.inventory.workloads)]
    if component not in known:
        raise InputError(f"unknown component `{component}`: {suggest(component, known[:200])}")
    unscoped = direct("it is in no scope, so the policy gives it no proxy")
    flow = judge(component, [call], lambda _: unscoped, Expectations(planner.policy.spec.cluster.direct_egress))[0]
    return flow, "any", planner.location
