"""Read all the sources that a command was given."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from outroute.cluster.inventory import Inventory, take_inventory
from outroute.cluster.manifest import Manifest
from outroute.sources.manifests import read_manifests
from outroute.sources.node_tree import DirectoryTree


@dataclass(frozen=True)
class Sources:
    files: tuple[str, ...] = ()
    roots: tuple[str, ...] = ()
    cluster: str | None = None


def read_inventory(sources: Sources, extra: Sequence[Manifest] = ()) -> Inventory:
    """`extra` are objects that the caller has read already."""
    skipped: list[str] = []
    manifests = [*read_manifests(sources.files, skipped), *extra]
    trees = [DirectoryTree(Path(root)) for root in sources.roots]
    inventory = take_inventory(manifests, trees, sources.cluster)
    inventory.skipped += skipped
    return inventory
