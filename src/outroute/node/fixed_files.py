"""Write the files of `audit --fix`: all of them, or none."""

import contextlib
import stat
from collections.abc import Callable, Mapping
from dataclasses import replace

from outroute.errors import InputError
from outroute.node.change import Change, Snapshot
from outroute.node.disk import Disk
from outroute.targets.node.systemd import RELOAD

_PUBLIC, _PRIVATE = 0o644, stat.S_IRUSR | stat.S_IWUSR
_DAEMON_JSON = "/etc/docker/daemon.json"


def changes_for(
    disk: Disk, texts: Mapping[str, str | None], read: Callable[[str], str | None], renames: Mapping[str, str]
) -> list[Change]:
    """`texts` are by real path. `read` gives the text that was judged, and `renames` the old path by the new."""
    changes = []
    for place, text in texts.items():
        before = disk.snapshot(place)
        if (before and before.content) != read(place):
            raise InputError("was edited by somebody else during this run; run it again", disk.tree.locate(place))
        model = before or (disk.snapshot(renames[place]) if place in renames else None)
        model = model or Snapshot("", _PRIVATE if "@" in (text or "") else _PUBLIC, disk.own_ids)
        after = None if text is None else replace(model, content=text)
        commands = ("systemctl daemon-reexec" if "/system.conf" in place else RELOAD,) if "/systemd/" in place else ()
        changes.append(Change(place, place, before, after, commands, ("docker",) if place == _DAEMON_JSON else ()))
    return changes


def write_all(disk: Disk, changes: list[Change]) -> None:
    """Every new file lies ready beside its old one before the first is replaced."""
    folders = sorted({folder for change in changes if change.after for folder in disk.missing_folders(change.place)})
    done: list[Change] = []
    try:
        for folder in folders:
            disk.make_folder(folder)
        for change in changes:
            if change.after:
                disk.stage(change.place, change.after)
            disk.keep_spare(change.place)
        # A file that moves is at its new place before it leaves the old one.
        for change in sorted(changes, key=lambda change: change.after is None):
            done.append(change)
            disk.put(change.place, change.after)
    except BaseException:
        for change in reversed(done):
            with contextlib.suppress(InputError):
                disk.put(change.place, change.before)
        raise
    finally:
        for change in changes:
            disk.discard_copies(change.place)
        for folder in reversed(folders):
            disk.remove_empty_folder(folder)
