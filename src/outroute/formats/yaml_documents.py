"""YAML and JSON documents, read as kubectl reads them and written so that it reads them back."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import yaml

from outroute.errors import InputError
from outroute.formats.yaml_scalars import resolve
from outroute.location import KeyPath, Location

MAX_DEPTH = 200
MAX_ALIASED_NODES = 2_000_000  # Values that aliases may add to one file.
_MAX_INDEXED_CHARACTERS = 2_000_000  # In a larger file, a field gets its document's first line.

_Parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MERGE = object()


@dataclass(frozen=True)
class Document:
    data: Any
    location: Location
    # Keys given twice in one mapping. As in kubectl, the last one wins.
    repeated_keys: list[Location] = field(default_factory=list)


def load_documents(text: str, file: str) -> list[Document]:
    """Every document that is not empty. Raises InputError, which never quotes the text."""
    lines = _LineIndex(text)
    if text.lstrip()[:1] in ("{", "["):
        try:
            return [Document(json.loads(text), Location(file, find_line=partial(lines.find, 0)))]
        except (ValueError, RecursionError):
            pass  # Flow-style YAML starts the same way, and its parser explains a mistake better.
    try:
        return [document for document in _Builder(text, file, lines).documents() if document.data is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise InputError(f"is not valid YAML: {_explain(error)}", Location(file, line)) from None
    except (yaml.YAMLError, UnicodeError):
        raise InputError("is not valid YAML: it holds control characters", Location(file)) from None


def _explain(error: yaml.MarkedYAMLError) -> str:
    if "alias" in (error.context or ""):
        return 'a value that starts with `*` needs quotes, as in "*.corp.example"'
    if "nesting depth" in (error.problem or ""):
        return f"it nests deeper than {MAX_DEPTH} levels"
    if "cannot start any token" in (error.problem or ""):
        return "a tab, or a character that needs quotes, starts a value; indent with spaces"
    return f"{error.problem}; check the indentation and quotes on this line and the one before"


class _Builder:
    """Builds plain data from the C parser's events, several times faster than PyYAML's own loader."""

    def __init__(self, text: str, file: str, lines: "_LineIndex") -> None:
        self._next = _Parser(text).get_event
        self._file = file
        self._lines = lines
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._repeated: list[Location] = []
        self._nodes = self._aliased = 0

    def documents(self) -> Iterator[Document]:
        index = 0
        while (event := self._next()) is not None:
            if type(event) is yaml.DocumentStartEvent:
                self._repeated = []
                first = self._next()
                find_line = partial(self._lines.find, index)
                location = Location(self._file, first.start_mark.line + 1, find_line=find_line)
                yield Document(self._value(first, 0), location, self._repeated)
                index += 1

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event)
        before = self._nodes
        self._nodes += 1
        value: Any
        if kind is yaml.ScalarEvent:
            is_text = event.style or (event.tag and event.tag.endswith((":str", ":binary", "!")))
            value = event.value if is_text else resolve(event.value)
        elif depth >= MAX_DEPTH:
            raise self._error(event, f"nests deeper than {MAX_DEPTH} levels")
        elif kind is yaml.MappingStartEvent:
            value = self._mapping(depth + 1)
        else:
            value = []
            while type(item := self._next()) is not yaml.SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = (value, self._nodes - before)
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key = self._key(event, depth)
            value = self._value(self._next(), depth)
            if key is _MERGE:
                for part in value if isinstance(value, list) else [value]:
                    if not isinstance(part, dict):
                        raise self._error(event, "`<<` merges something that is not a mapping")
                    merged = part | merged
                continue
            if key in mapping:
                self._repeated.append(Location(self._file, event.start_mark.line + 1, path=(key,)))
            mapping[key] = value
        return merged | mapping if merged else mapping

    def _key(self, event: Any, depth: int) -> Any:
        if type(event) is yaml.ScalarEvent and not event.anchor:
            return _MERGE if event.value == "<<" and not event.style else event.value
        key = self._value(event, depth)
        if isinstance(key, dict | list):
            raise self._error(event, "has `{{` or `[` where a key belongs; if it is a template, render it first")
        return str(key)

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event, "refers to an anchor that is not defined; quote a value that starts with `*`")
        value, size = self._anchors[event.anchor]
        self._nodes += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_NODES:
            raise self._error(event, f"has aliases that expand to over {MAX_ALIASED_NODES:,} values")
        return value

    def _error(self, event: Any, message: str) -> InputError:
        return InputError(message, Location(self._file, event.start_mark.line + 1))


class _LineIndex:
    def __init__(self, text: str) -> None:
        self._text = text if len(text) <= _MAX_INDEXED_CHARACTERS else ""

    @cached_property
    def _roots(self) -> list[yaml.Node]:
        try:
            return list(yaml.compose_all(self._text, _Parser))
        except (yaml.YAMLError, UnicodeError):
            return []

    def find(self, document: int, path: KeyPath) -> int | None:
        """The line of the field, or of its nearest parent that exists."""
        if document >= len(self._roots):
            return None
        node = marked = self._roots[document]
        for key in path:
            if isinstance(node, yaml.MappingNode):
                pairs = [pair for pair in node.value if pair[0].value == key]
                if not pairs:
                    break
                marked, node = pairs[-1]
            elif isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
                marked = node = node.value[key]
            else:
                break
        return int(marked.start_mark.line) + 1


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    style = "|" if "\n" in text else None if resolve(text) is text else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def dump_documents(*documents: Any) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, width=2**31, allow_unicode=False)
