"""An inside call that goes to the proxy, because no entry covers it."""

from collections.abc import Iterator, Sequence

from outroute.audit.callers import Caller, Verdict
from outroute.audit.corrections import assignment, names_of, with_list
from outroute.audit.meanings import words_for
from outroute.audit.rules.rule import Rule, and_the_others, the_call, worst_and_surest_first
from outroute.audit.rules.stale_node_list import node_ranges
from outroute.audit.scene import Scene
from outroute.audit.variables import JAVA_LIST, proxies_in
from outroute.cluster.facts import Facts
from outroute.cluster.findings import Finding
from outroute.location import Location
from outroute.routing.destination import Destination
from outroute.routing.entries import Entry, Kind

_MOST_HOSTS = 32  # In one correction. More nodes than these are covered by their networks.


def proxied_calls(scene: Scene, *, are_sure: bool) -> Iterator[tuple[Caller, list[Verdict]]]:
    """The calls that one entry would cure together."""
    groups: dict[tuple[Caller, object], list[Verdict]] = {}
    for caller, verdict in scene.unexplained:
        if verdict.wrong and verdict.wrong.route == "proxy" and are_sure != bool(verdict.failing):
            call = verdict.flow.call
            entry = _entry_for(call.destinations[0], scene.facts)
            is_one_node = call.needs == "nodes" and entry.kind is not Kind.RANGE
            groups.setdefault((caller, "nodes" if is_one_node else entry), []).append(verdict)
    return ((caller, worst_and_surest_first(verdicts)) for (caller, _), verdicts in groups.items())


def _entry_for(destination: Destination, facts: Facts) -> Entry:
    if address := destination.address:
        for ranges in (facts.service_cidrs, facts.pod_cidrs, facts.node_cidrs):
            if network := ranges.holding(address):
                return Entry.for_network(network)
    for domain in ("svc", *facts.dns_domain):
        if destination.host.removesuffix(".").endswith(f".{domain}"):
            return Entry(Kind.SUBDOMAINS, domain, rooted=destination.host.endswith("."))
    return Entry.for_host(destination.host)


def bypass_cure(caller: Caller, verdicts: Sequence[Verdict], facts: Facts) -> tuple[str, Location]:
    """The corrected list, and where it stands."""
    known = [d for verdict in verdicts if not verdict.flow.call.is_example for d in verdict.flow.call.destinations]
    entries = list(dict.fromkeys(_entry_for(verdict.flow.call.destinations[0], facts) for verdict in verdicts))
    if len(entries) > _MOST_HOSTS and known[0].address:
        entries = list(map(Entry.for_network, node_ranges(facts)))
    proxy_name = next(iter(proxies_in(caller.env)), None)
    proxy = caller.settings.get(proxy_name or "")
    place = proxy.origin if proxy else caller.process.location
    host = verdicts[0].flow.call.destinations[0].host
    if caller.routing.relay:
        return f"Add `{entries[0]}` to the policy's noProxy, or narrow its `only`, and write the relay's again.", place
    if caller.component == "apt":
        return f'Add `Acquire::{verdicts[0].flow.call.destinations[0].scheme}::Proxy::{host} "DIRECT";`.', place
    if caller.component == "dnf":
        return "Add `proxy=_none_` to that repository.", verdicts[0].flow.call.origin or place
    words = words_for(entries[:_MOST_HOSTS], caller.routing.clients, known)
    words = [word for word in words if not (caller.lists and all(word in bypass.words for bypass in caller.lists))]
    if not words or proxy is None:
        return "No entry can say this to its client; point it at the relay, which matches exactly.", place
    added = "Add " + ", ".join(f"`{word}`" for word in words[:4]) + " and more" * (len(words) > 4)
    if len(entries) > 1 and verdicts[0].flow.call.needs == "nodes" and entries[0].kind is Kind.ADDRESS:
        added += ", or better the nodes' whole network"
    written = [bypass for bypass in caller.lists if bypass.setting.text or bypass.setting.written_name]
    if written:
        fixes = dict.fromkeys(with_list(caller, bypass, [*bypass.words, *words]) for bypass in written)
        return f"{added}. {' '.join(fixes)}", written[0].setting.origin
    assert proxy_name is not None
    prefix = (
        names_of(caller, [proxy_name])[0].removesuffix(proxy_name) if proxy.written_name.endswith(proxy_name) else ""
    )
    name = JAVA_LIST if caller.is_java else prefix + ("no_proxy" if proxy_name.islower() else "NO_PROXY")
    name = {"https-proxy": "no-proxy", "httpsProxy": "noProxy"}.get(proxy.written_name, name)
    return f"{added}. Write `{assignment(name, ('|' if caller.is_java else ',').join(words), proxy)}`.", place


def _hint(caller: Caller, destination: Destination) -> str:
    """Why a list that looks right does not match."""
    text = ",".join(bypass.text for bypass in caller.lists)
    if not text:
        return " It has no bypass list."
    if destination.host.endswith("."):
        return " The name ends in a dot, so the entry must too."
    if destination.host.endswith(".svc") and "/" in text:
        return " It is dialled by this name, which no address range matches."
    return " It is dialled by address, which no name matches." if destination.address and "/" not in text else ""


def _check(scene: Scene) -> Iterator[Finding]:
    for caller, verdicts in proxied_calls(scene, are_sure=True):
        first, call = verdicts[0], verdicts[0].flow.call
        verb = "would go" if call.is_example else "goes"
        message = f"{the_call(first)} {verb} to the proxy, but {first.flow.expectation.why}."
        message = message[0].upper() + message[1:] + _hint(caller, call.destinations[0]) + and_the_others(verdicts)
        fix, location = bypass_cure(caller, verdicts, scene.facts)
        symptom = call.symptom or "Forbidden, or a time-out"
        yield Finding(
            RULE.slug, first.severity or "warning", caller.component, message, fix, call.label, location, symptom
        )


RULE = Rule(
    "inside-call-proxied",
    "A call to an inside destination goes to the proxy.",
    "Add the destination to the bypass list, in the form in which it is dialled.",
    check=_check,
)
