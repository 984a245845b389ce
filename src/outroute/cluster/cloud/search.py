"""Where the providers keep their configs: in files, ConfigMaps and Secrets."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from outroute.cluster.cloud.config import Config
from outroute.cluster.discovery.flags import in_tree_provider
from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Process
from outroute.formats.command_line import parse_flags
from outroute.formats.untyped import list_at, text_at

if TYPE_CHECKING:
    from outroute.cluster.inventory import Inventory

# The kind of the object that stands for a config given as a bare file.
FILE_KIND = "CloudProviderConfig"
CONFIG_NAMES = (
    *("vsphere.conf", "csi-vsphere.conf", "azure.json", "cloud.conf", "aws.conf"),
    *("cloud-config", "cloud.config", "vcloud-ccm-config.yaml", "vcloud-csi-config.yaml"),
)
# Namespaces in which only a cluster's operators write. "" is an object that names none.
_SYSTEM_NAMESPACES = ("", "kube-system", "vmware-system-csi", "openshift-config")
_NODE_DIRECTORIES = ("/etc/kubernetes", "/etc/cloud", "/etc/config")
_PATH_VARIABLES = ("AZURE_CREDENTIAL_FILE", "AZURE_ENVIRONMENT_FILEPATH", "VSPHERE_CSI_CONFIG", "CLOUD_CONFIG")


def provider_processes(inventory: "Inventory") -> list[Process]:
    """Cloud controllers, storage drivers, and Kubernetes' own programs with a provider built in."""
    return [process for process in inventory.processes if _is_provider(process)]


def _is_provider(process: Process) -> bool:
    component = process.workload.component if process.workload else None
    if process.workload and component is None:
        return False
    if component and component.cloud:
        return True
    return in_tree_provider(parse_flags(process.arguments).get("cloud-provider", "")) is not None


def find_configs(inventory: "Inventory", providers: Sequence[Process]) -> list[Config]:
    found = [*_on_nodes(inventory, providers), *_in_objects(inventory.manifests, providers)]
    return list({config.text: config for config in reversed(found)}.values())[::-1]


def _in_objects(manifests: Sequence[Manifest], providers: Sequence[Process]) -> Iterator[Config]:
    mounted = {identity for process in providers for identity in _mounted(process)}
    namespaces = {*_SYSTEM_NAMESPACES, *(p.workload.manifest.namespace for p in providers if p.workload)}
    for manifest in manifests:
        if manifest.kind == FILE_KIND:
            yield Config(text_at(manifest.data, "text"), manifest.location)
        elif manifest.kind in ("ConfigMap", "Secret"):
            is_used = (manifest.kind, manifest.namespace, manifest.name) in mounted
            # A tenant's lookalike must not get a host into `only`.
            if is_used or text_at(manifest.data, "metadata", "namespace") in namespaces:
                is_own = is_used or manifest.name == "cloud-provider-config"
                for key, text in manifest.entries().items():
                    if is_own or key in CONFIG_NAMES:
                        yield Config(text, manifest.location.at("data", key))
        elif manifest.group.endswith("cluster.x-k8s.io"):
            yield from _in_boot_files(manifest)


def _mounted(process: Process) -> Iterator[tuple[str, str, str]]:
    if process.workload is None:
        return
    namespace = process.workload.manifest.namespace
    for volume in list_at(process.workload.spec, "volumes"):
        for source in (volume, *list_at(volume, "projected", "sources")):
            yield "ConfigMap", namespace, text_at(source, "configMap", "name")
            yield "Secret", namespace, text_at(source, "secret", "secretName") or text_at(source, "secret", "name")


def _in_boot_files(manifest: Manifest) -> Iterator[Config]:
    for path in (("spec", "files"), ("spec", "kubeadmConfigSpec", "files"), ("spec", "template", "spec", "files")):
        for index, file in enumerate(list_at(manifest.data, *path)):
            if text_at(file, "path").rpartition("/")[2] in CONFIG_NAMES:
                yield Config(text_at(file, "content"), manifest.location.at(*path, index))


def _on_nodes(inventory: "Inventory", providers: Sequence[Process]) -> Iterator[Config]:
    """The files that the programs name, and only if none does, those in the usual places."""
    named = [path for process in providers for path in _named_paths(process)]
    named += [inventory.facts.flag(component, "cloud-config") for component in inventory.facts.flags]
    usual = [f"{directory}/{name}" for directory in _NODE_DIRECTORIES for name in CONFIG_NAMES]
    for tree in inventory.trees:
        for paths in (named, usual):
            texts = {path: text for path in dict.fromkeys(paths) if path and (text := tree.read(path))}
            configs = [Config(text, tree.locate(path)) for path, text in texts.items()]
            more = [section.values.get("clouds-file") for config in configs for section in config.sections("global")]
            yield from configs
            yield from (Config(tree.read(path) or "", tree.locate(path)) for path in more if path)
            if configs:
                break


def _named_paths(process: Process) -> Iterator[str]:
    paths = [parse_flags(process.arguments).get("cloud-config")]
    paths += [process.settings[name].value for name in _PATH_VARIABLES if name in process.settings]
    return (_host_path(process, path) for path in paths if path)


def _host_path(process: Process, path: str) -> str:
    """Where a path inside a container lies on the node."""
    if not (process.workload and process.container):
        return path
    volumes: dict[str, Any] = {text_at(volume, "name"): volume for volume in list_at(process.workload.spec, "volumes")}
    mounts = {text_at(m, "mountPath").rstrip("/"): m for m in list_at(process.container.data, "volumeMounts")}
    for inside in sorted(mounts, key=len, reverse=True):
        if f"{path}/".startswith(f"{inside}/"):
            outside = text_at(volumes.get(text_at(mounts[inside], "name")), "hostPath", "path").rstrip("/")
            below = text_at(mounts[inside], "subPath")
            return outside and "/".join(filter(None, (outside, below))) + path.removeprefix(inside)
    return path
