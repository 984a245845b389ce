"""The upper-case and the lower-case variable disagree."""

from collections.abc import Iterator

from outroute.audit.callers import Caller
from outroute.audit.corrections import set_to, shown
from outroute.audit.meanings import loose_words, meaning_of
from outroute.audit.rules.rule import Cause, Rule
from outroute.audit.scene import Scene
from outroute.audit.site import proxy_server
from outroute.cluster.findings import Severity


def _causes(caller: Caller, scene: Scene) -> Iterator[Cause]:
    for upper in ("NO_PROXY", "HTTPS_PROXY", "HTTP_PROXY"):
        names = (upper, upper.lower())
        first, second = (caller.env.get(name) for name in names)
        if first is None or second is None or first == second or caller.is_java:
            continue
        is_go = [client.id for client in caller.routing.clients] == ["go"]
        severity: Severity = "warning"
        if not (first and second):
            empty, full = names if second else names[::-1]
            value, severity = first or second, "info"
            message = f"{empty} is empty while {full} is set, and some clients take the empty one."
        elif upper == "NO_PROXY":
            ours, theirs = loose_words(first), loose_words(second)
            only_lower, only_upper = [w for w in theirs if w not in ours], [w for w in ours if w not in theirs]
            if not (only_lower or only_upper):
                continue
            has, lacks = names[::-1] if only_lower and (is_go or not only_upper) else names
            word = _most_missed(only_lower if has == names[1] else only_upper, caller)
            value, severity = ",".join([*ours, *only_lower]), "info" if is_go and not only_lower else "warning"
            message = f"{has} has {shown(word)} and {lacks} does not. A client reads one of the two, and never both."
        elif (servers := [proxy_server(first), proxy_server(second)])[0] != servers[1] and all(servers):
            value = first
            message = (
                f"{upper} names {servers[0]} and {names[1]} names {servers[1]}. Go takes the first, curl the second."
            )
        else:
            continue
        is_inherited = all(caller.settings[name].inherited_from for name in names)
        origin = caller.settings[names[0] if is_go else names[1]].origin
        yield Cause(
            message, set_to(caller, names, value), origin, severity, dict.fromkeys(names, value), None, is_inherited
        )


def _most_missed(words: list[str], caller: Caller) -> str:
    """The one that a failing call needs, if any does."""
    failing = [destination for verdict in caller.faults for destination in verdict.flow.call.destinations]
    needed = (word for word in words for entry in meaning_of(word) if any(map(entry.matches, failing)))
    return next(needed, words[0])


RULE = Rule(
    "case-conflict",
    "The upper-case and lower-case variables differ.",
    "Give both spellings the same value.",
    _causes,
)
