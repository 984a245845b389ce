"""Change the documents of a YAML or JSON text, and leave every other character as it is."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from outroute.errors import InputError
from outroute.formats.splice_marks import MarkedDocument, json_marks, yaml_marks
from outroute.formats.splice_patches import Patch, Patcher, line_end, same
from outroute.formats.splice_style import Style, column, style_of
from outroute.formats.yaml_documents import load_documents
from outroute.location import Location

_JSON_OPENING = re.compile(r"\s*(?=[{\[])")


@dataclass(frozen=True)
class Spliced:
    text: str
    # The documents, by number from 0, whose layout could not be kept. They were written afresh.
    rewritten: tuple[int, ...] = ()


def splice(text: str, values: Sequence[Any], added: Sequence[Any] = (), *, file: str) -> Spliced:
    """`values` has one for each document that is not empty; None drops that one. `added` go at the end.

    The result is read back, and returned only if it means just that.
    """
    meant = [*(value for value in values if value is not None), *added]
    # Reading back each document as well is needed only to find one that goes wrong.
    for checks_each in (False, True):
        result = _splice(text, values, added, checks_each=checks_each)
        if _means(result.text, meant):
            return result
    message = "is laid out in a way that cannot be edited safely; pass it through `kubectl kustomize` or `yq` first"
    raise InputError(message, Location(file))


def _splice(text: str, values: Sequence[Any], added: Sequence[Any], *, checks_each: bool) -> Spliced:
    is_json = is_json_text(text)
    newline = "\r\n" if text[: line_end(text, 0)].endswith("\r\n") else "\n"
    if not is_json and text[-1:] not in ("", "\n"):
        text += newline
    pieces, rewritten = [], []
    position, style = 0, Style()
    for index, (document, value) in enumerate(zip((json_marks if is_json else yaml_marks)(text), values, strict=True)):
        if same(document.root.value, value):
            continue
        start, end = document.start, document.root.end
        if not is_json:
            start, end = start - column(text, start), line_end(text, end)
        pieces.append(text[position:start])
        position = end
        if value is None:
            continue
        style = replace(style_of(text, document.root), is_json=True) if is_json else style_of(text, document.root)
        piece = _spliced(text, document, value, style, newline, start, end, checks=checks_each)
        if piece is None:
            rewritten.append(index)
            piece = _whole(value, style, is_json).replace("\n", newline)
        pieces.append(piece)
    result = "".join(pieces) + text[position:]
    for value in added:
        result += newline * (result[-1:] not in ("", "\n")) + _whole(value, style, is_json).replace("\n", newline)
    return Spliced(result, tuple(rewritten))


def is_json_text(text: str) -> bool:
    """One JSON object or list, or several in a row."""
    decoder, position = json.JSONDecoder(), 0
    try:
        while opening := _JSON_OPENING.match(text, position):
            position = decoder.raw_decode(text, opening.end())[1]
    except (ValueError, RecursionError):
        return False
    return position > 0 and not text[position:].strip()


def _spliced(
    text: str, document: MarkedDocument, value: Any, style: Style, newline: str, start: int, end: int, *, checks: bool
) -> str | None:
    # A new `|` block would swallow a deeply indented comment below it; a quoted text does not.
    tail = _comments_after(text, end)
    for attempt in (style, replace(style, has_literals=False)) if checks else (style,):
        patches = Patcher(text, attempt).patches(document.root, value)
        if patches is not None:
            piece = _patched(text, patches, newline, start, end)
            if not checks or _means(piece + tail, [value]):
                return piece
    return None


def _comments_after(text: str, start: int) -> str:
    end = start
    while end < len(text) and text[end : (after := line_end(text, end))].lstrip()[:1] in ("", "#"):
        end = after
    return text[start:end]


def _patched(text: str, patches: Iterable[Patch], newline: str, position: int, end: int) -> str:
    pieces = []
    for patch in sorted(patches, key=lambda patch: (patch.start, patch.end > patch.start)):
        pieces += [text[position : patch.start], patch.text.replace("\n", newline)]
        position = max(position, patch.end)
    return "".join(pieces) + text[position:end]


def _whole(value: Any, style: Style, is_json: bool) -> str:
    if is_json:
        return "\n".join(Style(is_json=True).flow(value, is_spread=True)) + "\n"
    lines = style.block(value) if value and isinstance(value, dict | list) else style.flow(value)
    return "\n".join(("---", *lines, ""))


def _means(text: str, values: list[Any]) -> bool:
    try:
        return same([document.data for document in load_documents(text, "")], values)
    except InputError:
        return False
