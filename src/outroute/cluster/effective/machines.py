"""The nodes that a provisioner's objects will make: kops, Cluster API, Cloud Director and OpenShift."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from outroute.cluster.calls.call import METADATA_ADDRESS
from outroute.cluster.discovery.cluster_api import CONFIG_PATHS, machine_files
from outroute.cluster.discovery.kops import (
    ADDON_DIRECTORY,
    EGRESS_RECORD,
    addon_environment,
    egress_environment,
    egress_path,
    file_assets,
    generated_addons,
)
from outroute.cluster.discovery.kubeadm import CONTROL_PLANE, SECTIONS
from outroute.cluster.effective import distributions
from outroute.cluster.effective.cluster_class import added_by_class
from outroute.cluster.effective.containers import container_settings
from outroute.cluster.effective.first_boot import Machine
from outroute.cluster.manifest import FILES_GROUP, Manifest, embedded_documents
from outroute.cluster.process import Process, Setting
from outroute.cluster.workloads import Container
from outroute.formats.command_line import comma_list
from outroute.formats.untyped import dig, list_at, mapping_at, text_at, texts_at
from outroute.location import Location
from outroute.routing.variables import PROXY_FIELDS

if TYPE_CHECKING:
    from outroute.cluster.inventory import Inventory

OWN_PATCH_SUFFIX = "-outroute.yaml"
_CONTAINERD_UNIT = "/usr/lib/systemd/system/containerd.service"


def described_processes(inventory: "Inventory") -> Iterator[Process]:
    described = [
        process
        for manifest in inventory.manifests
        if manifest.kind in _KINDS and (describe := _READERS.get((manifest.group, manifest.kind)))
        for process in describe(manifest, inventory)
    ]
    # A VCDCluster sets up containerd on every machine whose own configuration does not.
    is_set_up = any(process.spec and process.spec.kind == "VCDCluster" for process in described)
    return (p for p in described if not is_set_up or p.component != "containerd" or p.settings or p.rejected_lines)


def _extra_variables(section: Any, key: str, origin: Location) -> dict[str, Setting]:
    """A list of variables in a pod's syntax, under another key than `env`."""
    settings = container_settings(Container({"env": dig(section, key)}, origin), "kube-system", {})
    return {name: replace(s, origin=origin.at(key, s.origin.path[-1])) for name, s in settings.items()}


def _control_plane(machine: Machine, config: Any, origin: Location, leaked: dict[str, Setting]) -> Iterator[Process]:
    for component in CONTROL_PLANE:
        section = SECTIONS[component]
        settings = leaked | _extra_variables(dig(config, *section), "extraEnvs", origin.at(*section))
        if settings := _patched(machine, component, settings):
            tree = machine.tree() if machine.files else None
            yield replace(machine.program(component, settings), tree=tree)
    if leaked:
        yield machine.program("kube-proxy", leaked)


def _patched(machine: Machine, component: str, settings: dict[str, Setting]) -> dict[str, Setting]:
    """After kubeadm's strategic patches among the machine's files."""
    for path in sorted(path for path in machine.files if re.search(rf"patch[^/]*/{component}[^/]*$", path)):
        for patch, _ in embedded_documents(machine.files[path], path):
            for variable in list_at(patch, "spec", "containers", 0, "env"):
                settings.pop(name := text_at(variable, "name"), None)
                if dig(variable, "$patch") != "delete":
                    origin, is_managed = machine.tree().locate(path), path.endswith(OWN_PATCH_SUFFIX)
                    settings[name] = Setting(text_at(variable, "value"), origin, syntax="pod", is_managed=is_managed)
    return settings


def _kubeadm(manifest: Manifest, inventory: "Inventory") -> Iterator[Process]:
    return _control_plane(Machine(manifest, inventory.catalog), manifest.data, manifest.location, {})


def _cluster_api(manifest: Manifest, inventory: "Inventory") -> Iterator[Process]:
    path = CONFIG_PATHS[manifest.group, manifest.kind]
    config, origin, machine = (
        dig(manifest.data, *path),
        manifest.location.at(*path),
        Machine(manifest, inventory.catalog),
    )
    machine.commands = []
    for index, script in enumerate(texts_at(config, "bootCommands")):
        machine.run(script, origin.at("bootCommands", index))
    machine.end_shell()
    places = {text_at(file, "path"): index for index, file in enumerate(list_at(config, "files"))}
    for name, text in machine_files(manifest, inventory.store.values(), inventory.facts).items():
        machine.write(name, text, origin.at("files", places[name]))
    for file, where in added_by_class(manifest, "files", inventory):
        machine.write(text_at(file, "path"), None if dig(file, "encoding") else text_at(file, "content") or None, where)
    for index, script in enumerate(texts_at(config, "preKubeadmCommands")):
        machine.run(script, origin.at("preKubeadmCommands", index))
    for script, where in added_by_class(manifest, "preKubeadmCommands", inventory):
        machine.run(text_at(script), where)
    # Every machine image has containerd. It counts as seen unless a command may set it up out of sight.
    is_hidden = any(
        re.search(r"containerd\.service\.d|set-environment", " ".join(command.words)) and command.words[0] != "mkdir"
        for command in machine.commands
        if command.words and not command.writes
    )
    if not is_hidden and not any(path.endswith(("/crio.conf", "/docker/daemon.json")) for path in machine.files):
        machine.files.setdefault(_CONTAINERD_UNIT, "[Service]\n")
    yield from machine.processes()
    if not machine.reads_unseen:
        yield from machine.downloads
    exported = machine.proxy_exports()
    if exported:
        yield machine.program("kubeadm", {name: replace(s, inherited_from="") for name, s in exported.items()})
    if manifest.kind.startswith("KubeadmControlPlane"):
        cluster = dig(config, "clusterConfiguration")
        yield from _control_plane(machine, cluster, origin.at("clusterConfiguration"), exported)


