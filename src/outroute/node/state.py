"""What `apply` keeps on a node. docs/nodes.md describes the format, which every later release must read."""

import contextlib
import fcntl
import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeVar

from outroute.errors import InputError
from outroute.formats.managed_block import has_block
from outroute.node.change import Change, Snapshot
from outroute.node.disk import Disk
from outroute.targets.output import PRIVATE

STATE_FOLDER = "/var/lib/outroute"
FORMAT = 1
KEPT_GENERATIONS = 10
_UNFINISHED, _OWED, _PRUNED = "unfinished.json", "owed.json", "pruned.json"
_GENERATION = re.compile(r"generation-([1-9][0-9]*)\.json")

Record = TypeVar("Record")


@dataclass(frozen=True)
class Generation:
    """What one apply changed."""

    changes: list[Change]
    folders: list[str]  # The places of those that it made, outermost first.


@dataclass(frozen=True)
class Owed:
    """What has still to be done before the files are in effect."""

    commands: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)  # Each with systemd's id for the run that is out of date.
    is_for_apply: bool = field(default=False, compare=False)  # And not for a rollback.


class State:
    """A run writes its generation as unfinished before it touches a file, and renames that when it is done."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._folder = disk.place_of(STATE_FOLDER)
        self.made_folders: list[str] = []  # To hold the state itself.

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """The lock is on the folder, which only its owner can open. It ends with the process, however that ends."""
        self.made_folders = self._disk.missing_folders(self._folder)
        for folder in self.made_folders:
            self._disk.make_folder(folder)
        descriptor = self._lock()
        try:
            for name in (_UNFINISHED, _OWED, _PRUNED):
                self._disk.discard_copies(self._place(name))
            yield
        finally:
            for folder in (self._folder, *sorted(self.made_folders, reverse=True)):
                self._disk.remove_empty_folder(folder)
            os.close(descriptor)

    def _lock(self) -> int:
        self._disk.make_folder(self._folder, 0o700)
        with self._disk.reporting(self._folder):
            descriptor = self._disk.open_folder(self._folder)
            with contextlib.suppress(BlockingIOError, FileNotFoundError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # The run before may have removed the folder just now.
                if os.path.samestat(os.fstat(descriptor), self._disk.tree.resolve(self._folder).stat()):
                    return descriptor
        os.close(descriptor)
        message = "is locked by another apply or rollback; wait for that one to end"
        raise InputError(message, self._disk.tree.locate(self._folder))

    def unfinished(self) -> Generation | None:
        return self._read(_UNFINISHED, _generation)

    def history(self) -> list[Generation]:
        """Oldest first."""
        return [found for number in self._numbers() if (found := self._read(_name(number), _generation))]

    def earlier_changes(self) -> list[Change]:
        """Oldest first. Those from before the kept generations have no content."""
        generations = (self._read(_PRUNED, _generation), *self.history())
        return [change for generation in generations if generation for change in generation.changes]

    def begin(self, generation: Generation) -> None:
        self._write(_UNFINISHED, generation)

    def finish(self) -> None:
        numbers = self._numbers()
        self._disk.rename(self._place(_UNFINISHED), _name(max(numbers, default=0) + 1))
        for number in numbers[: 1 - KEPT_GENERATIONS]:
            self._prune(number)

    def _prune(self, number: int) -> None:
        """To hand back a shared file, its creation and the last change of its mode are still needed."""
        pruned, oldest = (self._read(name, _generation) or Generation([], []) for name in (_PRUNED, _name(number)))
        shared = (c for c in oldest.changes if any(each and has_block(each.content) for each in (c.before, c.after)))
        kept: dict[tuple[str, bool], Change] = {}
        for change in (*pruned.changes, *shared):
            before, after = (each and replace(each, content="") for each in (change.before, change.after))
            if after and after.mode != (before and before.mode):
                kept[change.place, before is None] = Change(change.path, change.place, before, after)
        if (changes := list(kept.values())) != pruned.changes:
            self._write(_PRUNED, Generation(changes, []))
        self._disk.put(self._place(_name(number)), None)

    def reopen(self) -> None:
        """Mark the last generation as unfinished, before it is undone."""
        self._disk.rename(self._place(_name(self._numbers()[-1])), _UNFINISHED)

    def abandon(self) -> None:
        self._disk.put(self._place(_UNFINISHED), None)

    def owed(self) -> Owed:
        return self._read(_OWED, _owed) or Owed()

    def owe(self, owed: Owed) -> None:
        if owed == Owed():
            self._disk.put(self._place(_OWED), None)
        elif asdict(owed) != asdict(self.owed()):
            self._write(_OWED, owed)

    def _place(self, name: str) -> str:
        return f"{self._folder}/{name}"

    def _numbers(self) -> list[int]:
        matches = map(_GENERATION.fullmatch, self._disk.tree.names(self._folder))
        return sorted(int(match[1]) for match in matches if match)

    def _write(self, name: str, record: Generation | Owed) -> None:
        text = json.dumps({"format": FORMAT, **asdict(record)}, indent=1) + "\n"
        try:
            self._disk.put(self._place(name), Snapshot(text, PRIVATE, self._disk.own_ids))
        finally:
            self._disk.discard_copies(self._place(name))

    def _read(self, name: str, parse: Callable[[Any], Record]) -> Record | None:
        snapshot = self._disk.snapshot(self._place(name))
        if snapshot is None:
            return None
        message = "is damaged; restore it from a backup, or remove it and lose that step of the history"
        with contextlib.suppress(ValueError, KeyError, TypeError):
            data = json.loads(snapshot.content)
            if data["format"] == FORMAT:
                return parse(data)
            message = f"has format {int(data['format'])}, which a newer outroute wrote; upgrade this one"
        raise InputError(message, self._disk.tree.locate(self._place(name)))


def _name(number: int) -> str:
    return f"generation-{number}.json"


def _owed(data: Any) -> Owed:
    return Owed(list(data["commands"]), dict(data["units"]), data["is_for_apply"])


def _generation(data: Any) -> Generation:
    changes = [
        Change(
            _checked_place(item["path"]),
            _checked_place(item["place"]),
            _snapshot(item["before"]),
            _snapshot(item["after"]),
            tuple(item["commands"]),
            tuple(item["restarts"]),
            tuple(map(_snapshot, item["passing"])),
        )
        for item in data["changes"]
    ]
    return Generation(changes, [_checked_place(folder) for folder in data["folders"]])


def _checked_place(text: Any) -> str:
    """An image's state is as little trusted as its links."""
    if not isinstance(text, str) or not text.startswith("/") or {"", ".", ".."} & set(text.split("/")[1:]):
        raise ValueError("not a place")
    return text


def _snapshot(data: Any) -> Snapshot | None:
    if data is None:
        return None
    user, group = map(int, data["owner"])
    return Snapshot(data["content"] + "", int(data["mode"]), (user, group), data["is_link"], dict(data["attributes"]))
