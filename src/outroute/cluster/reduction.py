"""Shrink a cluster's objects, one at a time, to what bears on a route.

A pod that its owner or a sibling already stands for is dropped. One whose settings differ stays.
"""

import marshal
from typing import Any

from outroute.cluster.activity import Activity
from outroute.cluster.manifest import Manifest
from outroute.cluster.workloads import Workload, workload_of
from outroute.errors import InputError
from outroute.formats.document import MAX_OBJECTS, TOO_DEEP, check_depth
from outroute.formats.untyped import dig, list_at, mapping_at, text_at, without
from outroute.location import Location

_CONTAINER_FIELDS = (
    *("name", "image", "command", "args", "env", "envFrom", "ports", "lifecycle", "restartPolicy"),
    *("livenessProbe", "readinessProbe", "startupProbe"),
)
# Controllers put these on each pod or revision, so they tell siblings apart without making them differ.
_SERIAL_LABELS = frozenset(
    {
        *("pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash", "pod-template-generation"),
        *("statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"),
        *("controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name"),
        *("batch.kubernetes.io/job-completion-index", "topology.kubernetes.io/zone", "topology.kubernetes.io/region"),
    }
)
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_NODE_STATUS = ("addresses", "daemonEndpoints", "nodeInfo")


class Reduction:
    def __init__(self) -> None:
        self._kept: list[Manifest] = []
        self._twins: dict[bytes, tuple[int, int]] = {}  # By fingerprint: the place in `_kept`, and the seniority.
        self.objects = self.pods = 0  # Seen, whether kept or not.
        self.activity = Activity()  # What the dropped objects and statuses tell.

    @property
    def manifests(self) -> list[Manifest]:
        return self._kept

    def add(self, manifest: Manifest) -> None:
        self.objects += 1
        self.pods += manifest.kind == "Pod"
        workload = workload_of(manifest)
        self.activity.add(manifest, workload)
        if not _is_history(manifest) and (place := self._place(manifest, workload)) is not None:
            manifest = Manifest(_trimmed(manifest), manifest.location)
            check_depth(manifest.data, manifest.location)
            self._kept[place : place + 1] = [manifest]

    def merge(self, other: "Reduction") -> None:
        if not self.objects:
            self._kept, self._twins = other._kept, other._twins
        else:
            for manifest in other.manifests:
                if (place := self._place(manifest, workload_of(manifest))) is not None:
                    self._kept[place : place + 1] = [manifest]
        self.objects += other.objects
        self.pods += other.pods
        self.activity.merge(other.activity)

    def _place(self, manifest: Manifest, workload: Workload | None) -> int | None:
        """Where the object goes: at the end, in the place of a junior twin, or nowhere."""
        end = len(self._kept)
        if end >= MAX_OBJECTS:
            message = f"brings the sources to over {MAX_OBJECTS:,} distinct objects; give fewer at a time"
            raise InputError(message, Location(manifest.location.file))
        if not workload:
            return end
        # The fix belongs in the object that people edit, so that one stands for the rest.
        seniority = 2 if not workload.controller else 0 if manifest.kind == "Pod" else 1
        fingerprint = _fingerprint(workload)
        place, senior = self._twins.get(fingerprint, (end, -1))
        if seniority > senior:
            self._twins[fingerprint] = (place, seniority)
            return place
        return end if seniority == 2 else None


def _is_history(manifest: Manifest) -> bool:
    """Events, Helm's stored releases and a Deployment's old revisions describe nothing that runs."""
    kind, data = manifest.kind, manifest.data
    if kind == "ReplicaSet":
        is_idle = dig(data, "spec", "replicas") == 0 and not dig(data, "status", "replicas")
        return is_idle and bool(dig(data, "metadata", "ownerReferences"))
    return kind in ("Event", "ControllerRevision") or (kind == "Secret" and data.get("type") == "helm.sh/release.v1")


def _fingerprint(workload: Workload) -> bytes:
    spec = workload.spec
    containers = [
        [list(map(container.get, _CONTAINER_FIELDS)) for container in list_at(spec, group) if type(container) is dict]
        for group in ("initContainers", "containers")
    ]
    parts = (
        workload.manifest.namespace,
        workload.owner,
        containers,
        spec.get("hostNetwork"),
        spec.get("automountServiceAccountToken"),
        spec.get("serviceAccountName") or "default",
        [label for label in workload.labels.items() if label[0] not in _SERIAL_LABELS],
        [note for note in workload.annotations.items() if note[0].startswith("outroute.dev/")],
    )
    try:
        return marshal.dumps(parts, 2)  # Later versions write equal values differently when they are shared.
    except ValueError:
        raise InputError(TOO_DEEP, workload.manifest.location) from None


def _trimmed(manifest: Manifest) -> dict[str, Any]:
    """Without the bulk that the API server and controllers add. Aliases may share parts, so none is changed."""
    data, kind = dict(manifest.data), manifest.kind
    if metadata := without(mapping_at(data, "metadata"), "managedFields"):
        data["metadata"] = metadata
        if _LAST_APPLIED in (annotations := mapping_at(metadata, "annotations")):
            metadata["annotations"] = without(annotations, _LAST_APPLIED)
    if kind == "Node":
        data["status"] = {key: dig(data, "status", key) for key in _NODE_STATUS}
    elif kind == "CustomResourceDefinition":
        data["spec"] = without(mapping_at(data, "spec"), "versions")
    elif kind == "EndpointSlice":
        data["endpoints"] = [{"addresses": dig(endpoint, "addresses")} for endpoint in list_at(data, "endpoints")]
    elif kind == "Endpoints":
        data["subsets"] = [
            {
                "ports": dig(subset, "ports"),
                "addresses": [{"ip": text_at(a, "ip")} for a in list_at(subset, "addresses")],
            }
            for subset in list_at(data, "subsets")
        ]
    elif kind in ("Application", "App") or workload_of(manifest):
        data.pop("status", None)
    return data
