"""Which cluster each object describes. Facts belong to one cluster, and never mix.

Provisioning objects (Cluster API, kops, kubeadm's files) describe a cluster by name. Ordinary objects
live in the *host*, which may be one of those or another: the one that manages them.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from outroute.cluster.manifest import Manifest, embedded_documents
from outroute.cluster.tree import Tree
from outroute.errors import InputError, suggest
from outroute.formats.untyped import dig, list_at, text_at
from outroute.location import Location

# The host, when nothing shows it to be one of the described clusters.
HOST = "management"

_CLUSTER_API = "cluster.x-k8s.io"
_NAME_KEYS = (f"{_CLUSTER_API}/cluster-name", "kops.k8s.io/cluster")
_KUBEADM_DEFAULT_NAME = "kubernetes"
_API_SERVICE = ("Service", "default", "kubernetes")
_KUBEADM_CONFIG = ("ConfigMap", "kube-system", "kubeadm-config")
_ONE_OF_A_KIND = (_API_SERVICE, _KUBEADM_CONFIG)
_REFERENCES = (("controlPlaneRef",), ("infrastructureRef",), ("template", "spec", "bootstrap", "configRef"))


class SeveralClusters(InputError):
    def __init__(self, names: list[str]) -> None:
        super().__init__(f"the sources describe {len(names)} clusters ({', '.join(names)}); pick one with --cluster")
        self.names = names


def select_cluster(manifests: Sequence[Manifest], wanted: str | None) -> list[Manifest]:
    """The objects that describe the wanted cluster, or the only one."""
    provisioning = [m for m in manifests if m.group.endswith((_CLUSTER_API, "kops.k8s.io", "kubeadm.k8s.io"))]
    host_facts = [m for m in manifests if _is_host_fact(m)]
    _refuse_two_hosts(host_facts)
    owners = _kubeadm_owners(provisioning) | _provisioned_owners(provisioning)
    # A control plane without its Cluster still describes one.
    if not any(owners.values()):
        owners |= {id(m): m.name for m in provisioning if m.kind.endswith("ControlPlane")}
    names = list(dict.fromkeys(filter(None, owners.values())))
    host = _host_name(host_facts, provisioning, names) if host_facts else None
    chosen = _choose(list(dict.fromkeys([*names, host] if host else names)), wanted)
    files = {name for m in provisioning if owners[id(m)] == chosen for name in bootstrap_secrets(m)}

    def belongs(manifest: Manifest) -> bool:
        if id(manifest) not in owners:
            return host in (None, chosen) or (
                manifest.kind == "Secret" and (manifest.namespace, manifest.name) in files
            )
        if owner := owners[id(manifest)]:
            return owner == chosen
        # Of several clusters, none may claim an object that names none. A template holds no facts, and is shared.
        is_shared = manifest.kind.endswith(("Template", "ClusterClass"))
        return not names or (chosen in names and (len(names) == 1 or is_shared))

    return list(filter(belongs, manifests))


def check_one_cluster(trees: Sequence[Tree]) -> None:
    """Nodes that trust different certificate authorities belong to different clusters."""
    path = "/etc/kubernetes/kubelet.conf"
    _refuse_unlike(
        (text_at(config, "clusters", 0, "cluster", "certificate-authority-data"), tree.locate(path))
        for tree in (trees if len(trees) > 1 else ())
        for config, _ in embedded_documents(tree.read(path), path)
    )


def bootstrap_secrets(manifest: Manifest) -> list[tuple[str, str]]:
    """The Secrets, by namespace and name, that a Cluster API object takes files from."""
    return [
        (manifest.namespace, name)
        for path in (("spec",), ("spec", "kubeadmConfigSpec"), ("spec", "template", "spec"))
        for file in list_at(manifest.data, *path, "files")
        if (name := text_at(file, "contentFrom", "secret", "name"))
    ]


def _choose(names: list[str], wanted: str | None) -> str | None:
    if wanted is None and len(names) > 1:
        raise SeveralClusters(names)
    if wanted is None or not names:
        return next(iter(names), None)
    # A name needs its namespace only where two clusters share it.
    matches = [name for name in names if wanted in (name, name.partition("/")[2]) or wanted.partition("/")[2] == name]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"the sources describe several clusters called `{wanted}`: choose from {', '.join(matches)}")
    fix = "leave out --cluster" if names == [HOST] else suggest(wanted, names)
    raise InputError(f"the sources describe no cluster `{wanted}`: {fix}")


def _identity(manifest: Manifest) -> tuple[str, str, str]:
    return manifest.kind, manifest.namespace, manifest.name


def _is_host_fact(manifest: Manifest) -> bool:
    kind = manifest.kind
    if kind == "Pod":
        return manifest.namespace == "kube-system" and manifest.name.startswith(("kube-apiserver", "kube-controller"))
    if kind in ("Endpoints", "EndpointSlice"):
        return (manifest.namespace, manifest.name) == _API_SERVICE[1:]
    is_singular = _identity(manifest) in (*_ONE_OF_A_KIND, ("ConfigMap", "kube-system", "kube-proxy"))
    return is_singular or (kind, manifest.group) in (("Node", ""), ("ServiceCIDR", "networking.k8s.io"))


def _stored_configuration(manifest: Manifest) -> Any:
    documents = embedded_documents(manifest.entries().get("ClusterConfiguration"), manifest.location.file)
    return documents[0][0] if documents else None


def _refuse_two_hosts(host_facts: Sequence[Manifest]) -> None:
    """Ordinary objects do not say which cluster they are from, so --cluster could not part two dumps."""
    for identity in _ONE_OF_A_KIND:
        copies = [manifest for manifest in host_facts if _identity(manifest) == identity]
        for path in (("metadata", "uid"), ("spec", "clusterIP")):
            _refuse_unlike((text_at(copy.data, *path), copy.location) for copy in copies)
        if identity == _KUBEADM_CONFIG and len(copies) > 1:
            for key in ("clusterName", "controlPlaneEndpoint"):
                _refuse_unlike((text_at(_stored_configuration(copy), key), copy.location) for copy in copies)


def _refuse_unlike(marks: Iterable[tuple[str, Location]]) -> None:
    places = list({mark: location for mark, location in marks if mark}.values())
    if len(places) > 1:
        message = f"is from another cluster than {places[0].place}; give the sources of one cluster at a time"
        raise InputError(message, places[1])


def _host_name(host_facts: Sequence[Manifest], provisioning: Sequence[Manifest], names: Sequence[str]) -> str:
    stored = [_stored_configuration(m) for m in host_facts if _identity(m) == _KUBEADM_CONFIG]
    own_names = [text_at(config, "clusterName") for config in stored]
    for node in (manifest for manifest in host_facts if manifest.kind == "Node"):
        name = text_at(node.data, "metadata", "annotations", _NAME_KEYS[0])
        namespace = text_at(node.data, "metadata", "annotations", f"{_CLUSTER_API}/cluster-namespace")
        own_names += [name, f"{namespace}/{name}"] if name else []
    if known := next((name for name in own_names if name in names), None):
        return known
    telling = next((name for name in own_names if name not in ("", _KUBEADM_DEFAULT_NAME)), None)
    if not names:
        return telling or next(filter(None, own_names), HOST)
    # One kops or kubeadm description goes with the objects beside it, unless they say that they are another's.
    groups = {manifest.group for manifest in provisioning}
    is_other = (
        any(group.endswith(_CLUSTER_API) for group in groups)
        or (stored and "kops.k8s.io" in groups)
        or (telling and names != [_KUBEADM_DEFAULT_NAME])
    )
    return names[0] if len(names) == 1 and not is_other else HOST


def _kubeadm_owners(provisioning: Sequence[Manifest]) -> dict[int, str | None]:
    """Most clusters keep kubeadm's default name, so those that differ in their addresses go by their files."""
    configs = [m for m in provisioning if (m.group, m.kind) == ("kubeadm.k8s.io", "ClusterConfiguration")]
    variants: dict[str, dict[tuple[str, ...], str]] = {}
    keys = {}
    for config in configs:
        name = text_at(config.data, "clusterName") or _KUBEADM_DEFAULT_NAME
        paths = (("controlPlaneEndpoint",), ("networking", "serviceSubnet"), ("networking", "podSubnet"))
        addresses = tuple(text_at(config.data, *path) for path in paths)
        is_alone = sum(other.location.file == config.location.file for other in configs) == 1
        variants.setdefault(name, {}).setdefault(addresses, config.location.file if is_alone else config.location.place)
        keys[id(config)] = name, addresses
    owners: dict[int, str | None] = {
        key: name if len(variants[name]) == 1 else variants[name][addresses] for key, (name, addresses) in keys.items()
    }
    by_file = {config.location.file: owners[id(config)] for config in configs}
    return {id(m): by_file.get(m.location.file) for m in provisioning if m.group == "kubeadm.k8s.io"} | owners


