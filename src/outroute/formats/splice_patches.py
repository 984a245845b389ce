"""The fewest changes to a document's text that give it a new value."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from outroute.formats.splice_marks import Entry, Node, inherited_keys
from outroute.formats.splice_style import Style, column, indented, quoted, starts_its_line
from outroute.formats.untyped import text_at

_GONE = object()


class Patch(NamedTuple):
    start: int
    end: int
    text: str  # With \n for a line's end.


class _Step(NamedTuple):
    """An entry that stays, with its new value; one that goes, with `_GONE`; or a new one."""

    entry: Entry | None
    value: Any
    key: str | None = None


def same(one: Any, other: Any) -> bool:
    """Equal, and not merely as Python has it for `true` and `1`."""
    return one is other or (one == other and _has_same_types(one, other))


def _has_same_types(one: Any, other: Any) -> bool:
    if isinstance(one, dict):
        return all(type(value) is str or _has_same_types(value, other[key]) for key, value in one.items())
    if isinstance(one, list):
        return all(map(_has_same_types, one, other))
    return type(one) is type(other)


def line_end(text: str, position: int) -> int:
    """Where the next line starts."""
    return text.find("\n", position) + 1 or len(text)


class Patcher:
    def __init__(self, text: str, style: Style) -> None:
        self._text, self._style = text, style
        self._patches: list[Patch] = []
        # What each anchor stands for once the patches so far are made.
        self._anchors: dict[str, Any] = {}
        self._may_have_anchors = True

    def patches(self, root: Node, value: Any) -> list[Patch] | None:
        """None if nothing of the document can stay."""
        self._may_have_anchors = self._text.find("&", root.start, root.end) >= 0
        return self._patches if self._edit_inside(root, value) else None

    def _edit(self, entry: Entry, value: Any, parent: Node) -> None:
        node = entry.node
        if not self._may_have_anchors and same(node.value, value):
            return
        if node.kind == "alias":
            is_done = same(self._anchors.get(node.anchor, _GONE), value)
        else:
            is_done = same(node.value, value) if node.kind == "scalar" else self._edit_inside(node, value)
        if not is_done:
            self._replace(entry, value, parent)
        elif node.anchor and node.kind != "alias":
            self._anchors[node.anchor] = value

    def _edit_inside(self, node: Node, value: Any) -> bool:
        if type(value) is not type(node.value) or node.kind == "scalar":
            return False
        steps = list(self._pair_steps(node, value) if node.kind == "mapping" else _item_steps(node, value))
        kept = [step.entry for step in steps if step.entry and step.value is not _GONE]
        if not kept:
            return not steps
        first = node.entries[0]
        if not node.is_flow and kept[0] is not first and not starts_its_line(self._text, first.start):
            # It shares its line with a dash, so the next entry that stays moves up beside that.
            self._patches.append(Patch(first.start, kept[0].start, ""))
            for gone in node.entries[: node.entries.index(kept[0])]:
                self._forget(gone.node)
            steps = [step for step in steps if not step.entry or step.entry.start >= kept[0].start]
        last: Entry | None = None  # The latest entry that stays.
        for index, (entry, new, key) in enumerate(steps):
            if entry is None:
                self._insert(node, last, kept[0], key, new)
            elif new is _GONE:
                following = next((step.entry for step in steps[index + 1 :] if step.entry), None)
                self._remove(node, entry, None if last else following)
            else:
                self._edit(entry, new, node)
                last = entry
        return True

    def _pair_steps(self, node: Node, value: dict[str, Any]) -> Iterator[_Step]:
        written = {entry.key: entry for entry in node.entries if not entry.is_merge}
        merges = [entry for entry in node.entries if entry.is_merge]
        inherited = inherited_keys(*(self._present_value(entry.node) for entry in merges))
        if inherited.keys() - value.keys() or any(self._present_value(entry.node) is _GONE for entry in merges):
            merges, inherited = [], {}
        # A new key follows the one before it in the new value; after a `<<`, so that it wins in every parser.
        following: dict[str | None, list[_Step]] = {}
        previous = node.entries[-1].key if merges else None
        for key, item in value.items():
            if key in written:
                previous = previous if merges else key
            elif not same(inherited.get(key, _GONE), item):
                following.setdefault(previous, []).append(_Step(None, item, key))
        yield from following.pop(None, ())
        for entry in node.entries:
            if entry.is_merge:
                yield _Step(entry, self._present_value(entry.node) if merges else _GONE)
            elif entry.key not in value:
                yield _Step(entry, _GONE)
            else:
                # Of a key that is given twice, only the last one counts.
                yield _Step(entry, value[entry.key] if written[entry.key] is entry else entry.node.value)
            yield from following.pop(entry.key, ())

    def _present_value(self, node: Node) -> Any:
        if node.kind == "alias":
            return self._anchors.get(node.anchor, _GONE)
        if node.kind != "sequence":
            return node.value
        parts = [self._present_value(entry.node) for entry in node.entries]
        return _GONE if any(part is _GONE for part in parts) else parts

    def _forget(self, node: Node) -> None:
        self._anchors |= {inner.anchor: _GONE for inner in node.walk() if inner.anchor and inner.kind != "alias"}

    def _replace(self, entry: Entry, value: Any, parent: Node) -> None:
        node, text = entry.node, self._text
        self._forget(node)
        if node.style == "'" and isinstance(value, str) and value.isprintable() and not node.anchor:
            self._patches.append(Patch(node.start, node.end, "'" + value.replace("'", "''") + "'"))
            return
        if parent.is_flow:
            space = " " if node.start == node.end else ""
            self._patches.append(Patch(node.start, node.end, space + self._flow_text(entry, None, value)))
            return
        head, rest = self._style.after_dash(value) if entry.key is None else self._style.after_colon(value)
        if node.style == '"' and isinstance(value, str):
            head, rest = f" {quoted(value)}", []
        self._patches.append(Patch(entry.opened, max(node.end, entry.opened), head))
        self._add_lines(line_end(text, node.end), rest, column(text, entry.start))

    def _insert(self, parent: Node, after: Entry | None, first: Entry, key: str | None, value: Any) -> None:
        text, beside = self._text, after or first
        if parent.is_flow:
            gap = f"\n{self._margin(beside)}" if starts_its_line(text, beside.start) else " "
            new = self._flow_text(beside, key, value)
            position = after.node.end if after else first.start
            self._patches.append(Patch(position, position, f",{gap}{new}" if after else f"{new},{gap}"))
            return
        lines = self._style.block([value] if key is None else {key: value})
        width = column(text, parent.entries[0].start)
        if after:
            self._add_lines(line_end(text, after.node.end), lines, width)
        elif starts_its_line(text, parent.entries[0].start):
            self._add_lines(self._above_comments(parent.entries[0].start - width), lines, width)
        else:
            block = "\n".join(indented(lines, width))[width:]
            self._patches.append(Patch(first.start, first.start, f"{block}\n{' ' * width}"))

    def _remove(self, parent: Node, entry: Entry, following: Entry | None) -> None:
        """`following` is given while no entry before this one stays."""
        text = self._text
        self._forget(entry.node)
        if not parent.is_flow:
            self._patches.append(Patch(entry.start - column(text, entry.start), line_end(text, entry.node.end), ""))
        elif following:
            self._patches.append(Patch(entry.start, following.start, ""))
        else:
            previous = parent.entries[parent.entries.index(entry) - 1]
            self._patches.append(Patch(previous.node.end, entry.node.end, ""))

    def _add_lines(self, position: int, lines: list[str], width: int) -> None:
        self._patches.append(Patch(position, position, "".join(f"{line}\n" for line in indented(lines, width))))

    def _above_comments(self, line_start: int) -> int:
        """A comment stays with the entry below it."""
        while line_start:
            above = self._text.rfind("\n", 0, line_start - 1) + 1
            if not self._text[above:line_start].lstrip().startswith("#"):
                break
            line_start = above
        return line_start

    def _margin(self, entry: Entry) -> str:
        return self._text[entry.start - column(self._text, entry.start) : entry.start]

    def _flow_text(self, beside: Entry, key: str | None, value: Any) -> str:
        is_spread = self._style.is_json and starts_its_line(self._text, beside.start)
        first, *rest = self._style.flow_entry(key, value, is_spread=is_spread)
        margin = self._margin(beside) if rest else ""
        if "\t" in margin:
            rest = [line.lstrip(" ").rjust(len(line), "\t") for line in rest]
        return f"\n{margin}".join([first, *rest])


def _item_steps(node: Node, value: list[Any]) -> Iterator[_Step]:
    kept = len(node.entries)
    if same(node.value, value[:kept]) or kept == len(value) == 1:
        yield from map(_Step, node.entries, value)
        yield from (_Step(None, item) for item in value[kept:])
        return
    matcher = SequenceMatcher(None, list(map(_identity, node.value)), list(map(_identity, value)), autojunk=False)
    for verb, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        entries, items = node.entries[old_start:old_end], value[new_start:new_end]
        if verb == "equal" or len(entries) == len(items) == 1:
            yield from map(_Step, entries, items)
        else:
            yield from (_Step(entry, _GONE) for entry in entries)
            yield from (_Step(None, item) for item in items)


def _identity(item: Any) -> tuple[str, ...]:
    """What tells that an item of the new list is one of the old, changed or not."""
    named = (text_at(item, "name"), text_at(item, "path"), text_at(item, "metadata", "name"))
    return (
        (*named, text_at(item, "kind"), text_at(item, "metadata", "namespace"))
        if any(named)
        else (json.dumps(item, sort_keys=True),)
    )
