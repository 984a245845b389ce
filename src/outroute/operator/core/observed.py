"""What the operator has seen of the cluster at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from outroute.formats.untyped import mapping_at
from outroute.operator.core.resources import CONFIG_MAP, NAMESPACE, POD, SECRET, Key, Object, Query, Resource
from outroute.operator.core.slimming import PodShape

# On all that the operator maintains. It never changes or deletes an object that lacks it, but for one:
# kapp-controller's configuration, in which it owns only some keys.
MANAGED_LABEL = "outroute.dev/managed"
WHOLE, SOME_KEYS = "object", "keys"


@dataclass(frozen=True)
class Observed:
    # By query, then by namespace/name, the objects as `slim` leaves them.
    found: Mapping[Query, Mapping[str, Any]] = field(default_factory=dict)
    # What the API server refuses to show. While there is any, absence proves nothing.
    forbidden_reads: tuple[str, ...] = ()

    def all(self, *resources: Resource) -> list[Any]:
        """In an order that does not depend on when they were seen, so that all replicas agree."""
        return [item for resource in resources for _, item in sorted(self._merged(resource).items())]

    def get(self, resource: Resource, namespace: str, name: str) -> Object | None:
        key = f"{namespace}/{name}"
        holders = (items for query, items in self.found.items() if query.resource == resource and key in items)
        return max((items[key] for items in holders), key=_age, default=None)

    @cached_property
    def namespaces(self) -> frozenset[str]:
        return frozenset(key.removeprefix("/") for key in self._merged(NAMESPACE))

    @cached_property
    def pods(self) -> frozenset[PodShape]:
        return frozenset(self._merged(POD).values())

    @cached_property
    def managed(self) -> dict[Key, Object]:
        holders = self.all(SECRET, CONFIG_MAP)
        return {Key.of(data): data for data in holders if MANAGED_LABEL in mapping_at(data, "metadata", "labels")}

    def _merged(self, resource: Resource) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for query, items in self.found.items():
            if query.resource == resource:
                merged |= items
        return merged


def _age(data: Object) -> tuple[int, str]:
    """Two queries can hold one object, and one may be a moment behind."""
    version = data["metadata"].get("resourceVersion", "")
    return len(version), version
