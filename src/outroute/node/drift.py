"""How the files on disk differ from the wanted ones."""

from collections.abc import Sequence
from dataclasses import replace

from outroute.errors import InputError
from outroute.node.change import Change, Snapshot
from outroute.node.disk import Disk
from outroute.node.state import Generation
from outroute.node.wanted import Wanted
from outroute.targets.output import PRIVATE, File


def find_changes(wanted: Wanted, disk: Disk, history: Sequence[Generation]) -> list[Change]:
    earlier = [change for generation in history for change in generation.changes]
    changes: dict[str, Change] = {}
    for file in (*wanted.files, *wanted.unwanted):
        # A link in place of one of outroute's own files is replaced, so that nobody else's file is overwritten.
        place = disk.place_of(file.path, follow=file.is_shared)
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
            changes.setdefault(place, Change(file.path, place, before, after, file.commands, file.restarts))
    return list(changes.values())


def _shared(file: File, before: Snapshot | None, disk: Disk, earlier: list[Change]) -> Snapshot | None:
    """It keeps its mode and owner, except that it is private for as long as it holds a password."""
    if before is None:
        return Snapshot(file.content, file.mode, disk.own_ids)
    if not file.content and earlier and earlier[0].before is None:
        return None
    mode = before.mode & PRIVATE if file.mode == PRIVATE else _mode_without_password(before.mode, earlier)
    return replace(before, content=file.content, mode=mode)


def _mode_without_password(mode: int, earlier: list[Change]) -> int:
    """The mode from before an earlier run made the file private, unless somebody has set another since."""
    for change in reversed(earlier):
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
