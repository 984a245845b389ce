"""Cloud controllers and storage drivers. One that runs on each node asks only the metadata service."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from outroute.cluster.calls.call import Call
from outroute.cluster.calls.known import CLOUD_API, has_metadata_service, metadata_call
from outroute.cluster.facts import Facts, parse_version
from outroute.cluster.hooks import Hook
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process
from outroute.cluster.workloads import Container, Workload
from outroute.formats.untyped import text_at
from outroute.programs.images import repository_of, tag_of

_CSI_SIDECAR = re.compile(r"registrar|liveness-?probe|csi-(provisioner|attacher|resizer|snapshotter)|health-monitor")
_CLOUD_CONTROLLER = re.compile(r"cloud-controller-manager|cloud-provider-|cloud-node-manager")
_NOT_FOR_VOLUMES = ("elasticloadbalancing.", "kms.")


def _role(workload: Workload, container: Container) -> Literal["controller", "node", "volumes", ""]:
    """By its names, so that it also holds for providers that have no file. "" is any other container."""
    identity = f"{repository_of(container.image)} {container.name}"
    if _CSI_SIDECAR.search(identity):
        return ""
    if _CLOUD_CONTROLLER.search(identity) and "/csi/" not in identity:
        return "node" if "node-manager" in identity else "controller"
    if not ((workload.component and workload.component.cloud) or "csi" in identity + workload.name):
        return ""
    return "node" if "DaemonSet" in (workload.manifest.kind, text_at(workload.controller, "kind")) else "volumes"


def provider_metadata_calls(process: Process, facts: Facts) -> Iterator[Call]:
    workload, container = process.workload, process.container
    if workload and container and _role(workload, container) in ("controller", "node") and has_metadata_service(facts):
        is_helper = "initContainers" in container.location.path or "rbac-proxy" in container.image + container.name
        # From 1.28, OpenStack's programs do not use the proxy for it.
        is_openstack = process.program is not None and process.program.cloud == "openstack"
        asks_directly = is_openstack and (parse_version(tag_of(container.image)) or (0, 0)) >= (1, 28)
        yield replace(metadata_call(), is_optional=is_helper or asks_directly)


def _calls(process: Process, calls: list[Call], inventory: Inventory) -> list[Call]:
    role = _role(process.workload, process.container) if process.workload and process.container else "controller"
    if role == "node":
        return [call for call in calls if call.purpose != CLOUD_API]
    return [call for call in calls if role == "controller" or not call.label.startswith(_NOT_FOR_VOLUMES)]


HOOK = Hook(calls=_calls)
