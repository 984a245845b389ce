"""Reach into parsed documents of any shape. A wrong type reads as absent, never as a crash."""

from typing import Any


def dig(data: Any, *keys: str | int) -> Any:
    for key in keys:
        if isinstance(data, dict):
            data = data.get(key)
        elif isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[key]
        else:
            return None
    return data


def text_at(data: Any, *keys: str | int) -> str:
    value = data.get(keys[0]) if len(keys) == 1 and type(data) is dict else dig(data, *keys)
    return value if isinstance(value, str) else ""


def mapping_at(data: Any, *keys: str | int) -> dict[str, Any]:
    value = dig(data, *keys)
    return value if isinstance(value, dict) else {}


def list_at(data: Any, *keys: str | int) -> list[Any]:
    value = data.get(keys[0]) if len(keys) == 1 and type(data) is dict else dig(data, *keys)
    return value if isinstance(value, list) else []


def texts_at(data: Any, *keys: str | int) -> list[str]:
    return [item for item in list_at(data, *keys) if isinstance(item, str)]


def port_at(data: Any, *keys: str | int) -> int | None:
    value = dig(data, *keys)
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) <= 5:
        value = int(value)
    return value if type(value) is int and 0 < value < 65536 else None


def without(mapping: dict[str, Any], unwanted: str) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if key != unwanted}


def texts_matching(data: Any, pattern: str) -> list[tuple[tuple[str | int, ...], str]]:
    """Each text at a dotted path, with its keys. A `*` in the path stands for each item of a list."""
    paths: list[tuple[str | int, ...]] = [()]
    for key in pattern.split("."):
        paths = [(*p, each) for p in paths for each in (range(len(list_at(data, *p))) if key == "*" else [key])]
    return [(path, text) for path in paths if (text := text_at(data, *path))]


def merged(*mappings: dict[str, Any]) -> dict[str, Any]:
    """As Helm lays values over each other: mappings are merged, and anything else is replaced."""
    result: dict[str, Any] = {}
    for mapping in mappings:
        for key, value in mapping.items():
            both_are_mappings = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged(result[key], value) if both_are_mappings else value
    return result
