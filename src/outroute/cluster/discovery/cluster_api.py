"""Facts from Cluster API's objects (v1beta1 and v1beta2), and the files that they put on machines."""

import base64
import zlib
from collections.abc import Iterable
from typing import Any

from outroute.cluster.discovery.kubeadm import learn_from_cluster_configuration, learn_from_node_configuration
from outroute.cluster.facts import Facts, Rank, add_destinations, add_domain, add_ranges, parse_version
from outroute.cluster.manifest import Manifest
from outroute.formats.untyped import dig, list_at, port_at, text_at

# By API group and kind, where the bootstrap configuration stands.
CONFIG_PATHS = {
    ("controlplane.cluster.x-k8s.io", "KubeadmControlPlane"): ("spec", "kubeadmConfigSpec"),
    ("controlplane.cluster.x-k8s.io", "KubeadmControlPlaneTemplate"): ("spec", "template", "spec", "kubeadmConfigSpec"),
    ("bootstrap.cluster.x-k8s.io", "KubeadmConfigTemplate"): ("spec", "template", "spec"),
    ("bootstrap.cluster.x-k8s.io", "KubeadmConfig"): ("spec",),
}
# Stand-ins that a machine replaces at first boot. As host names, every client's spelling can carry them.
LATE_ENDPOINT = "control-plane-endpoint.outroute.invalid"
LATE_ADDRESS = "machine-address.outroute.invalid"
_MAX_UNPACKED_BYTES = 1 << 22


def read_cluster_network(facts: Facts, manifest: Manifest) -> None:
    network = dig(manifest.data, "spec", "clusterNetwork")
    origin = manifest.location.at("spec", "clusterNetwork")
    add_ranges(facts.service_cidrs, dig(network, "services", "cidrBlocks"), origin.at("services", "cidrBlocks"))
    add_ranges(facts.pod_cidrs, dig(network, "pods", "cidrBlocks"), origin.at("pods", "cidrBlocks"))
    add_domain(facts.dns_domain, text_at(network, "serviceDomain"), origin.at("serviceDomain"))


def read_cluster(facts: Facts, manifest: Manifest) -> None:
    facts.installer.add("cluster-api", manifest.location)
    read_cluster_network(facts, manifest)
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


def machine_files(manifest: Manifest, manifests: Iterable[Manifest], facts: Facts) -> dict[str, str | None]:
    """A bootstrap configuration's files, as they are after first boot. None is one whose contents cannot be seen."""
    secrets = {m.name: m for m in manifests if m.kind == "Secret" and m.namespace == manifest.namespace}
    endpoint = facts.control_plane_endpoint.first
    files: dict[str, str | None] = {}
    for entry in list_at(manifest.data, *CONFIG_PATHS[manifest.group, manifest.kind], "files"):
        path, text = text_at(entry, "path"), _file_text(entry, secrets)
        if text is not None and dig(entry, "append") is True:
            text = (files.get(path) or "") + text
        if path:
            files[path] = text.replace(LATE_ENDPOINT, endpoint.host) if text and endpoint else text
    return files


def _file_text(entry: Any, secrets: dict[str, Manifest]) -> str | None:
    text: str | None = text_at(entry, "content")
    if reference := dig(entry, "contentFrom", "secret"):
        secret = secrets.get(text_at(reference, "name"))
        text = secret.entries().get(text_at(reference, "key")) if secret else None
    encoding = text_at(entry, "encoding")
    if text is None or not encoding:
        return text
    try:
        data = base64.b64decode(text)
        if "gzip" in encoding:
            data = zlib.decompressobj(wbits=31).decompress(data, _MAX_UNPACKED_BYTES)
    except (ValueError, zlib.error):
        return None
    return data.decode(errors="replace")
