"""A fix is a list of edits. Its sentence is made from them."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from outroute.cluster.process import Syntax
from outroute.formats.prose import listed
from outroute.formats.systemd_unit import quote_word
from outroute.location import Location
from outroute.redaction import mask_url


@dataclass(frozen=True)
class SetValue:
    """Give settings a value, in the place and syntax of `location`. Those that are not there yet are added."""

    names: tuple[str, ...]  # As they are written there. One with a dot is a Java property.
    value: str = field(repr=False)  # May hold a password.
    location: Location
    syntax: Syntax
    verb: Literal["Write", "Add"] = "Write"

    def __str__(self) -> str:
        first, *others = self.names
        same = f", and the same for {', '.join(others)}" if others else ""
        return f"{self.verb} `{assignment(first, self.value, self.syntax)}`{same}."


@dataclass(frozen=True)
class ReplaceValue(SetValue):
    """Change the value that stands at `location`, under whatever key it has there."""

    old: str = field(default="", repr=False)


@dataclass(frozen=True)
class RewriteLine(SetValue):
    """Write anew a line that systemd does not take as it was meant."""


@dataclass(frozen=True)
class AddJavaProperties:
    properties: tuple[tuple[str, str], ...]
    location: Location  # Of JAVA_TOOL_OPTIONS, or of the container that lacks it.

    def __str__(self) -> str:
        return f"Add `{' '.join(f'-D{name}={value}' for name, value in self.properties)}` to JAVA_TOOL_OPTIONS."


@dataclass(frozen=True)
class RemoveSettings:
    names: tuple[str, ...]
    location: Location

    def __str__(self) -> str:
        return f"Remove {listed(self.names)}."


@dataclass(frozen=True)
class DefineFirst:
    """Move a container's variable in front of the one at `location`, which refers to it."""

    name: str
    user: str
    location: Location

    def __str__(self) -> str:
        return f"Define {self.name} before {self.user} in `env`."


@dataclass(frozen=True)
class MoveFile:
    location: Location
    path: str  # The new one, on the node.

    def __str__(self) -> str:
        return f"Rename it to {self.path}."


@dataclass(frozen=True)
class AddToPolicy:
    """Add an item to a list of the policy, or of one of its scopes."""

    key: Literal["noProxy", "only"]
    item: str
    scope: str = ""

    def __str__(self) -> str:
        return f"Add `{self.item}` to " + (
            f"the `{self.key}` of scope `{self.scope}`." if self.scope else f"{self.key}."
        )


FileEdit = SetValue | AddJavaProperties | RemoveSettings | DefineFirst | MoveFile
FixEdit = FileEdit | AddToPolicy
_MOST_SENTENCES = 6


@dataclass(frozen=True)
class Fix:
    edits: tuple[FixEdit, ...]
    before: str = ""  # Sentences around those of the edits.
    after: str = ""
    caution: str = ""  # Why `audit --fix` leaves it to a person.

    def __str__(self) -> str:
        sentences = list(dict.fromkeys(map(str, _joined(self.edits))))
        if len(sentences) > _MOST_SENTENCES:
            sentences[_MOST_SENTENCES - 1 :] = ["`outroute audit --diff` shows the rest."]
        return " ".join(filter(None, (self.before, *sentences, self.after)))


@dataclass(frozen=True)
class Replacement:
    """Lines of a file that a proved fix changes, with their ends and without any password."""

    file: str
    line: int  # The first of `old`, or the one that `new` goes in front of.
    old: tuple[str, ...]
    new: tuple[str, ...]
    is_masked: bool  # Then `new` must not be written.


def _joined(edits: Iterable[FixEdit]) -> Iterable[FixEdit]:
    """Settings that get one value share a sentence."""
    joined: dict[object, FixEdit] = {}
    for edit in edits:
        key = (edit.value, edit.verb) if isinstance(edit, ReplaceValue) else edit
        first = joined.setdefault(key, edit)
        if isinstance(first, SetValue) and isinstance(edit, SetValue) and not set(edit.names) <= set(first.names):
            joined[key] = replace(first, names=tuple(dict.fromkeys(first.names + edit.names)))
    return joined.values()


def combined(fixes: Sequence[Fix | str | None]) -> Fix | str | None:
    """One fix with the edits of all, and the sentences of the first that has edits."""
    own = [fix for fix in fixes if isinstance(fix, Fix)]
    if len(own) < 2:
        return own[0] if own else fixes[0]
    edits = tuple(dict.fromkeys(edit for fix in own for edit in fix.edits))
    return replace(own[0], edits=edits, caution=own[0].caution if all(fix.caution for fix in own) else "")


def with_note(fix: Fix | str, note: str) -> Fix | str:
    if isinstance(fix, str):
        return f"{fix} {note}".strip()
    return replace(fix, after=f"{fix.after} {note}".strip())


def assignment(name: str, value: str, syntax: Syntax) -> str:
    """A setting as that syntax needs it. A password is masked."""
    value = mask_url(value)
    if "::" in name:
        return f'{name} "{value}";'
    if "." in name:
        return f"-D{name}={value}"
    if syntax in ("unit", "manager"):
        word = quote_word(f"{name}={value}")
        directive = "DefaultEnvironment" if syntax == "manager" else "Environment"
        return f"{directive}={word}" if word.startswith('"') else f'{directive}="{word}"'
    if name.startswith("--") or name == "proxy" or syntax in ("file", "pam"):
        return f"{name}={value}"
    return f"{json.dumps(name) if name.endswith('-proxy') else name}: {json.dumps(value)}"