def _provisioned_owners(provisioning: Sequence[Manifest]) -> dict[int, str | None]:
    """By Cluster API or kops object, the cluster that it provisions; None where that is not told."""
    objects = [manifest for manifest in provisioning if manifest.group != "kubeadm.k8s.io"]
    clusters = [manifest for manifest in objects if manifest.kind == "Cluster"]
    is_ambiguous = len({cluster.name for cluster in clusters}) < len({(c.namespace, c.name) for c in clusters})
    referenced = {
        (text_at(m.data, "spec", *path, "kind"), m.namespace, text_at(m.data, "spec", *path, "name")): owner
        for m in objects
        if (owner := _stated_owner(m))
        for path in _REFERENCES
    }
    by_file: dict[str, list[str]] = {}
    for cluster in clusters:
        by_file.setdefault(cluster.location.file, []).append(cluster.name)
    control_planes = sum(manifest.kind.endswith("ControlPlane") for manifest in objects)

    def owner_of(manifest: Manifest) -> str | None:
        name = _stated_owner(manifest) or referenced.get(_identity(manifest))
        if not name and manifest.kind.endswith("ControlPlane") and control_planes > 1:
            name = manifest.name  # Each is another cluster's, though its Cluster is not here.
        if not name and len(beside := by_file.get(manifest.location.file, [])) == 1:
            name = beside[0]
        return name and (f"{manifest.namespace}/{name}" if is_ambiguous else name)

    return {id(manifest): owner_of(manifest) for manifest in objects}


def _stated_owner(manifest: Manifest) -> str:
    references = list_at(manifest.data, "metadata", "ownerReferences")
    clues = (
        manifest.name if manifest.kind == "Cluster" else "",
        *(text_at(manifest.labels, key) for key in _NAME_KEYS),
        text_at(manifest.data, "spec", "clusterName"),
        *(text_at(reference, "name") for reference in references if dig(reference, "kind") == "Cluster"),
    )
    return next(filter(None, clues), "")
