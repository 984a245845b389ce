"""Facts from a kops Cluster, and the proxy settings that kops makes from it."""

import base64
from collections.abc import Iterator
from ipaddress import ip_network
from typing import Any

from outroute.cluster.cloud.aws import cluster_regions, domain_of
from outroute.cluster.discovery.kubeadm import CONTROL_PLANE
from outroute.cluster.facts import Fact, Facts, Rank, add_destinations, add_domain, add_ranges, parse_version
from outroute.cluster.manifest import Manifest
from outroute.formats.untyped import dig, list_at, mapping_at, port_at, text_at, texts_at
from outroute.location import Location
from outroute.programs.images import registry_of
from outroute.routing.destination import Destination

_DEFAULT = Location("kops' default")
# All that kops gives its egressProxy to. etcd stands for etcd-manager, and bootstrap for nodeup.
EGRESS_COMPONENTS = (
    *("bootstrap", "shell", "systemd", "apt", "dnf", "containerd", "docker", "kubelet", "protokube"),
    *("kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd", "kops-controller", "dns-controller"),
)
# outroute's hook gives each generated add-on the NAME=value lines of the file here that bears its name.
ADDON_DIRECTORY = "/etc/outroute/addons"


# Says which excludes are outroute's, and keeps the user's own httpProxy, so that both edits can be undone.
EGRESS_RECORD = ("metadata", "annotations", "outroute.dev/egress-proxy")


def read_cluster(facts: Facts, manifest: Manifest) -> None:
    spec, origin = mapping_at(manifest.data, "spec"), manifest.location.at("spec")

    def networking(key: str) -> tuple[Any, Location]:
        """v1alpha3 moves these fields under `networking`."""
        path = (key,) if key in spec else ("networking", key)
        return dig(spec, *path), origin.at(*path)

    facts.installer.add("kops", manifest.location)
    facts.version.add(parse_version(text_at(spec, "kubernetesVersion")), origin.at("kubernetesVersion"))
    facts.cloud.add(_cloud(spec), origin.at("cloudProvider"))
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
    for component in ("containerd", "kubelet", *CONTROL_PLANE, "etcd", *generated_addons(manifest)):
        facts.components.setdefault(component, manifest.location)
    facts.flags.setdefault("kube-apiserver", {}).setdefault(
        "kubelet-preferred-address-types", ("InternalIP,Hostname,ExternalIP", _DEFAULT)
    )
    for components, url, purpose, where in _servers(manifest):
        if server := Destination.parse_or_none(url):
            for component in components:
                facts.servers.setdefault(component, []).append((server, purpose, where))
    registry = text_at(spec, "assets", "containerRegistry") or text_at(spec, "assets", "containerProxy")
    facts.registries.add(registry_of(f"{registry}/pause") if registry else None, origin.at("assets"))


def _servers(manifest: Manifest) -> Iterator[tuple[tuple[str, ...], str, str, Location]]:
    """Where nodeup downloads from, the state store, and the DNS provider."""
    spec, origin = mapping_at(manifest.data, "spec"), manifest.location.at("spec")
    own = text_at(spec, "assets", "fileRepository")
    for url in [own] if own else ["artifacts.k8s.io", "dl.k8s.io", "github.com"]:
        yield ("bootstrap",), url, "first-boot downloads", origin.at("assets", "fileRepository") if own else _DEFAULT
    region = next(iter(cluster_regions([manifest])), "")
    store = text_at(spec, "configBase") or text_at(spec, "configStore", "base")
    if store.startswith("s3://") and region:
        bucket = store.removeprefix("s3://").partition("/")[0]
        # A name with a dot would not fit the certificate, so the SDK puts it in the path.
        host = f"{'' if '.' in bucket else f'{bucket}.'}s3.{region}.{domain_of(region)}"
        yield ("bootstrap", "kops-controller", "etcd"), host, "S3 state store", origin.at("configBase")
    elif store.startswith("gs://"):
        yield ("bootstrap", "kops-controller", "etcd"), "storage.googleapis.com", "state store", origin.at("configBase")
    dns = dig(spec, "topology", "dns", "type") or dig(spec, "networking", "topology", "dns")
    if _cloud(spec) == "aws" and dns != "None" and not manifest.name.endswith(".k8s.local"):
        host = "route53.us-gov.amazonaws.com" if "-gov-" in region else f"route53.{domain_of(region)}"
        yield ("dns-controller",), host, "Route 53", origin.at("cloudProvider")


