"""Bad input, described so that the user can mend it."""

from collections.abc import Iterable
from dataclasses import dataclass

from outroute.location import Location
from outroute.redaction import printable


@dataclass(frozen=True)
class Problem:
    message: str
    location: Location | None = None

    @property
    def text(self) -> str:
        """Not yet masked."""
        return f"{self.location}: {self.message}" if self.location else self.message

    def __str__(self) -> str:
        return printable(self.text)


class InputError(ValueError):
    """One or more mistakes in what the user gave. The command line exits with 2."""

    def __init__(self, problems: str | Iterable[Problem], location: Location | None = None) -> None:
        self.problems = [Problem(problems, location)] if isinstance(problems, str) else list(problems)
        super().__init__("\n".join(map(str, self.problems)))


def suggest(word: str, choices: Iterable[str]) -> str:
    """The likely meaning of a misspelt word, or else the choices."""
    from difflib import get_close_matches  # Only a mistake needs it, and a relay's memory counts.

    by_folded = {_fold(choice): choice for choice in choices}
    folded = _fold(word[:100])
    longer = [choice for choice in by_folded if len(folded) > 3 and choice.endswith(folded)]
    if close := (longer if len(longer) == 1 else get_close_matches(folded, by_folded, n=1, cutoff=0.7)):
        return f"did you mean `{by_folded[close[0]]}`?"
    return "choose from " + ", ".join(by_folded.values())


def _fold(word: str) -> str:
    return word.lower().replace("_", "").replace("-", "")
