"""What changed files mean for a running node, and the order in which they are safe to write."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from outroute.cluster.effective.node import node_processes, static_pods
from outroute.cluster.effective.units import OWN_DIRECTORY, read_unit
from outroute.cluster.tree import Tree
from outroute.cluster.workloads import Workload
from outroute.node.change import Change, tree_after, tree_before
from outroute.plan.grants import Grant
from outroute.programs.catalog import BUILT_IN, Catalog
from outroute.routing.variables import is_proxy_variable
from outroute.targets.node.host import APT_CREDENTIALS
from outroute.targets.node.relay import UNIT_PREFIX
from outroute.targets.node.systemd import UNIT_DIRECTORY

_RELAY_PATHS = (f"{OWN_DIRECTORY}/relay-", f"{UNIT_DIRECTORY}/outroute-")


@dataclass(frozen=True)
class PodStep:
    old: Workload
    new: Workload
    changes: list[Change]


@dataclass(frozen=True)
class Effects:
    # The changes, in the order of their writing.
    relay_changes: list[Change]
    host_changes: list[Change]
    pods: list[PodStep]
    removals: list[Change]  # Of files that a program may need until it has been restarted.

    commands: list[str]
    units: list[str]  # Those whose settings change, relays too.
    relays: dict[str, int]  # The port of each relay that is to run.
    old_relays: list[str]


def effects_of(changes: Sequence[Change], tree: Tree) -> Effects:
    before, after = tree_before(changes, tree), tree_after(changes, tree)
    pods = _pod_steps(changes, before, after)
    in_pods = {change.place for step in pods for change in step.changes}
    relay_changes, host_changes = [], []
    removals: list[Change] = []
    # A drop-in must never name a file that is not there yet.
    for change in sorted(changes, key=lambda change: (not change.path.startswith(OWN_DIRECTORY), change.path)):
        if change.after is None and change.path.startswith((OWN_DIRECTORY, *_RELAY_PATHS)):
            removals.insert(0, change)
        elif change.path.startswith(_RELAY_PATHS):
            relay_changes.append(change)
        elif change.place not in in_pods:
            host_changes.append(change)
    relays = _relays(after)
    old_relays = [unit for unit in _relays(before) if unit not in relays]
    # A service of the user's own shows by the files that are written for it.
    own = (
        re.fullmatch(rf"{OWN_DIRECTORY}/([^/]+)\.env|{UNIT_DIRECTORY}/([^/]+)\.service\.d/.*", c.path) for c in changes
    )
    known = {*BUILT_IN.by_unit, *(match[1] or match[2] for match in own if match)}
    units = {unit for unit in known if _variables(before, unit) != _variables(after, unit)}
    # For a drop-in or its file, only the outcome counts.
    units |= {unit for c in changes if not c.path.endswith((".env", ".conf")) for unit in c.restarts}
    commands = sorted({command for change in changes for command in change.commands})
    ordered = in_start_order(units.difference(old_relays))
    return Effects(relay_changes, host_changes, pods, removals, commands, ordered, relays, old_relays)


def in_start_order(units: Iterable[str]) -> list[str]:
    """Relays first, and the kubelet after the runtime that it needs."""
    return sorted(set(units), key=lambda unit: (not unit.startswith(UNIT_PREFIX), unit == "kubelet", unit))


def repointed(grants: Sequence[Grant], changes: Sequence[Change], tree: Tree, catalog: Catalog) -> list[Grant]:
    """The grants that get another proxy, credentials or CA than the node has now."""
    old, new = (_proxies(side(changes, tree), catalog) for side in (tree_before, tree_after))
    paths = [change.path for change in changes]

    def is_repointed(grant: Grant) -> bool:
        names = [unit for unit, _ in grant.units] or [grant.component]
        own = (f"{OWN_DIRECTORY}/relay-{grant.scope.name}.", *([APT_CREDENTIALS] if grant.client.id == "apt" else []))
        has_new_file = any(path.startswith(own) or path.endswith(".crt") for path in paths)
        return has_new_file or any(not new.get(name, set()) <= old.get(name, set()) for name in names)

    return list(filter(is_repointed, grants))


def _proxies(tree: Tree, catalog: Catalog) -> dict[str, set[tuple[str, str | None]]]:
    """By unit or component, the settings that name a proxy or its credentials."""
    found: dict[str, set[tuple[str, str | None]]] = {}
    for process in node_processes(tree, catalog):
        found.setdefault(process.unit or process.component, set()).update(
            (name.lower(), value)
            for name, value in process.env.items()
            if "proxy" in name.lower() and not name.lower().endswith("no_proxy") and value != "DIRECT"
        )
    return found


def _variables(tree: Tree, name: str) -> dict[str, str | None]:
    unit = read_unit(tree, name)
    return {name: each.value for name, each in unit.settings.items() if is_proxy_variable(name)} if unit else {}


def _relays(tree: Tree) -> dict[str, int]:
    relays = {}
    for name in tree.names(UNIT_DIRECTORY):
        text = tree.read(f"{UNIT_DIRECTORY}/{name}") if name.startswith(UNIT_PREFIX) else None
        if listen := re.search(r"--listen 127\.0\.0\.1:(\d+)", text or ""):
            relays[name.removesuffix(".service")] = int(listen[1])
    return relays


def _pod_steps(changes: Sequence[Change], before: Tree, after: Tree) -> list[PodStep]:
    """A pod's manifest and any stray copy of it change together."""
    old, by_path = dict(static_pods(before)), {change.path: change for change in changes}
    steps: dict[str, PodStep] = {}
    for path, pod in dict(static_pods(after)).items():
        if path in by_path:
            steps.setdefault(pod.name, PodStep(old.get(path, pod), pod, [])).changes.append(by_path[path])
    return list(steps.values())
