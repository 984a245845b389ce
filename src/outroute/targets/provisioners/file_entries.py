"""outroute's files among the `files` of a Cluster API bootstrap configuration."""

import gzip
import re
from collections.abc import Iterable, Iterator
from typing import Any

from outroute.formats.managed_block import BEGIN, END
from outroute.formats.untyped import text_at
from outroute.targets.editing import Object
from outroute.targets.machine import is_own_file
from outroute.targets.pods.support import to_base64
from outroute.targets.provisioners.bootstrap_files import SECRET_SUFFIX, BootstrapFile
from outroute.targets.provisioners.first_boot import SCRIPT

CONTENT_LIMIT = 10240
# What Jinja, clusterctl or a Go template would read as code.
_LIVE_TEXT = re.compile(r"\{[{%#]|\$[{$]")
_ADDITION = re.compile(f"\n{re.escape(BEGIN)}.*?{re.escape(END)}", re.DOTALL)


def file_entry(entry: BootstrapFile, secret: str | None, *, may_gzip: bool) -> Object:
    """`secret` names the Secret that holds the content, if one does."""
    file = entry.file
    written: Object = {"path": file.path, "owner": "root:root", "permissions": f"{file.mode:04o}"}
    if file.is_shared:
        written["append"] = True
    if secret:
        source = {"secret": {"name": secret, "key": entry.key}}
        return written | ({"encoding": "base64"} if entry.is_encoded else {}) | {"contentFrom": source}
    if len(file.content) > CONTENT_LIMIT and may_gzip and not file.is_shared:
        return written | {
            "encoding": "gzip+base64",
            "content": to_base64(gzip.compress(file.content.encode(), mtime=0)),
        }
    if _LIVE_TEXT.search(file.content) and file.path != SCRIPT:
        return written | {"encoding": "base64", "content": to_base64(file.content)}
    return written | {"content": file.content}


def users_entries(entries: Iterable[Any]) -> Iterator[Any]:
    """The list as it was before outroute wrote to it."""
    for entry in entries:
        content = text_at(entry, "content")
        is_from_our_secret = text_at(entry, "contentFrom", "secret", "name").endswith(SECRET_SUFFIX)
        if not (is_from_our_secret or is_own_file(text_at(entry, "path"), content)):
            yield entry | {"content": _ADDITION.sub("", content)} if _ADDITION.search(content) else entry


def joined_entries(theirs: list[Any], ours: Iterable[Object]) -> tuple[list[Any], list[str]]:
    """Cluster API refuses two entries with one path, so ours goes into theirs. Also gives the paths where it cannot."""
    joined, clashes = list(theirs), []
    places = {text_at(entry, "path"): index for index, entry in enumerate(theirs)}
    for entry in ours:
        place = places.get(entry["path"])
        if place is None:
            joined.append(entry)
        elif _is_plain(entry) and _is_plain(own := theirs[place]):
            joined[place] = own | {"content": own["content"] + entry["content"]}
        else:
            clashes.append(entry["path"])
    return joined, clashes


def _is_plain(entry: Object) -> bool:
    return bool(text_at(entry, "content")) and isinstance(entry["content"], str) and not entry.get("encoding")
