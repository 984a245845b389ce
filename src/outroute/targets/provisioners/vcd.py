"""VMware Cloud Director's own proxy setting, which exports its variables to kubeadm."""

from copy import deepcopy

from outroute.cluster.components import RUNTIMES
from outroute.cluster.discovery.cluster_api import CONFIG_PATHS
from outroute.cluster.findings import Finding
from outroute.cluster.manifest import Manifest
from outroute.formats.untyped import mapping_at
from outroute.plan.model import Plan
from outroute.targets.editing import Edit
from outroute.targets.output import Materials


def edit_vcd_cluster(manifest: Manifest, plan: Plan, materials: Materials) -> Edit:
    setting = mapping_at(manifest.data, "spec", "proxyConfigSpec")
    if not any(setting.values()):
        return Edit()
    # Emptied with nothing in its place, it would leave new machines unable to pull an image.
    if not plan.grants.keys() & set(RUNTIMES):
        return _kept(manifest, "Add `containerd` to a scope")
    if not any((other.group, other.kind) in CONFIG_PATHS for other in plan.planner.inventory.manifests):
        return _kept(manifest, "Pass the KubeadmControlPlane and each KubeadmConfigTemplate in the same stream")
    changed = deepcopy(manifest.data)
    changed["spec"]["proxyConfigSpec"] = dict.fromkeys(setting, "")
    note = (
        f"VCDCluster {manifest.name}: proxyConfigSpec is now empty, since it leaks into the control plane. "
        "The bootstrap files take its place, so carry any noProxy entry of your own over to the policy. "
        "This edit reaches no existing machine."
    )
    return Edit(changed, notes=[note])


def _kept(manifest: Manifest, cure: str) -> Edit:
    message = "proxyConfigSpec exports its variables to kubeadm, which copies them into the control plane. It stays."
    location = manifest.location.at("spec", "proxyConfigSpec")
    fix = f"{cure}, and inject replaces it."
    return Edit(findings=[Finding("inherited-proxy", "warning", "kubeadm", message, fix, location=location)])