def _derive_ranges(facts: Facts, non_masquerade: Any, origin: Location) -> None:
    """Left unset, services get the first eighth of nonMasqueradeCIDR, and pods its second half."""
    whole: Fact[Any] = Fact()
    add_ranges(whole, non_masquerade or "100.64.0.0/10", origin if non_masquerade else _DEFAULT)
    for network, where in whole.items():
        if network.version == 4 and 0 < network.prefixlen <= 24:
            facts.service_cidrs.add(next(network.subnets(3)), where, Rank.DEFAULT)
            facts.pod_cidrs.add(list(network.subnets(1))[1], where, Rank.DEFAULT)


def _cloud(spec: dict[str, Any]) -> str | None:
    return text_at(spec, "cloudProvider") or next(iter(mapping_at(spec, "cloudProvider")), None)


def generated_addons(manifest: Manifest) -> list[str]:
    """The cloud controller and storage driver that kops installs itself, and gives no proxy."""
    spec = mapping_at(manifest.data, "spec")
    cloud = _cloud(spec)
    if cloud not in ("aws", "openstack", "azure"):
        return []
    version = parse_version(text_at(spec, "kubernetesVersion")) or (1, 99)
    driver = mapping_at(spec, "cloudConfig", "awsEBSCSIDriver") or mapping_at(
        spec, "cloudProvider", "aws", "ebsCSIDriver"
    )
    has_controller = spec.get("cloudControllerManager") is not None or version >= (1, 24)
    has_driver = driver.get("enabled", version >= (1, 22)) and driver.get("managed") is not False
    return [f"{cloud}-{part}" for part, exists in (("ccm", has_controller), ("csi", has_driver)) if exists]


def egress_path(manifest: Manifest) -> tuple[str, ...]:
    is_v1alpha2 = text_at(manifest.data, "apiVersion").endswith("/v1alpha2")
    return ("spec", "egressProxy") if is_v1alpha2 else ("spec", "networking", "egressProxy")


def own_excludes(manifest: Manifest) -> list[str]:
    """What kops adds to `excludes` (upup/pkg/fi/cloudup/defaults.go)."""
    spec = mapping_at(manifest.data, "spec")
    network = mapping_at(spec, "networking") | spec
    inside = text_at(network, "nonMasqueradeCIDR") or "100.64.0.0/10"
    try:
        first = str(ip_network(inside, strict=False)[1])
    except (ValueError, IndexError):
        first = ""
    public_name = text_at(spec, "masterPublicName") or text_at(spec, "api", "publicName")
    entries = ["127.0.0.1", "localhost", text_at(spec, "clusterDNSDomain"), public_name, manifest.name, first, inside]
    entries += ["169.254.169.254"] if _cloud(spec) == "aws" else []
    entries += [text_at(network, "networkCIDR"), *texts_at(network, "additionalNetworkCIDRs")]
    return list(filter(None, entries))


def egress_environment(manifest: Manifest) -> dict[str, str]:
    """The variables that kops sets from `egressProxy`."""
    egress = dig(manifest.data, *egress_path(manifest))
    host, port = text_at(egress, "httpProxy", "host"), port_at(egress, "httpProxy", "port")
    if not host:
        return {}
    url = f"http://{host.removeprefix('http://')}" + (f":{port}" if port else "")
    written = text_at(egress, "excludes")
    # kops skips an entry that occurs anywhere in the text, even inside another entry.
    excludes = ",".join(filter(None, [written, *(entry for entry in own_excludes(manifest) if entry not in written)]))
    return {"http_proxy": url, "https_proxy": url, "no_proxy": excludes, "NO_PROXY": excludes}


def file_assets(manifest: Manifest) -> dict[str, str]:
    """The text of each of a Cluster's or InstanceGroup's `fileAssets`, by path."""
    files = {}
    for asset in list_at(manifest.data, "spec", "fileAssets"):
        text = text_at(asset, "content")
        try:
            text = base64.b64decode(text + "==").decode(errors="replace") if dig(asset, "isBase64") else text
        except ValueError:
            continue
        if path := text_at(asset, "path"):
            files[path] = text
    return files


def addon_environment(manifest: Manifest, component: str) -> dict[str, str]:
    lines = file_assets(manifest).get(f"{ADDON_DIRECTORY}/{component}.env", "").splitlines()
    return {name: value for name, equals, value in (line.partition("=") for line in lines) if equals}
