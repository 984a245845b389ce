"""Read all the sources that a command was given."""

import gc
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from outroute.cluster.inventory import Inventory, catalog_of, take_inventory
from outroute.cluster.manifest import Manifest
from outroute.cluster.membership import HOST, SeveralClusters
from outroute.cluster.observation import Observation
from outroute.cluster.reported import reported_failures
from outroute.cluster.tree import Tree
from outroute.errors import InputError
from outroute.sources.files import STANDARD_INPUT, display_name
from outroute.sources.kubectl import Connection
from outroute.sources.logs import Logs, add_logs
from outroute.sources.manifests import read_manifests
from outroute.sources.node_tree import DirectoryTree


@dataclass(frozen=True)
class Sources:
    files: tuple[str, ...] = ()
    roots: tuple[str, ...] = ()
    cluster: str | None = None
    live: Connection | None = None
    namespace: str = ""  # Of the objects that name none.
    logs: Logs | None = None
    # What stands in for the disk when a fix is tried: contents by a file's name in reports, and the roots' trees.
    held: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    trees: tuple[Tree, ...] = ()
    observations: tuple[Observation, ...] | None = None  # In place of the logs and the cluster's messages.

    def __post_init__(self) -> None:
        if self.namespace and not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?|\$\{\w+\}", self.namespace):
            raise InputError("the namespace must be lower-case letters, digits and hyphens")

    @property
    def is_given(self) -> bool:
        return bool(self.files or self.roots or self.live or self.logs)

    def with_input_held(self) -> "Sources":
        """For reading more than once."""
        if STANDARD_INPUT not in self.files:
            return self
        return replace(self, held={display_name(STANDARD_INPUT): sys.stdin.buffer.read()})


def read_inventory(sources: Sources, extra: Sequence[Manifest] = ()) -> Inventory:
    """`extra` are objects that the caller has read already."""
    return _read(sources, lambda manifests, trees: [take_inventory([*manifests, *extra], trees, sources.cluster)])[0]


def read_inventories(sources: Sources) -> list[Inventory]:
    """Objects beside one cluster's description may be its own or its manager's. So each is taken by itself."""

    def take(manifests: Sequence[Manifest], trees: Sequence[Tree]) -> list[Inventory]:
        try:
            return [take_inventory(manifests, trees, sources.cluster)]
        except SeveralClusters as several:
            if several.names[1:] != [HOST]:
                raise
            name = several.names[0]
        host, described = take_inventory(manifests, trees, HOST), take_inventory(manifests, (), name)
        host.notes.append(f"Cluster {name} apart from the other sources, since nothing shows that they are its own.")
        return [host, described]

    return _read(sources, take)


def _read(sources: Sources, take: Callable[[Sequence[Manifest], Sequence[Tree]], list[Inventory]]) -> list[Inventory]:
    skipped: list[str] = []
    notes: list[str] = []
    trees = sources.trees or [_read_tree(root) for root in sources.roots]
    with _collector_paused():
        found = read_manifests(sources.files, skipped, sources.namespace, sources.held)
        if sources.live:
            from outroute.sources.live import read_live

            found.merge(
                read_live(
                    sources.live,
                    skipped,
                    notes,
                    catalog_of(found.manifests),
                    with_provisioned=sources.cluster is not None,
                )
            )
        inventories = take(found.manifests, trees)
    if reduced := found.pods - sum(manifest.kind == "Pod" for manifest in found.manifests):
        notes.append(
            f"{reduced:,} of {found.pods:,} pods have the settings of their owner or a sibling, and are judged with it."
        )
    inventories[0].skipped += skipped
    inventories[0].notes += notes
    # The pods and Events beside a provisioned cluster's description are its manager's.
    if sources.cluster in (None, HOST):
        inventories[0].activity = found.activity
    if sources.observations is not None:
        inventories[0].observations = list(sources.observations)
        return inventories
    inventories[0].observations += reported_failures(inventories[0])
    if sources.logs:
        add_logs(inventories[0], sources.logs)
    return inventories


def _read_tree(root: str) -> Tree:
    # An archive may also come through a pipe.
    if os.path.exists(root) and not Path(root).is_dir():  # noqa: PTH110 (pathlib raises for a name that is too long)
        from outroute.sources.archive import read_archive

        return read_archive(Path(root))
    return DirectoryTree(Path(root))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Parsed data has no cycles, and searching it for some would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
