"""Editors for the objects from which clusters are built."""

from collections.abc import Iterable

from outroute.cluster.discovery.cluster_api import CONFIG_PATHS
from outroute.cluster.manifest import Manifest
from outroute.targets.editing import Editor
from outroute.targets.provisioners import cluster_api, kops, vcd
from outroute.targets.provisioners.bootstrap_files import POLICY_ANNOTATION, bootstrap_refusals, bootstrap_secret
from outroute.targets.provisioners.first_boot import BOUND_AT_FIRST_BOOT

# By API group and kind.
EDITORS: dict[tuple[str, str], Editor] = {
    **dict.fromkeys(CONFIG_PATHS, cluster_api.edit_bootstrap),
    ("infrastructure.cluster.x-k8s.io", "VCDCluster"): vcd.edit_vcd_cluster,
    ("kops.k8s.io", "Cluster"): kops.edit_cluster,
    ("kops.k8s.io", "InstanceGroup"): kops.edit_instance_group,
}


def editor_of(manifest: Manifest) -> Editor | None:
    is_bootstrap = manifest.group in ("bootstrap.cluster.x-k8s.io", "controlplane.cluster.x-k8s.io")
    return EDITORS.get((manifest.group, manifest.kind), cluster_api.report_other_provider if is_bootstrap else None)


def bound_at_first_boot(manifests: Iterable[Manifest]) -> tuple[str, ...]:
    """The `auto:` words that the machines of these objects fill in by themselves."""
    return BOUND_AT_FIRST_BOOT if any((m.group, m.kind) in CONFIG_PATHS for m in manifests) else ()


__all__ = ["EDITORS", "POLICY_ANNOTATION", "bootstrap_refusals", "bootstrap_secret", "bound_at_first_boot", "editor_of"]
