"""The calls that a container is presumed to make, by its token, its image and the cloud that it runs in."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from outroute.audit.variables import late_values
from outroute.cluster.calls import component_calls, distinct
from outroute.cluster.calls.add_on_objects import KINDS, calls_from_objects
from outroute.cluster.calls.add_ons import add_on_calls
from outroute.cluster.calls.call import SERVICE_HOST, Call, Side, call_to, unknown_call
from outroute.cluster.calls.cloud import CLOUD_API, cloud_calls, metadata_call
from outroute.cluster.calls.cluster_clients import API, in_cluster_calls
from outroute.cluster.components import component_of_image
from outroute.cluster.effective.kapp import FETCHER, fetches_in_sidecar
from outroute.cluster.facts import Facts, parse_version
from outroute.cluster.images import repository_of, tag_of
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process
from outroute.formats.untyped import text_at
from outroute.routing.destination import Destination, bracketed

_CSI_SIDECAR = re.compile(r"registrar|liveness-?probe|csi-(provisioner|attacher|resizer|snapshotter)|health-monitor")
_CLOUD_CONTROLLER = re.compile(r"cloud-controller-manager|cloud-provider-|cloud-node-manager")
_WITHOUT_METADATA = ("vsphere", "vcd", "vmware-cloud-director")  # These have no such service.
_NOT_FOR_VOLUMES = ("elasticloadbalancing.", "kms.")


class PodCalls:
    def __init__(self, inventory: Inventory, facts: Facts) -> None:
        self.inventory, self.facts = inventory, facts
        self._api = list(in_cluster_calls(facts))
        self._objects = [manifest for manifest in inventory.manifests if manifest.kind in KINDS]
        self._tokenless = {
            (manifest.namespace, manifest.name)
            for manifest in inventory.manifests
            if manifest.data.get("automountServiceAccountToken") is False
        }

    def to_its_own_api(self, call: Call, process: Process) -> list[Call]:
        """A container's own KUBERNETES_SERVICE_HOST beats the kubelet's, as in a CNI that replaces kube-proxy."""
        if call.needs != "kubernetesAPI":
            return [call]
        name, values = SERVICE_HOST[2:-1], late_values(process, self.facts)
        host, port = values.get(name, ""), values.get("KUBERNETES_SERVICE_PORT") or "443"
        if server := Destination.parse_or_none(f"{bracketed(host)}:{port}"):
            own = call_to(server, API, Side.CLUSTER, "controlPlane", process.settings[name].origin, call.symptom)
            return [replace(own, is_optional=call.is_optional)]
        return [unknown_call(f"{SERVICE_HOST}:{port}", API, "controlPlane", symptom=call.symptom)]

    def of_kapp(self, process: Process) -> list[Call]:
        example = [call for call in component_calls(process.component, self.facts) if call.side is not Side.CLUSTER]
        fetches = distinct(calls_from_objects(process.component, self._objects, self.facts)) or example
        if not (process.workload and process.container):
            # Its configuration alone: whether the API client gets the proxy depends on the version.
            is_seen = any(workload.name == process.component for workload in self.inventory.workloads)
            return fetches if is_seen else [*(replace(call, is_optional=True) for call in self._api), *fetches]
        if process.container.name == FETCHER:
            return fetches
        return self._api if fetches_in_sidecar(process.workload) else [*self._api, *fetches]

    def of_container(self, process: Process) -> Iterator[Call]:
        workload, container = process.workload, process.container
        assert workload is not None and container is not None
        account = (workload.manifest.namespace, text_at(workload.spec, "serviceAccountName") or "default")
        if workload.has_token and (account not in self._tokenless or workload.spec.get("automountServiceAccountToken")):
            has_kubeconfig = any(word.startswith("--kubeconfig=/") for word in process.arguments)
            yield from (replace(call, is_optional=True) for call in self._api) if has_kubeconfig else self._api
        yield from add_on_calls(process, self._objects, self.facts)
        identity = f"{repository_of(container.image)} {container.name}"
        is_controller = bool(_CLOUD_CONTROLLER.search(identity)) and "/csi/" not in identity
        if _CSI_SIDECAR.search(identity) or not (
            is_controller or workload.component or "csi" in identity + workload.name
        ):
            return
        is_per_node = "DaemonSet" in (workload.manifest.kind, text_at(workload.controller, "kind"))
        if workload.component and is_main_container(process):
            is_node_part = "node-manager" in identity or (is_per_node and not is_controller)
            calls = cloud_calls(workload.component.cloud, self.facts)
            calls = (call for call in calls if is_controller or not call.label.startswith(_NOT_FOR_VOLUMES))
            yield from (call for call in calls if not (is_node_part and call.purpose == CLOUD_API))
        if self.has_metadata and (is_controller or is_per_node):
            is_helper = "initContainers" in container.location.path or "rbac-proxy" in identity
            yield replace(metadata_call(), is_optional=is_helper or _asks_metadata_directly(container.image))

    @cached_property
    def has_metadata(self) -> bool:
        is_in_a_cloud = bool(self.facts.cloud) and any(node.provider_id for node in self.facts.nodes.values())
        return is_in_a_cloud and self.facts.cloud.first not in _WITHOUT_METADATA


def _asks_metadata_directly(image: str) -> bool:
    """From 1.28, OpenStack's programs do not use the proxy for it."""
    component = component_of_image(image)
    return bool(component and component.cloud == "openstack") and (parse_version(tag_of(image)) or (0, 0)) >= (1, 28)


def is_main_container(process: Process) -> bool:
    """Whether it runs the component that its pod is known as, and not a sidecar."""
    workload, container = process.workload, process.container
    assert workload is not None and workload.component is not None and container is not None
    return container.name == workload.component.name or component_of_image(container.image) is workload.component
