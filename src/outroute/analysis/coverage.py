"""What an analysis looked at and what it could not see, so that silence never reads as health."""

from collections import Counter
from collections.abc import Iterable, Iterator

from outroute.analysis.callers import Caller
from outroute.analysis.clients import is_unknown_client
from outroute.analysis.model import Analysis
from outroute.analysis.rules.nodes_differ import node_name
from outroute.analysis.rules.not_restarted import RUNNING
from outroute.analysis.unread_settings import unread_settings
from outroute.analysis.variables import is_proxy_address, proxies_in
from outroute.formats.prose import counted, some_of

_MOST_NAMES = 12


def covered(analysis: Analysis) -> Iterator[str]:
    inventory, facts = analysis.inventory, analysis.facts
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
        dict.fromkeys(process.component for process in analysis.processes if process.tree and not process.spec)
    )
    if on_nodes:
        yield f"The files of {some_of(list(map(node_name, inventory.trees)))}, with {', '.join(on_nodes)}."
    if described := list(dict.fromkeys(p.spec.location.subject for p in analysis.processes if p.spec)):
        yield f"The settings that follow from {some_of(described)}."
    if analysis.policy:
        yield f"Drift from the policy {analysis.policy.location.file}."


def unseen(analysis: Analysis) -> Iterator[str]:
    inventory, facts = analysis.inventory, analysis.facts
    yield from inventory.skipped
    if inventory.is_empty and not analysis.processes:
        yield "The sources hold nothing, so nothing was checked."
        return
    yield from unread_settings(analysis)
    if analysis.unseen_components:
        yield f"The settings of {', '.join(process.component for process in analysis.unseen_components)}."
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
    if sources := list(dict.fromkeys(name for process in analysis.processes for name in process.unseen_sources)):
        yield f"The variables in {some_of(sources)}."
    unread = (c.component for c in analysis.callers if any(c.env[name] is None for name in c.settings))
    if names := list(dict.fromkeys(unread)):
        yield f"Some proxy settings of {some_of(names)}, whose values cannot be read."
    unknown = [c.component for c in analysis.callers if c.process.container and not c.process.program and _has_proxy(c)]
    if unknown:
        yield f"The program, and so the built-in calls, of {_grouped(unknown)}. A `kind: Program` file can list them."
    unsure = (
        c.component
        for c in analysis.callers
        if c.process.container and c.env and is_unknown_client(c.routing.clients) and proxies_in(c.env)
    )
    if names := list(dict.fromkeys(unsure)):
        yield f"The HTTP client of {some_of(names)}."
    if names := list(
        dict.fromkeys(c.component for c in analysis.callers if c.routing.relay and not c.routing.relay.router)
    ):
        yield f"The policy of the relay that {some_of(names)} goes through."


def _has_proxy(caller: Caller) -> bool:
    return any(is_proxy_address(name) and caller.env[name] != "" for name in caller.settings)


def _grouped(components: Iterable[str]) -> str:
    """Each by its name, or where there are many, their number in each namespace."""
    names = list(dict.fromkeys(components))
    if len(names) <= _MOST_NAMES:
        return ", ".join(names)
    counts = Counter(name.partition("/")[0] for name in names)
    return (
        f"{len(names):,} workloads: {some_of([f'{n:,} in {space}' for space, n in counts.most_common()], _MOST_NAMES)}"
    )
