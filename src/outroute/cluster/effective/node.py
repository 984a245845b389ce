"""The programs on one node, each with its settings."""

import re
from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.components import COMPONENTS, Form
from outroute.cluster.effective.containers import container_processes
from outroute.cluster.effective.units import OWN_DROP_IN, Unit, default_environment, read_unit
from outroute.cluster.manifest import embedded_documents, manifests_in
from outroute.cluster.process import Process, Setting
from outroute.cluster.tree import Tree
from outroute.cluster.workloads import Workload, workload_of
from outroute.formats.apt_conf import is_read_by_apt, parse_apt_conf
from outroute.formats.assignments import Assignment
from outroute.formats.dnf_conf import parse_dnf_conf
from outroute.formats.etc_environment import parse_etc_environment
from outroute.formats.loose_settings import intended_variables
from outroute.formats.untyped import text_at

KUBELET_CONFIG = "/var/lib/kubelet/config.yaml"
_MICROK8S_UNIT = "snap.microk8s.daemon-containerd"
_MICROK8S_VARIABLES = "/var/snap/microk8s/current/args/containerd-env"
# Stands for a URL that `#` cuts inside its login: the real rest may pass for a host and port, and be shown.
_CUT_LOGIN = "http://user:password"
DNF_FILES = ("/etc/dnf/dnf.conf", "/etc/yum.conf")


def node_processes(tree: Tree) -> list[Process]:
    processes = list(_units(tree))
    for _, workload in static_pods(tree):
        processes += [replace(process, tree=tree) for process in container_processes(workload, {})]
    return processes + list(_host_settings(tree))


def _units(tree: Tree) -> Iterator[Process]:
    for component in COMPONENTS.values():
        for name in component.units:
            if (unit := read_unit(tree, name)) and not _is_only_a_guard(unit):
                yield _unit_process(component.name, unit, tree)
    if unit := read_unit(tree, _MICROK8S_UNIT):
        # Its start script sources this file.
        for assignment in parse_etc_environment(tree.read(_MICROK8S_VARIABLES) or ""):
            unit.assign(assignment.name, Setting(assignment.value, tree.locate(_MICROK8S_VARIABLES, assignment.line)))
        yield _unit_process("containerd", unit, tree)


def _unit_process(component: str, unit: Unit, tree: Tree) -> Process:
    settings = unit.settings
    for path in unit.unreadable_files:
        # It could hold anything, so the route is unknown.
        settings = settings | dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"), Setting(None, tree.locate(path)))
    return Process(
        component,
        Form.UNIT,
        settings,
        tree.locate(unit.files[0] if unit.files else f"/etc/systemd/system/{unit.name}.service.d"),
        tuple(unit.command),
        tree,
        unit.name,
        tuple(unit.environment_files),
        overridden=tuple(unit.overridden),
        damage=tuple(dict.fromkeys(unit.damage)),
    )


def _is_only_a_guard(unit: Unit) -> bool:
    """outroute's drop-in that blocks inheritance is no sign that the unit exists."""
    has_only_ours = bool(unit.files) and all(path.endswith(OWN_DROP_IN) for path in unit.files)
    return not unit.is_installed and has_only_ours and not unit.environment_files


def static_pod_directories(tree: Tree) -> list[str]:
    configs = embedded_documents(tree.read(KUBELET_CONFIG), KUBELET_CONFIG)
    configured = [text_at(data, "staticPodPath").rstrip("/") for data, _ in configs]
    return [*filter(None, configured)] or [
        "/etc/kubernetes/manifests",
        "/var/lib/rancher/rke2/agent/pod-manifests",
    ]


def static_pods(tree: Tree) -> Iterator[tuple[str, Workload]]:
    """Each static pod with its path. The kubelet runs every file that is not hidden, backups too."""
    for directory in static_pod_directories(tree):
        for path in (f"{directory}/{name}" for name in tree.names(directory) if not name.startswith(".")):
            for data, location in embedded_documents(tree.read(path), tree.locate(path).file):
                for manifest in manifests_in(data, location):
                    if workload := workload_of(manifest, from_manifest_folder=True):
                        yield path, workload


def _host_settings(tree: Tree) -> Iterator[Process]:
    if (text := tree.read("/etc/environment")) is not None:
        lines = text.split("\n")
        settings = {
            assignment.name: _pam_setting(assignment, lines[assignment.line - 1], tree)
            for assignment in parse_etc_environment(text)
        }
        yield Process("shell", Form.HOST, settings, tree.locate("/etc/environment"), tree=tree)
    if defaults := default_environment(tree):
        settings = {name: replace(setting, inherited_from="") for name, setting in defaults.items()}
        yield Process("systemd", Form.HOST, settings, next(iter(defaults.values())).origin, tree=tree)
    if tree.names("/etc/apt"):
        yield Process("apt", Form.HOST, _apt_options(tree), tree.locate("/etc/apt"), tree=tree)
    if path := next((path for path in DNF_FILES if tree.read(path) is not None), None):
        settings = {
            option.name: Setting(option.value, tree.locate(path, option.line), syntax="field")
            for section, option in parse_dnf_conf(tree.read(path) or "")
            if section == "main" and option.name.startswith("proxy")
        }
        yield Process("dnf", Form.HOST, settings, tree.locate(path), tree=tree)


def _pam_setting(assignment: Assignment, line: str, tree: Tree) -> Setting:
    origin = tree.locate("/etc/environment", assignment.line)
    if re.search(r"://[^\s@]*#\S*@", line) and (meant := intended_variables(line).get(assignment.name)):
        return Setting(_CUT_LOGIN, origin, syntax="pam", written=meant)
    return Setting(assignment.value, origin, syntax="pam")


def _apt_options(tree: Tree) -> dict[str, Setting]:
    parts = [f"/etc/apt/apt.conf.d/{name}" for name in tree.names("/etc/apt/apt.conf.d") if is_read_by_apt(name)]
    by_folded_name = {
        option.name.lower(): (option.name, Setting(option.value, tree.locate(path, option.line), syntax="field"))
        for path in (*parts, "/etc/apt/apt.conf")
        for option in parse_apt_conf(tree.read(path) or "")
        if "::proxy" in option.name.lower()
    }
    return dict(by_folded_name.values())
