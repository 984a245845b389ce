"""Facts from a node's files."""

import re
from collections.abc import Sequence
from typing import Any

from outroute.cluster.components import DISTRIBUTIONS
from outroute.cluster.discovery.cni import cni_api_servers
from outroute.cluster.discovery.flags import learn_from_flags
from outroute.cluster.discovery.kubeadm import add_own_node
from outroute.cluster.discovery.kubeconfigs import add_api_servers, kubeconfig_servers
from outroute.cluster.effective.distributions import is_server
from outroute.cluster.effective.node import KUBELET_CONFIG
from outroute.cluster.facts import Fact, Facts, Rank, add_destinations, add_domain, add_ranges
from outroute.cluster.images import registry_of
from outroute.cluster.manifest import embedded_documents
from outroute.cluster.process import Process
from outroute.cluster.tree import Tree
from outroute.formats.command_line import comma_list, parse_flags
from outroute.formats.untyped import mapping_at, text_at
from outroute.location import Location

_KUBECONFIGS = {
    "kubelet": "/etc/kubernetes/kubelet.conf",
    "kube-controller-manager": "/etc/kubernetes/controller-manager.conf",
    "kube-scheduler": "/etc/kubernetes/scheduler.conf",
}
_SANDBOX_IMAGE = re.compile(r"""^\s*(?:sandbox_image|sandbox|pause_image)\s*=\s*["']([^"']+)""", re.MULTILINE)


def learn_from_tree(facts: Facts, tree: Tree, processes: Sequence[Process]) -> None:
    """`processes` are the ones found in this tree."""
    hostname = (tree.read("/etc/hostname") or "").strip().lower()
    kubeconfigs = dict(_KUBECONFIGS)
    for process in processes:
        flags = parse_flags(process.arguments)
        if process.component == "etcd" and (members := process.env.get("ETCD_INITIAL_CLUSTER")):
            flags.setdefault("initial-cluster", members)
        if process.component in DISTRIBUTIONS:
            _learn_from_distribution(facts, tree, process, hostname)
        elif not process.workload:
            learn_from_flags(facts, process.component, flags, process.location)
        if process.component == "kubelet":
            name = flags.get("hostname-override", hostname)
            add_own_node(facts, name, comma_list(flags.get("node-ip")), process.location)
        if "kubeconfig" in flags:
            kubeconfigs[process.component] = flags["kubeconfig"]
        if "bootstrap-kubeconfig" in flags and tree.read(kubeconfigs["kubelet"]) is None:
            kubeconfigs["kubelet"] = flags["bootstrap-kubeconfig"]  # The node has not joined yet.
        if "master" in flags and process.component.startswith("kube-"):
            kubeconfigs.pop(process.component, None)  # The flag beats the file.
    for component, path in kubeconfigs.items():
        add_api_servers(facts, component, kubeconfig_servers(tree.read(path), tree.locate(path).file))
    for path in ("/etc/kubernetes/admin.conf", kubeconfigs["kubelet"]):
        for server, origin in kubeconfig_servers(tree.read(path), tree.locate(path).file):
            facts.control_plane_endpoint.add(None if server.is_loopback else server, origin, Rank.PARTIAL)
    for config, origin in embedded_documents(tree.read(KUBELET_CONFIG), tree.locate(KUBELET_CONFIG).file):
        add_domain(facts.dns_domain, text_at(config, "clusterDomain"), origin.at("clusterDomain"))
    _learn_from_runtimes(
        facts, tree, ["containerd" if p.component in DISTRIBUTIONS else p.component for p in processes]
    )


def _learn_from_runtimes(facts: Facts, tree: Tree, runtimes: list[str]) -> None:
    crio_parts = [f"/etc/crio/crio.conf.d/{name}" for name in tree.names("/etc/crio/crio.conf.d")]
    for path in ("/etc/containerd/config.toml", "/etc/crio/crio.conf", *crio_parts):
        text = tree.read(path) or ""
        for match in _SANDBOX_IMAGE.finditer(text):
            facts.registries.add(registry_of(match[1]), tree.locate(path, text.count("\n", 0, match.end()) + 1))
    # A CNI plugin is the runtime's child, and calls the API with the runtime's variables.
    for runtime in {"containerd", "crio"}.intersection(runtimes):
        add_api_servers(facts, runtime, list(cni_api_servers(tree)))


def _learn_from_distribution(facts: Facts, tree: Tree, process: Process, hostname: str) -> None:
    name = process.component
    facts.installer.add(name, process.location)
    facts.components.setdefault(name, process.location)
    facts.components.setdefault("containerd", process.location)
    options = distribution_options(tree, process)

    def option(key: str) -> tuple[Any, Location]:
        return options.get(key, (None, process.location))

    if is_server(process) or not facts.flag(name, "role"):
        facts.flags[name] = {"role": ("server" if is_server(process) else "agent", process.location)}
    if is_server(process):
        default = Location(f"{name}'s default")
        add_ranges(facts.pod_cidrs, "10.42.0.0/16", default, Rank.DEFAULT)
        add_ranges(facts.service_cidrs, "10.43.0.0/16", default, Rank.DEFAULT)
    add_ranges(facts.pod_cidrs, *option("cluster-cidr"))
    add_ranges(facts.service_cidrs, *option("service-cidr"))
    add_domain(facts.dns_domain, str(option("cluster-domain")[0] or ""), option("cluster-domain")[1])
    for key, path in (("system-default-registry", "/pause"), ("pause-image", "")):
        if isinstance(image := option(key)[0], str):
            facts.registries.add(registry_of(image + path), option(key)[1])
    stores, origin = option("datastore-endpoint")
    add_destinations(facts.etcd_servers, [url for url in comma_list(stores) if url.startswith("http")], origin)
    arguments, origin = option("kube-apiserver-arg")
    for argument in arguments if isinstance(arguments, list) else filter(None, [arguments]):
        flag, _, value = str(argument).lstrip("-").partition("=")
        facts.flags.setdefault("kube-apiserver", {})[flag] = (value or "true", origin)
    add_destinations(facts.control_plane_endpoint, *option("server"))
    add_destinations(facts.api_servers.setdefault(name, Fact()), *option("server"))
    add_own_node(facts, str(option("node-name")[0] or hostname), comma_list(option("node-ip")[0]), option("node-ip")[1])


def distribution_options(tree: Tree, process: Process) -> dict[str, tuple[Any, Location]]:
    """The configuration file, then its parts, then the command line."""
    main = f"/etc/rancher/{process.component}/config.yaml"
    options = {
        key: (value, origin.at(key))
        for path in (main, *(f"{main}.d/{name}" for name in tree.names(f"{main}.d")))
        for config, origin in embedded_documents(tree.read(path), tree.locate(path).file)
        for key, value in mapping_at(config).items()
    }
    if url := process.settings.get(f"{process.component.upper()}_URL"):
        options["server"] = (url.value, url.origin)
    return options | {key: (value, process.location) for key, value in parse_flags(process.arguments).items()}
