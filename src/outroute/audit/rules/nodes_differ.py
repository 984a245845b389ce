"""A node whose settings are not those of the others."""

from collections.abc import Iterator

from outroute.audit.callers import Caller
from outroute.audit.comparison import differences
from outroute.audit.rules.rule import Rule
from outroute.audit.scene import Scene
from outroute.audit.variables import LIST_NAMES
from outroute.cluster.findings import Finding
from outroute.cluster.tree import Tree
from outroute.formats.prose import counted, some_of
from outroute.redaction import mask_url


def node_name(tree: Tree) -> str:
    return (tree.read("/etc/hostname") or "").strip() or tree.locate("/").file


def _check(scene: Scene) -> Iterator[Finding]:
    if len(scene.inventory.trees) < 2:
        return
    kinds: dict[tuple[str, str], dict[frozenset[tuple[str, object]], list[Caller]]] = {}
    for caller in scene.callers:
        process = caller.process
        if process.tree and not process.spec and caller.is_main and None not in caller.env.values():
            part = process.container.name if process.container else process.unit
            kinds.setdefault((caller.component, part), {}).setdefault(_shape(caller, scene), []).append(caller)
    for shapes in kinds.values():
        # Where as many nodes have a proxy as lack one, those that lack it are the odd ones.
        usual, *odd = sorted(shapes.values(), key=lambda callers: (-len(callers), -len(callers[0].env)))
        for callers in odd:
            other = f"on {_nodes(usual) if len(usual) == 1 else counted(len(usual), 'other node')}"
            ignored = scene.facts.node_hosts()
            for name, how in differences(callers[0].env, usual[0].env, other, ignored=ignored):
                setting = callers[0].settings.get(name)
                value = usual[0].env.get(name)
                fix = (
                    f"Make the nodes alike; the others have `{name}={mask_url(value)}`." if value else f"Remove {name}."
                )
                location = setting.origin if setting else callers[0].process.location
                message = f"On {_nodes(callers)}, {how}."
                symptom = "a call fails on some nodes only"
                yield Finding(RULE.slug, "warning", callers[0].component, message, fix, None, location, symptom)
                break


def _shape(caller: Caller, scene: Scene) -> frozenset[tuple[str, object]]:
    """A node may list itself, and still be like the others."""
    hosts = scene.facts.node_hosts()
    return frozenset(
        (name, frozenset(value.split(",")) - hosts if name in LIST_NAMES else mask_url(value))
        for name, value in caller.env.items()
        if value
    )


def _nodes(callers: list[Caller]) -> str:
    return some_of([node_name(caller.process.tree) for caller in callers if caller.process.tree])


RULE = Rule(
    "nodes-differ",
    "A program's proxy settings differ between nodes.",
    "Give every node the same settings, for instance with `outroute apply`.",
    check=_check,
)
