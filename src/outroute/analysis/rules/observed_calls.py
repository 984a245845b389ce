"""What logs and error messages show, and no setting in the sources explains."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from outroute.analysis.callers import Caller
from outroute.analysis.findings import Finding, Severity
from outroute.analysis.missing_entries import entry_for
from outroute.analysis.model import Analysis
from outroute.analysis.observed import MOST_QUOTES, Suspects, quotes
from outroute.cluster.calls.call import Call, Side
from outroute.cluster.observation import Observation
from outroute.cluster.traffic import CHALLENGES
from outroute.formats.prose import some_of

_WAYS = {"proxy": "through the proxy", "direct": "direct", "error": "nowhere"}


def observed_findings(analysis: Analysis) -> Iterator[Finding]:
    observed = analysis.observed
    if not observed.all:
        return
    callers = Suspects(observed, analysis.callers)
    left = [each for each in observed.all if each not in observed.quoted]
    yield from _by_destination(_of_logs([each for each in left if not each.error], callers, analysis))
    reported: dict[object, list[Observation]] = {}
    for each in left:
        # Where nothing has a proxy, a call that fails direct is not our subject.
        if each.error and (each.route in ("proxy", "error") or (callers.with_proxy and len(each.error.diagnoses) == 1)):
            reported.setdefault((each.origin, each.error.diagnoses), []).append(each)
    yield from (_reported(same, callers, analysis) for same in reported.values())


def _of_logs(observations: list[Observation], callers: Suspects, analysis: Analysis) -> Iterator[Finding]:
    is_plan = analysis.observed.is_plan
    refused: dict[str, list[Observation]] = {}
    for each in observations:
        call = analysis.observed.calls[each]
        if is_plan:
            yield from _rerouted(each, call, callers)
            if not callers.of(each) and callers.planned_route(each, call).route == "proxy":
                yield from filter(None, [_inside(each, call, analysis, "warning")])
        else:
            yield from filter(None, [_unpredicted(each, call, callers) or _inside(each, call, analysis, "error")])
        # How the proxy answers a call that it should never get is of no interest.
        if call.side is Side.CLUSTER:
            continue
        if each.failure == "password-refused":
            refused.setdefault(each.origin.name, []).append(each)
        elif each.failure:
            yield _failed(each, "warning" if is_plan else "error")
    yield from (_credentials_refused(same, is_plan) for same in refused.values())


def _by_destination(findings: Iterable[Finding]) -> Iterator[Finding]:
    """What many nodes' addresses show of one destination is one finding."""
    alike: dict[object, list[Finding]] = {}
    for finding in findings:
        # Only the names of nodes, addresses and relays have a space.
        who = finding.component.partition(" ")[0]
        alike.setdefault((who, finding.rule, finding.severity, finding.message), []).append(finding)
    for first, *rest in alike.values():
        others = tuple(dict.fromkeys(each.component for each in rest if each.component != first.component))
        yield replace(
            first,
            message=f"{first.message} The same holds for {some_of(others)}." if others else first.message,
            others=others,
            affects=tuple(flow for each in (first, *rest) for flow in each.affects),
            evidence=tuple(quote for each in (first, *rest) for quote in each.evidence)[:MOST_QUOTES],
        )


def _names(callers: Iterable[Caller]) -> str:
    return some_of(list(dict.fromkeys(caller.component for caller in callers)), 3)


def _finding(rule: str, severity: Severity, same: list[Observation], message: str, fix: str) -> Finding:
    first = same[0]
    labels = [str(each.destination) for each in same if each.destination]
    return Finding(
        rule,
        severity,
        first.origin.name,
        f"{message} {first.origin.doubt}".strip(),
        fix,
        next(iter(labels), None),
        first.location,
        affects=tuple(dict.fromkeys((first.origin.name, label) for label in labels)),
        evidence=quotes(same),
    )


