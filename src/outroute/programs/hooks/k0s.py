"""k0s, whose one service is the parent of every node component."""

from collections.abc import Iterator

from outroute.cluster.calls.call import Call
from outroute.cluster.calls.known import kubeconfig_calls
from outroute.cluster.discovery.distributions import read_k0s
from outroute.cluster.discovery.flags import learn_from_kubeconfig
from outroute.cluster.effective.unread import variables_in
from outroute.cluster.facts import Facts
from outroute.cluster.hooks import Hook
from outroute.cluster.inventory import Inventory
from outroute.cluster.manifest import Manifest, embedded_documents
from outroute.cluster.process import Process, UnreadFile
from outroute.cluster.tree import Tree, files_in
from outroute.formats.command_line import parse_flags
from outroute.programs.hooks.containerd import containerd_mirrors
from outroute.programs.hooks.kube_apiserver import api_server_calls
from outroute.programs.hooks.runtime import runtime_calls

_KUBECONFIG = "/var/lib/k0s/kubelet.conf"


def _learn(facts: Facts, process: Process) -> None:
    tree, flags = process.tree, parse_flags(process.arguments)
    assert tree is not None
    facts.installer.add("k0s", process.location)
    path = flags.get("config") or flags.get("c") or "/etc/k0s/k0s.yaml"
    for config, origin in embedded_documents(tree.read(path), tree.locate(path).file):
        if isinstance(config, dict):
            read_k0s(facts, Manifest(config, origin))
    learn_from_kubeconfig(facts, "kubelet", tree.read(_KUBECONFIG), tree.locate(_KUBECONFIG).file, tree)


def _calls(process: Process, calls: list[Call], inventory: Inventory) -> Iterator[Call]:
    tree, flags = process.tree, parse_flags(process.arguments)
    is_controller = process.unit != "k0sworker"
    is_worker = (
        not is_controller or not process.arguments or "true" in (flags.get("single"), flags.get("enable-worker"))
    )
    if is_worker and "cri-socket" not in flags:
        parts = files_in(tree, "/etc/k0s/containerd.d") if tree else []
        mirrors = [m for path in ("/etc/k0s/containerd.toml", *parts) if tree for m in containerd_mirrors(tree, path)]
        yield from runtime_calls(process, calls, inventory, list(dict.fromkeys(mirrors)))
    yield from (
        api_server_calls(inventory.facts) if is_controller else kubeconfig_calls("kubelet", inventory.facts, tree)
    )


def _unread_files(process: Process, tree: Tree) -> Iterator[UnreadFile]:
    why = f"{process.unit} starts a containerd of its own, not containerd.service"
    advice = f"Copy it to /etc/systemd/system/{process.unit}.service.d/."
    for path in files_in(tree, "/etc/systemd/system/containerd.service.d"):
        yield UnreadFile(path, why, advice, variables_in(tree, path), is_meant_for_it=False)


HOOK = Hook(learn=_learn, calls=_calls, unread_files=_unread_files)
