"""The programs on one node, each with its settings."""

from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.effective.containers import container_processes
from outroute.cluster.effective.units import OWN_DROP_IN, Unit, read_unit
from outroute.cluster.hooks import hook_of
from outroute.cluster.manifest import embedded_documents, manifests_in
from outroute.cluster.process import Process, Setting, Settings, unseen_process
from outroute.cluster.tree import Tree
from outroute.cluster.workloads import Workload, workload_of
from outroute.formats.untyped import text_at
from outroute.location import Location
from outroute.programs.catalog import BUILT_IN, Catalog
from outroute.programs.model import Form, Program

KUBELET_CONFIG = "/var/lib/kubelet/config.yaml"


def node_processes(tree: Tree, catalog: Catalog = BUILT_IN) -> list[Process]:
    processes = [
        unit_process(program, unit, tree)
        for name, program in catalog.by_unit.items()
        if (unit := read_unit(tree, name)) and not _is_only_a_guard(unit)
    ]
    for _, workload in static_pods(tree, catalog):
        processes += [replace(process, tree=tree) for process in container_processes(workload, {})]
    return processes + [found for p in catalog.components.values() for found in hook_of(p).find(p, tree)]


def host_process(program: Program, settings: Settings, location: Location, tree: Tree) -> Process:
    return replace(unseen_process(program, location, settings), tree=tree)


def unit_process(program: Program, unit: Unit, tree: Tree) -> Process:
    settings = unit.settings
    for path in unit.unreadable_files:
        # It could hold anything, so the route is unknown.
        settings = settings | dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"), Setting(None, tree.locate(path)))
    return Process(
        program.name,
        Form.UNIT,
        settings,
        tree.locate(unit.files[0] if unit.files else f"/etc/systemd/system/{unit.name}.service.d"),
        tuple(unit.command),
        tree,
        unit.name,
        tuple(unit.environment_files),
        overridden=tuple(unit.overridden),
        rejected_lines=tuple(dict.fromkeys(unit.rejected_lines)),
        program=program,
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


def static_pods(tree: Tree, catalog: Catalog = BUILT_IN) -> Iterator[tuple[str, Workload]]:
    """Each static pod with its path. The kubelet runs every file that is not hidden, backups too."""
    for directory in static_pod_directories(tree):
        for path in (f"{directory}/{name}" for name in tree.names(directory) if not name.startswith(".")):
            for data, location in embedded_documents(tree.read(path), tree.locate(path).file):
                for manifest in manifests_in(data, location):
                    if workload := workload_of(replace(manifest, is_static_pod=True), catalog):
                        yield path, workload
