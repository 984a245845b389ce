"""Components outside every scope: what they would inherit, and what they already have."""

from collections.abc import Iterator, Mapping

from outroute.cluster.components import COMPONENTS, DISTRIBUTIONS, Form
from outroute.cluster.findings import Finding
from outroute.cluster.process import Process, Setting
from outroute.plan.grants import Grant
from outroute.plan.planner import Planner
from outroute.routing.variables import COMMON_VARIABLES, is_proxy_variable, names_a_proxy

# Where outroute keeps the files that only it writes.
OWN_DIRECTORY = "/etc/outroute"
_NODE_SERVICES = ("containerd", "crio", "docker", "kubelet", "k3s", "rke2")


def guarded_units(planner: Planner, grants: Mapping[str, Grant]) -> dict[str, tuple[str, ...]]:
    """The services that `systemd` or `shell` would reach, with the variables to keep from each."""
    scoped = {unit for grant in grants.values() for unit, prefix in grant.units if not prefix}
    seen = [process for process in planner.inventory.processes if process.unit]
    guarded = {}
    if "systemd" in grants and not seen:
        guarded = {unit: COMMON_VARIABLES for name in _NODE_SERVICES for unit in COMPONENTS[name].units}
    if "shell" in grants and "kops" in planner.facts.installer:
        guarded["containerd"] = COMMON_VARIABLES
    for process in seen:
        if "systemd" in grants or ("shell" in grants and "/etc/environment" in process.environment_files):
            own = kept_settings(process, grants)
            guarded[process.unit] = tuple(name for name in COMMON_VARIABLES if name not in own)
    return {unit: names for unit, names in guarded.items() if unit not in scoped}


def kept_settings(process: Process, grants: Mapping[str, Grant]) -> dict[str, Setting]:
    """The proxy settings that an unscoped program still has once the plan is carried out."""
    if process.form is Form.STATIC_POD and process.component in COMPONENTS:
        return {}  # The kubeadm target and `apply` take leaked variables out of the control plane.
    if any(process.unit == unit for grant in grants.values() for unit, _ in grant.units):
        return {}  # The drop-in for the containerd inside k3s or RKE2 unsets the service's own.
    guarded_from = {"systemd", "shell"} if "systemd" in grants else {"shell"}.intersection(grants)
    return {
        name: setting
        for name, setting in process.settings.items()
        if is_proxy_variable(name)
        and setting.inherited_from not in guarded_from
        and f"{OWN_DIRECTORY}/" not in setting.origin.file
    }


def bystander_findings(planner: Planner, grants: Mapping[str, Grant]) -> Iterator[Finding]:
    yield from _inheritance(planner, grants)
    reported = set(grants)
    for process in planner.inventory.processes:
        if process.component in reported or process.component not in COMPONENTS:
            continue
        kept = kept_settings(process, grants)
        if names_a_proxy({name: setting.value for name, setting in kept.items()}):
            reported.add(process.component)
            yield Finding(
                "unscoped-settings",
                "warning",
                process.component,
                "It is in no scope, but has proxy settings that this plan leaves in place.",
                f"Remove them, or add `{process.component}` to a scope.",
                location=next(iter(kept.values())).origin,
            )


def _inheritance(planner: Planner, grants: Mapping[str, Grant]) -> Iterator[Finding]:
    for giver in ("shell", "systemd", "kubeadm"):
        if giver in grants and planner.facts.installer.first not in (*DISTRIBUTIONS, "kops", "cluster-api"):
            how = "gets" if giver == "kubeadm" else f"inherits from `{giver}`"
            yield Finding(
                "inherited-proxy",
                "warning",
                "kubeadm",
                f"kubeadm copies the proxy variables that it {how} into the control plane and kube-proxy.",
                "Take `kubeadm` out of its scope, and give it `kubernetesVersion` so that it downloads nothing."
                if giver == "kubeadm"
                else "Run kubeadm through `outroute exec POLICY --component kubeadm --` at init, join and upgrade.",
                location=grants[giver].scope.location,
            )
    for giver in ("shell", "systemd"):
        for name in ("apt", "dnf"):
            if giver in grants and name not in grants and name in planner.facts.components:
                message = f"It is in no scope, but uses the proxy when it inherits the variables of `{giver}`."
                yield Finding("inherited-proxy", "info", name, message, f"Add `{name}` to a scope to settle its route.")
    if planner.distribution in grants and "containerd" not in grants:
        message = f"The containerd inside {planner.distribution} inherits its variables."
        fix = f"To give the proxy to image pulls alone, name `containerd` in place of `{planner.distribution}`."
        yield Finding("inherited-proxy", "info", "containerd", message, fix)
