"""Which cluster each object describes. Facts belong to one cluster, and never mix."""

from collections.abc import Sequence

from outroute.cluster.manifest import Manifest
from outroute.errors import InputError, suggest
from outroute.formats.untyped import text_at

# The cluster that ordinary objects live in, when it has no name of its own.
HOST = "management"

_CLUSTER_LABELS = ("cluster.x-k8s.io/cluster-name", "kops.k8s.io/cluster")
_HOST_FACTS = ("Node", "ServiceCIDR")


def select_cluster(manifests: Sequence[Manifest], wanted: str | None) -> list[Manifest]:
    """The objects that describe the wanted cluster, or the only one."""
    provisioned = [m for m in manifests if _is_provisioning(m) and m.kind == "Cluster"]
    configs = [m for m in manifests if m.kind == "ClusterConfiguration"]
    if not wanted and not provisioned and len(configs) < 2:
        return list(manifests)
    owners = _owners(manifests, provisioned)
    names = list(dict.fromkeys(filter(None, owners.values())))
    # Cluster API's objects live in another cluster, whose own facts must not reach theirs.
    has_host = any(m.group == "cluster.x-k8s.io" for m in provisioned) and any(map(_is_host_fact, manifests))
    names += [HOST] if has_host and HOST not in names else []
    if wanted is None and len(names) > 1:
        raise InputError(f"the sources describe {len(names)} clusters ({', '.join(names)}); pick one with --cluster")
    if wanted is not None and names and wanted not in names:
        raise InputError(f"the sources describe no cluster `{wanted}`: {suggest(wanted, names)}")
    chosen = wanted or next(iter(names), HOST)

    def belongs(manifest: Manifest) -> bool:
        if id(manifest) in owners:
            return owners[id(manifest)] == chosen or (owners[id(manifest)] is None and chosen != HOST)
        return not has_host or chosen == HOST

    return list(filter(belongs, manifests))


def _is_provisioning(manifest: Manifest) -> bool:
    return manifest.group.endswith(("cluster.x-k8s.io", "kops.k8s.io"))


def _is_host_fact(manifest: Manifest) -> bool:
    identity = (manifest.kind, manifest.namespace, manifest.name)
    return manifest.kind in _HOST_FACTS or identity in (
        ("Service", "default", "kubernetes"),
        ("ConfigMap", "kube-system", "kubeadm-config"),
    )


def _owners(manifests: Sequence[Manifest], clusters: Sequence[Manifest]) -> dict[int, str | None]:
    """By object, the cluster that it provisions; None where that is not told."""
    is_ambiguous = len({cluster.name for cluster in clusters}) < len({(c.namespace, c.name) for c in clusters})

    def title(namespace: str, name: str) -> str:
        return f"{namespace}/{name}" if is_ambiguous else name

    referenced = {}
    for manifest in filter(_is_provisioning, manifests):
        owner = manifest.name if manifest.kind == "Cluster" else text_at(manifest.data, "spec", "clusterName")
        for path in (
            ("controlPlaneRef",),
            ("infrastructureRef",),
            ("template", "spec", "bootstrap", "configRef"),
        ):
            if owner and (name := text_at(manifest.data, "spec", *path, "name")):
                referenced[manifest.namespace, text_at(manifest.data, "spec", *path, "kind"), name] = owner
    kubeadm_files = {
        manifest.location.file: text_at(manifest.data, "clusterName") or "kubernetes"
        for manifest in manifests
        if manifest.kind == "ClusterConfiguration"
    }
    owners: dict[int, str | None] = {}
    for manifest in manifests:
        if manifest.kind == "ClusterConfiguration":
            owners[id(manifest)] = text_at(manifest.data, "clusterName") or "kubernetes"
        elif manifest.group == "kubeadm.k8s.io":
            owners[id(manifest)] = kubeadm_files.get(manifest.location.file)
        elif _is_provisioning(manifest):
            clues = [
                manifest.name if manifest.kind == "Cluster" else "",
                *(text_at(manifest.labels, label) for label in _CLUSTER_LABELS),
                text_at(manifest.data, "spec", "clusterName"),
                referenced.get((manifest.namespace, manifest.kind, manifest.name), ""),
            ]
            owners[id(manifest)] = next((title(manifest.namespace, clue) for clue in clues if clue), None)
    return owners
