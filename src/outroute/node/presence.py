"""Which of a plan's components a node has."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.components import Form
from outroute.cluster.effective.docker import DAEMON_JSON
from outroute.cluster.effective.node import DNF_FILES, KUBELET_CONFIG
from outroute.cluster.effective.units import OWN_DROP_IN, UNIT_DIRECTORIES, read_unit
from outroute.cluster.tree import Tree
from outroute.formats.prose import some_of
from outroute.plan.grants import Grant
from outroute.plan.model import Plan

# What shows a service where no unit does, as in an image that is half built, or a copy of /etc.
_SIGNS = {
    "containerd": ("/etc/containerd/config.toml", "/usr/bin/containerd", "/usr/local/bin/containerd"),
    "crio": ("/etc/crio", "/usr/bin/crio", "/usr/local/bin/crio"),
    "docker": (DAEMON_JSON, "/etc/init.d/docker", "/usr/bin/dockerd", "/usr/local/bin/dockerd"),
    "kubelet": (KUBELET_CONFIG, "/etc/kubernetes/kubelet.conf", "/usr/bin/kubelet", "/usr/local/bin/kubelet"),
}


def has_unit(tree: Tree, name: str) -> bool:
    """outroute's own drop-in is no sign of it, since that outlives the package."""
    unit = read_unit(tree, name)
    return unit is not None and any(not path.endswith(OWN_DROP_IN) for path in unit.files)


def as_installed(grant: Grant, tree: Tree) -> Grant | None:
    """The grant with just the services that the node has, or None if it lacks the component."""
    if grant.form is Form.UNIT:
        units = [(unit, prefix) for unit, prefix in grant.units if has_unit(tree, unit)]
        units = units or [(unit, prefix) for unit, prefix in grant.units if _has_sign(tree, unit)]
        return replace(grant, units=tuple(units)) if units else None
    if grant.form is Form.STATIC_POD:
        return None  # The node's own manifests say which it has.
    if grant.component == "apt" and not tree.names("/etc/apt"):
        return None
    if grant.component == "dnf" and all(tree.read(path) is None for path in DNF_FILES):
        return None
    return grant


def presence_notes(plan: Plan, present: list[Grant], tree: Tree) -> Iterator[str]:
    names = {grant.component for grant in present}
    others = [grant for name, grant in plan.grants.items() if name not in names]
    if absent := [grant.component for grant in others if grant.form not in (Form.POD, Form.COMMAND)]:
        yield f"Not on this node, and so left out: {', '.join(absent)}."
    if pods := [grant.component for grant in others if grant.form is Form.POD]:
        yield f"Pods are not reached from a node: {some_of(pods)}. Use `outroute inject` or the operator."
    for unit in (unit for grant in present for unit, _ in grant.units if not has_unit(tree, unit)):
        yield f"The node has {unit}, but no {unit}.service. Its drop-in counts once systemd runs it by that name."


def _has_sign(tree: Tree, unit: str) -> bool:
    if any(tree.is_masked(f"{directory}/{unit}.service") for directory in UNIT_DIRECTORIES):
        return False
    return any(name in tree.names(folder) for folder, name in map(posixpath.split, _SIGNS.get(unit, ())))
