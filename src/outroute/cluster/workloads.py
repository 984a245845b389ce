"""The one walker of pod specs: whatever kind owns a pod, this is how its containers are reached."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from outroute.cluster.manifest import Manifest
from outroute.formats.untyped import dig, list_at, mapping_at, text_at, texts_at
from outroute.location import KeyPath, Location
from outroute.programs.catalog import BUILT_IN, Catalog
from outroute.programs.model import Form, Program

INJECT_ANNOTATION = "outroute.dev/inject"
CLIENT_ANNOTATION = "outroute.dev/client"
SIDECAR = "outroute-relay"

_SCHEDULED_TIME = re.compile(r"-[2-9]\d{7}$")  # A CronJob names its Jobs after the minutes since 1970.
_TEMPLATE: KeyPath = ("spec", "template")
TEMPLATE_PATHS: dict[str, KeyPath] = {
    "Pod": (),
    "PodTemplate": ("template",),
    "CronJob": ("spec", "jobTemplate", *_TEMPLATE),
    **dict.fromkeys(("Deployment", "DaemonSet", "StatefulSet", "ReplicaSet", "Job"), _TEMPLATE),
    **dict.fromkeys(("ReplicationController", "DeploymentConfig", "Rollout"), _TEMPLATE),
}


@dataclass(frozen=True)
class Container:
    data: dict[str, Any] = field(repr=False)
    location: Location  # Its path starts at the manifest's top.

    @property
    def name(self) -> str:
        return text_at(self.data, "name")

    @property
    def image(self) -> str:
        return text_at(self.data, "image")

    @property
    def is_init(self) -> bool:
        """Whether it runs to its end before the others start. A sidecar among the init containers does not."""
        return self.location.path[-2:-1] == ("initContainers",) and self.data.get("restartPolicy") != "Always"

    @cached_property
    def arguments(self) -> list[str]:
        return texts_at(self.data, "command") + texts_at(self.data, "args")


@dataclass(frozen=True)
class Workload:
    manifest: Manifest
    template_path: KeyPath
    catalog: Catalog = field(default=BUILT_IN, repr=False)

    @cached_property
    def template(self) -> dict[str, Any]:
        return mapping_at(self.manifest.data, *self.template_path)

    @property
    def spec(self) -> dict[str, Any]:
        return mapping_at(self.template, "spec")

    @property
    def labels(self) -> dict[str, Any]:
        return mapping_at(self.template, "metadata", "labels")

    @property
    def annotations(self) -> dict[str, Any]:
        return mapping_at(self.template, "metadata", "annotations")

    @property
    def opts_out(self) -> bool:
        return str(self.annotations.get(INJECT_ANNOTATION)).lower() == "false"

    @property
    def has_token(self) -> bool:
        return not self.is_static and self.spec.get("automountServiceAccountToken") is not False

    @cached_property
    def is_static(self) -> bool:
        """A static pod, as a file or as its mirror in the API."""
        if self.manifest.is_static_pod or "kubernetes.io/config.mirror" in self.annotations:
            return True
        is_bare = self.manifest.kind == "Pod" and not dig(self.template, "metadata", "ownerReferences")
        return is_bare and self.component is not None and self.component.form is Form.STATIC_POD

    @cached_property
    def containers(self) -> list[Container]:
        return list(self._containers())

    def _containers(self) -> Iterator[Container]:
        for group in ("initContainers", "containers"):
            for index, data in enumerate(list_at(self.spec, group)):
                if isinstance(data, dict):
                    yield Container(data, self.manifest.location.at(*self.template_path, "spec", group, index))

    def program_of(self, container: Container) -> Program | None:
        is_pod = self.manifest.kind == "Pod"
        named = self.catalog.components.get(container.name)
        # Distributions rename the control plane's images, but not its containers.
        if named and named.form is Form.STATIC_POD and is_pod and self.manifest.namespace == "kube-system":
            return named
        words = [container.name, *(word.rpartition("/")[2] for word in container.arguments[:3])]
        found = self.catalog.of_container(container.image, words)
        # A Deployment of kube-apiserver is somebody's hosted control plane, not this cluster's.
        return found if found and (is_pod or found.form is not Form.STATIC_POD) else None

    @cached_property
    def component(self) -> Program | None:
        """The component that this is, if any."""
        return next((p for p in map(self.program_of, self.containers) if p and p.is_component), None)

    @cached_property
    def name(self) -> str:
        """The name in reports: the component's for Kubernetes' own parts, else NAMESPACE/WORKLOAD."""
        if self.component and self.component.names_its_pods:
            return self.component.name
        return f"{self.manifest.namespace}/{self.owner}"

    @cached_property
    def controller(self) -> dict[str, Any] | None:
        """The reference to the object that made this one."""
        references = list_at(self.manifest.data, "metadata", "ownerReferences")
        return next((reference for reference in references if dig(reference, "controller")), None)

    @property
    def owner(self) -> str:
        """The name that people know it by: for a pod, that of its Deployment, CronJob or other maker."""
        kind, name = text_at(self.controller, "kind"), text_at(self.controller, "name")
        if kind == "Node":
            return self.manifest.name.removesuffix(f"-{name}")
        if not name or (self.manifest.kind != "Pod" and kind not in TEMPLATE_PATHS):
            return self.manifest.name.removesuffix("-")
        if kind == "Job":
            return _SCHEDULED_TIME.sub("", name)
        # A Deployment names its ReplicaSets after itself and the template's hash.
        digest = self.labels.get("pod-template-hash") or self.labels.get("rollouts-pod-template-hash")
        return name.removesuffix(f"-{digest}")


def workload_of(manifest: Manifest, catalog: Catalog = BUILT_IN) -> Workload | None:
    path = TEMPLATE_PATHS.get(manifest.kind)
    if path is None or not list_at(manifest.data, *path, "spec", "containers"):
        return None
    return Workload(manifest, path, catalog)
