"""Carry out a set of changes: all of them or, after a failure, none."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from outroute.errors import InputError
from outroute.node.change import Change, Failure
from outroute.node.disk import Disk
from outroute.node.effects import effects_of
from outroute.node.live import LiveNode, Options, Step
from outroute.node.state import State


class Undone(Exception):
    """A step failed, and the changes were taken back."""

    def __init__(self, cause: Failure | InputError, troubles: list[str], is_whole: bool) -> None:
        super().__init__(str(cause))
        self.cause = cause
        self.troubles = troubles  # What went wrong on the way back.
        self.is_whole = is_whole  # Whether every file is back.


class Rollout:
    """The caller holds the lock, and has recorded the changes before it calls `run`."""

    def __init__(self, disk: Disk, state: State, changes: list[Change], options: Options, *, is_resumed: bool) -> None:
        self._disk, self._changes = disk, changes
        # An interrupted run may have written some already. Its static pods must still be seen to work.
        self.effects = effects_of([_from_now(change, disk, is_resumed) for change in changes], disk.tree)
        self.live = LiveNode(state, self.effects, options, is_resumed) if disk.is_live else None

    def run(self, folders: list[str], *, is_apply: bool) -> None:
        """`folders` are made first, and removed again after a failure."""
        try:
            if self.live:
                self.live.record_owed(is_apply)
            self._prepare(folders)
            for step in self._steps(self._changes, going_back=False):
                step()
        except (Failure, InputError) as cause:
            raise self._go_back(cause, folders) from None
        self._discard_copies()

    def _prepare(self, folders: list[str]) -> None:
        """All the space is taken before any file is replaced."""
        for folder in folders:
            self._disk.make_folder(folder)
        for change in self._changes:
            if self._disk.snapshot(change.place) != change.after:
                if change.after:
                    self._disk.stage(change.place, change.after)
                self._disk.keep_spare(change.place)

    def _steps(self, changes: list[Change], *, going_back: bool) -> Iterator[Step]:
        effects = effects_of(changes, self._disk.tree) if going_back else self.effects
        live = self.live
        yield from (partial(self._put, change) for change in effects.relay_changes)
        yield from live.relay_steps(effects, going_back) if live else ()
        yield from (partial(self._put, change) for change in effects.host_changes)
        yield from live.service_steps(going_back) if live else ()
        # The pod that failed is the last that was touched, and must be the first to be mended.
        for pod in reversed(effects.pods) if going_back else effects.pods:
            is_touched = any(self._disk.snapshot(change.place) != change.after for change in pod.changes)
            yield from (partial(self._put, change) for change in pod.changes)
            if live and (is_touched or not going_back):
                yield partial(live.wait_for_pod, pod)
        yield from live.retiring_steps(effects) if live else ()
        yield from (partial(self._put, change) for change in effects.removals)
        yield from live.closing_steps(effects, going_back) if live else ()

    def _put(self, change: Change) -> None:
        found = self._disk.snapshot(change.place)
        if not change.explains(found):
            message = "was edited by somebody else during this run; run the command again"
            raise InputError(message, self._disk.tree.locate(change.path))
        if found != change.after:
            self._disk.put(change.place, change.after)

    def _go_back(self, cause: Failure | InputError, folders: list[str]) -> Undone:
        """Every step is tried, whatever became of the one before."""
        if self.live:
            self.live.say(f"{cause}. Going back.")
        back = [replace(change, before=change.after, after=change.before) for change in self._changes]
        troubles = []
        for step in self._steps(back, going_back=True):
            try:
                step()
            except (Failure, InputError) as trouble:
                troubles.append(str(trouble))
        self._discard_copies()
        for folder in reversed(folders):
            self._disk.remove_empty_folder(folder)
        is_whole = False
        with contextlib.suppress(InputError):
            found = [(change, self._disk.snapshot(change.place)) for change in back]
            is_whole = all(now == change.after or not change.explains(now) for change, now in found)
        return Undone(cause, [trouble for trouble in troubles if trouble != str(cause)], is_whole)

    def _discard_copies(self) -> None:
        for change in self._changes:
            self._disk.discard_copies(change.place)


def _from_now(change: Change, disk: Disk, is_resumed: bool) -> Change:
    found = disk.snapshot(change.place) if is_resumed else change.before
    return change if found == change.after else replace(change, before=found, passing=(change.before, *change.passing))
