"""Which way one component would send one URL."""

from dataclasses import replace

from outroute.audit.scene import Scene
from outroute.cluster.calls.call import call_anywhere
from outroute.cluster.calls.named import call_from_pod
from outroute.cluster.judge import Flow
from outroute.errors import InputError, suggest
from outroute.location import Location
from outroute.routing.destination import Destination

PURPOSE = "asked for"


def flows_to(destination: Destination, component: str, scene: Scene) -> list[tuple[Flow, str, Location]]:
    """One for each way that the component's processes take: the flow, the client, and the deciding setting's place."""
    found: dict[tuple[str, str], tuple[Flow, str, Location]] = {}
    for caller in scene.callers:
        workload = caller.process.workload
        names = (caller.component, workload and workload.component and workload.component.name)
        if caller.is_main and component in (*names, caller.component.partition("/")[2]):
            make = call_from_pod if workload else call_anywhere
            flow = caller.routing.verdict(make(destination, PURPOSE, scene.facts, None)).flow
            setting = caller.settings.get(flow.decision.variable or "")
            clients = " or ".join(client.id for client in caller.routing.clients)
            origin = setting.origin if setting else caller.process.location
            key = (caller.component, flow.decision.reason)
            found.setdefault(key, (replace(flow, component=caller.component), clients, origin))
    if not found:
        seen = sorted({caller.component for caller in scene.callers})
        hint = suggest(component, seen[:200]) if seen else "give them with -f, --root or --live, or use --policy"
        raise InputError(f"the sources do not show the settings of `{component}`: {hint}")
    return list(found.values())
