"""Components outside every scope: what they would inherit, and what they already have."""

from collections.abc import Iterable, Iterator, Mapping

from outroute.analysis.findings import Finding
from outroute.cluster.process import Process, Setting
from outroute.plan.grants import Grant
from outroute.plan.overlay import Overlay
from outroute.plan.planner import Planner
from outroute.programs.catalog import Catalog
from outroute.programs.model import Form
from outroute.routing.variables import COMMON_VARIABLES, is_proxy_variable, names_a_proxy


def guarded_units(planner: Planner, grants: Mapping[str, Grant]) -> dict[str, tuple[str, ...]]:
    """The services that `systemd` or `shell` would reach, with the variables to keep from each."""
    scoped = {unit for grant in grants.values() for unit, prefix in grant.units if not prefix}
    seen = [process for process in planner.inventory.processes if process.unit]
    guarded, overlay = {}, Overlay(planner, grants)
    if "systemd" in grants and not seen:
        services = (p for p in planner.catalog.components.values() if p.form is Form.UNIT and not p.images)
        guarded = {unit: COMMON_VARIABLES for program in services for unit in program.units}
    if "shell" in grants and "kops" in planner.facts.installer:
        guarded["containerd"] = COMMON_VARIABLES
    for process in seen:
        if "systemd" in grants or ("shell" in grants and "/etc/environment" in process.environment_files):
            own = _kept_settings(process, overlay)
            guarded[process.unit] = tuple(name for name in COMMON_VARIABLES if name not in own)
    return {unit: names for unit, names in guarded.items() if unit not in scoped}


def _kept_settings(process: Process, overlay: Overlay) -> dict[str, Setting]:
    """The proxy settings that a process in no scope still has once the plan is carried out."""
    settings = overlay.laid_over(process).settings
    return {name: setting for name, setting in settings.items() if is_proxy_variable(name) and not setting.is_managed}


def kept_settings_findings(
    processes: Iterable[Process], catalog: Catalog, grants: Mapping[str, Grant]
) -> Iterator[Finding]:
    """For the proxy settings that are not the plan's, and that it leaves in place."""
    first: dict[str, Setting] = {}
    for process in (process for process in processes if not (process.planned_scope or process.spec)):
        if process.component in (grants if process.workload else ()) or process.component in catalog.components:
            for name, setting in process.settings.items():
                if not setting.is_managed and names_a_proxy({name: setting.value}):
                    first.setdefault(process.component, setting)
    for name, setting in first.items():
        if name not in grants:
            message = "It is in no scope, but has proxy settings that this plan leaves in place."
            fix = f"Remove them, or add `{name}` to a scope."
            yield Finding("unscoped-settings", "warning", name, message, fix, location=setting.origin)
        elif grants[name].workload:
            message = (
                f"A container keeps its own proxy settings, and gets nothing from scope `{grants[name].scope.name}`."
            )
            fix = "Remove them, or have them replaced (`inject --replace`)."
            yield Finding("own-settings-kept", "warning", name, message, fix, location=setting.origin)


def inheritance_findings(planner: Planner, grants: Mapping[str, Grant]) -> Iterator[Finding]:
    for source in ("shell", "systemd", "kubeadm"):
        if source in grants and planner.facts.installer.first not in (
            *planner.catalog.distributions,
            "kops",
            "cluster-api",
        ):
            how = "gets" if source == "kubeadm" else f"inherits from `{source}`"
            yield Finding(
                "inherited-proxy",
                "warning",
                "kubeadm",
                f"kubeadm copies the proxy variables that it {how} into the control plane and kube-proxy.",
                "Take `kubeadm` out of its scope, and give it `kubernetesVersion` so that it downloads nothing."
                if source == "kubeadm"
                else "Run kubeadm through `outroute exec POLICY --component kubeadm --` at init, join and upgrade.",
                location=grants[source].scope.location,
            )
    for source in ("shell", "systemd"):
        for name in planner.facts.components if source in grants else ():
            program = planner.catalog.components[name]
            if name not in grants and program.form is Form.HOST and program.installed_if:
                message = f"It is in no scope, but uses the proxy when it inherits the variables of `{source}`."
                yield Finding("inherited-proxy", "info", name, message, f"Add `{name}` to a scope to settle its route.")
    if planner.distribution in grants and "containerd" not in grants:
        message = f"The containerd inside {planner.distribution} inherits its variables."
        fix = f"To give the proxy to image pulls alone, name `containerd` in place of `{planner.distribution}`."
        yield Finding("inherited-proxy", "info", "containerd", message, fix)
