"""A file as it was, and as it is to be."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from outroute.cluster.tree import MemoryTree, Tree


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
    """A step did not work. The message gives the cause and the cure."""
