"""Facts from the configuration of Talos, k0s, kind, EKS Anywhere and OpenShift's installer."""

from typing import Any

from outroute.cluster.discovery.cluster_api import read_cluster_network
from outroute.cluster.discovery.kubeadm import add_own_node
from outroute.cluster.facts import Facts, Rank, add_destinations, add_domain, add_ranges, parse_version
from outroute.cluster.manifest import Manifest
from outroute.formats.untyped import dig, list_at, port_at, text_at, texts_matching
from outroute.location import Location
from outroute.programs.images import registry_of


def _field(manifest: Manifest, *path: str) -> tuple[Any, Location]:
    return dig(manifest.data, *path), manifest.location.at(*path)


def _text(manifest: Manifest, *path: str) -> tuple[str, Location]:
    return text_at(manifest.data, *path), manifest.location.at(*path)


def read_talos(facts: Facts, manifest: Manifest) -> None:
    facts.installer.add("talos", manifest.location)
    add_ranges(facts.service_cidrs, *_field(manifest, "cluster", "network", "serviceSubnets"))
    add_ranges(facts.pod_cidrs, *_field(manifest, "cluster", "network", "podSubnets"))
    add_domain(facts.dns_domain, *_text(manifest, "cluster", "network", "dnsDomain"))
    add_destinations(facts.control_plane_endpoint, *_field(manifest, "cluster", "controlPlane", "endpoint"))
    for path in (("machine", "kubelet", "image"), ("machine", "install", "image"), ("cluster", "apiServer", "image")):
        image, origin = _text(manifest, *path)
        facts.registries.add(registry_of(image), origin)
    addresses = texts_matching(manifest.data, "machine.network.interfaces.*.addresses.*")
    for keys, address in addresses:
        add_ranges(facts.node_cidrs, address, manifest.location.at(*keys), Rank.PARTIAL)
    name = text_at(manifest.data, "machine", "network", "hostname")
    add_own_node(facts, name, [address.partition("/")[0] for _, address in addresses], manifest.location)


def read_k0s(facts: Facts, manifest: Manifest) -> None:
    facts.installer.add("k0s", manifest.location)
    default = Location("k0s' default")
    add_ranges(facts.service_cidrs, "10.96.0.0/12", default, Rank.DEFAULT)
    add_ranges(facts.pod_cidrs, "10.244.0.0/16", default, Rank.DEFAULT)
    add_ranges(facts.service_cidrs, *_field(manifest, "spec", "network", "serviceCIDR"))
    add_ranges(facts.pod_cidrs, *_field(manifest, "spec", "network", "podCIDR"))
    add_domain(facts.dns_domain, *_text(manifest, "spec", "network", "clusterDomain"))
    port = port_at(manifest.data, "spec", "api", "port") or 6443
    add_destinations(facts.advertise_addresses, *_field(manifest, "spec", "api", "address"), port=port)
    add_destinations(facts.control_plane_endpoint, *_field(manifest, "spec", "api", "externalAddress"), port=port)
    repository, origin = _text(manifest, "spec", "images", "repository")
    facts.registries.add(registry_of(f"{repository or 'quay.io'}/k0sproject"), origin)


def read_kind(facts: Facts, manifest: Manifest) -> None:
    facts.installer.add("kind", manifest.location)
    for fact, key, default in (
        (facts.service_cidrs, "serviceSubnet", "10.96.0.0/16"),
        (facts.pod_cidrs, "podSubnet", "10.244.0.0/16"),
    ):
        add_ranges(fact, default, Location("kind's default"), Rank.DEFAULT)
        add_ranges(fact, *_field(manifest, "networking", key))


def read_eks_anywhere(facts: Facts, manifest: Manifest) -> None:
    facts.installer.add("eks-anywhere", manifest.location)
    read_cluster_network(facts, manifest)
    version, origin = _text(manifest, "spec", "kubernetesVersion")
    facts.version.add(parse_version(version), origin)
    endpoint = _field(manifest, "spec", "controlPlaneConfiguration", "endpoint", "host")
    add_destinations(facts.control_plane_endpoint, *endpoint, port=6443)
    mirror, origin = _text(manifest, "spec", "registryMirrorConfiguration", "endpoint")
    facts.registries.add(registry_of(f"{mirror or 'public.ecr.aws'}/eks-anywhere"), origin)


def read_install_config(facts: Facts, manifest: Manifest) -> None:
    facts.installer.add("openshift", manifest.location)
    add_ranges(facts.service_cidrs, *_field(manifest, "networking", "serviceNetwork"))
    for fact, key in ((facts.pod_cidrs, "clusterNetwork"), (facts.node_cidrs, "machineNetwork")):
        networks, origin = _field(manifest, "networking", key)
        add_ranges(fact, [dig(network, "cidr") for network in list_at(networks)], origin)
    domain, origin = _text(manifest, "baseDomain")
    add_destinations(facts.control_plane_endpoint, f"api-int.{manifest.name}.{domain}", origin, port=6443)
    if not any(key in manifest.data for key in ("imageDigestSources", "imageContentSources")):
        for registry in ("quay.io", "registry.redhat.io"):
            facts.registries.add(registry_of(f"{registry}/release"), manifest.location)
