"""MicroK8s, which keeps the flags of each component in a file of its own."""

from outroute.cluster.discovery.flags import learn_from_flags
from outroute.cluster.facts import Facts
from outroute.cluster.hooks import Hook
from outroute.cluster.process import Process
from outroute.formats.command_line import parse_flags
from outroute.programs.hooks.containerd import MICROK8S_ARGUMENTS
from outroute.programs.hooks.kube_apiserver import api_server_calls


def _learn(facts: Facts, process: Process) -> None:
    tree = process.tree
    assert tree is not None
    facts.installer.add("microk8s", process.location)
    for component in ("kube-apiserver", "kube-proxy", "kubelet"):
        path = f"{MICROK8S_ARGUMENTS}/{component}"
        lines = [line for line in (tree.read(path) or "").split("\n") if line.startswith("-") and "$" not in line]
        if flags := parse_flags([word.replace('"', "") for line in lines for word in line.split()]):
            is_shown_elsewhere = component in facts.components
            learn_from_flags(facts, component, flags, tree.locate(path))
            if not is_shown_elsewhere:
                del facts.components[component]  # It has no settings of its own to look for.


HOOK = Hook(learn=_learn, calls=lambda process, calls, inventory: api_server_calls(inventory.facts))
