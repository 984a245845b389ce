"""A container's environment, by the kubelet's rules (pkg/kubelet/kubelet_pods.go)."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Process, Setting
from outroute.cluster.record import Claim, claims_of
from outroute.cluster.workloads import Container, Workload
from outroute.formats.expansion import KUBELET, expand
from outroute.formats.untyped import dig, list_at, text_at
from outroute.location import Location
from outroute.programs.model import Form, Program

# ConfigMaps and Secrets by kind, namespace and name.
Store = Mapping[tuple[str, str, str], Manifest]


def container_processes(workload: Workload, store: Store) -> list[Process]:
    form = Form.STATIC_POD if workload.is_static else Form.POD
    processes = []
    claims = claims_of(workload)
    for container in workload.containers:
        environment = _Environment(container, workload.manifest.namespace, store)
        claim = claims.get(container.name, Claim())
        for name in environment.settings.keys() & {*claim.added, *claim.merged}:
            environment.settings[name] = replace(environment.settings[name], is_managed=True)
        processes.append(
            Process(
                workload.name,
                form,
                environment.settings,
                container.location,
                tuple(container.arguments),
                workload=workload,
                container=container,
                overridden=tuple(environment.overridden),
                unseen_sources=tuple(environment.unseen),
                program=workload.program_of(container),
            )
        )
    return processes


def container_settings(container: Container, namespace: str, store: Store) -> dict[str, Setting]:
    return _Environment(container, namespace, store).settings


def stored_setting(holder: Manifest, key: str, value: str) -> Setting:
    """A key of a ConfigMap or a Secret. The kubelet expands nothing in it."""
    is_secret = holder.kind == "Secret"
    section = "stringData" if is_secret and dig(holder.data, "stringData", key) is not None else "data"
    return Setting(value, holder.location.at(section, key), syntax="secret" if is_secret else "config-map")


class _Environment:
    """`envFrom`, then `env`; the last wins. A reference to a service variable stays as written."""

    def __init__(self, container: Container, namespace: str, store: Store) -> None:
        self.namespace, self.store = namespace, store
        self.settings: dict[str, Setting] = {}
        self.overridden: list[tuple[str, Setting]] = []
        self.unseen: list[str] = []
        for whole in self._taken_whole(container):
            self.overridden += [(name, old) for name, old in self.settings.items() if name in whole]
            self.settings |= whole
        for name, setting in self._assignments(container):
            if name in self.settings:
                self.overridden.append((name, self.settings[name]))
            self.settings[name] = setting

    def _taken_whole(self, container: Container) -> Iterator[dict[str, Setting]]:
        for source in list_at(container.data, "envFrom"):
            for kind, key in (("ConfigMap", "configMapRef"), ("Secret", "secretRef")):
                prefix, name = text_at(source, "prefix"), text_at(source, key, "name")
                if holder := self.store.get((kind, self.namespace, name)):
                    if prefix not in holder.as_variables:
                        pairs = holder.entries().items()
                        holder.as_variables[prefix] = {prefix + k: stored_setting(holder, k, v) for k, v in pairs}
                    yield holder.as_variables[prefix]
                elif name and not prefix:
                    self.unseen.append(f"{kind} {self.namespace}/{name}")

    def _assignments(self, container: Container) -> Iterator[tuple[str, Setting]]:
        for index, variable in enumerate(list_at(container.data, "env")):
            if not (name := text_at(variable, "name")):
                continue
            origin = container.location.at("env", index)
            if variable.get("valueFrom") is None:
                written = variable.get("value")
                yield name, self._literal("" if written is None else str(written), origin)
            elif setting := self._referenced(variable["valueFrom"], origin):
                yield name, setting

    def _referenced(self, value_from: Any, origin: Location) -> Setting | None:
        for kind, field in (("ConfigMap", "configMapKeyRef"), ("Secret", "secretKeyRef")):
            if holder := self.store.get((kind, self.namespace, text_at(value_from, field, "name"))):
                key = text_at(value_from, field, "key")
                if (value := holder.entries().get(key)) is not None:
                    return stored_setting(holder, key, value)
                if dig(value_from, field, "optional"):
                    return None
        pod_field = text_at(value_from, "fieldRef", "fieldPath")
        value = self.namespace if pod_field == "metadata.namespace" else None
        return Setting(value, origin, syntax="pod", pod_field=pod_field)

    def _literal(self, text: str, origin: Location) -> Setting:
        if "$" not in text:
            return Setting(text, origin, syntax="pod")
        awaited: list[str] = []

        def value_of(name: str) -> str | None:
            earlier = self.settings.get(name)
            if earlier and earlier.value is not None:
                awaited.extend(earlier.awaits)
                return earlier.value
            # A name that is not defined by now is a service variable, or stays as it is for good.
            if earlier or self.unseen or "_SERVICE_" in name or "_PORT" in name:
                awaited.append(name)
            return None

        value = expand(text, KUBELET, value_of)
        return Setting(value, origin, syntax="pod", written=text, awaits=tuple(awaited))


def config_of(program: Program, namespace: str, store: Store) -> Manifest | None:
    """The object from which a program takes its proxy. The ConfigMap counts only where there is no Secret."""
    name = program.config_object
    return store.get(("Secret", namespace, name)) or store.get(("ConfigMap", namespace, name))
