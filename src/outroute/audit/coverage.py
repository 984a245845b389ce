"""What an audit looked at and what it could not see, so that silence never reads as health."""

from collections.abc import Iterator

from outroute.audit.client_guess import is_wide_open
from outroute.audit.rules.nodes_differ import node_name
from outroute.audit.rules.not_restarted import RUNNING
from outroute.audit.scene import Scene
from outroute.audit.variables import proxies_in
from outroute.formats.prose import counted, some_of


def covered(scene: Scene) -> Iterator[str]:
    inventory, facts = scene.inventory, scene.facts
    yield from inventory.notes
    amounts = (
        (len({workload.name for workload in inventory.workloads}), "workload"),
        (len(facts.nodes), "node"),
        (len(facts.services), "Service"),
        (len(facts.webhooks), "webhook"),
        (len(facts.aggregated_apis), "aggregated API"),
    )
    if parts := [counted(number, noun) for number, noun in amounts if number]:
        yield f"{', '.join(parts)}."
    on_nodes = list(
        dict.fromkeys(process.component for process in scene.processes if process.tree and not process.spec)
    )
    if on_nodes:
        yield f"The files of {some_of(list(map(node_name, inventory.trees)))}, with {', '.join(on_nodes)}."
    if described := list(dict.fromkeys(p.spec.location.subject for p in scene.processes if p.spec)):
        yield f"The settings that follow from {some_of(described)}."
    if scene.plan:
        yield f"Drift from the policy {scene.plan.planner.location.file}."


def unseen(scene: Scene) -> Iterator[str]:
    inventory, facts = scene.inventory, scene.facts
    yield from inventory.skipped
    if inventory.is_empty:
        yield "The sources hold nothing, so nothing was checked."
        return
    if scene.unseen_components:
        yield f"The settings of {', '.join(scene.unseen_components)}."
    if not inventory.trees:
        yield "Any node's files: the API does not show the runtime's or the kubelet's settings. Add them with --root."
    elif len(inventory.trees) < len(facts.nodes):
        yield f"The files of {len(facts.nodes) - len(inventory.trees):,} of {counted(len(facts.nodes), 'node')}."
    if inventory.trees and not any(tree.names(RUNNING) for tree in inventory.trees):
        yield "What the daemons run with now; an archive from `outroute collect` shows it."
    if not inventory.manifests:
        yield "The cluster's objects, such as workloads, webhooks and nodes. Add them with -f or --live."
    if not facts.api_service_addresses():
        yield "The address of the `kubernetes` Service, by which pods call the API."
    if sources := list(dict.fromkeys(name for process in scene.processes for name in process.unseen_sources)):
        yield f"The variables in {some_of(sources)}."
    unread = (c.component for c in scene.callers if any(c.env[name] is None for name in c.settings))
    if names := list(dict.fromkeys(unread)):
        yield f"Some proxy settings of {some_of(names)}, whose values cannot be read."
    unsure = (
        c.component
        for c in scene.callers
        if c.process.container and c.env and is_wide_open(c.routing.clients) and proxies_in(c.env)
    )
    if names := list(dict.fromkeys(unsure)):
        yield f"The HTTP client of {some_of(names)}."
    if names := list(
        dict.fromkeys(c.component for c in scene.callers if c.routing.relay and not c.routing.relay.router)
    ):
        yield f"The policy of the relay that {some_of(names)} goes through."
