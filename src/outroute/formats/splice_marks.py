"""Where each value stands in a YAML or JSON text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import yaml

from outroute.formats.yaml_lines import Parser
from outroute.formats.yaml_scalars import resolve

# What may stand before a dash or a colon: space, comments, an anchor and a tag.
_FILLER = re.compile(r"(?:\s|#[^\r\n]*|[&!]\S*)*")
_JSON_TOKEN = re.compile(r'[\s,:]*("[^"\\]*(?:\\.[^"\\]*)*"|[\[\]{}]|[^\s,:\[\]{}"]+)')


@dataclass(slots=True, eq=False)
class Node:
    kind: Literal["scalar", "alias", "mapping", "sequence"]
    start: int
    end: int  # Of its last character: comments and empty lines after it are not part of it.
    value: Any
    is_flow: bool = False
    anchor: str = ""  # Its own, or for an alias the one that it names.
    style: str = ""  # A scalar's quote, `|` or `>`.
    entries: list["Entry"] = field(default_factory=list)

    def walk(self) -> Iterator["Node"]:
        yield self
        for entry in self.entries:
            yield from entry.node.walk()


@dataclass(slots=True, eq=False)
class Entry:
    """A pair of a mapping, or an item of a sequence."""

    start: int  # Of the key or the dash.
    opened: int  # Just after the colon or the dash.
    node: Node
    key: str | None = None
    is_merge: bool = False


@dataclass(frozen=True)
class MarkedDocument:
    start: int  # Of its `---`, if it has one.
    root: Node


def yaml_marks(text: str) -> Iterator[MarkedDocument]:
    """The documents that are not empty, in a text that is known to be valid."""
    return _Composer(text).documents()


class _Composer:
    def __init__(self, text: str) -> None:
        self._text = text
        self._next = Parser(text).get_event
        self._anchors: dict[str, Any] = {}

    def documents(self) -> Iterator[MarkedDocument]:
        while (event := self._next()) is not None:
            start = event.start_mark.index
            if type(event) is yaml.DocumentStartEvent and (root := self._node(self._next())).value is not None:
                yield MarkedDocument(start, root)

    def _node(self, event: Any) -> Node:
        start, end, anchor = event.start_mark.index, event.end_mark.index, event.anchor or ""
        if type(event) is yaml.AliasEvent:
            return Node("alias", start, end, self._anchors.get(anchor), anchor=anchor)
        if type(event) is yaml.ScalarEvent:
            node = self._scalar(event, start, end)
        elif type(event) is yaml.MappingStartEvent:
            node = self._mapping(Node("mapping", start, end, {}, bool(event.flow_style)))
        else:
            node = self._sequence(Node("sequence", start, end, [], bool(event.flow_style)))
        if anchor:
            node.anchor, self._anchors[anchor] = anchor, node.value
        return node

    def _scalar(self, event: Any, start: int, end: int) -> Node:
        if event.style in ("|", ">"):
            written = self._text[start:end]
            keeps_empty_lines = event.value.endswith("\n\n")
            end = start + len(written.removesuffix("\n").removesuffix("\r") if keeps_empty_lines else written.rstrip())
        is_text = event.style or (event.tag and event.tag.endswith((":str", ":binary", "!")))
        return Node("scalar", start, end, event.value if is_text else resolve(event.value), style=event.style or "")

    def _mapping(self, node: Node) -> Node:
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key, value = self._node(event), self._node(self._next())
            name = event.value if key.kind == "scalar" else str(key.value)
            node.entries.append(Entry(key.start, self._after(key.end) + 1, value, name, name == "<<" and not key.style))
        merges = (entry.node.value for entry in node.entries if entry.is_merge)
        node.value = inherited_keys(*merges) | {
            entry.key: entry.node.value for entry in node.entries if not entry.is_merge
        }
        return self._closed(node, event)

    def _sequence(self, node: Node) -> Node:
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            item = self._node(event)
            dash = self._after(node.entries[-1].node.end if node.entries else node.start)
            node.entries.append(Entry(item.start, item.start, item) if node.is_flow else Entry(dash, dash + 1, item))
            node.value.append(item.value)
        return self._closed(node, event)

    def _closed(self, node: Node, event: Any) -> Node:
        node.end = event.end_mark.index if node.is_flow else node.entries[-1].node.end
        return node

    def _after(self, position: int) -> int:
        match = _FILLER.match(self._text, position)
        return match.end() if match else position


def inherited_keys(*values: Any) -> dict[str, Any]:
    """What `<<` brings into a mapping. The first to have a key wins."""
    result: dict[str, Any] = {}
    for value in values:
        for part in value if isinstance(value, list) else [value]:
            result = part | result if isinstance(part, dict) else result
    return result


def json_marks(text: str) -> Iterator[MarkedDocument]:
    """The values of a text that is known to be JSON, one or several."""
    tokens = _JSON_TOKEN.finditer(text)

    def node_from(token: re.Match[str]) -> Node:
        if token[1] not in ("{", "["):
            return Node("scalar", token.start(1), token.end(), json.loads(token[1]))
        entries = []
        while (inner := next(tokens))[1] not in ("}", "]"):
            key = json.loads(inner[1]) if token[1] == "{" else None
            node = node_from(inner if key is None else next(tokens))
            entries.append(Entry(inner.start(1), node.start, node, key))
        if token[1] == "{":
            pairs = {entry.key: entry.node.value for entry in entries}
            return Node("mapping", token.start(1), inner.end(), pairs, True, entries=entries)
        return Node("sequence", token.start(1), inner.end(), [e.node.value for e in entries], True, entries=entries)

    return (MarkedDocument(token.start(1), node_from(token)) for token in tokens)
