"""Learn a cluster's facts from its objects and its nodes' files. One module for each kind of source."""

from collections.abc import Callable

from outroute.cluster.discovery import cluster_api, kops, kubeadm, objects
from outroute.cluster.facts import Facts
from outroute.cluster.manifest import Manifest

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
}


def learn_from_manifest(facts: Facts, manifest: Manifest) -> None:
    if reader := _READERS.get((manifest.group, manifest.kind)):
        reader(facts, manifest)
