"""A bypass entry that makes the client fail on every request."""

from collections.abc import Iterator
from functools import lru_cache

from outroute.audit.callers import Caller
from outroute.audit.client_guess import Clients
from outroute.audit.corrections import changes_for, shown, subject_of, with_list
from outroute.audit.meanings import chokes_on, loose_words, meaning_of, words_for
from outroute.audit.rules.rule import Cause, Rule
from outroute.audit.scene import Scene


def _causes(caller: Caller, scene: Scene) -> Iterator[Cause]:
    clients = caller.routing.clients
    known = [destination for call in caller.calls if not call.is_example for destination in call.destinations]
    for bypass in caller.lists:
        bad = _choking(bypass.text, bypass.separator, clients)
        if not bad:
            continue
        # One such entry is as bad as several, so the cure replaces them all.
        words = [
            new for old in bypass.words for new in (words_for(meaning_of(old), clients, known) if old in bad else [old])
        ]
        for word, ids in bad.items():
            yield Cause(
                f"{shown(word)} in {subject_of(caller, bypass.names)} makes {', '.join(ids)} fail on every request.",
                with_list(caller, bypass, words),
                bypass.setting.origin,
                clients=tuple(ids),
                mended=changes_for(bypass, words),
                symptom="InvalidURL: Invalid port, as soon as a client is made",
            )


@lru_cache(maxsize=1024)
def _choking(text: str, separator: str, clients: Clients) -> dict[str, list[str]]:
    suspects = [client for client in clients if chokes_on(client, text)]
    words = [word for word in map(str.strip, text.split(separator)) if loose_words(word) == [word]] if suspects else []
    return {word: ids for word in words if (ids := [client.id for client in suspects if chokes_on(client, word)])}


RULE = Rule(
    "entry-breaks-client",
    "A bypass entry makes the client fail on every request.",
    "Replace the entry with the single addresses that are called, or use the relay.",
    _causes,
)
