"""A file as it was and as it is to be, and their unified diff, which holds no password."""

import difflib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from outroute.cluster.tree import MemoryTree, Tree
from outroute.redaction import MASK, printable


@dataclass(frozen=True)
class Snapshot:
    content: str = field(repr=False)  # A link's target. Bytes that are not UTF-8 are surrogates.
    mode: int
    owner: tuple[int, int]
    is_link: bool = False
    # Extended attributes, such as an SELinux label or an ACL, with their values in hex.
    attributes: dict[str, str] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Change:
    """None stands for no file."""

    path: str  # As programs name it.
    place: str  # Where that leads, with no link on the way.
    before: Snapshot | None
    after: Snapshot | None
    commands: tuple[str, ...] = ()
    restarts: tuple[str, ...] = ()
    # What runs that were interrupted may have left there.
    passing: tuple[Snapshot | None, ...] = ()

    @property
    def action(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "change"

    def explains(self, found: Snapshot | None) -> bool:
        """Whether this is something that outroute wrote or replaced, and so no hand edit."""
        return found in (self.before, self.after, *self.passing)


def tree_before(changes: Iterable[Change], tree: Tree) -> Tree:
    return MemoryTree({change.path: _text(change.before) for change in changes}, tree)


def tree_after(changes: Iterable[Change], tree: Tree) -> Tree:
    return MemoryTree({change.path: _text(change.after) for change in changes}, tree)


def _text(snapshot: Snapshot | None) -> str | None:
    return snapshot.content if snapshot else None


class Failure(Exception):
    """A step did not work. The message gives the cause and the fix."""


# Wider than `mask_text`: a password that was typed into a file may hold spaces, quotes and anything else.
_CREDENTIALS = re.compile(r"""(://[^\s:/@]*:|[=\s"'][^\s:/@="']+:(?!//|\s)|://(?=[^\s:/@]+@)).*@""")
# The two ends of credentials that YAML has folded over several lines. The second may also be a token.
_CREDENTIALS_START = re.compile(r"(://(?!https?://)[^\s:/@\[]*:)(?!\d+(?:[/,;\"']|$))[^@]*$")
_CREDENTIALS_END = re.compile(r"""^(\s*(?:[^=@]*=|(?:- )?value:\s+)?["']?).*@(?!sha256:)""")
# Other programs' secrets too, since they may share a line with a proxy setting.
_NETRC = re.compile(r"(\blogin\s+\S+\s+password\s).*")
_SECRET = re.compile(
    r"""((?:passw(?:or)?d|secret|token)[\w-]*(?:\s*=|"\s*:|:(?=\s))\s*|\spassword\s+)(?:"(?:\\.|[^"\\])*"(?=\s*[,}])|.*)""",
    re.IGNORECASE,
)


def diff_lines(change: Change) -> Iterator[str]:
    """Without context, since the lines around may hold other people's secrets."""
    before, after = change.before, change.after
    yield printable(f"--- {change.path if before else '/dev/null'}")
    yield printable(f"+++ {change.path if after else '/dev/null'}")
    if after and not after.is_link and (before is None or before.mode != after.mode):
        yield f"mode {before.mode:04o} -> {after.mode:04o}" if before else f"mode {after.mode:04o}"
    for line in list(difflib.unified_diff(_lines(before), _lines(after), n=0, lineterm=""))[2:]:
        if line.startswith("@@"):
            yield line
        else:
            yield line[0] + (MASK if change.path.endswith(".login") else masked_line(line[1:]))


def _lines(snapshot: Snapshot | None) -> list[str]:
    if snapshot and snapshot.is_link:
        return [f"link to {snapshot.content}"]
    return re.findall(r"[^\n]*\n|[^\n]+", snapshot.content) if snapshot else []


def masked_line(line: str) -> str:
    line = line.rstrip("\r\n").expandtabs(4)
    # apt's `machine URL login USER password SECRET` first, or an "@" in SECRET would pass for the URL's.
    line, count = _CREDENTIALS.subn(rf"\1{MASK}@", _NETRC.sub(rf"\1{MASK}", line))
    if not count:
        line = _CREDENTIALS_END.sub(rf"\1{MASK}@", _CREDENTIALS_START.sub(rf"\1{MASK}", line))
    return printable(_SECRET.sub(rf"\1{MASK}", line))
