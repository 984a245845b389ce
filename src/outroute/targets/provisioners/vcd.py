"""VMware Cloud Director's own proxy setting, which exports its variables to kubeadm."""

from copy import deepcopy

from outroute.analysis.findings import Finding
from outroute.cluster.discovery.cluster_api import CONFIG_PATHS
from outroute.cluster.manifest import Manifest
from outroute.formats.command_line import comma_list
from outroute.formats.untyped import mapping_at
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.routing.entries import parse_entry
from outroute.targets.editing import Edit
from outroute.targets.output import Materials


def edit_vcd_cluster(manifest: Manifest, plan: Plan, materials: Materials) -> Edit:
    setting = mapping_at(manifest.data, "spec", "proxyConfigSpec")
    if not any(setting.values()):
        return Edit()
    # With nothing in its place, new machines would be unable to pull an image.
    runtime = next((plan.grants[name] for name in plan.planner.catalog.runtimes if name in plan.grants), None)
    if runtime is None:
        return _kept(manifest, "Add `containerd` to a scope")
    if not any((other.group, other.kind) in CONFIG_PATHS for other in plan.planner.inventory.manifests):
        return _kept(manifest, "Pass the KubeadmControlPlane and each KubeadmConfigTemplate in the same stream")
    changed = deepcopy(manifest.data)
    del changed["spec"]["proxyConfigSpec"]
    notes = [
        "proxyConfigSpec is gone, since it leaks into the control plane, and the bootstrap files take its place. "
        "This edit reaches no existing machine."
    ]
    if lost := [text for text in comma_list(setting.get("noProxy")) if not _is_bypassed(text, runtime)]:
        notes.append(f"Its noProxy had entries that the policy lacks; add those you need: {', '.join(lost)}.")
    return Edit(changed, notes=[f"VCDCluster {manifest.name}: {note}" for note in notes])


def _is_bypassed(text: str, grant: Grant) -> bool:
    try:
        entry = parse_entry(text)
    except ValueError:
        return False
    return any(each.covers(entry) for each in grant.scope.bypass.entries)


def _kept(manifest: Manifest, advice: str) -> Edit:
    message = "proxyConfigSpec exports its variables to kubeadm, which copies them into the control plane. It stays."
    location = manifest.location.at("spec", "proxyConfigSpec")
    fix = f"{advice}, and inject replaces it."
    return Edit(findings=[Finding("inherited-proxy", "warning", "kubeadm", message, fix, location=location)])
