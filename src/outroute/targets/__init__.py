"""From a plan to text. One module for each target."""

from outroute.targets.butane import render_butane
from outroute.targets.cloud_init import render_cloud_init
from outroute.targets.kubeadm import render_kubeadm
from outroute.targets.node import render_node
from outroute.targets.openshift import render_openshift
from outroute.targets.output import Target
from outroute.targets.talos import render_talos

TARGETS: dict[str, Target] = {
    "node": render_node,
    "kubeadm": render_kubeadm,
    "cloud-init": render_cloud_init,
    "butane": render_butane,
    "talos": render_talos,
    "openshift": render_openshift,
}
