"""Facts from a kops Cluster."""

from typing import Any

from outroute.cluster.facts import Fact, Facts, Rank, add_destinations, add_domain, add_ranges, parse_version
from outroute.cluster.manifest import Manifest
from outroute.formats.untyped import dig, list_at, mapping_at, text_at
from outroute.location import Location

_DEFAULT = Location("kops' default")


def read_cluster(facts: Facts, manifest: Manifest) -> None:
    spec, origin = mapping_at(manifest.data, "spec"), manifest.location.at("spec")

    def networking(key: str) -> tuple[Any, Location]:
        """v1alpha3 moves these fields under `networking`."""
        path = (key,) if key in spec else ("networking", key)
        return dig(spec, *path), origin.at(*path)

    facts.installer.add("kops", manifest.location)
    facts.version.add(parse_version(text_at(spec, "kubernetesVersion")), origin.at("kubernetesVersion"))
    cloud = text_at(spec, "cloudProvider") or next(iter(mapping_at(spec, "cloudProvider")), None)
    facts.cloud.add(cloud, origin.at("cloudProvider"))
    add_domain(facts.dns_domain, text_at(spec, "clusterDNSDomain"), origin.at("clusterDNSDomain"))
    add_ranges(facts.service_cidrs, *networking("serviceClusterIPRange"))
    add_ranges(facts.pod_cidrs, *networking("podCIDR"))
    add_ranges(facts.node_cidrs, *networking("networkCIDR"))
    add_ranges(facts.node_cidrs, *networking("additionalNetworkCIDRs"))
    if not facts.node_cidrs:
        subnets, where = networking("subnets")
        add_ranges(facts.node_cidrs, [dig(subnet, "cidr") for subnet in list_at(subnets)], where)
    _derive_ranges(facts, *networking("nonMasqueradeCIDR"))

    internal = f"api.internal.{manifest.name}"
    add_destinations(facts.control_plane_endpoint, internal, manifest.location.at("metadata", "name"))
    add_destinations(facts.control_plane_endpoint, spec.get("masterPublicName"), origin.at("masterPublicName"))
    for component in ("kubelet", "kube-proxy"):
        add_destinations(facts.api_servers.setdefault(component, Fact()), internal, manifest.location)
    for component in ("kube-controller-manager", "kube-scheduler", "dns-controller"):
        add_destinations(facts.api_servers.setdefault(component, Fact()), "127.0.0.1", _DEFAULT)
    for component in ("containerd", "kubelet", "kube-apiserver", "kube-controller-manager", "kube-scheduler"):
        facts.components.setdefault(component, manifest.location)
    facts.flags.setdefault("kube-apiserver", {}).setdefault(
        "kubelet-preferred-address-types", ("InternalIP,Hostname,ExternalIP", _DEFAULT)
    )


def _derive_ranges(facts: Facts, non_masquerade: Any, origin: Location) -> None:
    """Left unset, services get the first eighth of nonMasqueradeCIDR, and pods its second half."""
    whole: Fact[Any] = Fact()
    add_ranges(whole, non_masquerade or "100.64.0.0/10", origin if non_masquerade else _DEFAULT)
    for network, where in whole.items():
        if network.version == 4 and 0 < network.prefixlen <= 24:
            facts.service_cidrs.add(next(network.subnets(3)), where, Rank.DEFAULT)
            facts.pod_cidrs.add(list(network.subnets(1))[1], where, Rank.DEFAULT)
