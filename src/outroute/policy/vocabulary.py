"""The closed sets of words that a policy may use."""

AUTO_PREFIX = "auto:"
CLUSTER_WORDS = (
    "loopback",
    "kubernetesAPI",
    "controlPlane",
    "services",
    "pods",
    "nodes",
    "clusterDNS",
    "metadata",
)
AUTO_WORDS = ("cluster", *CLUSTER_WORDS, "cloudAPI")

CONTROL_PLANE = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
CLOUD_PROVIDER = (
    "vsphere-ccm",
    "vsphere-csi",
    "azure-ccm",
    "azure-csi",
    "openstack-ccm",
    "openstack-csi",
    "aws-ccm",
    "aws-csi",
)
COMPONENT_NAMES = (
    *("containerd", "crio", "docker", "kubelet"),
    *CONTROL_PLANE,
    *("kube-proxy", "etcd", "coredns", "k3s", "rke2"),
    *("apt", "dnf", "shell", "systemd", "bootstrap", "kubeadm"),
    *("protokube", "dns-controller", "kops-controller", "kapp-controller"),
    *CLOUD_PROVIDER,
)
GROUPS = {"control-plane": CONTROL_PLANE, "cloud-provider": CLOUD_PROVIDER}
ALIASES = {"kube-dns": "coredns"}
SCOPE_MEMBERS = (*COMPONENT_NAMES, *GROUPS, *ALIASES)
