"""What `why` prints."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

import click

from outroute.formats.prose import counted
from outroute.redaction import printable
from outroute.symptoms.explanation import Explanation

_MOST_ERRORS = 10  # In the text. JSON has all.
_NOTHING = (
    "Nothing in this text has the shape of a failed HTTP call, so it shows no proxy fault. "
    "The error behind it may be in the caller's own log; `outroute audit` judges the settings."
)


def why_json(errors: Sequence[Explanation]) -> dict[str, Any]:
    """`error` is the same number in the diagnoses of one error."""

    def shared(number: int, error: Explanation) -> dict[str, Any]:
        return {
            "error": number,
            "destination": error.destination and str(error.destination),
            "proxy": error.proxy and error.proxy.url,
            "component": printable(error.component) or None,
            "quote": error.quote,
            "line": error.line,
            "count": error.count,
            "note": error.note or None,
            "command": error.command,
            "setting": error.trace and printable(error.trace.setting),
            "location": error.trace and printable(error.trace.location),
        }

    numbered = list(enumerate(errors, 1))
    return {
        "diagnoses": [
            {
                "verdict": each.verdict,
                "route": each.route,
                "message": printable(each.message),
                "fix": printable(each.fix),
                "certain": error.is_certain,
                **shared(number, error),
            }
            for number, error in numbered
            for each in error.diagnoses
        ],
        "others": [
            shared(n, error) | {"unrelated": error.is_unrelated} for n, error in numbered if not error.diagnoses
        ],
    }


def why_text(errors: Sequence[Explanation]) -> str:
    parts = ["\n".join(_lines(error, is_alone=len(errors) == 1)) for error in errors[:_MOST_ERRORS]]
    if len(errors) > _MOST_ERRORS:
        parts.append(f"{counted(len(errors) - _MOST_ERRORS, 'more error')}: see -o json")
    return "\n\n".join(parts) or _NOTHING


def _lines(error: Explanation, *, is_alone: bool) -> Iterator[str]:
    if not is_alone or error.count > 1:
        times = f", {error.count:,} times" if error.count > 1 else ""
        yield click.style(f"line {error.line:,}{times}: {error.quote}", dim=True)
    is_choice = len(error.diagnoses) > 1
    if is_choice:
        yield f"This text fits {len(error.diagnoses)} causes. The likeliest comes first."
    for each, following in zip_longest(error.diagnoses, error.diagnoses[1:]):
        yield f"{click.style(each.verdict, fg='red', bold=True)}: {printable(each.message)}"
        if not following or following.fix != each.fix:
            yield f"  fix: {printable(each.fix)}"
    if error.component and error.diagnoses:
        yield f"  caller: {printable(error.component)}"
    if error.trace:
        yield f"  setting: {printable(error.trace.setting)}"
        yield f"  at: {printable(error.trace.location)}"
    if error.note:
        yield error.note
    if error.command:
        yield f"To decide, run this where the error came from: {error.command}"
