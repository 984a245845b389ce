"""Changed files as a patch that `git apply` takes, and that holds no password."""

import base64
import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property

from outroute.cluster.manifest import embedded_documents, manifests_in
from outroute.formats.untyped import mapping_at
from outroute.redaction import MASK

_CONTEXT = 3
_BASE64 = re.compile(r"[A-Za-z0-9+/]{16,}={0,2}")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_TO_ESCAPE = re.compile(r'["\\\x00-\x1f\x7f]')


@dataclass(frozen=True)
class Hunk:
    """The lines from `start` to `end`, counted from 0, give way to `new`."""

    start: int
    end: int
    new: list[str] = field(repr=False)


@dataclass(frozen=True)
class FilePatch:
    name: str  # As the user knows it. For a file that moves, the new one.
    old: str | None = field(repr=False)  # None stands for no file.
    new: str | None = field(repr=False)
    mask: Callable[[str], str] = field(repr=False)  # Hides the credentials in one line.
    old_name: str = ""  # Of a file that moves.

    @cached_property
    def lines(self) -> list[str]:
        return _lines(self.old)

    @cached_property
    def hunks(self) -> list[Hunk]:
        return list(_hunks(self.lines, _lines(self.new)))

    @cached_property
    def _secrets(self) -> set[str]:
        """The lines of every Secret's values, since nothing else marks these as secret."""
        texts = (text for text in (self.old, self.new) if text and "Secret" in text)
        documents = (document for text in texts for document in embedded_documents(text, ""))
        secrets = (m for document in documents for m in manifests_in(*document) if m.kind == "Secret")
        pairs = (pair for m in secrets for key in ("data", "stringData") for pair in mapping_at(m.data, key).items())
        values = (str(value) for key, value in pairs if not re.search("(?i)no.?proxy", str(key)))
        return {line.strip() for value in values for line in value.split("\n")} - {""}

    def shown(self, line: str) -> str:
        """The line itself, unless it holds something to hide."""
        body = line.rstrip("\r\n")
        masked = _BASE64.sub(_without_encoded_credentials, body)
        for secret in (secret for secret in self._secrets if secret in masked):
            masked = re.sub(rf"""(^\s*|: +["']?|":"){re.escape(secret)}(?![^\s"',}}])""", rf"\1{MASK}", masked)
        if MASK in (hidden := self.mask(masked)) or _CONTROL.search(masked):
            masked = hidden
        return masked + line[len(body) :]

    @cached_property
    def is_masked(self) -> bool:
        """Whether `git apply` will not take it, or would write the mask."""
        needed = (line for hunk in self.hunks for line in (*self.lines[hunk.start : hunk.end + 1], *hunk.new))
        return any(self.shown(line) != line for line in needed)

    def text(self) -> str:
        old, new = _quoted(f"a/{self.old_name or self.name}"), _quoted(f"b/{self.name}")
        head = [f"diff --git {old} {new}"]
        if self.old_name:
            head += [f"rename from {_quoted(self.old_name)}", f"rename to {_quoted(self.name)}"]
        elif self.old is None:
            head.append("new file mode 100644")
        elif self.new is None:
            head.append("deleted file mode 100644")
        if self.hunks:
            head += [
                f"--- {'/dev/null' if self.old is None else old}",
                f"+++ {'/dev/null' if self.new is None else new}",
            ]
        return "".join([*(f"{line}\n" for line in head), *self._sections()])

    def _sections(self) -> Iterator[str]:
        groups: list[list[Hunk]] = []
        for hunk in self.hunks:
            gap = self.lines[groups[-1][-1].end : hunk.start] if groups else None
            if gap is not None and len(gap) <= 2 * _CONTEXT and self._plain_lines(gap) == len(gap):
                groups[-1].append(hunk)
            else:
                groups.append([hunk])
        shift = end = 0
        for group in groups:
            # The context stops at a line that would be masked. git needs one line after a change, though.
            start = group[0].start
            start -= self._plain_lines(self.lines[max(end, start - _CONTEXT) : start][::-1])
            end = group[-1].end
            end = min(len(self.lines), end + max(1, self._plain_lines(self.lines[end : end + _CONTEXT])))
            body, position = [], start
            for hunk in (*group, Hunk(end, end, [])):
                body += [(" ", line) for line in self.lines[position : hunk.start]]
                body += [("-", line) for line in self.lines[hunk.start : hunk.end]] + [("+", line) for line in hunk.new]
                position = hunk.end
            size = sum(mark != "-" for mark, _ in body)
            yield f"@@ -{start + (end > start)},{end - start} +{start + shift + (size > 0)},{size} @@\n"
            shift += size - (end - start)
            for mark, line in body:
                yield mark + self.shown(line) + ("" if line.endswith("\n") else "\n\\ No newline at end of file\n")

    def _plain_lines(self, lines: list[str]) -> int:
        return next((count for count, line in enumerate(lines) if self.shown(line) != line), len(lines))


def _lines(text: str | None) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text or "")


def _hunks(old: list[str], new: list[str]) -> Iterator[Hunk]:
    """Edits are small and local, so only a window after each difference is compared. The cost stays linear."""
    at = new_at = 0
    while at < len(old) or new_at < len(new):
        if old[at : at + 1] == new[new_at : new_at + 1]:
            at, new_at = at + 1, new_at + 1
            continue
        window = 40
        while True:
            ours, theirs = old[at : at + window], new[new_at : new_at + window]
            steps = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
            if steps[1:] or max(len(ours), len(theirs)) < window:
                break
            window *= 4
        _, _, removed, _, added = steps[0]
        if steps[0][0] != "equal":
            yield Hunk(at, at + removed, theirs[:added])
        at, new_at = at + removed, new_at + added


def _without_encoded_credentials(match: re.Match[str]) -> str:
    with contextlib.suppress(ValueError):
        if "@" in base64.b64decode(match[0]).decode():
            return MASK
    return match[0]


def _quoted(name: str) -> str:
    """As git quotes an unusual file name."""
    escaped = _TO_ESCAPE.sub(lambda match: f"\\{ord(match[0]):03o}", name)
    return f'"{escaped}"' if escaped != name or " " in name else name
