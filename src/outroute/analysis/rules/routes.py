"""Misrouted calls that no broken setting explains."""

from collections.abc import Callable, Iterable, Iterator

from outroute.analysis.callers import Caller, RouteCheck
from outroute.analysis.corrections import add_to_java, shown
from outroute.analysis.evidence import is_public, proxy_server
from outroute.analysis.findings import Finding
from outroute.analysis.fixes import Fix, SetValue, with_note
from outroute.analysis.intended_entries import intended_entries, split_leniently
from outroute.analysis.missing_entries import (
    Group,
    GroupWithFix,
    entry_for,
    java_list,
    java_proxy,
    missing_words,
    with_fixes,
)
from outroute.analysis.model import Analysis
from outroute.analysis.policy_fixes import policy_fix
from outroute.analysis.rules.rule import VERBS, other_calls_sentence, the_call, worst_checks_first
from outroute.analysis.variables import proxies_in
from outroute.cluster.made_pods import MadeWorkload
from outroute.cluster.workloads import CLIENT_ANNOTATION
from outroute.location import Location
from outroute.redaction import MASK
from outroute.routing.destination import Destination
from outroute.routing.entries import Kind

_MOST_WITHOUT_A_LIST = 6  # Other destinations that one message names.


def _faults(analysis: Analysis, route: str | None, *, are_sure: bool = True) -> Iterator[tuple[Caller, RouteCheck]]:
    """Sure ones go wrong in every client that the process may have."""
    for caller, check in analysis.unexplained:
        if check.flow.call.stated_route:
            continue
        if check.wrong and route in (None, check.wrong.route) and are_sure != bool(check.failing):
            yield caller, check


def _finding(
    rule: str, caller: Caller, checks: list[RouteCheck], message: str, fix: Fix | str, at: Location
) -> Finding:
    first, call = checks[0], checks[0].flow.call
    assert first.wrong is not None
    is_planned = bool(caller.process.planned_scope)
    if is_planned:
        fix, at = policy_fix(caller, first), call.origin or at
    symptom = call.symptom_on(first.wrong.route) or call.symptom or None
    severity = first.severity or "warning"
    affects = caller.affected(checks)
    return Finding(rule, severity, caller.component, message, fix, call.label, at, symptom, True, affects, is_planned)


def _grouped(faults: Iterable[tuple[Caller, RouteCheck]], key: Callable[[RouteCheck], object]) -> list[Group]:
    """By their fix: `key` for settings that were found, and the change to the policy for a plan's."""
    groups: dict[tuple[Caller, object], list[RouteCheck]] = {}
    for caller, check in faults:
        cause = policy_fix(caller, check) if caller.process.planned_scope else key(check)
        groups.setdefault((caller, cause), []).append(check)
    return [(caller, worst_checks_first(checks)) for (caller, _), checks in groups.items()]


def _proxied_calls(analysis: Analysis, *, are_sure: bool) -> list[GroupWithFix]:
    def missing_entry(check: RouteCheck) -> object:
        call = check.flow.call
        entry = entry_for(call.destinations[0], analysis.facts)
        # Nodes, or etcd's members, are missing for one reason, though each needs an entry of its own.
        return call.purpose if call.needs in ("nodes", "controlPlane") and entry.kind is not Kind.RANGE else entry

    groups = _grouped(_faults(analysis, "proxy", are_sure=are_sure), missing_entry)
    planned: list[GroupWithFix] = [
        (c, checks, "", c.process.location) for c, checks in groups if c.process.planned_scope
    ]
    return planned + list(with_fixes([group for group in groups if not group[0].process.planned_scope], analysis.facts))


