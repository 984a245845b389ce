"""JSON values one at a time, so that a list far larger than memory can be read."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from outroute.errors import InputError
from outroute.formats.document import TOO_DEEP, Document, Window, holds_objects
from outroute.formats.yaml_lines import locate
from outroute.location import Location

_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_decode = json.JSONDecoder().raw_decode
_LONGEST_TOKEN = 64  # This near the window's end, a number or an escape may merely be cut in two.


def read_json(chunks: Iterable[str], file: str, *, split_lists: bool) -> Iterator[Document]:
    """Values may follow one another, as in JSON Lines and `kubectl cluster-info dump`."""
    return _Reader(Window(chunks, file), file).documents(split_lists)


def _mended(value: Any, text: str, start: int, end: int) -> Any:
    """Half of an escaped pair is no character, and cannot be encoded. As in kubectl, it becomes U+FFFD."""
    if text.find("\\", start, end) < 0 or not _ESCAPED_SURROGATE.search(text, start, end):
        return value
    return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))


class _Reader:
    def __init__(self, window: Window, file: str) -> None:
        self._window = window
        self._file = file
        self._at = 0
        self._start, self._line = 0, 1  # Of the object being read.

    def documents(self, split_lists: bool) -> Iterator[Document]:
        while opening := self._peek():
            if opening not in "[{":
                raise self._error("Expecting '{'")
            if not split_lists:
                yield self._document()
            else:
                yield from self._items({}) if opening == "[" else self._list_or_object()

    def _document(self, within: dict[str, Any] | None = None) -> Document:
        self._begin()
        return Document(self._value(), self._location(), [], within)

    def _begin(self) -> None:
        self._line = self._line_at(self._at)
        self._start = self._at
        self._window.keep_from(self._at, self._line)

    def _location(self) -> Location:
        return locate(self._file, self._line, self._window.between(self._start, self._at))

    def _list_or_object(self) -> Iterator[Document]:
        self._begin()
        fields: dict[str, Any] = {}
        is_list = False
        for _ in self._members("}"):
            if self._peek() != '"':
                raise self._error("Expecting property name enclosed in double quotes")
            key = self._value()
            self._expect(":")
            if self._peek() == "[" and holds_objects(key, fields):
                is_list = True
                yield from self._items(fields)
            else:
                fields[key] = self._value()
        if not is_list:
            yield Document(fields, self._location())

    def _items(self, within: dict[str, Any]) -> Iterator[Document]:
        for _ in self._members("]"):
            yield self._document(within)

    def _members(self, closing: str) -> Iterator[None]:
        """Steps over the brackets and commas, and pauses at the start of each member."""
        self._at += 1
        if self._peek() != closing:
            yield
            while self._peek() != closing:
                self._expect(",")
                self._peek()
                yield
        self._at += 1

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._error(f"Expecting '{mark}' delimiter")
        self._at += 1

    def _peek(self) -> str:
        """Moves to the next character that is not a space, and returns it. Empty at the end."""
        window = self._window
        while not (found := _NOT_SPACE.search(window.text, self._at - window.offset)):
            self._at = window.offset + len(window.text)
            if not window.read():
                return ""
        self._at = window.offset + found.start()
        return found.group()

    def _value(self) -> Any:
        window = self._window
        while True:
            try:
                value, end = _decode(window.text, self._at - window.offset)
                value = _mended(value, window.text, self._at - window.offset, end)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or len(window.text) - error.pos < _LONGEST_TOKEN
                if is_cut and window.read():
                    continue
                self._at = window.offset + (len(window.text) if "Unterminated" in error.msg else error.pos)
                raise self._error(error.msg.removesuffix(" at")) from None
            except RecursionError:
                raise InputError(TOO_DEEP, Location(self._file, self._line)) from None
            except ValueError:
                raise self._error("A number is too long") from None
            if type(value) not in (int, float) or len(window.text) - end > _LONGEST_TOKEN or not window.read():
                self._at = window.offset + end
                return value

    def _line_at(self, position: int) -> int:
        offset = self._window.offset
        return self._line + self._window.text.count("\n", self._start - offset, position - offset)

    def _error(self, problem: str) -> InputError:
        cause = f"{problem[0].lower()}{problem[1:]}; check this line and the one before"
        cause = cause if self._peek() else "it ends in the middle; save it again, whole"
        return InputError(f"is not valid JSON: {cause}", Location(self._file, self._line_at(self._at)))
