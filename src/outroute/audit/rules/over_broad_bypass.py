"""A bypass entry that takes in outside hosts."""

from collections.abc import Iterator

from outroute.audit.callers import Caller
from outroute.audit.corrections import changes_for, shown, subject_of, with_list
from outroute.audit.meanings import is_over_broad, meaning_of, route_under, witness_of
from outroute.audit.rules.rule import Cause, Rule
from outroute.audit.scene import Scene
from outroute.audit.variables import proxies_in


def _causes(caller: Caller, scene: Scene) -> Iterator[Cause]:
    caught = {v.wrong.entry for v in caller.faults if v.wrong and v.wrong.route == "direct" and v.wrong.entry}
    for bypass in caller.lists if proxies_in(caller.env) else ():
        for word in bypass.words:
            entries = meaning_of(word)
            is_broad = any(map(is_over_broad, entries))
            if not (word in caught or (is_broad and _takes_effect(caller, bypass.text, word))):
                continue
            # The cluster's own names under that entry must stay direct.
            inside = [
                d.host
                for v in caller.verdicts
                if v.flow.expectation.route == "direct"
                for d in v.flow.call.destinations
            ]
            needed = [host for host in inside if entries and entries[0].name and host.endswith(f".{entries[0].name}")]
            words = [new for old in bypass.words for new in (needed[:16] if old == word else [old])]
            yield Cause(
                f"{shown(word)} in {subject_of(caller, bypass.names)} is too broad: it also takes in outside hosts.",
                f"Put the site's own hosts in its place. {with_list(caller, bypass, words)}",
                bypass.setting.origin,
                "warning" if is_broad else None,
                changes_for(bypass, words),
                is_inherited=bool(bypass.setting.inherited_from),
            )


def _takes_effect(caller: Caller, text: str, word: str) -> bool:
    witness = witness_of(meaning_of(word)[0])
    return any(route_under(client, text, witness) == "direct" for client in caller.routing.clients)


RULE = Rule(
    "over-broad-bypass",
    "A bypass entry takes in outside hosts.",
    "Narrow the entry to the site's own hosts or ranges.",
    _causes,
)
