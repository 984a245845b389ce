"""The calls of each program that was seen: the catalog's, made concrete from its own node or pod."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from outroute.cluster.calls import component_calls, distinct
from outroute.cluster.calls.add_ons import KINDS, add_on_calls, kapp_fetches
from outroute.cluster.calls.call import Call, Side, call_anywhere
from outroute.cluster.calls.cloud import CLOUD_API, cloud_calls, metadata_call
from outroute.cluster.calls.cluster_clients import in_cluster_calls
from outroute.cluster.calls.downloads import CNI_CALLS, IMAGE_PULLS
from outroute.cluster.components import COMPONENTS, DISTRIBUTIONS, RUNTIMES, component_of_image
from outroute.cluster.discovery.kubeconfigs import kubeconfig_servers
from outroute.cluster.discovery.node_files import learn_from_tree
from outroute.cluster.effective.distributions import is_server
from outroute.cluster.effective.downloads import apt_sources, dnf_sources, private_registries, registry_mirrors
from outroute.cluster.effective.kapp import FETCHER, fetches_in_sidecar
from outroute.cluster.effective.node import KUBELET_CONFIG
from outroute.cluster.facts import Facts
from outroute.cluster.images import repository_of
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process
from outroute.cluster.tree import Tree
from outroute.formats.command_line import parse_flags
from outroute.formats.untyped import text_at
from outroute.routing.variables import names_a_proxy

_CSI_SIDECAR = re.compile(r"registrar|liveness-?probe|csi-(provisioner|attacher|resizer|snapshotter)|health-monitor")
_CLOUD_CONTROLLER = re.compile(r"cloud-controller-manager|cloud-provider-|cloud-node-manager")
_CNI_WITH_API_CALLS = re.compile(r"calico/(node|cni)|calico-(node|cni)|multus|whereabouts")
# vSphere has no metadata service, and OpenStack's drivers try the config drive first.
_RARELY_ASK_METADATA = ("vsphere", "openstack")
_WEBHOOK_FLAGS = {
    "authentication-token-webhook-config-file": "authentication webhook",
    "authorization-webhook-config-file": "authorization webhook",
    "audit-webhook-config-file": "audit webhook",
}
_SOCKETS = {"cri-dockerd": "docker", "dockershim": "docker", "crio": "crio", "containerd": "containerd"}


class Catalog:
    def __init__(self, inventory: Inventory, facts: Facts) -> None:
        self.inventory, self.facts = inventory, facts
        self._on_tree: dict[int, list[Process]] = {}
        for process in inventory.processes:
            if process.tree:
                self._on_tree.setdefault(id(process.tree), []).append(process)
        self._node_facts: dict[int, Facts] = {}
        self._by_component: dict[tuple[str, str], list[Call]] = {}
        self._api = list(in_cluster_calls(facts))
        self._objects = [manifest for manifest in inventory.manifests if manifest.kind in KINDS]
        self._tokenless = {
            (manifest.namespace, manifest.name)
            for manifest in inventory.manifests
            if manifest.data.get("automountServiceAccountToken") is False
        }

    def calls_of(self, process: Process) -> list[Call]:
        """All but those that a container names itself."""
        if process.component == "kapp-controller":
            return self._of_kapp(process)
        if process.component not in COMPONENTS:
            return distinct(self._of_container(process))
        calls = self.of_component(process.component, process.tree)
        if process.container and process.workload and not _is_main_container(process):
            return []
        if process.component in RUNTIMES:
            return distinct(self._of_runtime(process, calls))
        if process.component == "etcd" and len(calls) == 1:
            return [replace(calls[0], is_optional=True)]  # A lone member has no peer yet.
        if process.component in DISTRIBUTIONS and not is_server(process):
            return [call for call in calls if call.needs in ("controlPlane", "loopback") and call.purpose != "etcd"]
        return self._with_node_files(process, process.tree, calls) if process.tree else calls

    def of_component(self, name: str, tree: Tree | None = None) -> list[Call]:
        facts = self.facts_on(tree)
        servers = facts.api_servers.get(name)
        # Nodes with the same kubeconfig share their calls, which may be one to each of thousands of nodes.
        key = (name, " ".join(map(str, servers or ())))
        if key not in self._by_component:
            self._by_component[key] = component_calls(name, facts)
        return self._by_component[key]

    def facts_on(self, tree: Tree | None) -> Facts:
        """The cluster's facts, with one node's own kubeconfigs in place of all nodes'."""
        if tree is None or len(self._on_tree) < 2 or id(tree) not in self._on_tree:
            return self.facts
        if id(tree) not in self._node_facts:
            own = Facts()
            learn_from_tree(own, tree, self._on_tree[id(tree)])
            self._node_facts[id(tree)] = replace(self.facts, api_servers=self.facts.api_servers | own.api_servers)
        return self._node_facts[id(tree)]

    def _with_node_files(self, process: Process, tree: Tree, calls: list[Call]) -> list[Call]:
        flags = parse_flags(process.arguments)
        if process.component in ("apt", "dnf"):
            sources = apt_sources(tree) if process.component == "apt" else dnf_sources(tree)
            found = [call_anywhere(source, "packages", self.facts, origin) for source, origin in sources]
            return distinct(replace(call, symptom="packages cannot be fetched") for call in found) or calls
        if process.component == "kubelet" and "image-credential-provider-config" in flags and self._is_in_a_cloud:
            return [*calls, replace(metadata_call(), purpose="image credential plugin", is_optional=True)]
        webhooks = [
            call_anywhere(server, purpose, self.facts, origin)
            for flag, purpose in _WEBHOOK_FLAGS.items()
            if flag in flags
            for server, origin in kubeconfig_servers(tree.read(flags[flag]), tree.locate(flags[flag]).file)
        ]
        return [*calls, *webhooks] if webhooks else calls

    def _of_runtime(self, process: Process, calls: list[Call]) -> Iterator[Call]:
        if not self._serves_the_kubelet(process):
            yield from (replace(call, is_optional=True) for call in calls if names_a_proxy(process.env))
            return
        if process.tree:
            mirrors = registry_mirrors(process.tree, process.component)
            hosts = {mirror.host for mirror in mirrors.hosts}
            calls = [
                call
                for call in calls
                if call.purpose != IMAGE_PULLS
                or not (mirrors.stand_in_for(call.destinations[0]) or call.destinations[0].host in hosts)
            ]
            extra = [
                *mirrors.hosts.items(),
                *(private_registries(process.tree) if process.component == "docker" else ()),
            ]
            for host, origin in extra:
                calls.append(replace(call_anywhere(host, IMAGE_PULLS, self.facts, origin), symptom="ImagePullBackOff"))
        yield from calls
        if process.component != "docker" and self._cni_calls_the_api and all(c.purpose != CNI_CALLS for c in calls):
            symptom = "pods stay in ContainerCreating"
            yield from (replace(call, purpose=CNI_CALLS, symptom=symptom, is_optional=True) for call in self._api)

    def _serves_the_kubelet(self, runtime: Process) -> bool:
        """A node may have several runtimes, as Docker brings a containerd that never pulls."""
        tree = runtime.tree
        neighbours = self._on_tree.get(id(tree), [])
        if tree is None or runtime.unit.startswith(DISTRIBUTIONS):
            return True
        if any(process.component in DISTRIBUTIONS for process in neighbours):
            return False
        present = {process.component for process in neighbours if process.component in RUNTIMES}
        if len(present) < 2:
            return True
        arguments = " ".join(word for p in neighbours if p.component == "kubelet" for word in p.arguments)
        for text in (arguments, tree.read(KUBELET_CONFIG) or ""):
            socket = re.search(r"(?:container-runtime-endpoint|containerRuntimeEndpoint)[=:\s]+(\S+)", text)
            if socket and (named := next((name for word, name in _SOCKETS.items() if word in socket[1]), None)):
                return named == runtime.component
        reported = {name for name in present if self.facts.components[name].subject.startswith("Node ")}
        return (
            runtime.component in reported
            if reported
            else runtime.component != "containerd" or names_a_proxy(runtime.env)
        )

    def _of_kapp(self, process: Process) -> list[Call]:
        example = [call for call in self.of_component(process.component) if call.side is not Side.CLUSTER]
        fetches = distinct(kapp_fetches(self._objects, self.facts)) or example
        if not (process.workload and process.container):
            # Its configuration alone: whether the API client gets the proxy depends on the version.
            is_seen = any(workload.name == process.component for workload in self.inventory.workloads)
            return fetches if is_seen else [*(replace(call, is_optional=True) for call in self._api), *fetches]
        if process.container.name == FETCHER:
            return fetches
        return self._api if fetches_in_sidecar(process.workload) else [*self._api, *fetches]

    def _of_container(self, process: Process) -> Iterator[Call]:
        workload, container = process.workload, process.container
        assert workload is not None and container is not None
        account = (workload.manifest.namespace, text_at(workload.spec, "serviceAccountName") or "default")
        if workload.has_token and (account not in self._tokenless or workload.spec.get("automountServiceAccountToken")):
            yield from self._api
        yield from add_on_calls(process, self._objects, self.facts)
        identity = f"{repository_of(container.image)} {container.name}"
        is_controller = bool(_CLOUD_CONTROLLER.search(identity)) and "/csi/" not in identity
        if _CSI_SIDECAR.search(identity) or not (
            is_controller or workload.component or "csi" in identity + workload.name
        ):
            return
        is_per_node = "DaemonSet" in (workload.manifest.kind, text_at(workload.controller, "kind"))
        if workload.component and _is_main_container(process):
            is_node_part = "node-manager" in identity or (is_per_node and not is_controller)
            calls = cloud_calls(workload.component.cloud, self.facts)
            yield from (call for call in calls if not (is_node_part and call.purpose == CLOUD_API))
        if self._is_in_a_cloud and (is_controller or is_per_node):
            is_helper = "initContainers" in container.location.path or "rbac-proxy" in identity
            yield replace(metadata_call(), is_optional=is_helper or self.facts.cloud.first in _RARELY_ASK_METADATA)

    @cached_property
    def _is_in_a_cloud(self) -> bool:
        return bool(self.facts.cloud) and any(node.provider_id for node in self.facts.nodes.values())

    @cached_property
    def _cni_calls_the_api(self) -> bool:
        images = {container.image for workload in self.inventory.workloads for container in workload.containers}
        return any(map(_CNI_WITH_API_CALLS.search, images))


def _is_main_container(process: Process) -> bool:
    """Whether it runs the component that its pod is known as, and not a sidecar."""
    workload, container = process.workload, process.container
    assert workload is not None and workload.component is not None and container is not None
    return container.name == workload.component.name or component_of_image(container.image) is workload.component
