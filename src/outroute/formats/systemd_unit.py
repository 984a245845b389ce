"""Unit files and their drop-ins (systemd.syntax(7), as of version 252)."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

_ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "s": " "}
_ESCAPE = re.compile(r"""[abfnrtvs\\"']|x[0-9a-fA-F]{2}|[0-3][0-7]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}""")
_BLANKS = " \t\n\r"


@dataclass(frozen=True, slots=True)
class Directive:
    section: str
    key: str
    value: str = field(repr=False)
    line: int


def parse_unit(text: str) -> Iterator[Directive]:
    section = ""
    for number, line in _logical_lines(text):
        if line.startswith("[") and line.endswith("]"):
            section = line[1:-1]
        elif "=" in line:
            key, _, value = line.partition("=")
            yield Directive(section, key.strip(_BLANKS), value.strip(_BLANKS), number)


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    pending, start = "", 0
    for number, line in enumerate(re.split(r"\r\n|[\n\r\0]", text.removeprefix("\ufeff")), 1):
        if line.lstrip(_BLANKS).startswith(("#", ";")):
            continue  # A comment is skipped even inside a continued line.
        start = start if pending else number
        if (len(line) - len(line.rstrip("\\"))) % 2:
            pending += f"{line[:-1]} "
            continue
        yield start, (pending + line).strip(_BLANKS)
        pending = ""
    if pending:
        yield start, pending.strip(_BLANKS)


def split_words(value: str) -> tuple[list[str], bool]:
    """The unquoted words, and whether all was read. systemd drops the rest after a bad quote or escape."""
    words: list[str] = []
    word: str | None = None
    quote, index = "", 0
    while index < len(value):
        letter = value[index]
        index += 1
        if letter == "\\":
            escape = _ESCAPE.match(value, index)
            if not escape or (unescaped := _unescape(escape.group())) == "\0":
                return words, False
            word, index = (word or "") + unescaped, escape.end()
        elif letter == quote:
            quote = ""
        elif not quote and letter in "\"'":
            word, quote = word or "", letter
        elif not quote and letter in _BLANKS:
            words, word = words if word is None else [*words, word], None
        else:
            word = (word or "") + letter
    if quote:
        return words, False
    return (words if word is None else [*words, word]), True


def _unescape(escape: str) -> str:
    if len(escape) == 1:
        return _ESCAPES.get(escape, escape)
    return chr(int(escape, 8) if escape[0].isdigit() else int(escape[1:], 16))


def expand_specifiers(word: str, specifiers: Mapping[str, str]) -> str | None:
    """Replace each `%x`. None where one is unknown, which makes systemd drop the word."""
    parts = re.split(r"%([%A-Za-z0-9])", word)
    for index in range(1, len(parts), 2):
        if parts[index] != "%":
            if parts[index] not in specifiers:
                return None
            parts[index] = specifiers[parts[index]]
    return "".join(parts)


def quote_word(word: str) -> str:
    """Write text as one word of a directive that expands specifiers."""
    if re.fullmatch(r"[\w@:=,./+-]+", word, re.ASCII):
        return word
    escaped = re.sub(r"[\x00-\x1f\x7f]", lambda m: f"\\x{ord(m.group()):02x}", re.sub(r'([\\"])', r"\\\1", word))
    return '"' + escaped.replace("%", "%%") + '"'


def write_unit(sections: Mapping[str, Sequence[tuple[str, str]]]) -> str:
    blocks = [
        f"[{section}]\n" + "".join(f"{key}={value}\n" for key, value in directives)
        for section, directives in sections.items()
    ]
    return "\n".join(blocks)
