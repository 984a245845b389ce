"""Which of a plan's components a node has."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.effective.units import OWN_DROP_IN, UNIT_DIRECTORIES, read_unit
from outroute.cluster.tree import Tree
from outroute.formats.prose import some_of
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.programs.model import Form


def has_unit(tree: Tree, name: str) -> bool:
    """outroute's own drop-in is no sign of it, since that outlives the package."""
    unit = read_unit(tree, name)
    return unit is not None and any(not path.endswith(OWN_DROP_IN) for path in unit.files)


def as_installed(grant: Grant, tree: Tree) -> Grant | None:
    """The grant with just the services that the node has, or None if it lacks the component."""
    if grant.form is Form.UNIT:
        units = [(unit, prefix) for unit, prefix in grant.units if has_unit(tree, unit)]
        units = units or [
            (unit, prefix)
            for unit, prefix in grant.units
            if not prefix and not _is_masked(tree, unit) and _is_installed(grant, tree)
        ]
        return replace(grant, units=tuple(units)) if units else None
    if grant.form is Form.STATIC_POD:
        return None  # The node's own manifests say which it has.
    return grant if not (grant.program and grant.program.installed_if) or _is_installed(grant, tree) else None


def presence_notes(plan: Plan, present: list[Grant], tree: Tree) -> Iterator[str]:
    names = {grant.component for grant in present}
    others = [grant for name, grant in plan.grants.items() if name not in names]
    if absent := [grant.component for grant in others if grant.form not in (Form.POD, Form.COMMAND)]:
        yield f"Not on this node, and so left out: {', '.join(absent)}."
    if pods := [grant.component for grant in others if grant.form is Form.POD]:
        yield f"Pods are not reached from a node: {some_of(pods)}. Use `outroute inject` or the operator."
    for unit in (unit for grant in present for unit, _ in grant.units if not has_unit(tree, unit)):
        yield f"The node has {unit}, but no {unit}.service. Its drop-in counts once systemd runs it by that name."


def _is_masked(tree: Tree, unit: str) -> bool:
    return any(tree.is_masked(f"{directory}/{unit}.service") for directory in UNIT_DIRECTORIES)


def _is_installed(grant: Grant, tree: Tree) -> bool:
    """By the files that show it where no unit does, as in an image that is half built, or a copy of /etc."""
    paths = grant.program.installed_if if grant.program else ()
    return any(name in tree.names(folder) for folder, name in map(posixpath.split, paths))
