"""Separators, quotes and stray spaces in a bypass list."""

import re
from collections.abc import Iterator

from outroute.audit.callers import BypassList, Caller
from outroute.audit.corrections import changes_for, set_to, shown, subject_of
from outroute.audit.meanings import QUOTES, loose_words, meaning_of, words_for
from outroute.audit.rules.rule import Cause, Rule
from outroute.audit.scene import Scene
from outroute.cluster.findings import Severity

_SEPARATORS = {";": "semicolons", ",": "commas", "|": "vertical bars", "\n": "line breaks", " ": "spaces"}
_COMMENT = re.compile(r"\s+#.*")


def _causes(caller: Caller, scene: Scene) -> Iterator[Cause]:
    for bypass in caller.lists:
        if not (fault := _fault(bypass)):
            continue
        words = loose_words(_COMMENT.sub("", bypass.text))
        if caller.is_java:
            # A list with commas was made for another client, so its entries need Java's spelling too.
            words = [spelled for word in words for spelled in _for_java(word, caller)]
        written = words if bypass.setting.text == bypass.text or caller.is_java else loose_words(bypass.setting.text)
        yield Cause(
            f"{subject_of(caller, bypass.names)} {fault[0]}.",
            set_to(caller, bypass.names, bypass.separator.join(dict.fromkeys(written))),
            bypass.setting.origin,
            fault[1],
            changes_for(bypass, words),
            is_inherited=bool(bypass.setting.inherited_from),
        )


def _for_java(word: str, caller: Caller) -> list[str]:
    return [word] if "*" in word else words_for(meaning_of(word), caller.routing.clients) or [word]


def _fault(bypass: BypassList) -> tuple[str, Severity] | None:
    if not re.search(rf"[\s;{QUOTES}\[{',' if bypass.separator == '|' else '|'}]", bypass.text):
        return None
    if _COMMENT.search(bypass.text):
        return "ends in a comment, which became part of its last entry", "warning"
    for word in bypass.words:
        if len(pieces := loose_words(word)) > 1:
            mark = next((mark for mark in _SEPARATORS if mark in word), " ")
            right = _SEPARATORS[bypass.separator]
            start = shown(word[: word.index(pieces[1], len(pieces[0])) + len(pieces[1])])
            return f"has {_SEPARATORS[mark]} for separators, as in {start}, but is split at {right} only", "warning"
    for word in bypass.words:
        if loose_words(word) != [word]:
            return f"has quotes or brackets that became part of the entry {shown(word)}", "warning"
    spaced = next((word for word in bypass.text.split(bypass.separator) if word != word.strip()), None)
    # Most clients trim an entry, so this matters only where a call shows it.
    return None if spaced is None else (f"has a stray space or line break in the entry {shown(spaced)}", "info")


RULE = Rule(
    "list-syntax",
    "A bypass list has the wrong separators, quotes or stray spaces.",
    "Separate entries with bare commas, or with vertical bars for Java, and leave quotes out of the value.",
    _causes,
)
