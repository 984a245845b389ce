"""Editors for the objects from which clusters are built."""

from outroute.cluster.discovery.cluster_api import CONFIG_PATHS
from outroute.targets.editing import Editor
from outroute.targets.provisioners import cluster_api, kops, vcd
from outroute.targets.provisioners.bootstrap_files import POLICY_ANNOTATION, bootstrap_refusals, bootstrap_secret

# By API group and kind.
EDITORS: dict[tuple[str, str], Editor] = {
    **dict.fromkeys(CONFIG_PATHS, cluster_api.edit_bootstrap),
    ("infrastructure.cluster.x-k8s.io", "VCDCluster"): vcd.edit_vcd_cluster,
    ("kops.k8s.io", "Cluster"): kops.edit_cluster,
    ("kops.k8s.io", "InstanceGroup"): kops.edit_instance_group,
}

__all__ = ["EDITORS", "POLICY_ANNOTATION", "bootstrap_refusals", "bootstrap_secret"]
