"""Facts from Cluster API's objects (v1beta1 and v1beta2)."""

from outroute.cluster.discovery.kubeadm import learn_from_cluster_configuration, learn_from_node_configuration
from outroute.cluster.facts import Facts, Rank, add_destinations, add_domain, add_ranges, parse_version
from outroute.cluster.manifest import Manifest
from outroute.formats.untyped import dig, port_at, text_at


def read_cluster(facts: Facts, manifest: Manifest) -> None:
    facts.installer.add("cluster-api", manifest.location)
    network = dig(manifest.data, "spec", "clusterNetwork")
    origin = manifest.location.at("spec", "clusterNetwork")
    add_ranges(facts.service_cidrs, dig(network, "services", "cidrBlocks"), origin.at("services", "cidrBlocks"))
    add_ranges(facts.pod_cidrs, dig(network, "pods", "cidrBlocks"), origin.at("pods", "cidrBlocks"))
    add_domain(facts.dns_domain, text_at(network, "serviceDomain"), origin.at("serviceDomain"))
    version = parse_version(text_at(manifest.data, "spec", "topology", "version"))
    facts.version.add(version, manifest.location.at("spec", "topology", "version"))
    _read_endpoint(facts, manifest, Rank.CONFIGURED)


def read_control_plane(facts: Facts, manifest: Manifest) -> None:
    facts.installer.add("cluster-api", manifest.location)
    facts.components.setdefault("containerd", manifest.location)
    facts.version.add(parse_version(text_at(manifest.data, "spec", "version")), manifest.location.at("spec", "version"))
    config = dig(manifest.data, "spec", "kubeadmConfigSpec")
    origin = manifest.location.at("spec", "kubeadmConfigSpec")
    learn_from_cluster_configuration(facts, dig(config, "clusterConfiguration"), origin.at("clusterConfiguration"))
    for key in ("initConfiguration", "joinConfiguration"):
        learn_from_node_configuration(facts, dig(config, key), origin.at(key))


def read_infrastructure(facts: Facts, manifest: Manifest) -> None:
    cloud, key = ("vcd", "site") if manifest.kind == "VCDCluster" else ("vsphere", "server")
    facts.cloud.add(cloud, manifest.location)
    add_destinations(facts.cloud_api, dig(manifest.data, "spec", key), manifest.location.at("spec", key))
    _read_endpoint(facts, manifest, Rank.PARTIAL)


def _read_endpoint(facts: Facts, manifest: Manifest, rank: Rank) -> None:
    path = ("spec", "controlPlaneEndpoint")
    port = port_at(manifest.data, *path, "port") or 6443
    host = text_at(manifest.data, *path, "host")
    add_destinations(facts.control_plane_endpoint, host, manifest.location.at(*path), rank, port)