def _hint(caller: Caller, destination: Destination) -> str:
    """Why a list that looks right does not match."""
    text = ",".join(bypass.text for bypass in caller.lists)
    if not text:
        return "" if caller.client_id in ("apt", "dnf") else " It has no bypass list."
    for entry in intended_entries(text) if destination.host in text.lower() else ():
        if destination.host in (entry.name, entry.host_text) and not entry.matches(destination) and not entry.rooted:
            return f" The entry {shown(str(entry))} {'has another port' if entry.port else 'covers only subdomains'}."
    if destination.host.endswith("."):
        return " The name ends in a dot, so the entry must too."
    if destination.host.endswith(".svc") and "/" in text:
        return " It is dialled by this name, which no address range matches."
    is_by_address = destination.address and not destination.is_loopback and "/" not in text
    return " It is dialled by address, which no name matches." if is_by_address else ""


def _by_cause(groups: Iterable[GroupWithFix]) -> list[GroupWithFix]:
    """Where there is no list at all, the kinds of call that would also fail join the first finding."""
    kept: list[GroupWithFix] = []
    first_of: dict[Caller, list[RouteCheck]] = {}
    for caller, checks, fix, location in sorted(groups, key=lambda group: group[1][0].flow.call.is_example):
        if checks[0].flow.call.is_example and caller in first_of and not (caller.lists or caller.process.planned_scope):
            first_of[caller] += checks
        else:
            first_of.setdefault(caller, checks)
            kept.append((caller, checks, fix, location))
    return kept


def inside_call_proxied(analysis: Analysis) -> Iterator[Finding]:
    for caller, checks, fix, location in _by_cause(_proxied_calls(analysis, are_sure=True)):
        first, call = checks[0], checks[0].flow.call
        verb = "would go" if call.is_example or call.is_presumed else "goes"
        message = f"{the_call(first)} {verb} to the proxy, but {first.flow.expectation.why}."
        message = message[0].upper() + message[1:] + _hint(caller, call.destinations[0])
        message += other_calls_sentence(checks, 2 if caller.lists else _MOST_WITHOUT_A_LIST)
        yield _finding("inside-call-proxied", caller, checks, message, fix, location)


def own_route_is_wrong(analysis: Analysis) -> Iterator[Finding]:
    """A setting beside the destination decides its route. Somebody may have meant that, so it is a warning."""
    for caller, check in analysis.unexplained:
        call = check.flow.call
        if stated := call.stated_route:
            message = (
                f"Since {stated.reason}, {the_call(check)} {VERBS[stated.route]}, but {check.flow.expectation.why}."
            )
            rule, fix = "inside-call-proxied", f"Remove `{stated.variable}`: no bypass list applies to it."
            if stated.route == "direct":
                rule, fix = "outside-call-direct", "Use the server's https:// URL."
            where, affects = call.origin or caller.process.location, caller.affected([check])
            yield Finding(rule, "warning", caller.component, message, fix, call.label, where, affects=affects)


def _subject(caller: Caller) -> str:
    workload, container = caller.process.workload, caller.process.container
    return f"Its container `{container.name}`" if workload and container and len(workload.containers) > 1 else "It"


def outside_call_direct(analysis: Analysis) -> Iterator[Finding]:
    faults = sorted(
        _faults(analysis, "direct"), key=lambda fault: not any(map(is_public, fault[1].flow.call.destinations))
    )
    for caller, checks in _grouped(faults, lambda _: None):
        first = checks[0]
        because = first.flow.decision.reason if proxies_in(caller.env) else f"{_subject(caller)} has no proxy"
        message = f"{because}, so {the_call(first)} goes direct; but {first.flow.expectation.why}."
        message += other_calls_sentence(checks)
        yield _finding(
            "outside-call-direct", caller, checks, message, _proxy_fix(caller, analysis), caller.process.location
        )


