"""What the line-based syntaxes yield."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Assignment:
    name: str
    value: str = field(repr=False)  # May hold a password.
    line: int
