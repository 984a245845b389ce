"""The proxy settings in a chart's values: of a HelmRelease, an Argo CD Application, a HelmChart or a values file."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from outroute.cluster.effective.described_pods import described_pod, variable_blocks, variables_of, with_settings
from outroute.cluster.manifest import FILES_GROUP, Manifest, embedded_documents
from outroute.cluster.process import Process, Setting
from outroute.cluster.proxy_values import holds_a_proxy
from outroute.cluster.releases import argo_release, argo_sources, flux_release
from outroute.cluster.workloads import Container, Workload
from outroute.formats.command_line import comma_list
from outroute.formats.untyped import dig, list_at, mapping_at, merged, text_at
from outroute.location import KeyPath, Location
from outroute.programs.model import Chart, Program

if TYPE_CHECKING:
    from outroute.cluster.inventory import Inventory

RELEASE_KINDS = ("HelmRelease", "Application", "ApplicationSet", "HelmChart", "HelmChartConfig", "HelmValues")


@dataclass(frozen=True)
class _Layer:
    """One source of values."""

    values: dict[str, Any]
    origin: Location
    is_text: bool = False  # They stand inside one string, so their own keys lead nowhere in the object.

    def at(self, path: KeyPath) -> Location:
        return self.origin if self.is_text else self.origin.at(*path)


@dataclass(frozen=True)
class _ReleaseValues:
    name: str
    namespace: str
    chart: str
    layers: list[_Layer]  # The later win.
    unseen: list[str]  # Sources of values that could not be read.

    @property
    def values(self) -> dict[str, Any]:
        return merged(*(layer.values for layer in self.layers))

    def layer_of(self, path: KeyPath) -> _Layer:
        return next((layer for layer in reversed(self.layers) if dig(layer.values, *path) is not None), self.layers[0])


def release_processes(inventory: "Inventory") -> Iterator[Process]:
    running = {process.program.name for process in inventory.processes if process.program}
    for manifest in (manifest for kind in RELEASE_KINDS for manifest in inventory.by_kind.get(kind, ())):
        for release in _releases(manifest, inventory):
            # A workload among the sources shows more than the values that it was made from.
            if any(_is_made_by(workload, release) for workload in inventory.workloads):
                continue
            yield from (
                p for p in _processes(manifest, release, inventory) if not (p.program and p.program.name in running)
            )


def _is_made_by(workload: Workload, release: _ReleaseValues) -> bool:
    labels = workload.manifest.labels
    names = (
        workload.manifest.name,
        labels.get("app.kubernetes.io/instance"),
        labels.get("helm.toolkit.fluxcd.io/name"),
    )
    return release.name in names and workload.manifest.namespace == release.namespace


def _processes(manifest: Manifest, release: _ReleaseValues, inventory: "Inventory") -> Iterator[Process]:
    values, known = release.values, inventory.catalog.of_chart(release.chart)

    def pod(name: str, settings: dict[str, Setting], unseen: list[str], program: Program | None = None) -> Process:
        where = next((setting.origin for setting in settings.values()), manifest.location)
        containers = [Container({"name": name}, where)]
        [process] = described_pod(manifest, release.namespace, name, containers, inventory.catalog, {}, program)
        return with_settings(process, settings, unseen)

    def variables(path: KeyPath) -> dict[str, Setting]:
        layer = release.layer_of(path)
        settings = variables_of(dig(values, *path), layer.origin.at(*path), release.namespace, inventory.store)
        return {n: replace(s, origin=layer.origin) if layer.is_text else s for n, s in settings.items()}

    read = {_keys(dotted) for _, chart in known for dotted in (chart.env, *chart.other_env) if dotted}
    others = [path for path, _ in variable_blocks(values) if path not in read]
    by_program = [
        (
            program,
            _own_values(release, chart)
            | {n: s for p in (*chart.other_env, chart.env) if p for n, s in variables(_keys(p)).items()},
        )
        for program, chart in known
    ]
    # A value that no program's file names may still reach them.
    is_understood = not others and (any(settings for _, settings in by_program) or not holds_a_proxy(values))
    the_values = f"the values of {manifest.location.subject}"
    unseen = release.unseen if is_understood and not _takes_more(values) else [*release.unseen, the_values]
    for program, settings in by_program:
        name = release.name if len(known) == 1 else program.name
        yield pod(name, settings, unseen, program)
    for path in others:
        parts = [key for key in path[:-1] if isinstance(key, str) and key != "global"]
        # A list that is not beside the proxy may come from a `global` block, or from the chart itself.
        settings = variables(path)
        elsewhere = [the_values] if len(others) > 1 and len(settings) < 2 else []
        yield pod("-".join([release.name, *parts[-1:]]), settings, [*release.unseen, *elsewhere])


def _takes_more(values: Any) -> bool:
    """Whether a value such as `envFrom` or `extraEnvVarsSecret` brings in variables."""
    return any(
        (value and any(part in str(key).lower() for part in ("envfrom", "envvarscm", "envvarssecret", "envvaluefrom")))
        or _takes_more(value)
        for key, value in mapping_at(values).items()
    )


def _keys(dotted: str) -> KeyPath:
    return tuple(dotted.split("."))


def _own_values(release: _ReleaseValues, chart: Chart) -> dict[str, Setting]:
    """The variables that a chart makes from values of its own. Without a list, it has a default that is unknown."""
    values = release.values
    settings: dict[str, Setting] = {}
    if chart.switch and not dig(values, *_keys(chart.switch)):
        return {}
    for name, dotted in (
        ("HTTP_PROXY", chart.http_proxy),
        ("HTTPS_PROXY", chart.https_proxy),
        ("NO_PROXY", chart.no_proxy),
    ):
        path = _keys(dotted)
        text = ",".join(comma_list(dig(values, *path))) if dotted else ""
        if text or (name == "NO_PROXY" and settings):
            setting = Setting(text or None, release.layer_of(path).at(path), syntax="field", written_name=str(path[-1]))
            settings |= {name: setting, name.lower(): setting}
    return settings


def _layers(manifest: Manifest, *path: str | int) -> list[_Layer]:
    held, origin = dig(manifest.data, *path), manifest.location.at(*path)
    if isinstance(held, str):
        return [_Layer(mapping_at(data), origin, is_text=True) for data, _ in embedded_documents(held, origin.file)]
    return [_Layer(held, origin)] if isinstance(held, dict) else []


def _releases(manifest: Manifest, inventory: "Inventory") -> Iterator[_ReleaseValues]:
    data, none = manifest.data, [_Layer({}, manifest.location)]
    namespace = text_at(data, "spec", "targetNamespace") or manifest.namespace
    match manifest.group, manifest.kind:
        case "helm.toolkit.fluxcd.io", "HelmRelease":
            layers, unseen = _flux_layers(manifest, inventory)
            if "postRenderers" in mapping_at(data, "spec"):
                unseen.append(f"the postRenderers of {manifest.location.subject}")
            if dig(data, "spec", "chart", "spec", "valuesFiles"):
                unseen.append(f"the valuesFiles of {manifest.location.subject}")
            yield _ReleaseValues(manifest.name, namespace, flux_release(manifest).chart, none + layers, unseen)
        case "argoproj.io", "Application" | "ApplicationSet":
            yield from _argo_releases(manifest, ("spec", "template", "spec") if "Set" in manifest.kind else ("spec",))
        case "helm.cattle.io", "HelmChart" | "HelmChartConfig":
            layers = _layers(manifest, "spec", "valuesContent") + _layers(manifest, "spec", "values")
            has_others = {"set", "valuesSecrets"} & mapping_at(data, "spec").keys()
            unseen = [f"the other values of {manifest.location.subject}"] if has_others else []
            yield _ReleaseValues(
                manifest.name, namespace, text_at(data, "spec", "chart").rpartition("/")[2], none + layers, unseen
            )
        case group, "HelmValues" if group == FILES_GROUP:
            folder, file = posixpath.split(manifest.location.file)
            name = file.rpartition(".")[0].replace("values", "").strip("-_.") or posixpath.basename(folder) or "chart"
            yield _ReleaseValues(name, "values", "", _layers(manifest), [])


def _flux_layers(manifest: Manifest, inventory: "Inventory") -> tuple[list[_Layer], list[str]]:
    """Flux lays `values` over `valuesFrom`, and a value with a `targetPath` over both."""
    layers, targeted, unseen = [], [], []
    for source in list_at(manifest.data, "spec", "valuesFrom"):
        kind, name, key = (
            text_at(source, "kind"),
            text_at(source, "name"),
            text_at(source, "valuesKey") or "values.yaml",
        )
        holder = inventory.store.get((kind, manifest.namespace, name))
        if holder is None:
            unseen.append(f"{kind} {manifest.namespace}/{name}")
            continue
        text, origin = holder.entries().get(key), holder.location.at("data", key)
        if target := text_at(source, "targetPath"):
            targeted.append(_Layer(_nested(target, text), origin, is_text=True))
        else:
            layers += [
                _Layer(mapping_at(data), origin, is_text=True) for data, _ in embedded_documents(text, origin.file)
            ]
    return [*layers, *_layers(manifest, "spec", "values"), *targeted], unseen


def _nested(dotted: str, value: Any) -> Any:
    for key in reversed(dotted.split(".")[:64]):
        value = {key: value}
    return value


def _argo_releases(manifest: Manifest, top: KeyPath) -> Iterator[_ReleaseValues]:
    namespace = text_at(manifest.data, *top, "destination", "namespace") or manifest.namespace
    for path in argo_sources(manifest, top):
        source = mapping_at(manifest.data, *path)
        if not source.keys() & {"helm", "chart"}:
            continue
        release = argo_release(manifest, path)
        layers = _layers(manifest, *release.values)
        unseen = [f"the valueFiles of {manifest.location.subject}"] if release.has_other_values else []
        for index, parameter in enumerate(list_at(source, "helm", "parameters")):
            name, origin = text_at(parameter, "name"), manifest.location.at(*path, "helm", "parameters", index)
            if "[" in name:
                unseen.append(f"the parameters of {manifest.location.subject}")
            else:
                layers.append(_Layer(_nested(name, text_at(parameter, "value").replace("\\,", ",")), origin, True))
        yield _ReleaseValues(release.name, namespace, release.chart, [_Layer({}, manifest.location), *layers], unseen)
