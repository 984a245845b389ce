"""The objects in which Flux, Argo CD and other add-ons are told where to call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from outroute.cluster.calls.call import Call
from outroute.cluster.calls.named import call_from_pod
from outroute.cluster.facts import Facts
from outroute.cluster.images import registry_of
from outroute.cluster.manifest import Manifest
from outroute.formats.untyped import dig, list_at, text_at
from outroute.location import KeyPath
from outroute.routing.destination import Destination

_EACH = "*"  # In a path, every item of a list.
_ARTIFACT = "status.artifact.url"
_KAPP_FETCHES = ("git.url", "http.url", "helmChart.repository.url", "image.url", "imgpkgBundle.image")
_IMAGE_FIELDS = (("image", "url"), ("imgpkgBundle", "image"))


@dataclass(frozen=True)
class UrlSource:
    """A kind of object that tells a program where to call."""

    program: str
    purpose: str
    group: str
    kind: str
    plural: str
    paths: tuple[str, ...]
    namespaced: bool = True


_flux = partial(UrlSource, group="source.toolkit.fluxcd.io")
_flux_fetch = partial(_flux, "source-controller", "source fetches", paths=("spec.url",))
_flux_artifact = partial(_flux, purpose="artifact downloads", paths=(_ARTIFACT,))
_acme = partial(UrlSource, "cert-manager-controller", "ACME", "cert-manager.io", paths=("spec.acme.server",))
_kapp = partial(UrlSource, "kapp-controller", "fetches")
URL_SOURCES = (
    _flux_fetch(kind="GitRepository", plural="gitrepositories"),
    _flux_fetch(kind="HelmRepository", plural="helmrepositories"),
    _flux_fetch(kind="OCIRepository", plural="ocirepositories"),
    _flux_artifact("kustomize-controller", kind="GitRepository", plural="gitrepositories"),
    _flux_artifact("kustomize-controller", kind="OCIRepository", plural="ocirepositories"),
    _flux_artifact("helm-controller", kind="HelmChart", plural="helmcharts"),
    _acme("Issuer", "issuers"),
    _acme("ClusterIssuer", "clusterissuers", namespaced=False),
    UrlSource(
        "argocd-repo-server",
        "source fetches",
        "argoproj.io",
        "Application",
        "applications",
        ("spec.source.repoURL", "spec.sources.*.repoURL"),
    ),
    UrlSource(
        "velero",
        "backup storage",
        "velero.io",
        "BackupStorageLocation",
        "backupstoragelocations",
        ("spec.config.s3Url",),
    ),
    _kapp("kappctrl.k14s.io", "App", "apps", tuple(f"spec.fetch.*.{field}" for field in _KAPP_FETCHES)),
    _kapp(
        "packaging.carvel.dev",
        "PackageRepository",
        "packagerepositories",
        tuple(f"spec.fetch.{field}" for field in _KAPP_FETCHES),
    ),
)
KINDS = frozenset(source.kind for source in URL_SOURCES)
PROGRAMS = frozenset(source.program for source in URL_SOURCES)


def calls_from_objects(program: str, objects: Sequence[Manifest], facts: Facts) -> Iterator[Call]:
    """`objects` are those of `KINDS`."""
    for source in (source for source in URL_SOURCES if source.program == program):
        for manifest in (manifest for manifest in objects if manifest.kind == source.kind):
            # A Flux source with a proxy of its own does not go by the variables.
            if program == "source-controller" and dig(manifest.data, "spec", "proxySecretRef"):
                continue
            for path in (path for pattern in source.paths for path in _paths(manifest, pattern)):
                if destination := _destination(manifest, path):
                    call = call_from_pod(destination, source.purpose, facts, manifest.location.at(*path))
                    yield replace(call, symptom=f"the {manifest.kind} never becomes ready")


def _paths(manifest: Manifest, pattern: str) -> list[KeyPath]:
    before, each, after = pattern.partition(f".{_EACH}.")
    head = before.split(".")
    if not each:
        return [tuple(head)]
    return [(*head, index, *after.split(".")) for index in range(len(list_at(manifest.data, *head)))]


def _destination(manifest: Manifest, path: KeyPath) -> Destination | None:
    text = text_at(manifest.data, *path)
    if path[-2:] in _IMAGE_FIELDS:
        return registry_of(text)
    return Destination.parse_or_none(text.replace("oci://", "https://")) if "://" in text else None
