"""Bypass lists that are written wrongly, that a client fails on, or that are too broad or too long."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from outroute.analysis.callers import BypassList, Caller
from outroute.analysis.clients import Clients
from outroute.analysis.corrections import changes_for, set_to, shown, subject_of, with_list
from outroute.analysis.findings import Severity
from outroute.analysis.intended_entries import (
    QUOTES,
    example_of,
    fails_on,
    intended_entries_of,
    is_over_broad,
    route_under,
    split_leniently,
    words_for,
)
from outroute.analysis.model import Analysis
from outroute.analysis.rules.rule import Cause
from outroute.analysis.variables import proxies_in
from outroute.programs.model import Program, SizeLimit
from outroute.routing.variables import VARIABLE_LIMIT

_SEPARATORS = {";": "semicolons", ",": "commas", "|": "vertical bars", "\n": "line breaks", " ": "spaces"}
_COMMENT = re.compile(r"\s+#.*")


def list_syntax(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    for bypass in caller.lists:
        if not (fault := _fault(bypass)):
            continue
        words = split_leniently(_COMMENT.sub("", bypass.text))
        if caller.is_java:
            # A list with commas was made for another client, so its entries need Java's spelling too.
            words = [spelled for word in words for spelled in _for_java(word, caller)]
        written = (
            words if bypass.setting.text == bypass.text or caller.is_java else split_leniently(bypass.setting.text)
        )
        yield Cause(
            f"{subject_of(caller, bypass.names)} {fault[0]}.",
            set_to(caller, bypass.names, bypass.separator.join(dict.fromkeys(written))),
            bypass.setting.origin,
            fault[1],
            changes_for(bypass, words),
            is_inherited=bool(bypass.setting.inherited_from),
        )


def _for_java(word: str, caller: Caller) -> list[str]:
    return [word] if "*" in word else words_for(intended_entries_of(word), caller.routing.clients) or [word]


def _fault(bypass: BypassList) -> tuple[str, Severity] | None:
    if not re.search(rf"[\s;{QUOTES}\[{',' if bypass.separator == '|' else '|'}]", bypass.text):
        return None
    if _COMMENT.search(bypass.text):
        return "ends in a comment, which became part of its last entry", "warning"
    for word in bypass.words:
        if len(pieces := split_leniently(word)) > 1:
            mark = next((mark for mark in _SEPARATORS if mark in word), " ")
            right = _SEPARATORS[bypass.separator]
            start = shown(word[: word.index(pieces[1], len(pieces[0])) + len(pieces[1])])
            return f"has {_SEPARATORS[mark]} for separators, as in {start}, but is split at {right} only", "warning"
    for word in bypass.words:
        if split_leniently(word) != [word]:
            return f"has quotes or brackets that became part of the entry {shown(word)}", "warning"
    spaced = next((word for word in bypass.text.split(bypass.separator) if word != word.strip()), None)
    # Most clients trim an entry, so this matters only where a call shows it.
    return None if spaced is None else (f"has a stray space or line break in the entry {shown(spaced)}", "info")


def entry_breaks_client(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    clients = caller.routing.clients
    known = [destination for call in caller.calls if not call.is_example for destination in call.destinations]
    for bypass in caller.lists:
        bad = _failing_words(bypass.text, bypass.separator, clients)
        if not bad:
            continue
        # One such entry is as bad as several, so the fix replaces them all.
        words = [
            new
            for old in bypass.words
            for new in (words_for(intended_entries_of(old), clients, known) if old in bad else [old])
        ]
        for word, ids in bad.items():
            yield Cause(
                f"{shown(word)} in {subject_of(caller, bypass.names)} makes {', '.join(ids)} fail on every request.",
                with_list(caller, bypass, words),
                bypass.setting.origin,
                clients=tuple(ids),
                changes=changes_for(bypass, words),
                symptom="InvalidURL: Invalid port, as soon as a client is made",
            )


@lru_cache(maxsize=1024)
def _failing_words(text: str, separator: str, clients: Clients) -> dict[str, list[str]]:
    suspects = [client for client in clients if fails_on(client, text)]
    words = (
        [word for word in map(str.strip, text.split(separator)) if split_leniently(word) == [word]] if suspects else []
    )
    return {word: ids for word in words if (ids := [client.id for client in suspects if fails_on(client, word)])}


def over_broad_bypass(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    caught = {c.wrong.entry for c in caller.faults if c.wrong and c.wrong.route == "direct" and c.wrong.entry}
    for bypass in caller.lists if proxies_in(caller.env) else ():
        broad = _broad_words(bypass.text, bypass.separator)
        for word in bypass.words if broad or caught else ():
            entries, is_broad = intended_entries_of(word), word in broad
            if not (word in caught or (is_broad and _takes_effect(caller, bypass.text, word))):
                continue
            # The cluster's own names under that entry must stay direct.
            inside = [
                d.host for c in caller.checks if c.flow.expectation.route == "direct" for d in c.flow.call.destinations
            ]
            needed = [host for host in inside if entries and entries[0].name and host.endswith(f".{entries[0].name}")]
            words = [new for old in bypass.words for new in (needed[:16] if old == word else [old])]
            caution = "" if word in caught else "only you know which of the site's own hosts that entry stands for"
            yield Cause(
                f"{shown(word)} in {subject_of(caller, bypass.names)} is too broad: it also takes in outside hosts.",
                replace(
                    with_list(caller, bypass, words), before="Put the site's own hosts in its place.", caution=caution
                ),
                bypass.setting.origin,
                "warning" if is_broad else None,
                changes_for(bypass, words),
                is_inherited=bool(bypass.setting.inherited_from),
            )


@lru_cache(maxsize=256)
def _broad_words(text: str, separator: str) -> set[str]:
    words = map(str.strip, text.split(separator))
    return {word for word in words if any(map(is_over_broad, intended_entries_of(word)))}


def _takes_effect(caller: Caller, text: str, word: str) -> bool:
    example = example_of(intended_entries_of(word)[0])
    return any(route_under(client, text, example) == "direct" for client in caller.routing.clients)


def size_limits(program: Program | None) -> list[SizeLimit]:
    """The largest first."""
    kernel = SizeLimit(bytes=VARIABLE_LIMIT, severity="error", effect="Linux starts no program with it")
    own = [limit for limit in program.size_limits if limit.severity] if program else []
    return [kernel, *sorted(own, key=lambda limit: -limit.bytes)]


def list_too_long(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    for bypass in caller.lists:
        size = len(f"{bypass.names[0]}={bypass.text}\n")
        if limit := next((limit for limit in size_limits(caller.process.program) if size > limit.bytes), None):
            is_fatal = limit.bytes == VARIABLE_LIMIT
            # The other limits depend on a version that the sources do not show.
            severity: Severity = "error" if is_fatal else "warning" if limit.severity == "error" else "info"
            message = f"{subject_of(caller, bypass.names)} is too long: from {limit.bytes:,} bytes on, {limit.effect}."
            fix = "List ranges in place of single addresses, or use the relay."
            yield Cause(
                message, fix, bypass.setting.origin, severity, symptom="argument list too long" if is_fatal else None
            )
