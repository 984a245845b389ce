"""Everything that the sources show of one cluster."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from outroute.cluster.activity import Activity
from outroute.cluster.cloud import learn_cloud_api
from outroute.cluster.discovery import learn_from_manifest
from outroute.cluster.discovery.flags import learn_from_workload
from outroute.cluster.discovery.node_files import learn_from_tree
from outroute.cluster.effective.containers import Store, config_of
from outroute.cluster.effective.embedded_pods import embedded_processes
from outroute.cluster.effective.helm import release_processes
from outroute.cluster.effective.machines import described_processes
from outroute.cluster.effective.node import node_processes
from outroute.cluster.facts import Facts
from outroute.cluster.kustomize import Overlays
from outroute.cluster.made_pods import made_processes, made_workloads
from outroute.cluster.manifest import Manifest
from outroute.cluster.membership import check_one_cluster, select_cluster
from outroute.cluster.observation import Observation
from outroute.cluster.process import Process, unseen_process
from outroute.cluster.proxy_values import ProxyValue, may_name_a_proxy, proxies_in_object
from outroute.cluster.tree import Tree
from outroute.cluster.workloads import TEMPLATE_PATHS, Workload, workload_of
from outroute.programs.catalog import BUILT_IN, Catalog
from outroute.programs.model import Form, parse_program

_WITHOUT_PROXY_KEYS = frozenset({*TEMPLATE_PATHS, "Node", "Service", "Endpoints", "EndpointSlice"})


@dataclass(eq=False)
class Inventory:
    facts: Facts = field(default_factory=Facts)
    manifests: list[Manifest] = field(default_factory=list)
    trees: list[Tree] = field(default_factory=list)
    workloads: list[Workload] = field(default_factory=list)  # Static pods too.
    processes: list[Process] = field(default_factory=list)
    catalog: Catalog = BUILT_IN
    activity: Activity = field(default_factory=Activity)
    observations: list[Observation] = field(default_factory=list)
    described: list[Process] | None = None  # Set by a plan, in place of those that the objects describe.
    # The objects that describe other clusters. They hold no facts of this one, but its controllers call what they name.
    of_others: list[Manifest] = field(default_factory=list)
    # What could not be read, a sentence each.
    skipped: list[str] = field(default_factory=list)
    # What else a reader should know of how the sources were read, a sentence each.
    notes: list[str] = field(default_factory=list)

    @cached_property
    def store(self) -> Store:
        return {(m.kind, m.namespace, m.name): m for m in self.manifests if m.kind in ("ConfigMap", "Secret")}

    @cached_property
    def by_kind(self) -> dict[str, list[Manifest]]:
        found: dict[str, list[Manifest]] = {}
        for manifest in self.manifests:
            found.setdefault(manifest.kind, []).append(manifest)
        return found

    @cached_property
    def by_node(self) -> dict[int, list[Process]]:
        """By the `id` of a node's tree."""
        return {id(tree): [process for process in self.processes if process.tree is tree] for tree in self.trees}

    @cached_property
    def proxy_values(self) -> list[tuple[Manifest, list[ProxyValue]]]:
        """Each object that names a proxy under a key of its own choosing. Pod specs have their variables instead."""
        holders = (m for kind, same in self.by_kind.items() if kind not in _WITHOUT_PROXY_KEYS for m in same)
        return [(m, values) for m in filter(may_name_a_proxy, holders) if (values := list(proxies_in_object(m)))]

    @cached_property
    def images(self) -> set[str]:
        return {container.image for workload in self.workloads for container in workload.containers}

    @cached_property
    def seen_components(self) -> set[str]:
        """Those that were seen running, and not only in an object that describes them."""
        names = {process.component for process in self.processes}
        return names | {workload.component.name for workload in self.workloads if workload.component}

    @cached_property
    def configured_processes(self) -> list[Process]:
        """The processes that were seen, and those that a provisioner's or a program's own object describes."""
        if self.described is not None:
            return self.processes + self.described
        described = [*described_processes(self), *release_processes(self), *embedded_processes(self)]
        for program in self.catalog.components.values():
            holders = (key[1] for key in self.store if key[2] == program.config_object)
            for namespace in dict.fromkeys(holders) if program.config_object else ():
                if config := config_of(program, namespace, self.store):
                    described.append(replace(unseen_process(program, config.location), spec=config))
        # A bootstrap template stands for machines still to come, whatever today's nodes have.
        return self.processes + [
            p
            for p in described
            if p.component not in self.seen_components or (p.form is Form.UNIT and p.spec and "Kubeadm" in p.spec.kind)
        ]

    @property
    def is_empty(self) -> bool:
        return not (self.manifests or self.processes or self.observations)


def catalog_of(manifests: Iterable[Manifest]) -> Catalog:
    """The programs that ship with outroute, and those among these objects."""
    own = [
        parse_program(m.data, m.location) for m in manifests if m.kind == "Program" and m.group in ("outroute.dev", "")
    ]
    return Catalog(own) if own else BUILT_IN


def take_inventory(
    manifests: Sequence[Manifest] = (), trees: Sequence[Tree] = (), cluster: str | None = None
) -> Inventory:
    check_one_cluster(trees)
    catalog = catalog_of(manifests)
    overlays = Overlays(manifests)
    inventory = Inventory(
        manifests=select_cluster(overlays.objects(manifests), cluster), trees=list(trees), catalog=catalog
    )
    if len(inventory.manifests) < len(manifests):
        own = set(map(id, inventory.manifests))
        inventory.of_others = [m for m in manifests if id(m) not in own and m.group.endswith("cluster.x-k8s.io")]
    for manifest in inventory.manifests:
        learn_from_manifest(inventory.facts, manifest)
        if workload := workload_of(manifest, catalog):
            inventory.workloads.append(workload)
            inventory.processes += overlays.processes(workload, inventory.store)
    for made in list(made_workloads(inventory.manifests, inventory.workloads, catalog)):
        inventory.workloads.append(made)
        inventory.processes += made_processes(made, inventory.store, inventory.processes)
    for tree in trees:
        processes = node_processes(tree, catalog)
        learn_from_tree(inventory.facts, tree, processes)
        inventory.processes += processes
        inventory.workloads += {id(p.workload): p.workload for p in processes if p.workload}.values()
    for workload in inventory.workloads:
        learn_from_workload(inventory.facts, workload)
    learn_cloud_api(inventory)
    return inventory
