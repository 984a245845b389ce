"""The one walker of pod specs: whatever kind owns a pod, this is how its containers are reached."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from outroute.cluster.components import COMPONENTS, Component, Form, component_of_image
from outroute.cluster.manifest import Manifest
from outroute.formats.untyped import dig, list_at, mapping_at, text_at, texts_at
from outroute.location import KeyPath, Location

INJECT_ANNOTATION = "outroute.dev/inject"
CLIENT_ANNOTATION = "outroute.dev/client"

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
    def arguments(self) -> list[str]:
        return texts_at(self.data, "command") + texts_at(self.data, "args")


@dataclass(frozen=True)
class Workload:
    manifest: Manifest
    template_path: KeyPath
    from_manifest_folder: bool = False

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
        if self.from_manifest_folder or "kubernetes.io/config.mirror" in self.annotations:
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

    @cached_property
    def component(self) -> Component | None:
        """The catalog's component that this is, if any."""
        is_pod = self.manifest.kind == "Pod"
        for container in self.containers:
            named = COMPONENTS.get(container.name)
            # Distributions rename the control plane's images, but not its containers.
            if named and named.form is Form.STATIC_POD and is_pod and self.manifest.namespace == "kube-system":
                return named
            found = component_of_image(container.image)
            # A Deployment of kube-apiserver is somebody's hosted control plane, not this cluster's.
            if found and (is_pod or found.form is not Form.STATIC_POD):
                return found
        return None

    @cached_property
    def name(self) -> str:
        """The name in reports: the component's for Kubernetes' own parts, else NAMESPACE/WORKLOAD."""
        if self.component and not self.component.cloud:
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


def workload_of(manifest: Manifest, *, from_manifest_folder: bool = False) -> Workload | None:
    path = TEMPLATE_PATHS.get(manifest.kind)
    if path is None or not list_at(manifest.data, *path, "spec", "containers"):
        return None
    return Workload(manifest, path, from_manifest_folder)
