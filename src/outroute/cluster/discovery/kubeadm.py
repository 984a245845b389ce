"""Facts from kubeadm's configuration (v1beta3 and v1beta4), as files or as it stores it in the cluster."""

from typing import Any

from outroute.cluster.discovery.flags import (
    add_api_servers,
    extra_args,
    kubeconfig_proxies,
    kubeconfig_servers,
    learn_from_flags,
)
from outroute.cluster.facts import Facts, Node, Rank, add_destinations, add_domain, add_ranges, parse_version
from outroute.cluster.manifest import Manifest, embedded_documents
from outroute.formats.command_line import comma_list
from outroute.formats.untyped import dig, port_at, text_at
from outroute.location import Location
from outroute.programs.catalog import BUILT_IN
from outroute.programs.images import registry_of
from outroute.routing.destination import parse_address

# The section of ClusterConfiguration for each control-plane component.
SECTIONS = {
    "kube-apiserver": ("apiServer",),
    "kube-controller-manager": ("controllerManager",),
    "kube-scheduler": ("scheduler",),
    "etcd": ("etcd", "local"),
}
CONTROL_PLANE = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
_DEFAULT = Location("kubeadm's default")
_DEFAULT_FLAGS = {"kube-apiserver": {"kubelet-preferred-address-types": "InternalIP,ExternalIP,Hostname"}}


def read_cluster_configuration(facts: Facts, manifest: Manifest) -> None:
    facts.installer.add("kubeadm", manifest.location, Rank.PARTIAL)
    add_ranges(facts.service_cidrs, "10.96.0.0/12", _DEFAULT, Rank.DEFAULT)
    learn_from_cluster_configuration(facts, manifest.data, manifest.location)


def learn_from_cluster_configuration(facts: Facts, config: Any, origin: Location) -> None:
    def field(*path: str) -> tuple[str, Location]:
        return text_at(config, *path), origin.at(*path)

    facts.version.add(parse_version(text_at(config, "kubernetesVersion")), origin.at("kubernetesVersion"))
    add_ranges(facts.service_cidrs, *field("networking", "serviceSubnet"))
    add_ranges(facts.pod_cidrs, *field("networking", "podSubnet"))
    add_domain(facts.dns_domain, *field("networking", "dnsDomain"))
    add_destinations(facts.control_plane_endpoint, *field("controlPlaneEndpoint"), port=6443)
    external_etcd = dig(config, "etcd", "external", "endpoints")
    add_destinations(facts.etcd_servers, external_etcd, origin.at("etcd", "external", "endpoints"))
    repository, where = field("imageRepository")
    facts.registries.add(registry_of(f"{repository or 'registry.k8s.io'}/pause"), where)
    for component, path in SECTIONS.items():
        if component != "etcd" or not external_etcd:
            flags = _DEFAULT_FLAGS.get(component, {}) | extra_args(dig(config, *path, "extraArgs"))
            learn_from_flags(facts, component, flags, origin.at(*path, "extraArgs"))
    for component in ("kubelet", "kube-proxy", "coredns"):
        facts.components.setdefault(component, origin)


def read_node_configuration(facts: Facts, manifest: Manifest) -> None:
    facts.installer.add("kubeadm", manifest.location, Rank.PARTIAL)
    learn_from_node_configuration(facts, manifest.data, manifest.location)


def learn_from_node_configuration(facts: Facts, config: Any, origin: Location) -> None:
    """An InitConfiguration or a JoinConfiguration."""
    addresses = []
    for path in (("localAPIEndpoint",), ("controlPlane", "localAPIEndpoint")):
        address = text_at(config, *path, "advertiseAddress")
        if address and address not in ("0.0.0.0", "::"):
            port = port_at(config, *path, "bindPort") or 6443
            add_destinations(facts.advertise_addresses, address, origin.at(*path, "advertiseAddress"), port=port)
            addresses.append(address)
    joined = ("discovery", "bootstrapToken", "apiServerEndpoint")
    add_destinations(facts.control_plane_endpoint, dig(config, *joined), origin.at(*joined), Rank.PARTIAL, 6443)

    flags = extra_args(dig(config, "nodeRegistration", "kubeletExtraArgs"))
    learn_from_flags(facts, "kubelet", flags, origin.at("nodeRegistration"))
    socket = text_at(config, "nodeRegistration", "criSocket")
    for runtime in BUILT_IN.runtimes:
        if runtime in socket:
            facts.components.setdefault(runtime, origin.at("nodeRegistration", "criSocket"))
    add_own_node(
        facts,
        text_at(config, "nodeRegistration", "name"),
        comma_list(flags.get("node-ip")) or addresses,
        origin,
    )


def add_own_node(facts: Facts, name: str, addresses: list[str], origin: Location) -> None:
    """A node that a file describes. Its Node object, where there is one, says more."""
    known = tuple(("InternalIP", str(a)) for a in map(parse_address, addresses) if a and not a.is_unspecified)
    if known:
        name = name or known[0][1]
        facts.nodes.setdefault(name, Node(name, known, origin))


def read_config_map(facts: Facts, manifest: Manifest) -> None:
    identity = (manifest.namespace, manifest.name)
    if identity == ("kube-system", "kubeadm-config"):
        origin = manifest.location.at("data", "ClusterConfiguration")
        for config, _ in embedded_documents(manifest.entries().get("ClusterConfiguration"), origin.file):
            if isinstance(config, dict):
                read_cluster_configuration(facts, Manifest(config, origin))
                facts.running.update(facts.components)
    elif identity == ("kube-system", "kube-proxy"):
        origin = manifest.location.at("data", "kubeconfig.conf")
        servers = kubeconfig_servers(manifest.entries().get("kubeconfig.conf"), origin.file)
        add_api_servers(facts, "kube-proxy", [(server, origin) for server, _ in servers])
        for route in kubeconfig_proxies(manifest.entries().get("kubeconfig.conf"), origin.file).values():
            facts.stated_routes[origin] = route
