"""Plain data from the C parser's events, several times faster than PyYAML's own loader."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import yaml
from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent, SequenceStartEvent

from outroute.errors import InputError
from outroute.formats.document import (
    MAX_ALIASED_VALUES,
    MAX_DEPTH,
    TOO_DEEP,
    Document,
    Window,
    check_depth,
    holds_objects,
)
from outroute.formats.yaml_lines import Parser, locate
from outroute.formats.yaml_scalars import resolve
from outroute.location import Location

_MERGE = object()
_CHARACTERS_IN_A_VALUE = 64  # An alias of a long text counts as many values.
_TEMPLATE = "looks like a template; render it first, as with `helm template`"
_PASTED = "it has no-break spaces, as text pasted from a web page does; use plain spaces"
_TEMPLATE_MARK = re.compile(r"\{[{%]")
_CONFLICT_MARK = re.compile(r"^<{7} ", re.MULTILINE)
_FENCE = re.compile(r"^```", re.MULTILINE)
_ODD_SPACE = re.compile(r"(?:^ *|[:-])[\xa0\u2002-\u200b\u3000]", re.MULTILINE)


def read_yaml(chunks: Iterable[str], file: str, *, split_lists: bool) -> Iterator[Document]:
    window = Window(chunks, file)
    try:
        yield from _Reader(window, file).documents(split_lists)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        nearby = window.between(max(mark.index - 200, window.offset), mark.index + 200) if mark else ""
        raise InputError(_explain(error, nearby), Location(file, mark.line + 1 if mark else None)) from None
    except (yaml.YAMLError, UnicodeError):
        message = "is not valid YAML: it holds control characters; if it came from a terminal, save it without colours"
        raise InputError(message, Location(file)) from None


def _explain(error: yaml.MarkedYAMLError, nearby: str) -> str:
    """Never quotes the text, which may hold a password."""
    problem = error.problem or ""
    if "nesting depth" in problem:
        return TOO_DEEP
    if _TEMPLATE_MARK.search(nearby):
        return _TEMPLATE
    if _CONFLICT_MARK.search(nearby):
        cause = "it holds a merge conflict; resolve that first"
    elif _FENCE.search(nearby) and "cannot start any token" in problem:
        cause = "it has the ``` lines of a Markdown block; remove them"
    elif nearby.lstrip().startswith("//"):
        cause = "`//` starts no comment in YAML or JSON; remove the line"
    elif _ODD_SPACE.search(nearby):
        cause = _PASTED
    elif "alias" in (error.context or ""):
        cause = 'a value that starts with `*` needs quotes, as in "*.corp.example"'
    elif "cannot start any token" in problem or "tab character" in problem:
        cause = "a tab, or a character that needs quotes, starts a value; indent with spaces"
    else:
        cause = f"{problem}; check the indentation and quotes on this line and the one before"
    return f"is not valid YAML: {cause}"


class _Reader:
    def __init__(self, window: Window, file: str) -> None:
        self._window = window
        self._next = Parser(window).get_event
        self._file = file
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._repeated: list[Location] = []
        self._values = self._aliased = 0
        self._last: Any = None  # The event that ended the latest mapping or sequence.

    def documents(self, split_lists: bool) -> Iterator[Document]:
        while (event := self._next()) is not None:
            if type(event) is not yaml.DocumentStartEvent:
                continue
            first = self._next()
            if split_lists and type(first) is SequenceStartEvent:
                yield from self._items({})
            elif split_lists and type(first) is MappingStartEvent and not first.anchor:
                yield from self._list_or_object(first)
            elif (document := self._document(first)).data is not None:
                yield document

    def _document(self, first: Any, within: dict[str, Any] | None = None) -> Document:
        aliased = self._begin(first)
        return self._finish(self._value(first, 0), first, aliased, within)

    def _begin(self, first: Any) -> int:
        self._window.keep_from(first.start_mark.index, first.start_mark.line + 1)
        self._repeated, self._last = [], first
        return self._aliased

    def _finish(self, data: Any, first: Any, aliased: int, within: dict[str, Any] | None = None) -> Document:
        start = first.start_mark
        indent = " " * start.column if start.line != self._last.end_mark.line else ""
        text = indent + self._window.between(start.index, self._last.end_mark.index)
        location = locate(self._file, start.line + 1, text)
        if self._aliased > aliased:
            check_depth(data, location)
        return Document(data, location, self._repeated, within)

    def _list_or_object(self, first: Any) -> Iterator[Document]:
        aliased = self._begin(first)
        fields: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        is_list = False
        while type(event := self._next()) is not MappingEndEvent:
            key, start = self._key(event, 1), self._next()
            if type(start) is SequenceStartEvent and holds_objects(key, fields):
                is_list = True
                yield from self._items(fields)
            else:
                self._put(fields, merged, key, self._value(start, 1), event)
        self._last = event
        if not is_list:
            yield self._finish(merged | fields, first, aliased)

    def _items(self, within: dict[str, Any]) -> Iterator[Document]:
        while type(event := self._next()) is not SequenceEndEvent:
            yield self._document(event, within)

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is AliasEvent:
            return self._alias(event)
        before = self._values
        self._values += 1
        value: Any
        if kind is ScalarEvent:
            value = event.value
            self._values += len(value) // _CHARACTERS_IN_A_VALUE
            if not (event.style or (event.tag and event.tag.endswith((":str", ":binary", "!")))):
                value = resolve(value)
        elif depth >= MAX_DEPTH:
            raise self._error(event, TOO_DEEP)
        elif kind is MappingStartEvent:
            value = {}
            merged: dict[str, Any] = {}
            while type(item := self._next()) is not MappingEndEvent:
                self._put(value, merged, self._key(item, depth + 1), self._value(self._next(), depth + 1), item)
            value = merged | value if merged else value
            self._last = item
        else:
            value = []
            while type(item := self._next()) is not SequenceEndEvent:
                value.append(self._value(item, depth + 1))
            self._last = item
        if event.anchor:
            self._anchors[event.anchor] = (value, self._values - before)
        return value

    def _put(self, mapping: dict[str, Any], merged: dict[str, Any], key: Any, value: Any, event: Any) -> None:
        if key is _MERGE:
            for part in value if isinstance(value, list) else [value]:
                if not isinstance(part, dict):
                    raise self._error(event, "`<<` merges something that is not a mapping")
                merged.update({name: item for name, item in part.items() if name not in merged})
            return
        if key in mapping:
            self._repeated.append(Location(self._file, event.start_mark.line + 1, path=(key,)))
        mapping[key] = value

    def _key(self, event: Any, depth: int) -> Any:
        if type(event) is ScalarEvent and not event.anchor:
            key = event.value
            self._values += len(key) // _CHARACTERS_IN_A_VALUE
            # YAML would take such spaces for a part of the key, and the field would silently go missing.
            if not key.isascii() and not event.style and _ODD_SPACE.match(key):
                raise self._error(event, f"is not valid YAML: {_PASTED}")
            return _MERGE if key == "<<" and not event.style else key
        key = self._value(event, depth)
        if isinstance(key, dict | list):
            raise self._error(event, _TEMPLATE)
        return str(key)

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event, "refers to an anchor that is not defined; quote a value that starts with `*`")
        value, size = self._anchors[event.anchor]
        self._values += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise self._error(event, f"has aliases that expand to over {MAX_ALIASED_VALUES:,} values; use fewer")
        return value

    def _error(self, event: Any, message: str) -> InputError:
        return InputError(message, Location(self._file, event.start_mark.line + 1))
