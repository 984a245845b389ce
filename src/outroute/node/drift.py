"""How the files on disk differ from the wanted ones."""

from collections.abc import Sequence
from dataclasses import replace

from outroute.cluster.effective.units import OWN_DROP_IN
from outroute.errors import InputError
from outroute.formats.managed_block import has_block
from outroute.node.change import Change, Snapshot
from outroute.node.disk import Disk
from outroute.node.state import Generation
from outroute.node.wanted import Wanted
from outroute.targets.node.systemd import UNIT_DIRECTORY
from outroute.targets.output import PRIVATE, File


def find_changes(wanted: Wanted, disk: Disk, earlier: Sequence[Change]) -> list[Change]:
    """`earlier` are the changes of earlier runs, oldest first."""
    changes = []
    for place, file in _by_place(wanted, disk).items():
        before = disk.snapshot(place)
        if file in wanted.unwanted:
            after = None
        elif file.is_shared:
            if disk.tree.is_unreadable(file.path):
                raise InputError("is too large to be a file of settings; check it", disk.tree.locate(file.path))
            after = _shared(file, before, disk, [change for change in earlier if change.place == place])
        else:
            after = Snapshot(file.content, file.mode, before.owner if before else disk.own_ids)
        if before != after:
            changes.append(Change(file.path, place, before, after, file.commands, file.restarts))
    return changes


def _by_place(wanted: Wanted, disk: Disk) -> dict[str, File]:
    """Through links, several paths can lead to one file. What looks left over under one may be wanted under another."""
    files: dict[str, File] = {}
    for file in (*wanted.files, *wanted.unwanted):
        # A link in place of one of outroute's own files is replaced, so that nobody else's file is overwritten.
        place = disk.place_of(file.path, follow=file.is_shared)
        first = files.setdefault(place, file)
        if first.content == file.content or file in wanted.unwanted or _is_cleared(file):
            continue
        if not _is_cleared(first):
            raise _linked(first.path, file.path, disk)
        files[place] = file
    for unit in wanted.units:
        path = f"{UNIT_DIRECTORY}/{unit}.service.d/{OWN_DROP_IN}"
        other = files.get(disk.place_of(path, follow=False))
        if other in wanted.files and other and not any(file.path == path for file in wanted.files):
            raise _linked(other.path, path, disk)
    return files


def _is_cleared(file: File) -> bool:
    return file.is_shared and not has_block(file.content)


def _linked(path: str, other: str, disk: Disk) -> InputError:
    message = f"is the same file as {path}, through a link, and they need different settings"
    fix = "replace the link with a copy of what it leads to"
    return InputError(f"{message}; {fix}", disk.tree.locate(other))


def _shared(file: File, before: Snapshot | None, disk: Disk, earlier: list[Change]) -> Snapshot | None:
    """It keeps its mode and owner, except that it is private for as long as it holds a password."""
    if before is None:
        return Snapshot(file.content, file.mode, disk.own_ids)
    if not file.content and earlier and earlier[0].before is None:
        return None
    mode = before.mode & PRIVATE if file.mode == PRIVATE else _mode_without_password(before.mode, file, earlier)
    return replace(before, content=file.content, mode=mode)


def _mode_without_password(mode: int, file: File, earlier: list[Change]) -> int:
    """The mode from before an earlier run made the file private, unless somebody has set another since."""
    for change in reversed(earlier):
        if change.after and not change.before:
            return file.mode if change.after.mode == mode == PRIVATE else mode
        if change.before and change.after and change.before.mode != change.after.mode:
            was_narrowed = change.after.mode == change.before.mode & PRIVATE
            return change.before.mode if was_narrowed and change.after.mode == mode else mode
    return mode


def carried_on(unfinished: Generation, changes: list[Change], disk: Disk) -> list[Change]:
    """The changes of an interrupted run and of this one, as if they were one run's."""
    merged = {change.place: change for change in changes}
    for old in unfinished.changes:
        found = disk.snapshot(old.place)
        if old.explains(found):
            new = merged.get(old.place) or replace(old, after=found)
            merged[old.place] = replace(new, before=old.before, passing=(found,))
    return [change for change in merged.values() if len({change.before, change.after, *change.passing}) > 1]