def _proxy_fix(caller: Caller, analysis: Analysis) -> Fix | str:
    process, evidence = caller.process, analysis.proxy_use.evidence_for(caller.process)
    server = evidence and proxy_server(evidence.proxy)
    if analysis.policy and not caller.scope:
        component = process.workload.component if process.workload else process.program
        member = f"`{component.name}`" if component else "its pods"
        return f"Add {member} to a scope, or state `spec.cluster.directEgress: allowed` if nodes have a way out."
    if analysis.policy or caller.routing.relay:
        return "Give it a proxy for this destination, through a scope of the policy that names it."
    if not (evidence and server):
        return "Set HTTPS_PROXY and HTTP_PROXY to the site's proxy, and NO_PROXY to the inside destinations."
    if isinstance(made := process.workload, MadeWorkload) and made.holder_path is None:
        container = f"a container named `{made.pods.container}` in `{made.pods.env}`"
        return f"Give HTTP_PROXY, HTTPS_PROXY and NO_PROXY to {container}; `outroute inject` does that."
    tree = process.tree
    url = f"{server.scheme}://USER:{MASK}@{server}" if "@" in evidence.proxy else server.url
    if tree and caller.client_id == "apt":
        path = "/etc/apt/apt.conf.d/90proxy"
        return Fix((SetValue(("Acquire::http::Proxy",), url, tree.locate(path), "field"),), f"In {path}:")
    if caller.client_id == "dnf":
        return Fix((SetValue(("proxy",), url, process.location, "field"),), "Under `[main]`:")
    if caller.is_java:
        bypass = java_list(caller, evidence.bypass, java_proxy(server), analysis.facts)
        return add_to_java(caller, java_proxy(server) | bypass)
    # Another program's list may lack what this one calls.
    words = split_leniently(evidence.bypass)
    trial = {"HTTP_PROXY": server.url, "HTTPS_PROXY": server.url, "NO_PROXY": ",".join(words)}
    trial |= {name.lower(): value for name, value in trial.items()}
    words += missing_words(caller, trial, analysis.facts)
    values = {"HTTP_PROXY": url, "HTTPS_PROXY": url} | ({"NO_PROXY": ",".join(dict.fromkeys(words))} if words else {})
    if not (process.unit and tree):
        return Fix(
            tuple(SetValue((n, n.lower()), value, process.location, "pod", "Add") for n, value in values.items())
        )
    path = f"/etc/systemd/system/{process.unit}.service.d/http-proxy.conf"
    restart = f"`systemctl daemon-reload` and `systemctl restart {process.unit}`"
    then = (
        f"Make that one of its files, and add {restart} to its boot commands."
        if process.spec
        else f"Then run {restart}."
    )
    edits = tuple(SetValue((name,), value, tree.locate(path), "unit") for name, value in values.items())
    return Fix(edits, f"Under `[Service]` in {path}:", then)


def call_fails(analysis: Analysis) -> Iterator[Finding]:
    for caller, checks in _grouped(_faults(analysis, "error"), lambda check: check.wrong):
        wrong = checks[0].wrong
        assert wrong is not None
        message = f"{wrong.reason}, so {the_call(checks[0])} fails.{other_calls_sentence(checks)}"
        setting = caller.settings.get(wrong.variable or "")
        fix = f"Correct {wrong.variable or 'the setting'}; `outroute explain URL --env NAME=VALUE` tries a new value."
        yield _finding(
            "call-fails", caller, checks, message, fix, setting.origin if setting else caller.process.location
        )


NAME_THE_CLIENT = f"If it has another client, name that with the annotation `{CLIENT_ANNOTATION}`."


def client_dependent(analysis: Analysis) -> Iterator[Finding]:
    groups = _proxied_calls(analysis, are_sure=False)
    groups += [
        (caller, [check], f"For those, {check.wrong.reason}.", caller.process.location)
        for caller, check in _faults(analysis, None, are_sure=False)
        if check.wrong and check.wrong.route != "proxy"
    ]
    for caller, checks, fix, location in groups:
        first = checks[0]
        assert first.wrong is not None
        message = (
            f"Its HTTP client is unknown. In {', '.join(first.failing)}, {the_call(first)} "
            f"{VERBS[first.wrong.route]}, but {first.flow.expectation.why}.{other_calls_sentence(checks)}"
        )
        fix = with_note(fix, NAME_THE_CLIENT if caller.process.container else "")
        yield _finding("client-dependent", caller, checks, message, fix, location)
