"""The catalog of components: how each one runs, and how it is recognised."""

from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

from outroute.cluster.images import repository_of


class Form(Enum):
    """How a program is started, which decides how settings can reach it."""

    UNIT = "unit"
    STATIC_POD = "static pod"
    POD = "pod"
    HOST = "host"  # A file that one program, or every shell or service, reads.
    COMMAND = "command"  # Runs once, with the environment that it is handed.


@dataclass(frozen=True)
class Component:
    name: str
    form: Form
    client: str = "go"
    units: tuple[str, ...] = ()  # The systemd services that it runs as, the usual one first.
    images: tuple[str, ...] = ()  # Endings of its image's repository.
    cloud: str = ""


RUNTIMES = ("containerd", "crio", "docker")
DISTRIBUTIONS = ("k3s", "rke2")

_CATALOG = (
    Component("containerd", Form.UNIT, units=("containerd",)),
    Component("crio", Form.UNIT, units=("crio",)),
    Component("docker", Form.UNIT, units=("docker",)),
    Component("kubelet", Form.UNIT, units=("kubelet",)),
    Component("kube-apiserver", Form.STATIC_POD, units=("kube-apiserver",), images=("kube-apiserver",)),
    Component(
        "kube-controller-manager",
        Form.STATIC_POD,
        units=("kube-controller-manager",),
        images=("kube-controller-manager",),
    ),
    Component("kube-scheduler", Form.STATIC_POD, units=("kube-scheduler",), images=("kube-scheduler",)),
    Component("kube-proxy", Form.POD, units=("kube-proxy",), images=("kube-proxy",)),
    Component("etcd", Form.STATIC_POD, units=("etcd",)),
    Component("coredns", Form.POD, images=("coredns", "k8s-dns-kube-dns", "kubedns", "mirrored-coredns-coredns")),
    Component("k3s", Form.UNIT, units=("k3s", "k3s-agent")),
    Component("rke2", Form.UNIT, units=("rke2-server", "rke2-agent")),
    Component("apt", Form.HOST, "apt"),
    Component("dnf", Form.HOST, "dnf"),
    Component("shell", Form.HOST, "default"),
    Component("systemd", Form.HOST, "default"),
    Component("bootstrap", Form.COMMAND, "default"),
    Component("kubeadm", Form.COMMAND),
    Component("protokube", Form.UNIT, units=("protokube",), images=("protokube",)),
    Component("dns-controller", Form.POD, images=("dns-controller",)),
    Component("kops-controller", Form.POD, images=("kops-controller",)),
    Component("kapp-controller", Form.POD, images=("kapp-controller", "carvel-kapp-controller")),
    Component(
        "vsphere-ccm",
        Form.POD,
        images=("cloud-provider-vsphere", "cloud-provider-vsphere/cpi/release/manager"),
        cloud="vsphere",
    ),
    Component(
        "vsphere-csi",
        Form.POD,
        images=(
            "csi-vsphere/driver",
            "csi-vsphere/syncer",
            "cloud-provider-vsphere/csi/release/driver",
            "cloud-provider-vsphere/csi/release/syncer",
            "cloud-provider-vsphere/csi/ci/driver",
            "cloud-provider-vsphere/csi/ci/syncer",
        ),
        cloud="vsphere",
    ),
    Component(
        "azure-ccm",
        Form.POD,
        images=("azure-cloud-controller-manager", "azure-cloud-node-manager"),
        cloud="azure",
    ),
    Component("azure-csi", Form.POD, images=("azuredisk-csi", "azurefile-csi"), cloud="azure"),
    Component("openstack-ccm", Form.POD, images=("openstack-cloud-controller-manager",), cloud="openstack"),
    Component("openstack-csi", Form.POD, images=("cinder-csi-plugin", "manila-csi-plugin"), cloud="openstack"),
    Component("aws-ccm", Form.POD, images=("provider-aws/cloud-controller-manager",), cloud="aws"),
    Component("aws-csi", Form.POD, images=("aws-ebs-csi-driver", "aws-efs-csi-driver"), cloud="aws"),
)
COMPONENTS = {component.name: component for component in _CATALOG}


@lru_cache(maxsize=4096)
def component_of_image(image: str) -> Component | None:
    repository = f"/{repository_of(image).removesuffix('-amd64').removesuffix('-arm64')}"
    return next((c for c in _CATALOG if any(repository.endswith(f"/{end}") for end in c.images)), None)
