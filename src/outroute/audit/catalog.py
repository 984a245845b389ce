"""The calls of each program that was seen: the catalog's, made concrete from its own node or pod."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from outroute.audit.pod_calls import PodCalls, is_main_container
from outroute.cluster.calls import component_calls, distinct
from outroute.cluster.calls.call import SERVICE_HOST, Call, Side, call_anywhere, call_to
from outroute.cluster.calls.cloud import metadata_call
from outroute.cluster.calls.cluster_clients import API, in_cluster_calls
from outroute.cluster.calls.configured import configured_calls
from outroute.cluster.calls.downloads import CNI_CALLS, CNI_FAILS, IMAGE_PULLS
from outroute.cluster.calls.named import download_calls
from outroute.cluster.components import COMPONENTS, DISTRIBUTIONS, RUNTIMES
from outroute.cluster.discovery.cni import cni_api_servers, cni_etcd_servers
from outroute.cluster.discovery.node_files import distribution_options, learn_from_tree
from outroute.cluster.effective.distributions import is_server
from outroute.cluster.effective.downloads import (
    apt_sources,
    dnf_sources,
    private_registries,
    registries_in_flags,
    registry_mirrors,
)
from outroute.cluster.effective.node import KUBELET_CONFIG
from outroute.cluster.effective.rke2_pods import pods_with_extra_env
from outroute.cluster.facts import Facts
from outroute.cluster.images import registry_of
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process
from outroute.cluster.tree import Tree
from outroute.formats.command_line import parse_flags
from outroute.location import Location
from outroute.routing.destination import Destination
from outroute.routing.variables import names_a_proxy

_CNI_WITH_API_CALLS = re.compile(r"calico/(node|cni)|calico-(node|cni)|multus|whereabouts")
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
        self._pods = PodCalls(inventory, facts)

    def calls_of(self, process: Process) -> list[Call]:
        """All but those that a container names itself."""
        calls = self._of_program(process)
        if process.container and SERVICE_HOST[2:-1] in process.settings:
            return [own for call in calls for own in self._pods.to_its_own_api(call, process)]
        return calls

    def _of_program(self, process: Process) -> list[Call]:
        if process.component == "kapp-controller":
            return self._pods.of_kapp(process)
        if process.component == "bootstrap" and process.arguments:
            return list(download_calls(process, self.facts))
        if process.component not in COMPONENTS:
            return distinct(self._pods.of_container(process))
        calls = self.of_component(process.component, process.tree)
        if process.container and process.workload and not is_main_container(process):
            return []
        if process.component in RUNTIMES:
            return distinct(self._of_runtime(process, calls))
        if process.component == "etcd" and len(calls) == 1:
            return [replace(calls[0], is_optional=True)]  # A lone member has no peer yet.
        if process.component in DISTRIBUTIONS and not _speaks_for_the_api_server(process):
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
        if process.component == "kubelet" and flags.get("network-plugin") == "cni" and "remote" not in flags.values():
            # Until 1.24 the kubelet held Docker's runtime shim, and started the plugins itself.
            calls = [*calls, *_cni_calls([*cni_api_servers(tree), *cni_etcd_servers(tree)])]
        if process.component == "kubelet" and "image-credential-provider-config" in flags and self._pods.has_metadata:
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
                *registries_in_flags(process),
            ]
            for host, origin in extra:
                calls.append(replace(call_anywhere(host, IMAGE_PULLS, self.facts, origin), symptom="ImagePullBackOff"))
            if process.component != "docker":
                calls += _cni_calls(cni_etcd_servers(process.tree))
        yield from calls
        if process.component != "docker" and self._cni_calls_the_api and all(c.purpose != CNI_CALLS for c in calls):
            yield from (replace(call, purpose=CNI_CALLS, symptom=CNI_FAILS, is_optional=True) for call in self._api)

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

    @cached_property
    def _cni_calls_the_api(self) -> bool:
        images = {container.image for workload in self.inventory.workloads for container in workload.containers}
        return any(map(_CNI_WITH_API_CALLS.search, images))


def _speaks_for_the_api_server(process: Process) -> bool:
    """Whether the API server goes by the variables of this k3s or RKE2."""
    pods = pods_with_extra_env(process) if process.component == "rke2" else ()
    return is_server(process) and all(pod.component != "kube-apiserver" for pod in pods)


def _cni_calls(servers: Iterable[tuple[Destination, Location]]) -> list[Call]:
    return [call_to(server, CNI_CALLS, Side.CLUSTER, "", origin, CNI_FAILS) for server, origin in servers]
