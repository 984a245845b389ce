"""The line of a field. Few fields are ever asked about, so an object keeps its text and is parsed again."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

import yaml

from outroute.formats.document import MAX_DEPTH
from outroute.location import KeyPath, Location

Parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

_MAX_INDEXED_CHARACTERS = 2_000_000  # In a larger object, a field gets the object's first line.

# By key or index: its line, from 0, and what lies below it.
_Outline = dict[str | int, tuple[int, "_Outline"]]


def locate(file: str, line: int, text: str) -> Location:
    """The place of an object whose YAML or JSON `text` starts on this line."""
    if len(text) > _MAX_INDEXED_CHARACTERS:
        return Location(file, line)
    return Location(file, line, find_line=partial(_find, line, _Text(text)))


class _Text:
    """Keeps a Secret's text out of any repr, and is cached by identity."""

    __slots__ = ("value",)

    def __init__(self, value: str) -> None:
        self.value = value


def _find(first_line: int, text: _Text, path: KeyPath) -> int:
    """The line of the field, or of its nearest parent that exists."""
    if not path or "\n" not in text.value:
        return first_line
    line, below = 0, _outline(text)
    for key in path:
        if key not in below:
            break
        line, below = below[key]
    return first_line + line


@lru_cache(maxsize=64)
def _outline(text: _Text) -> _Outline:
    outline: _Outline = {}
    try:
        # JSON escapes an emoji as a pair that YAML refuses. Only the lines matter here.
        events = iter(Parser(text.value.replace("\\ud", "\\u0")).get_event, None)
        top = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
        _fill(outline, top, events, {}, 0)
    except (yaml.YAMLError, UnicodeError, RecursionError):
        pass  # Some JSON is not YAML. What was found until then still helps.
    return outline


def _fill(outline: _Outline, start: Any, events: Iterator[Any], anchors: dict[str, _Outline], depth: int) -> None:
    kind = type(start)
    if kind is yaml.AliasEvent:
        outline.update(anchors.get(start.anchor, {}))
    if kind is not yaml.MappingStartEvent and kind is not yaml.SequenceStartEvent:
        return
    if depth > MAX_DEPTH:
        raise RecursionError
    for index, event in enumerate(events):
        if isinstance(event, yaml.CollectionEndEvent):
            break
        key, value = (getattr(event, "value", ""), next(events)) if kind is yaml.MappingStartEvent else (index, event)
        below: _Outline = {}
        outline[key] = (event.start_mark.line, below)
        _fill(below, value, events, anchors, depth + 1)
        if key == "<<":
            outline.update(below | outline)
    if start.anchor:
        anchors[start.anchor] = outline
