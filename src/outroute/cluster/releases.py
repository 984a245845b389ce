"""The charts and overlays that a Flux HelmRelease or an Argo CD Application installs."""

from collections.abc import Iterator
from dataclasses import dataclass

from outroute.cluster.manifest import Manifest
from outroute.cluster.workloads import Workload
from outroute.formats.untyped import dig, list_at, mapping_at, text_at
from outroute.location import KeyPath

HELM_RELEASE, APPLICATION = ("helm.toolkit.fluxcd.io", "HelmRelease"), ("argoproj.io", "Application")
INSTANCE_LABEL = "app.kubernetes.io/instance"


@dataclass(frozen=True)
class Release:
    """One chart or overlay. Paths start at the top of the object."""

    name: str
    namespace: str  # Where its pods run.
    chart: str = ""
    values: KeyPath = ()  # A mapping, or a text that holds one. Empty if it takes no values.
    has_other_values: bool = False  # From files or objects, beneath those that are written here.
    parameters: tuple[str, ...] = ()  # The values that are set above them.
    patches: KeyPath = ()  # Empty if it takes no patches.
    is_remote: bool = False

    def owns(self, workload: Workload, manifest: Manifest) -> bool:
        """By the marks that charts, Helm, Flux and Argo CD leave."""
        own = workload.manifest
        notes = mapping_at(own.data, "metadata", "annotations")
        helm = (own.labels.get(INSTANCE_LABEL), own.labels.get("release"), notes.get("meta.helm.sh/release-name"))
        tracked = text_at(notes, "argocd.argoproj.io/tracking-id").partition(":")[0]
        is_named = self.name in helm or manifest.name in (own.labels.get("helm.toolkit.fluxcd.io/name"), tracked)
        return is_named and own.namespace == self.namespace and not workload.controller


def releases_of(manifest: Manifest) -> Iterator[Release]:
    if (manifest.group, manifest.kind) == HELM_RELEASE:
        yield flux_release(manifest)
    elif (manifest.group, manifest.kind) == APPLICATION:
        for path in argo_sources(manifest, ("spec",)):
            source = mapping_at(manifest.data, *path)
            # One with only a `ref` lends its files to the others, and a plugin does its own rendering.
            if source.keys() & {"chart", "path"} and "plugin" not in source:
                yield argo_release(manifest, path)


def flux_release(manifest: Manifest) -> Release:
    spec = mapping_at(manifest.data, "spec")
    target = text_at(spec, "targetNamespace")
    chart = text_at(spec, "chart", "spec", "chart") or text_at(spec, "chartRef", "name")
    return Release(
        text_at(spec, "releaseName") or f"{target}-{manifest.name}".removeprefix("-"),
        target or manifest.namespace,
        chart.rstrip("/").rpartition("/")[2],
        ("spec", "values"),
        has_other_values=bool(spec.get("valuesFrom") or dig(spec, "chart", "spec", "valuesFiles")),
        parameters=tuple(filter(None, (text_at(item, "targetPath") for item in list_at(spec, "valuesFrom")))),
        patches=("spec", "postRenderers"),
        is_remote="kubeConfig" in spec,
    )


def argo_sources(manifest: Manifest, spec: KeyPath) -> list[KeyPath]:
    several: list[KeyPath] = [(*spec, "sources", i) for i in range(len(list_at(manifest.data, *spec, "sources")))]
    return several or [(*spec, "source")]


def argo_release(manifest: Manifest, path: KeyPath) -> Release:
    source, destination = mapping_at(manifest.data, *path), mapping_at(manifest.data, "spec", "destination")
    helm, is_helm = mapping_at(source, "helm"), bool(source.keys() & {"chart", "helm"})
    # Argo CD reads `values` only where there is no `valuesObject`.
    key = "values" if text_at(helm, "values") and helm.get("valuesObject") is None else "valuesObject"
    place = text_at(destination, "server") or text_at(destination, "name")
    return Release(
        text_at(helm, "releaseName") or manifest.name,
        text_at(destination, "namespace") or "default",
        text_at(source, "chart").rpartition("/")[2],
        (*path, "helm", key) if is_helm else (),
        has_other_values=bool(helm.get("valueFiles")),
        parameters=tuple(text_at(item, "name") for item in list_at(helm, "parameters")),
        patches=(*path, "kustomize", "patches") if "kustomize" in source and not is_helm else (),
        is_remote=place != "in-cluster" and not place.startswith("https://kubernetes.default.svc"),
    )
