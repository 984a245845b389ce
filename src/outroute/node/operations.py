"""`apply` and `rollback`, as steps in a node's history."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from outroute.errors import InputError
from outroute.node.change import Change
from outroute.node.disk import Disk
from outroute.node.drift import carried_on
from outroute.node.live import Options, still_owed
from outroute.node.rollout import Rollout, Undone
from outroute.node.state import Generation, Owed, State
from outroute.targets.node.relay import PROGRAM


@dataclass
class Outcome:
    changes: list[Change]
    commands: list[str] = field(default_factory=list)  # What puts the changes into effect, and was not run.
    restarted: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Operation:
    """Only `run` changes anything. Call it with the lock held, and only if there are no obstacles."""

    def __init__(self, disk: Disk, state: State, changes: list[Change], options: Options, is_resumed: bool) -> None:
        self._disk, self._state, self._options, self.is_resumed = disk, state, options, is_resumed
        self._changes = changes
        self._rollout = Rollout(disk, state, changes, options, is_resumed=is_resumed)
        found = (replace(change, before=disk.snapshot(change.place)) for change in changes)
        self.changes = [change for change in found if change.before != change.after]

    def obstacles(self) -> list[str]:
        return list(self._rollout.live.obstacles()) if self._rollout.live else []

    def outcome(self, *, is_done: bool) -> Outcome:
        outcome, live = Outcome(self.changes), self._rollout.live
        if live is None:
            outcome.notes += self._left_to_the_image() if self.changes else ()
            return outcome
        units = live.units_to_restart()
        if is_done and self._options.restart:
            outcome.restarted = live.restarted
        elif self.changes or units:
            outcome.commands = [*live.owed.commands, *([f"systemctl restart {' '.join(units)}"] if units else [])]
        if stopped := live.stopped_units():
            outcome.notes.append(f"Not running, and so not restarted: {', '.join(stopped)}.")
        if any(change.path == "/etc/environment" for change in self.changes):
            outcome.notes.append("/etc/environment reaches new logins only.")
        return outcome

    def _left_to_the_image(self) -> Iterator[str]:
        """What a boot does not do by itself."""
        effects = self._rollout.effects
        for command in effects.commands:
            if not command.startswith("systemctl"):
                yield f"The change of CA counts once this has been run in the image: {command}"
        if effects.relays and not self._disk.tree.resolve(PROGRAM).exists():
            yield f"The relay's service runs {PROGRAM}, which the image lacks. Install the bundle there."

    def _missing_folders(self) -> list[str]:
        return sorted({f for c in self._changes if c.after for f in self._disk.missing_folders(c.place)})

    def _remove_empty(self, folders: list[str]) -> None:
        for folder in sorted(folders, reverse=True):
            self._disk.remove_empty_folder(folder)


class Apply(Operation):
    def __init__(self, disk: Disk, state: State, changes: list[Change], options: Options) -> None:
        unfinished, self._history = state.unfinished(), state.history()
        owed = still_owed(state.owed()) if disk.is_live and options.restart else Owed()
        # These restarts are the last apply's, so that is what their failure has to undo.
        self._reopens = bool(owed.units and owed.is_for_apply and self._history and not (changes or unfinished))
        self._earlier = (self._history[-1] if self._reopens else unfinished) or Generation([], [])
        merged = carried_on(self._earlier, changes, disk)
        # This run leaves such a file alone, but the record must keep what it held before the earlier one.
        self._edited_since = [
            old
            for old in self._earlier.changes
            if not old.explains(disk.snapshot(old.place)) and old.place not in (new.place for new in merged)
        ]
        super().__init__(disk, state, merged, options, unfinished is not None)

    def run(self) -> None:
        state = self._state
        folders = sorted({*self._missing_folders(), *state.made_folders, *self._earlier.folders})
        if self._reopens:
            state.reopen()
        for change in self._earlier.changes:
            self._disk.discard_copies(change.place)
        if recorded := [*self._changes, *self._edited_since]:
            state.begin(Generation(recorded, folders))
        try:
            self._rollout.run(self._missing_folders(), is_apply=True)
        except Undone as undone:
            if undone.is_whole:
                self._close(folders, is_needed=bool(self._edited_since))
            raise
        # Those that earlier runs made for files that have now gone.
        self._remove_empty([folder for each in self._history for folder in each.folders])
        self._close(folders, is_needed=any(change.before != change.after for change in recorded))

    def _close(self, folders: list[str], *, is_needed: bool) -> None:
        """Keep the record if a rollback would have something to do."""
        if is_needed:
            self._state.finish()
        else:
            self._state.abandon()
            self._state.made_folders += folders


class Rollback(Operation):
    def __init__(self, disk: Disk, state: State, options: Options, *, force: bool) -> None:
        unfinished = state.unfinished()
        generation = unfinished or next(reversed(state.history()), None)
        if generation is None:
            raise InputError("has no apply to roll back", disk.tree.locate("/"))
        self._generation = generation
        found = [(change, disk.snapshot(change.place)) for change in generation.changes]
        self._edited = [] if force else [change.path for change, now in found if not change.explains(now)]
        changes = [replace(change, before=now, after=change.before, passing=()) for change, now in found]
        changes = [change for change in changes if unfinished or change.before != change.after]
        super().__init__(disk, state, changes, options, unfinished is not None)

    def obstacles(self) -> list[str]:
        fix = "was edited after the apply. Save what you need from it, and pass --force to overwrite it."
        return [f"{self._disk.tree.locate(path)} {fix}" for path in self._edited] + super().obstacles()

    def run(self) -> None:
        if not self.is_resumed:
            self._state.reopen()
        try:
            self._rollout.run(self._missing_folders(), is_apply=False)
        except Undone as undone:
            if undone.is_whole and not self.is_resumed:
                self._state.finish()
            raise
        for change in self._generation.changes:
            self._disk.discard_copies(change.place)
        self._remove_empty(self._generation.folders)
        self._state.abandon()
        self._state.made_folders += self._generation.folders
