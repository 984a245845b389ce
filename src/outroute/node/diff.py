"""Changes as a unified diff that holds no password."""

import difflib
import re
from collections.abc import Iterator

from outroute.node.change import Change, Snapshot
from outroute.redaction import MASK, printable

# Wider than `mask_text`: a password that was typed into a file may hold spaces, quotes and anything else.
_LOGIN = re.compile(r"""(://[^\s:/@]*:|[=\s"'][^\s:/@="']+:(?!//|\s)|://(?=[^\s:/@]+@)).*@""")
_PASSWORD = re.compile(r"(password\s*=\s*|\spassword\s+).*", re.IGNORECASE)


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
            yield line[0] + (MASK if change.path.endswith(".login") else _masked(line[1:]))


def _lines(snapshot: Snapshot | None) -> list[str]:
    if snapshot and snapshot.is_link:
        return [f"link to {snapshot.content}"]
    return re.findall(r"[^\n]*\n|[^\n]+", snapshot.content) if snapshot else []


def _masked(line: str) -> str:
    line = line.rstrip("\r\n").expandtabs(4)
    return printable(_PASSWORD.sub(rf"\1{MASK}", _LOGIN.sub(rf"\1{MASK}@", line)))
