"""Learn a cluster's facts from its objects and its nodes' files. One module for each kind of source."""

from collections.abc import Callable

from outroute.cluster.discovery import cluster_api, distributions, kops, kubeadm, objects
from outroute.cluster.facts import Facts
from outroute.cluster.manifest import FILES_GROUP, Manifest

# By API group and kind.
_READERS: dict[tuple[str, str], Callable[[Facts, Manifest], None]] = {
    ("", "Node"): objects.read_node,
    ("", "Service"): objects.read_service,
    ("", "Endpoints"): objects.read_endpoints,
    ("", "ConfigMap"): kubeadm.read_config_map,
    ("discovery.k8s.io", "EndpointSlice"): objects.read_endpoint_slice,
    ("networking.k8s.io", "ServiceCIDR"): objects.read_service_cidr,
    ("admissionregistration.k8s.io", "MutatingWebhookConfiguration"): objects.read_webhooks,
    ("admissionregistration.k8s.io", "ValidatingWebhookConfiguration"): objects.read_webhooks,
    ("apiextensions.k8s.io", "CustomResourceDefinition"): objects.read_conversion_webhook,
    ("apiregistration.k8s.io", "APIService"): objects.read_api_service,
    ("kubeadm.k8s.io", "ClusterConfiguration"): kubeadm.read_cluster_configuration,
    ("kubeadm.k8s.io", "InitConfiguration"): kubeadm.read_node_configuration,
    ("kubeadm.k8s.io", "JoinConfiguration"): kubeadm.read_node_configuration,
    ("kops.k8s.io", "Cluster"): kops.read_cluster,
    ("cluster.x-k8s.io", "Cluster"): cluster_api.read_cluster,
    ("controlplane.cluster.x-k8s.io", "KubeadmControlPlane"): cluster_api.read_control_plane,
    ("infrastructure.cluster.x-k8s.io", "VCDCluster"): cluster_api.read_infrastructure,
    ("infrastructure.cluster.x-k8s.io", "VSphereCluster"): cluster_api.read_infrastructure,
    ("k0s.k0sproject.io", "ClusterConfig"): distributions.read_k0s,
    ("kind.x-k8s.io", "Cluster"): distributions.read_kind,
    ("anywhere.eks.amazonaws.com", "Cluster"): distributions.read_eks_anywhere,
    (FILES_GROUP, "TalosConfig"): distributions.read_talos,
    (FILES_GROUP, "InstallConfig"): distributions.read_install_config,
}


def learn_from_manifest(facts: Facts, manifest: Manifest) -> None:
    if reader := _READERS.get((manifest.group, manifest.kind)):
        reader(facts, manifest)
