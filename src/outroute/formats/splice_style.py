"""Write new values in the manner of the text that they go into."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from outroute.formats.splice_marks import Node
from outroute.formats.yaml_documents import dump_documents
from outroute.formats.yaml_scalars import resolve

# YAML forbids these, or takes them for line breaks.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_FLOW_WORD = re.compile(r"[A-Za-z_/][A-Za-z0-9_./-]*")


@dataclass(frozen=True)
class Style:
    indent: int = 2
    dash_indent: int = 0  # Of a list's dashes, from the key that holds it.
    is_json: bool = False
    has_literals: bool = True  # Whether text of several lines is written as a `|` block.

    def block(self, value: Any) -> list[str]:
        """The lines of a mapping or a list that is not empty, from column 0."""
        lines = []
        for key, item in value.items() if isinstance(value, dict) else ((None, item) for item in value):
            head, rest = self.after_dash(item) if key is None else self.after_colon(item)
            lines += [("-" if key is None else f"{block_scalar(key)}:") + head, *rest]
        return lines

    def after_colon(self, value: Any) -> tuple[str, list[str]]:
        """The rest of the key's line, and the lines below it, measured from the key."""
        if value and isinstance(value, dict | list):
            return "", indented(self.block(value), self.indent if isinstance(value, dict) else self.dash_indent)
        if self.has_literals and isinstance(value, str) and _suits_a_literal(value):
            header = " |" if value.endswith("\n") else " |-"
            return header, indented(value.removesuffix("\n").split("\n"), self.indent)
        return f" {block_scalar(value) if isinstance(value, str) else json.dumps(value)}", []

    def after_dash(self, value: Any) -> tuple[str, list[str]]:
        if value and isinstance(value, dict | list):
            first, *rest = self.block(value)
            return f" {first}", indented(rest, 2)
        return self.after_colon(value)

    def flow(self, value: Any, *, is_spread: bool = False) -> list[str]:
        """A value between brackets: on one line, or spread as JSON usually is."""
        if isinstance(value, str):
            is_plain = not self.is_json and _FLOW_WORD.fullmatch(value) and resolve(value) is value
            return [value if is_plain else quoted(value)]
        if not (value and isinstance(value, dict | list)):
            return [json.dumps(value)]
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        pairs = value.items() if isinstance(value, dict) else ((None, item) for item in value)
        entries = [self.flow_entry(key, item, is_spread=is_spread) for key, item in pairs]
        if not is_spread:
            return [opening + ", ".join(entry[0] for entry in entries) + closing]
        for entry in entries[:-1]:
            entry[-1] += ","
        return [opening, *indented([line for entry in entries for line in entry], self.indent), closing]

    def flow_entry(self, key: str | None, value: Any, *, is_spread: bool) -> list[str]:
        first, *rest = self.flow(value, is_spread=is_spread)
        return [first if key is None else f"{self.flow(key)[0]}: {first}", *rest]


def style_of(text: str, root: Node) -> Style:
    """The habits that most of a document follows."""
    steps: dict[str, Counter[int]] = {"mapping": Counter(), "sequence": Counter()}
    is_json = root.is_flow and bool(root.entries) and text[root.entries[0].start] in '"{'
    for node in root.walk():
        for entry in node.entries if node.kind == "mapping" else ():
            inner = entry.node.entries
            if inner and starts_its_line(text, inner[0].start) and entry.node.is_flow == is_json:
                steps[entry.node.kind][column(text, inner[0].start) - column(text, entry.start)] += 1
    indent, dash_indent = (next(iter(counts.most_common(1)), (0, 0))[0] for counts in steps.values())
    return Style(indent if indent > 0 else 2, max(dash_indent, 0), is_json)


def column(text: str, position: int) -> int:
    return position - text.rfind("\n", 0, position) - 1


def starts_its_line(text: str, position: int) -> bool:
    while position and text[position - 1] in " \t":
        position -= 1
    return position == 0 or text[position - 1] == "\n"


def indented(lines: list[str], width: int) -> list[str]:
    return [line and " " * width + line for line in lines]


def quoted(text: str) -> str:
    """Good in YAML and in JSON."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match.group()):04x}", json.dumps(text, ensure_ascii=False))


@lru_cache(maxsize=4096)
def block_scalar(text: str) -> str:
    if "\n" in text or not text or not text.isascii() or _UNPRINTABLE.search(text):
        return quoted(text)
    if text[0] in "{[":  # JSON, as in an annotation.
        return "'" + text.replace("'", "''") + "'"
    return dump_documents([text]).removeprefix("- ").removesuffix("\n")


def _suits_a_literal(text: str) -> bool:
    is_tidy = not text[:1].isspace() and not text.removesuffix("\n")[-1:].isspace()
    return "\n" in text and is_tidy and not _UNPRINTABLE.search(text.replace("\t", ""))