def _unpredicted(each: Observation, call: Call, callers: Suspects) -> Finding | None:
    suspects = callers.known_to_make(call) if each.origin.doubt else callers.of(each)
    decisions = [caller.routing.check(call).flow.decision for caller in suspects]
    if each.route != "proxy" or not decisions or any(decision.route != "direct" for decision in decisions):
        return None
    whose = f"the settings of {_names(suspects)}" if each.origin.doubt else "its settings"
    return _finding(
        "proxied-against-settings",
        "error" if call.side is Side.CLUSTER else "warning",
        [each],
        f"The proxy saw the call to {call.label}, though {whose} send it direct: {decisions[0].reason}.",
        "If the settings have changed since, restart it and give a newer log. If not, it has a proxy from elsewhere "
        "(its image, a file, a sidecar), or its client reads the list otherwise: see `outroute explain`.",
    )


def _inside(each: Observation, call: Call, analysis: Analysis, severity: Severity) -> Finding | None:
    if call.side is not Side.CLUSTER or each.route != "proxy":
        return None
    entry = entry_for(call.destinations[0], analysis.facts)
    message = f"The call to {call.label} reached the proxy, but it is inside the cluster."
    fix = f"Add `{entry}` to the caller's NO_PROXY. In a policy, `auto:{call.needs}` covers it."
    return _finding("inside-call-proxied", severity, [each], message, fix)


def _failed(each: Observation, severity: Severity) -> Finding:
    assert each.destination is not None
    host = each.destination.host
    if each.failure == "destination-denied":
        message = f"The proxy denied {each.destination}, and has not admitted it since."
        fix = f"Ask for the proxy to admit {host}. If it is internal, add it to NO_PROXY."
        return _finding("proxy-denies", severity, [each], message, fix)
    who = "The proxy" if each.route == "proxy" else "The relay, going direct,"
    message = f"{who} failed to reach {each.destination}, and has not reached it since."
    other_way = "internal, add it to NO_PROXY" if each.route == "proxy" else "outside, add it to `only`"
    return _finding("call-not-delivered", "warning", [each], message, f"Check that {host} is up. If it is {other_way}.")


def _credentials_refused(same: list[Observation], is_plan: bool) -> Finding:
    count = sum(each.failures for each in same)
    return _finding(
        "proxy-refuses-credentials",
        "error" if count > CHALLENGES and not is_plan else "warning",
        same,
        f"The proxy answered 407 for {some_of([str(each.destination) for each in same], 3)}, and no success followed.",
        "Give the caller the proxy's credentials, or correct them, soon: repeated failures may lock the account.",
    )


def _reported(same: list[Observation], callers: Suspects, analysis: Analysis) -> Finding:
    first = same[0]
    assert first.error is not None
    diagnosis, call = first.error.diagnoses[0], analysis.observed.calls.get(first)
    if call and (unpredicted := _unpredicted(first, call, callers)):
        return unpredicted
    message = diagnosis.message if len(first.error.diagnoses) == 1 else f"Most likely: {diagnosis.message}"
    return _finding("reported-failure", "warning", same, message, diagnosis.fix)


def _rerouted(each: Observation, call: Call, callers: Suspects) -> Iterator[Finding]:
    flows = {caller: caller.routing.check(call).flow for caller in callers.behind(each, call)}
    changed = {caller: flow for caller, flow in flows.items() if flow.decision.route not in (each.route, "unknown")}
    if not changed:
        return
    caller, flow = next(iter(changed.items()))
    who = "The policy" if callers.of(each) else f"From {_names(changed)}, the policy"
    message = (
        f"The call to {call.label} went {_WAYS[each.route]}. {who} will send it "
        f"{_WAYS[flow.decision.route]}: {flow.decision.reason}."
    )
    host, scope = call.destinations[0].host, caller.scope
    if flow.decision.route == flow.expectation.route and call.side is Side.CLUSTER:
        yield _finding("observed-call-rerouted", "info", [each], message, "Nothing: it is inside the cluster.")
        return
    if each.route == "direct":
        fix = f"If the proxy cannot reach it, add `{host}` to `noProxy`."
    elif scope and scope.only:
        fix = f"If it needs the proxy, add `{host}` to `only` in scope `{scope.name}`."
    else:
        fix = f"If it needs the proxy, {f'keep `{host}` out of `noProxy`' if scope else 'put the caller in a scope'}."
    yield _finding("observed-call-rerouted", "warning", [each], message, fix)
