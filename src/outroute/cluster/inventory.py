"""Everything that the sources show of one cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from outroute.cluster.cloud import learn_cloud_api
from outroute.cluster.discovery import learn_from_manifest
from outroute.cluster.discovery.flags import learn_from_workload
from outroute.cluster.discovery.node_files import learn_from_tree
from outroute.cluster.effective.containers import Store, container_processes
from outroute.cluster.effective.node import node_processes
from outroute.cluster.facts import Facts
from outroute.cluster.manifest import Manifest
from outroute.cluster.membership import check_one_cluster, select_cluster
from outroute.cluster.process import Process
from outroute.cluster.tree import Tree
from outroute.cluster.workloads import Workload, workload_of


@dataclass
class Inventory:
    facts: Facts = field(default_factory=Facts)
    manifests: list[Manifest] = field(default_factory=list)
    trees: list[Tree] = field(default_factory=list)
    workloads: list[Workload] = field(default_factory=list)  # Static pods too.
    processes: list[Process] = field(default_factory=list)
    # What could not be read, a sentence each.
    skipped: list[str] = field(default_factory=list)
    # What else a reader should know of how the sources were read, a sentence each.
    notes: list[str] = field(default_factory=list)

    @cached_property
    def store(self) -> Store:
        return {(m.kind, m.namespace, m.name): m for m in self.manifests if m.kind in ("ConfigMap", "Secret")}

    @property
    def is_empty(self) -> bool:
        return not (self.manifests or self.processes)


def take_inventory(
    manifests: Sequence[Manifest] = (), trees: Sequence[Tree] = (), cluster: str | None = None
) -> Inventory:
    check_one_cluster(trees)
    inventory = Inventory(manifests=select_cluster(manifests, cluster), trees=list(trees))
    for manifest in inventory.manifests:
        learn_from_manifest(inventory.facts, manifest)
        if workload := workload_of(manifest):
            inventory.workloads.append(workload)
            inventory.processes += container_processes(workload, inventory.store)
    for tree in trees:
        processes = node_processes(tree)
        learn_from_tree(inventory.facts, tree, processes)
        inventory.processes += processes
        inventory.workloads += {id(p.workload): p.workload for p in processes if p.workload}.values()
    for workload in inventory.workloads:
        learn_from_workload(inventory.facts, workload)
    learn_cloud_api(inventory)
    return inventory
