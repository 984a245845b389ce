"""The INI dialect of the cloud providers' configs (gopkg.in/gcfg.v1)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_HEADER = re.compile(r'\[\s*([\w-]+)\s*(?:"((?:[^"\\]|\\.)*)")?\s*\]\s*(?:[#;].*)?')
_ASSIGNMENT = re.compile(r"([\w-]+)\s*=(.*)")
_PIECE = re.compile(r'"((?:[^"\\]|\\.)*)"|([^"#;]+)')
_ESCAPES = {"n": "\n", "t": "\t", "b": "\b"}


@dataclass(frozen=True)
class Section:
    name: str  # In lower case, like the keys of `values`: only a subsection's case counts.
    subsection: str
    line: int
    values: dict[str, str] = field(default_factory=dict, repr=False)
    lines: dict[str, int] = field(default_factory=dict)


def parse_gcfg(text: str) -> list[Section]:
    """A repeated section adds to the first, and a repeated name replaces. Other lines are passed over."""
    sections: dict[tuple[str, str], Section] = {}
    section = None
    for number, line in _logical_lines(text):
        if header := _HEADER.fullmatch(line):
            key = (header[1].lower(), _unescape(header[2] or ""))
            section = sections.setdefault(key, Section(*key, number))
        elif section and (assignment := _ASSIGNMENT.fullmatch(line)):
            section.values[assignment[1].lower()] = _value(assignment[2].strip())
            section.lines[assignment[1].lower()] = number
    return list(sections.values())


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    pending: list[str] = []
    for number, raw in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        line = raw.strip()
        if line.endswith("\\") and not line.startswith(("#", ";")):
            pending.append(line[:-1])
        else:
            yield number - len(pending), "".join([*pending, line])
            pending = []


def _value(text: str) -> str:
    pieces, index = [], 0
    while piece := _PIECE.match(text, index):
        index = piece.end()
        if piece[2] is None:
            pieces.append(_unescape(piece[1]))
        else:
            pieces.append(piece[2] if text.startswith('"', index) else piece[2].rstrip())
    return "".join(pieces)


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text)
