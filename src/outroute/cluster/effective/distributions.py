"""The proxy settings that Talos, EKS Anywhere and OpenShift's installer give their machines."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from outroute.cluster.calls.call import METADATA_ADDRESS
from outroute.cluster.effective.first_boot import Machine
from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Process, Setting
from outroute.formats.command_line import comma_list
from outroute.formats.untyped import dig, mapping_at, text_at
from outroute.location import KeyPath
from outroute.routing.variables import PROXY_FIELDS

if TYPE_CHECKING:
    from outroute.cluster.inventory import Inventory


def _variables_at(manifest: Manifest, *path: str) -> dict[str, Setting]:
    return {
        name: Setting(value, manifest.location.at(*path, name), syntax="field")
        for name, value in mapping_at(manifest.data, *path).items()
        if isinstance(name, str) and isinstance(value, str)
    }


def talos(manifest: Manifest, inventory: "Inventory") -> Iterator[Process]:
    """One set of variables reaches every service of the machine, and Talos adds no bypass entry of its own."""
    machine = Machine(manifest, inventory.catalog)
    settings = _variables_at(manifest, "machine", "env")
    for other in inventory.by_kind.get("EnvironmentConfig", ()):
        if other.location.file == manifest.location.file:
            settings |= _variables_at(other, "variables")
    is_control_plane = text_at(manifest.data, "machine", "type") in ("controlplane", "init")
    where = manifest.location.at("machine", "env")
    for service in ("kubelet", "containerd", "etcd") if is_control_plane else ("kubelet", "containerd"):
        yield replace(machine.program(service, settings), component="talos", location=where)
    for component, key in (("kube-apiserver", "apiServer"), ("kube-controller-manager", "controllerManager")):
        if own := _variables_at(manifest, "cluster", key, "env"):
            yield machine.program(component, own)


def _with_additions(manifest: Manifest, path: KeyPath, added: Iterable[object]) -> dict[str, Setting]:
    """`httpProxy`, `httpsProxy` and `noProxy`, with the entries that the installer adds. Empty without a proxy."""
    origin, written = manifest.location.at(*path), ",".join(comma_list(dig(manifest.data, *path, "noProxy")))
    settings = {
        name: Setting(value, origin.at(key), syntax="field", written_name=key)
        for key, name in PROXY_FIELDS.items()
        if key != "noProxy" and (value := text_at(manifest.data, *path, key))
    }
    whole = ",".join(comma_list([written, *map(str, added)]))
    bypass = Setting(whole, origin.at("noProxy"), "", "field", written, "noProxy")
    return settings and settings | {"NO_PROXY": bypass}


def eks_anywhere(manifest: Manifest, inventory: "Inventory") -> Iterator[Process]:
    """Its templates write a drop-in for containerd."""
    facts = inventory.facts
    added = [*facts.pod_cidrs, *facts.service_cidrs, "localhost", "127.0.0.1", ".svc"]
    added += [server.host for server in (*facts.control_plane_endpoint, *facts.cloud_api)]
    if settings := _with_additions(manifest, ("spec", "proxyConfiguration"), added):
        yield Machine(manifest, inventory.catalog).program("containerd", settings)


def install_config(manifest: Manifest, inventory: "Inventory") -> Iterator[Process]:
    """The installer adds the networks that this file names, whatever addresses the nodes really have."""
    if any(proxy.group == "config.openshift.io" for proxy in inventory.by_kind.get("Proxy", ())):
        return
    facts = inventory.facts
    added = ["localhost", "127.0.0.1", ".svc", ".cluster.local", METADATA_ADDRESS]
    added += map(str, (*facts.service_cidrs, *facts.pod_cidrs, *(facts.node_cidrs or ["10.0.0.0/16"])))
    added += [endpoint.host for endpoint in facts.control_plane_endpoint]
    if settings := _with_additions(manifest, ("proxy",), added):
        for component in ("crio", "kubelet", "kube-apiserver", "kube-controller-manager"):
            yield Machine(manifest, inventory.catalog).program(component, settings)
