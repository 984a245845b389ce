"""What the controller wants the cluster to hold, and the writes that would get it there."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from outroute.formats.untyped import dig, mapping_at
from outroute.operator.core.observed import MANAGED_LABEL, WHOLE, Observed
from outroute.operator.core.resources import CONFIG_MAP, SECRET, Key, Object, Resource

HOLDERS: dict[str, Resource] = {"Secret": SECRET, "ConfigMap": CONFIG_MAP}


@dataclass(frozen=True)
class Event:
    policy: Object = field(repr=False)
    type: Literal["Normal", "Warning"]
    reason: str
    message: str


@dataclass
class Wanted:
    # Each as it is to be stored. One that exists carries the resourceVersion that it was made from.
    objects: dict[Key, Object] = field(default_factory=dict, repr=False)
    kept: set[Key] = field(default_factory=set)  # To be left as they are, if they exist.
    authors: dict[Key, str] = field(default_factory=dict)  # The policy that each object comes from.
    statuses: dict[str, Object] = field(default_factory=dict)  # By policy.
    events: dict[str, list[Event]] = field(default_factory=dict)  # By policy; due once its status is written.
    restarts: dict[Key, str] = field(default_factory=dict)  # Workloads, with the digest of their new settings.

    def add(self, data: Object, author: str) -> None:
        key = Key.of(data)
        self.objects[key], self.authors[key] = data, author


@dataclass(frozen=True)
class Write:
    verb: Literal["create", "update", "delete"]
    key: Key
    data: Object = field(repr=False)


def owned(data: Object, owner: Object, existing: Object | None) -> Object:
    """An object that is wholly the operator's, laid over the labels and annotations that others have given it."""
    old, new = mapping_at(existing, "metadata"), data["metadata"]
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | {k: owner["metadata"][k] for k in ("name", "uid")}
    labels = mapping_at(old, "labels") | mapping_at(new, "labels") | {MANAGED_LABEL: WHOLE}
    annotations = mapping_at(old, "annotations") | mapping_at(new, "annotations")
    metadata = old | new | {"labels": labels, "ownerReferences": [reference]}
    return data | {"metadata": metadata | ({"annotations": annotations} if annotations else {})}


def writes_for(wanted: Wanted, observed: Observed) -> Iterator[Write]:
    """None at all once the cluster is as wanted."""
    for key, data in sorted(wanted.objects.items()):
        if not dig(data, "metadata", "resourceVersion"):
            yield Write("create", key, data)
        elif _stored_form(data) != _stored_form(observed.get(HOLDERS[key.kind], key.namespace, key.name) or {}):
            yield Write("update", key, data)
    if not observed.forbidden_reads:
        for key, data in sorted(observed.managed.items()):
            if key not in wanted.objects and key not in wanted.kept and not dig(data, "metadata", "deletionTimestamp"):
                yield Write("delete", key, data)


def _stored_form(data: Mapping[str, object]) -> list[object]:
    metadata = mapping_at(data, "metadata")
    return [
        mapping_at(data, "data"),
        mapping_at(data, "binaryData"),
        *(metadata.get(key) or None for key in ("labels", "annotations", "ownerReferences")),
    ]
