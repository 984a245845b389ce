"""Kubernetes' lists of named items, changed without moving what is in them."""

from collections.abc import Collection, Sequence
from typing import Any

from outroute.formats.untyped import text_at, without
from outroute.targets.editing import Object


def with_items(holder: Object, key: str, wanted: Sequence[Object], owned: Collection[str]) -> Object:
    """A copy in which the list at `key` holds `wanted`, and nothing else with a name in `owned`.

    Of variables with one name the last counts, and may refer to the earlier ones. So those stay, unless they are owned.
    """
    old = holder.get(key) or []
    by_name = {item["name"]: item for item in wanted}
    missing = dict(by_name)
    last = {text_at(item, "name"): index for index, item in enumerate(old)}
    new = []
    for index, item in enumerate(old):
        name = text_at(item, "name")
        if name in missing and (name in owned or index == last[name]):
            new.append(settled(item, missing.pop(name)))
        elif name not in owned:
            new.append(item)
    new += missing.values()
    return holder if new == old else with_value(holder, key, new)


def with_value(holder: Object, key: str, value: Any) -> Object:
    """A copy with this value, or without the key if the value is empty."""
    return holder | {key: value} if value else without(holder, key)


def settled(old: Any, new: Object) -> Any:
    """The old item, if it differs only by what the API server fills in."""
    return old if _without_defaults(old) == _without_defaults(new) else new


DEFAULTED = {
    "defaultMode",
    "imagePullPolicy",
    "successThreshold",
    "terminationMessagePath",
    "terminationMessagePolicy",
}


def _without_defaults(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_defaults(item) for key, item in value.items() if key not in DEFAULTED and item != ""}
    if isinstance(value, list):
        return [_without_defaults(item) for item in value if not text_at(item, "name").startswith("kube-api-access-")]
    return value
