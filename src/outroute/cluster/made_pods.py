"""The pods that an operator will make for a custom resource, as a workload."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from outroute.cluster.calls.call import Call, Side
from outroute.cluster.effective.containers import Store, container_processes
from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Process
from outroute.cluster.workloads import Container, Workload
from outroute.formats.untyped import dig, list_at, mapping_at, text_at
from outroute.location import KeyPath
from outroute.programs.catalog import Catalog
from outroute.programs.model import MadePods, Program
from outroute.routing.variables import COMMON_VARIABLES, names_a_proxy


@dataclass(frozen=True, kw_only=True)
class MadeWorkload(Workload):
    """It has one container, whose variables are those in the resource's field for them."""

    maker: Program = field(repr=False)
    pods: MadePods = field(repr=False)

    @property
    def field_path(self) -> tuple[str, ...]:
        return tuple(self.pods.env.split("."))

    @cached_property
    def holder_path(self) -> KeyPath | None:
        """Of the mapping that has `env`. None where the resource does not list the container."""
        if not self.pods.container:
            return self.field_path[:-1]
        names = [text_at(item, "name") for item in list_at(self.manifest.data, *self.field_path)]
        return (*self.field_path, names.index(self.pods.container)) if self.pods.container in names else None

    @cached_property
    def template(self) -> dict[str, Any]:
        data = self.manifest.data
        holder = {} if self.holder_path is None else mapping_at(data, *self.holder_path)
        container: dict[str, Any] = {
            "name": self.pods.container or self.pods.program,
            "image": text_at(holder, "image") or text_at(data, "spec", "image"),
            **{key: holder[key] for key in ("env", "envFrom") if holder.get(key) is not None},
        }
        spec: dict[str, Any] = {"serviceAccountName": self.manifest.name, "containers": [container]}
        if self.pods.config_secret:
            name = text_at(data, "spec", "configSecret") or self.pods.config_secret.replace(
                "{name}", self.manifest.name
            )
            container["volumeMounts"] = [{"name": "config"}]
            spec["volumes"] = [{"name": "config", "secret": {"secretName": name}}]
        metadata = {key: mapping_at(data, "metadata", key) for key in ("labels", "annotations")}
        return {"metadata": metadata, "spec": spec}

    @cached_property
    def containers(self) -> list[Container]:
        return [Container(self.spec["containers"][0], self.manifest.location.at(*self.holder_path or ()))]

    def program_of(self, container: Container) -> Program | None:
        return self.catalog.named(self.pods.program)

    def opts_in(self, call: Call) -> bool:
        """Whether a plan sets the switch that makes this call follow the variables."""
        switch = call.own and call.own.switch
        return bool(switch and switch.subject == self.manifest.location.subject) and call.side is not Side.CLUSTER


def made_workloads(manifests: Sequence[Manifest], seen: Sequence[Workload], catalog: Catalog) -> Iterator[MadeWorkload]:
    """None for a resource whose real pods are among the sources."""
    made = [(m, *pair) for m in manifests if "." in m.group for pair in catalog.pods_made_for(m.group, m.kind)]
    owners = {
        (workload.manifest.namespace, text_at(owner, "kind"), text_at(owner, "name"))
        for workload in (seen if made else ())
        for owner in list_at(workload.manifest.data, "metadata", "ownerReferences")
    }
    for manifest, maker, pods in made:
        places = (manifest.namespace,) if not pods.cluster_scoped else {namespace for namespace, _, _ in owners}
        is_seen = any((namespace, manifest.kind, manifest.name) in owners for namespace in places)
        is_wanted = not pods.if_field or dig(manifest.data, *pods.if_field.split(".")) not in (None, False)
        if pods.env and pods.program and is_wanted and not is_seen:
            yield MadeWorkload(manifest, (), catalog, maker=maker, pods=pods)


def made_processes(workload: MadeWorkload, store: Store, others: Sequence[Process]) -> list[Process]:
    """Some operators hand their own proxy variables to a container that has none."""
    [process] = container_processes(workload, store)
    if not workload.pods.inherits or names_a_proxy(process.env):
        return [process]
    maker = next((other for other in others if other.program is workload.maker), None)
    if maker is None:
        return [replace(process, unseen_sources=(*process.unseen_sources, f"the pod of {workload.maker.name}"))]
    passed = {name: setting for name, setting in maker.settings.items() if name in COMMON_VARIABLES}
    return [replace(process, settings=passed | dict(process.settings))]
