"""A node whose settings are not those of the others."""

from collections.abc import Iterator

from outroute.analysis.callers import Caller
from outroute.analysis.corrections import differences
from outroute.analysis.findings import Finding
from outroute.analysis.model import Analysis
from outroute.analysis.variables import LIST_NAMES
from outroute.cluster.tree import Tree, host_name
from outroute.formats.prose import counted, some_of
from outroute.redaction import mask_url


def node_name(tree: Tree) -> str:
    return host_name(tree) or tree.locate("/").file


def nodes_differ(analysis: Analysis) -> Iterator[Finding]:
    if len(analysis.inventory.trees) < 2:
        return
    kinds: dict[tuple[str, str], dict[frozenset[tuple[str, object]], list[Caller]]] = {}
    for caller in analysis.callers:
        process = caller.process
        if process.tree and not process.spec and caller.is_main and None not in caller.env.values():
            part = process.container.name if process.container else process.unit
            kinds.setdefault((caller.component, part), {}).setdefault(_shape(caller, analysis), []).append(caller)
    for shapes in kinds.values():
        # Where as many nodes have a proxy as lack one, those that lack it are the odd ones.
        usual, *odd = sorted(shapes.values(), key=lambda callers: (-len(callers), -len(callers[0].env)))
        for callers in odd:
            other = f"on {_nodes(usual) if len(usual) == 1 else counted(len(usual), 'other node')}"
            ignored = analysis.facts.node_hosts()
            for name, how in differences(callers[0].env, usual[0].env, other, ignored=ignored):
                setting = callers[0].settings.get(name)
                value = usual[0].env.get(name)
                fix = (
                    f"Make the nodes alike; the others have `{name}={mask_url(value)}`." if value else f"Remove {name}."
                )
                location = setting.origin if setting else callers[0].process.location
                message = f"On {_nodes(callers)}, {how}."
                symptom = "a call fails on some nodes only"
                yield Finding("nodes-differ", "warning", callers[0].component, message, fix, None, location, symptom)
                break


def _shape(caller: Caller, analysis: Analysis) -> frozenset[tuple[str, object]]:
    """A node may list itself, and still be like the others."""
    hosts = analysis.facts.node_hosts()
    return frozenset(
        (name, frozenset(value.split(",")) - hosts if name in LIST_NAMES else mask_url(value))
        for name, value in caller.env.items()
        if value
    )


def _nodes(callers: list[Caller]) -> str:
    return some_of([node_name(caller.process.tree) for caller in callers if caller.process.tree])
