"""An inside call that goes to the proxy, because no entry covers it."""

from collections.abc import Iterable, Iterator

from outroute.audit.bypass_cures import Cured, Group, entry_for, with_cures
from outroute.audit.callers import Caller, Verdict
from outroute.audit.corrections import shown
from outroute.audit.meanings import meant_entries
from outroute.audit.rules.rule import Rule, and_the_others, the_call, worst_and_surest_first
from outroute.audit.scene import Scene
from outroute.cluster.findings import Finding
from outroute.routing.destination import Destination
from outroute.routing.entries import Kind

_MOST_WITHOUT_A_LIST = 6  # Other destinations that one message names.


def proxied_calls(scene: Scene, *, are_sure: bool) -> list[Group]:
    """The calls that one entry would cure together."""
    groups: dict[tuple[Caller, object], list[Verdict]] = {}
    for caller, verdict in scene.unexplained:
        if verdict.wrong and verdict.wrong.route == "proxy" and are_sure != bool(verdict.failing):
            call = verdict.flow.call
            entry = entry_for(call.destinations[0], scene.facts)
            # Nodes, or etcd's members, are missing for one reason, though each needs an entry of its own.
            is_one_of_a_set = call.needs in ("nodes", "controlPlane") and entry.kind is not Kind.RANGE
            groups.setdefault((caller, call.purpose if is_one_of_a_set else entry), []).append(verdict)
    return [(caller, worst_and_surest_first(verdicts)) for (caller, _), verdicts in groups.items()]


def _hint(caller: Caller, destination: Destination) -> str:
    """Why a list that looks right does not match."""
    text = ",".join(bypass.text for bypass in caller.lists)
    if not text:
        return "" if caller.component in ("apt", "dnf") else " It has no bypass list."
    for entry in meant_entries(text):
        if destination.host in (entry.name, entry.host_text) and not entry.matches(destination) and not entry.rooted:
            return f" The entry {shown(str(entry))} {'has another port' if entry.port else 'covers only subdomains'}."
    if destination.host.endswith("."):
        return " The name ends in a dot, so the entry must too."
    if destination.host.endswith(".svc") and "/" in text:
        return " It is dialled by this name, which no address range matches."
    is_by_address = destination.address and not destination.is_loopback and "/" not in text
    return " It is dialled by address, which no name matches." if is_by_address else ""


def _by_cause(cured: Iterable[Cured]) -> list[Cured]:
    """Where there is no list at all, the kinds of call that would also fail join the first finding."""
    kept: list[Cured] = []
    first_of: dict[Caller, list[Verdict]] = {}
    for caller, verdicts, fix, location in sorted(cured, key=lambda group: group[1][0].flow.call.is_example):
        if verdicts[0].flow.call.is_example and caller in first_of and not caller.lists:
            first_of[caller] += verdicts
        else:
            first_of.setdefault(caller, verdicts)
            kept.append((caller, verdicts, fix, location))
    return kept


def _check(scene: Scene) -> Iterator[Finding]:
    for caller, verdicts, fix, location in _by_cause(with_cures(proxied_calls(scene, are_sure=True), scene.facts)):
        first, call = verdicts[0], verdicts[0].flow.call
        verb = "would go" if call.is_example else "goes"
        message = f"{the_call(first)} {verb} to the proxy, but {first.flow.expectation.why}."
        message = message[0].upper() + message[1:] + _hint(caller, call.destinations[0])
        message += and_the_others(verdicts, 2 if caller.lists else _MOST_WITHOUT_A_LIST)
        symptom = call.symptom_on("proxy")
        yield Finding(
            RULE.slug, first.severity or "warning", caller.component, message, fix, call.label, location, symptom
        )


RULE = Rule(
    "inside-call-proxied",
    "A call to an inside destination goes to the proxy.",
    "Add the destination to the bypass list, in the form in which it is dialled.",
    check=_check,
)
