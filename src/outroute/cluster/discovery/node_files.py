"""Facts from a node's files."""

from collections.abc import Sequence

from outroute.cluster.discovery.flags import (
    kubeconfig_servers,
    learn_from_flags,
    learn_from_kubeconfig,
)
from outroute.cluster.effective.node import KUBELET_CONFIG
from outroute.cluster.facts import Facts, Rank, add_domain
from outroute.cluster.hooks import hook_of
from outroute.cluster.manifest import embedded_documents
from outroute.cluster.process import Process
from outroute.cluster.tree import Tree
from outroute.formats.command_line import parse_flags
from outroute.formats.untyped import text_at

_KUBECONFIGS = {
    "kubelet": "/etc/kubernetes/kubelet.conf",
    "kube-controller-manager": "/etc/kubernetes/controller-manager.conf",
    "kube-scheduler": "/etc/kubernetes/scheduler.conf",
}


def learn_from_tree(facts: Facts, tree: Tree, processes: Sequence[Process]) -> None:
    """`processes` are the ones found in this tree."""
    kubeconfigs = dict(_KUBECONFIGS)
    for process in processes:
        flags = parse_flags(process.arguments)
        if not (process.workload or (process.program and process.program.embeds)):
            learn_from_flags(facts, process.component, flags, process.location)
        hook_of(process.program).learn(facts, process)
        if "kubeconfig" in flags:
            kubeconfigs[process.component] = flags["kubeconfig"]
        if "bootstrap-kubeconfig" in flags and tree.read(kubeconfigs["kubelet"]) is None:
            kubeconfigs["kubelet"] = flags["bootstrap-kubeconfig"]  # The node has not joined yet.
        if "master" in flags and process.component.startswith("kube-"):
            kubeconfigs.pop(process.component, None)  # The flag beats the file.
    for component, path in kubeconfigs.items():
        learn_from_kubeconfig(facts, component, tree.read(path), tree.locate(path).file, tree)
    for path in ("/etc/kubernetes/admin.conf", kubeconfigs["kubelet"]):
        for server, origin in kubeconfig_servers(tree.read(path), tree.locate(path).file):
            facts.control_plane_endpoint.add(None if server.is_loopback else server, origin, Rank.PARTIAL)
    for config, origin in embedded_documents(tree.read(KUBELET_CONFIG), tree.locate(KUBELET_CONFIG).file):
        add_domain(facts.dns_domain, text_at(config, "clusterDomain"), origin.at("clusterDomain"))
