"""Where a value came from."""

from collections.abc import Callable
from dataclasses import dataclass, field

KeyPath = tuple[str | int, ...]


def dotted(path: KeyPath) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).removeprefix(".")


@dataclass(frozen=True, slots=True)
class Location:
    """A place in a file, a field of an object, or both."""

    file: str
    known_line: int | None = None
    subject: str = ""
    path: KeyPath = ()
    # Finding a field's line means parsing again, so it waits until somebody asks.
    find_line: Callable[[KeyPath], int | None] | None = field(default=None, compare=False, repr=False)

    @property
    def line(self) -> int | None:
        return (self.find_line and self.find_line(self.path)) or self.known_line

    def at(self, *keys: str | int) -> "Location":
        return Location(self.file, self.known_line, self.subject, self.path + keys, self.find_line)

    @property
    def place(self) -> str:
        """`file:line`, the short form."""
        line = self.line
        return f"{self.file}:{line}" if line else self.file

    def __str__(self) -> str:
        detail = " ".join(part for part in (self.subject, dotted(self.path)) if part)
        return f"{self.place} ({detail})" if detail else self.place
