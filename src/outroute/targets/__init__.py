"""From a plan to text. One module for each target."""

from outroute.targets.kubeadm import render_kubeadm
from outroute.targets.node import render_node
from outroute.targets.output import Target

TARGETS: dict[str, Target] = {
    "node": render_node,
    "kubeadm": render_kubeadm,
}
