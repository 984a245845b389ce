"""What logs and error messages show, and no setting in the sources explains."""

from collections.abc import Iterable, Iterator

from outroute.analysis.callers import Caller
from outroute.analysis.findings import Finding, Severity
from outroute.analysis.missing_entries import entry_for
from outroute.analysis.model import Analysis
from outroute.analysis.observed import has_proxy, quotes
from outroute.cluster.calls.call import Call, Side
from outroute.cluster.observation import Observation
from outroute.cluster.traffic import CHALLENGES
from outroute.formats.prose import counted, some_of

_WAYS = {"proxy": "through the proxy", "direct": "direct", "error": "nowhere"}


def observed_findings(analysis: Analysis) -> Iterator[Finding]:
    observed = analysis.observed
    if not observed.all:
        return
    callers = _Callers(analysis)
    refused: dict[str, list[Observation]] = {}
    reported: dict[object, list[Observation]] = {}
    for each in (each for each in observed.all if each not in observed.quoted):
        if each.error:
            reported.setdefault((each.origin, each.error.diagnoses), []).append(each)
            continue
        call = observed.calls[each]
        if observed.is_plan:
            yield from _rerouted(each, call, callers)
        elif wrong_way := _unpredicted(each, call, callers, analysis) or _inside(each, call, analysis):
            yield wrong_way
            if call.side is Side.CLUSTER:
                continue
        if observed.is_plan and call.side is Side.CLUSTER:
            continue
        if each.failure == "password-refused":
            refused.setdefault(each.origin.name, []).append(each)
        elif each.failure:
            yield _failed(each, "warning" if observed.is_plan else "error")
    yield from (_credentials_refused(same, observed.is_plan) for same in refused.values())
    uses_proxy = any(map(has_proxy, analysis.callers))
    for same in reported.values():
        # Where nothing has a proxy, a call that fails direct is not our subject.
        if same[0].route in ("proxy", "error") or (uses_proxy and same[0].error and len(same[0].error.diagnoses) == 1):
            yield _reported(same, callers, analysis)


class _Callers:
    def __init__(self, analysis: Analysis) -> None:
        self.main = [caller for caller in analysis.callers if caller.is_main]
        self.with_proxy = [caller for caller in self.main if has_proxy(caller) or caller.planned_scope]
        self._by_component: dict[str, list[Caller]] = {}
        self._by_label: dict[str, list[Caller]] = {}
        for caller in self.main:
            if analysis.observed.is_made_by(caller.process):
                self._by_component.setdefault(caller.component, []).append(caller)
            for call in caller.calls:
                if call.side is not Side.CLUSTER:
                    self._by_label.setdefault(call.label, []).append(caller)

    def of(self, each: Observation) -> list[Caller]:
        return self._by_component.get(each.origin.name, [])

    def known_to_make(self, call: Call) -> list[Caller]:
        return self._by_label.get(call.label, [])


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


def _unpredicted(each: Observation, call: Call, callers: _Callers, analysis: Analysis) -> Finding | None:
    suspects = callers.known_to_make(call) if each.origin.doubt else callers.of(each)
    decisions = [caller.routing.check(call).flow.decision for caller in suspects]
    if each.route != "proxy" or not decisions or any(decision.route != "direct" for decision in decisions):
        return None
    whose = (
        f"the settings of {some_of(list(dict.fromkeys(c.component for c in suspects)))}"
        if each.origin.doubt
        else "its settings"
    )
    return _finding(
        "proxied-against-settings",
        "error" if call.side is Side.CLUSTER else "warning",
        [each],
        f"The proxy saw the call to {call.label}, though {whose} send it direct: {decisions[0].reason}.",
        "If the settings have changed since, restart it and give a newer log. If not, it has a proxy from elsewhere "
        "(its image, a file, a sidecar), or its client reads the list otherwise: see `outroute explain`.",
    )


def _inside(each: Observation, call: Call, analysis: Analysis) -> Finding | None:
    if call.side is not Side.CLUSTER or each.route != "proxy":
        return None
    entry = entry_for(call.destinations[0], analysis.facts)
    message = f"The call to {call.label} reached the proxy, but it is inside the cluster."
    fix = f"Add `{entry}` to the caller's NO_PROXY. In a policy, `auto:{call.needs}` covers it."
    return _finding("inside-call-proxied", "error", [each], message, fix)


def _failed(each: Observation, severity: Severity) -> Finding:
    assert each.destination is not None
    host, times = each.destination.host, counted(each.failures, "time")
    if each.failure == "destination-denied":
        message = f"The proxy denied {each.destination} {times}, and has not admitted it since."
        fix = f"Ask for the proxy to admit {host}. If it is internal, add it to NO_PROXY."
        return _finding("proxy-denies", severity, [each], message, fix)
    who = "The proxy" if each.route == "proxy" else "The relay, going direct,"
    message = f"{who} failed to reach {each.destination} {times}, and has not reached it since."
    other_way = (
        "If it is internal, add it to NO_PROXY." if each.route == "proxy" else "If it is outside, add it to `only`."
    )
    return _finding("call-not-delivered", "warning", [each], message, f"Check that {host} is up. If it is {other_way}.")


def _credentials_refused(same: list[Observation], is_plan: bool) -> Finding:
    count = sum(each.failures for each in same)
    return _finding(
        "proxy-refuses-credentials",
        "error" if count > CHALLENGES and not is_plan else "warning",
        same,
        f"The proxy answered 407 {counted(count, 'time')}, for {some_of([str(e.destination) for e in same], 3)}, "
        "and no success followed.",
        "Give the caller the proxy's credentials, or correct them, soon: repeated failures may lock the account.",
    )


def _reported(same: list[Observation], callers: _Callers, analysis: Analysis) -> Finding:
    first = same[0]
    assert first.error is not None
    diagnosis, call = first.error.diagnoses[0], analysis.observed.calls.get(first)
    if call and (unpredicted := _unpredicted(first, call, callers, analysis)):
        return unpredicted
    message = diagnosis.message if len(first.error.diagnoses) == 1 else f"Most likely: {diagnosis.message}"
    return _finding("reported-failure", "warning", same, message, diagnosis.fix)


def _rerouted(each: Observation, call: Call, callers: _Callers) -> Iterator[Finding]:
    suspects = callers.of(each)
    if not suspects:
        of_relay = [c for c in callers.main if each.origin.scope and c.planned_scope == each.origin.scope]
        suspects = of_relay or callers.known_to_make(call) or callers.with_proxy
    flows = {caller: caller.routing.check(call).flow for caller in suspects}
    changed = {caller: flow for caller, flow in flows.items() if flow.decision.route not in (each.route, "unknown")}
    if not changed:
        return
    caller, flow = next(iter(changed.items()))
    who = "it" if callers.of(each) else f"it, if the caller is {_names(changed)},"
    message = (
        f"The call to {call.label} went {_WAYS[each.route]}. The policy will send {who} "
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
