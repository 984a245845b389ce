"""outroute's own lines inside a file that it shares with others."""

import re
from collections.abc import Collection

BEGIN = "# outroute: begin. These lines are rewritten from the proxy policy.\n"
END = "# outroute: end\n"
_BLOCK = re.compile(r"^# outroute: begin\b.*?^# outroute: end\b[^\n]*\n?", re.MULTILINE | re.DOTALL)


def has_block(text: str) -> bool:
    return _BLOCK.search(text) is not None


def without_block(text: str) -> str:
    return _BLOCK.sub("", text)


def with_block(text: str, lines: str, *, dropping: Collection[int] = (), after_line: int | None = None) -> str:
    """Add a block to text that has none: at the end, or after a line. `dropping` are lines to take out."""
    old = re.findall(r"[^\n]*\n|[^\n]+", text)
    split = len(old) if after_line is None else after_line
    kept = ["" if number in dropping else line for number, line in enumerate(old, 1)]
    before, after = "".join(kept[:split]), "".join(kept[split:])
    if before and not before.endswith("\n"):
        before += "\n"
    return f"{before}{BEGIN}{lines}{END}{after}"


def block_lines(text: str) -> set[int]:
    """The numbers of the lines that outroute's block takes."""
    spans = [(text.count("\n", 0, match.start()), text.count("\n", 0, match.end())) for match in _BLOCK.finditer(text)]
    return {number for before, last in spans for number in range(before + 1, last + 1)}
