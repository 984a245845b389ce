"""The calls of each program that was seen: the catalog's, made concrete from its own node or pod."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from outroute.audit.variables import late_values
from outroute.cluster.calls import component_calls, distinct
from outroute.cluster.calls.add_ons import KINDS, add_on_calls, kapp_fetches
from outroute.cluster.calls.call import SERVICE_HOST, Call, Side, call_anywhere, call_to, unknown_call
from outroute.cluster.calls.cloud import CLOUD_API, cloud_calls, metadata_call
from outroute.cluster.calls.cluster_clients import API, in_cluster_calls
from outroute.cluster.calls.configured import configured_calls
from outroute.cluster.calls.downloads import CNI_CALLS, IMAGE_PULLS
from outroute.cluster.components import COMPONENTS, DISTRIBUTIONS, RUNTIMES, component_of_image
from outroute.cluster.discovery.node_files import distribution_options, learn_from_tree
from outroute.cluster.effective.distributions import is_server
from outroute.cluster.effective.downloads import apt_sources, dnf_sources, private_registries, registry_mirrors
from outroute.cluster.effective.kapp import FETCHER, fetches_in_sidecar
from outroute.cluster.effective.node import KUBELET_CONFIG
from outroute.cluster.facts import Facts, parse_version
from outroute.cluster.images import registry_of, repository_of, tag_of
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process
from outroute.cluster.tree import Tree
from outroute.formats.command_line import parse_flags
from outroute.formats.untyped import text_at
from outroute.routing.destination import Destination
from outroute.routing.variables import names_a_proxy

_CSI_SIDECAR = re.compile(r"registrar|liveness-?probe|csi-(provisioner|attacher|resizer|snapshotter)|health-monitor")
_CLOUD_CONTROLLER = re.compile(r"cloud-controller-manager|cloud-provider-|cloud-node-manager")
_CNI_WITH_API_CALLS = re.compile(r"calico/(node|cni)|calico-(node|cni)|multus|whereabouts")
_WITHOUT_METADATA = ("vsphere", "vcd", "vmware-cloud-director")  # These have no such service.
_NOT_FOR_VOLUMES = ("elasticloadbalancing.", "kms.")
_CALL_THE_LOCAL_API = ("kube-controller-manager", "kube-scheduler")  # As kubeadm sets them up.
_RKE2_IMAGES = "/var/lib/rancher/rke2/agent/images"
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
        calls = self._of_program(process)
        if process.container and SERVICE_HOST[2:-1] in process.settings:
            return [own for call in calls for own in self._to_its_own_api(call, process)]
        return calls

    def _to_its_own_api(self, call: Call, process: Process) -> list[Call]:
        """A container's own KUBERNETES_SERVICE_HOST beats the kubelet's, as in a CNI that replaces kube-proxy."""
        if call.needs != "kubernetesAPI":
            return [call]
        name, values = SERVICE_HOST[2:-1], late_values(process, self.facts)
        host, port = values.get(name, ""), values.get("KUBERNETES_SERVICE_PORT") or "443"
        if server := Destination.parse_or_none(f"[{host}]:{port}" if ":" in host else f"{host}:{port}"):
            own = call_to(server, API, Side.CLUSTER, "controlPlane", process.settings[name].origin, call.symptom)
            return [replace(own, is_optional=call.is_optional)]
        return [unknown_call(f"{SERVICE_HOST}:{port}", API, "controlPlane", symptom=call.symptom)]

    def _of_program(self, process: Process) -> list[Call]:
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
            calls = [call for call in calls if call.needs in ("controlPlane", "loopback") and call.purpose != "etcd"]
        if process.component in _CALL_THE_LOCAL_API and not self.facts.api_servers.get(process.component):
            local = {str(address) for address in self.facts.advertise_addresses}
            calls = [
                replace(call, is_optional=True) if local and call.purpose == API and call.label not in local else call
                for call in calls
            ]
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
        if process.component == "kubelet" and "image-credential-provider-config" in flags and self._has_metadata:
            return [*calls, replace(metadata_call(), purpose="image credential plugin", is_optional=True)]
        if process.component == "rke2":
            return [*calls, *self._rke2_runtime_pull(process, tree)]
        configured = list(configured_calls(process.component, flags, tree, self.facts))
        return [*calls, *configured] if configured else calls

    def _rke2_runtime_pull(self, process: Process, tree: Tree) -> list[Call]:
        """RKE2 itself pulls the image that holds containerd, unless it lies on the disk."""
        stated, origin = distribution_options(tree, process).get("system-default-registry", (None, process.location))
        registry = registry_of(f"{stated or 'docker.io'}/rancher/rke2-runtime")
        if not registry or tree.names(_RKE2_IMAGES) or registry_mirrors(tree, "containerd").stand_in_for(registry):
            return []
        call = call_anywhere(registry, "pull of rke2-runtime", self.facts, origin)
        return [replace(call, symptom="RKE2 does not start after an install or upgrade", is_optional=True)]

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
        if workload.component and _is_main_container(process):
            is_node_part = "node-manager" in identity or (is_per_node and not is_controller)
            calls = cloud_calls(workload.component.cloud, self.facts)
            calls = (call for call in calls if is_controller or not call.label.startswith(_NOT_FOR_VOLUMES))
            yield from (call for call in calls if not (is_node_part and call.purpose == CLOUD_API))
        if self._has_metadata and (is_controller or is_per_node):
            is_helper = "initContainers" in container.location.path or "rbac-proxy" in identity
            yield replace(metadata_call(), is_optional=is_helper or _asks_metadata_directly(container.image))

    @cached_property
    def _has_metadata(self) -> bool:
        is_in_a_cloud = bool(self.facts.cloud) and any(node.provider_id for node in self.facts.nodes.values())
        return is_in_a_cloud and self.facts.cloud.first not in _WITHOUT_METADATA

    @cached_property
    def _cni_calls_the_api(self) -> bool:
        images = {container.image for workload in self.inventory.workloads for container in workload.containers}
        return any(map(_CNI_WITH_API_CALLS.search, images))


def _asks_metadata_directly(image: str) -> bool:
    """From 1.28, OpenStack's programs do not use the proxy for it."""
    component = component_of_image(image)
    return bool(component and component.cloud == "openstack") and (parse_version(tag_of(image)) or (0, 0)) >= (1, 28)


def _is_main_container(process: Process) -> bool:
    """Whether it runs the component that its pod is known as, and not a sidecar."""
    workload, container = process.workload, process.container
    assert workload is not None and workload.component is not None and container is not None
    return container.name == workload.component.name or component_of_image(container.image) is workload.component