def _three_fields(section: Any, origin: Location, inherited_from: str = "") -> dict[str, Setting]:
    return {
        name: Setting(value, origin.at(key), inherited_from, "field", written_name=key)
        for key, variable in PROXY_FIELDS.items()
        if (value := text_at(section, key))
        for name in (variable, variable.lower())
    }


def _cloud_director(manifest: Manifest, inventory: "Inventory") -> Iterator[Process]:
    """Its boot script writes containerd's drop-in without escaping, and exports the same values to kubeadm."""
    origin, machine = manifest.location.at("spec", "proxyConfigSpec"), Machine(manifest, inventory.catalog)
    exported = _three_fields(dig(manifest.data, "spec", "proxyConfigSpec"), origin, "kubeadm")
    if not exported:
        return
    lines = [f'Environment="{name}={setting.value}"\n' for name, setting in exported.items() if name.isupper()]
    machine.write("/etc/systemd/system/containerd.service.d/http-proxy.conf", "".join(["[Service]\n", *lines]), origin)
    for process in machine.processes():
        own = {n: replace(exported[n], value=s.value, inherited_from="") for n, s in process.settings.items()}
        yield replace(process, settings=own)
    yield from _control_plane(machine, None, origin, exported)


def _kops(manifest: Manifest, inventory: "Inventory") -> Iterator[Process]:
    spec, origin, machine = (
        mapping_at(manifest.data, "spec"),
        manifest.location.at("spec"),
        Machine(manifest, inventory.catalog),
    )
    settings = _kops_variables(manifest)
    if settings:
        machine.files["/etc/environment"] = "".join(f"{name}={s.value}\n" for name, s in settings.items())
        for unit in ("containerd", "kubelet"):
            machine.files[f"/usr/lib/systemd/system/{unit}.service"] = "[Service]\nEnvironmentFile=/etc/environment\n"
    places = {text_at(asset, "path"): index for index, asset in enumerate(list_at(spec, "fileAssets"))}
    for name, text in file_assets(manifest).items():
        machine.write(name, text, origin.at("fileAssets", places[name]))
    for process in machine.processes():
        if process.component != "shell" or not settings:
            own = {n: settings.get(n, s) if s.inherited_from == "shell" else s for n, s in process.settings.items()}
            yield replace(process, settings=own)
    stated = _extra_variables(spec.get("kubeAPIServer"), "env", origin.at("kubeAPIServer"))
    if settings or stated:
        yield machine.program("kube-apiserver", settings | stated)
    for component in ("kube-controller-manager", "kube-scheduler", "kops-controller", "dns-controller"):
        if settings:
            yield machine.program(component, settings)
    for component in generated_addons(manifest):
        hooked = addon_environment(manifest, component)
        where = machine.tree().locate(f"{ADDON_DIRECTORY}/{component}.env")
        yield machine.program(
            component, {name: Setting(value, where, is_managed=True) for name, value in hooked.items()}
        )


def _kops_variables(manifest: Manifest) -> dict[str, Setting]:
    path = egress_path(manifest)
    written = {"excludes": text_at(manifest.data, *path, "excludes"), "httpProxy": None}
    return {
        name: Setting(
            value,
            manifest.location.at(*path, key),
            "",
            "field",
            written[key],
            key,
            is_managed=bool(dig(manifest.data, *EGRESS_RECORD)),
        )
        for name, value in egress_environment(manifest).items()
        for key in ["excludes" if name.lower() == "no_proxy" else "httpProxy"]
    }


def _openshift(manifest: Manifest, inventory: "Inventory") -> Iterator[Process]:
    settings = _three_fields(dig(manifest.data, "spec"), manifest.location.at("spec"))
    if not settings.keys() - {"NO_PROXY", "no_proxy"}:
        return
    written, facts = text_at(manifest.data, "spec", "noProxy"), inventory.facts
    # The network operator's own additions, where the status does not show them.
    added = [
        *("localhost", "127.0.0.1", ".svc", ".cluster.local", METADATA_ADDRESS),
        *map(str, (*facts.service_cidrs, *facts.pod_cidrs, *facts.node_cidrs)),
        *(endpoint.host for endpoint in facts.control_plane_endpoint),
        *(host for node in facts.nodes.values() for kind, host in node.addresses if kind == "InternalIP"),
    ]
    # It copies the spec's entries into the status, which may lag behind.
    status = text_at(manifest.data, "status", "noProxy")
    value = ",".join(dict.fromkeys(comma_list([status, written] if status else [written, *added])))
    bypass = Setting(value, manifest.location.at("spec", "noProxy"), "", "field", written, "noProxy")
    for component in ("crio", "kubelet", "kube-apiserver", "kube-controller-manager"):
        yield Machine(manifest, inventory.catalog).program(
            component, settings | {"NO_PROXY": bypass, "no_proxy": bypass}
        )


_READERS: dict[tuple[str, str], Callable[[Manifest, "Inventory"], Iterator[Process]]] = {
    ("kubeadm.k8s.io", "ClusterConfiguration"): _kubeadm,
    **dict.fromkeys(CONFIG_PATHS, _cluster_api),
    ("infrastructure.cluster.x-k8s.io", "VCDCluster"): _cloud_director,
    ("kops.k8s.io", "Cluster"): _kops,
    ("config.openshift.io", "Proxy"): _openshift,
    ("anywhere.eks.amazonaws.com", "Cluster"): distributions.eks_anywhere,
    (FILES_GROUP, "TalosConfig"): distributions.talos,
    (FILES_GROUP, "InstallConfig"): distributions.install_config,
}
_KINDS = {kind for _, kind in _READERS}
