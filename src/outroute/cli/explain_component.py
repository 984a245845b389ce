"""`outroute explain URL --component NAME`."""

from dataclasses import replace

import click

from outroute.analysis.analyze import analyze
from outroute.analysis.flows import Flow
from outroute.analysis.model import Analysis
from outroute.cli.options import say_skipped
from outroute.cluster.calls.call import call_anywhere
from outroute.cluster.calls.service_names import call_from_pod
from outroute.cluster.process import unseen_process
from outroute.errors import InputError, suggest
from outroute.location import Location
from outroute.redaction import printable
from outroute.report.as_json import dumps, flow_json
from outroute.routing.decision import direct
from outroute.routing.destination import Destination
from outroute.sources.inventory import Sources, read_inventory


def explain_component(
    destination: Destination, component: str, sources: Sources, policy_path: str | None, output: str
) -> None:
    """With a policy, the answer is for the settings that its plan gives. Without, for those that exist."""
    if policy_path:
        from outroute.cli.planning import load_plan
        from outroute.plan.overlay import Overlay

        plan = load_plan(policy_path, sources)[1]
        analysis = plan.analysis
    else:
        analysis = analyze(read_inventory(sources))
        say_skipped(analysis.inventory)
    component = analysis.inventory.catalog.aliases.get(component, component)
    answers = _answers(destination, component, analysis)
    if not answers and policy_path and (program := plan.planner.catalog.components.get(component)):
        # The sources do not show it, so the policy alone decides.
        process = Overlay(plan.planner, plan.grants).laid_over(unseen_process(program, plan.planner.location))
        answers = _answers(destination, component, analyze(analysis.inventory, plan.planner, only=[process]))
    if not answers:
        known = sorted(
            {*(c.component for c in analysis.callers), *(plan.planner.catalog.components if policy_path else ())}
        )
        hint = suggest(component, known[:200]) if known else "give them with -f, --root or --live, or use --policy"
        problem = "unknown component" if policy_path else "the sources do not show the settings of"
        raise InputError(f"{problem} `{component}`: {hint}")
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


def _answers(destination: Destination, component: str, analysis: Analysis) -> list[tuple[Flow, str, Location]]:
    """One for each way that the component's processes take: the flow, the client, and the deciding setting's place."""
    found: dict[tuple[str, str], tuple[Flow, str, Location]] = {}
    for caller in analysis.callers:
        workload = caller.process.workload
        names = (caller.component, workload and workload.component and workload.component.name)
        if caller.is_main and component in (*names, caller.component.partition("/")[2]):
            call = call_anywhere(destination, "asked for", analysis.facts)
            if workload:
                call = call_from_pod(destination, "asked for", analysis.facts, None, workload.manifest.namespace)
            flow = replace(caller.routing.check(call).flow, component=caller.component)
            if analysis.policy and not (caller.scope or caller.settings):
                flow = replace(flow, decision=direct("it is in no scope, so the policy gives it no proxy"))
            setting = caller.settings.get(flow.decision.variable or "")
            clients = " or ".join(client.id for client in caller.routing.clients)
            origin = setting.origin if setting else caller.process.location
            found.setdefault((caller.component, flow.decision.reason), (flow, clients, origin))
    return list(found.values())
