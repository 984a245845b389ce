"""Follow an error into the sources: to the component, the setting that routed the call, and the fix."""

from collections.abc import Iterable
from dataclasses import replace

from outroute.analysis.analyze import analyze
from outroute.analysis.callers import Caller
from outroute.analysis.evidence import proxy_server
from outroute.analysis.model import Analysis
from outroute.analysis.observed import has_proxy
from outroute.analysis.variables import proxies_in
from outroute.cluster.inventory import Inventory
from outroute.cluster.log_clients import LogClients
from outroute.cluster.observation import Origin
from outroute.cluster.reported import observation_of
from outroute.errors import InputError, suggest
from outroute.location import Location
from outroute.routing.destination import Destination
from outroute.symptoms.explanation import Explanation, Trace, explain, summed_up
from outroute.symptoms.reading import Symptom, symptoms_in

_WAYS = {"proxy": "to the proxy", "direct": "direct", "error": "nowhere", "unknown": "an unknown way"}


def trace_errors(
    lines: Iterable[str], inventory: Inventory, proxy: Destination | None, component: str
) -> list[Explanation]:
    inventory = replace(inventory, observations=[])
    sources = _Callers(analyze(inventory))
    if component and component not in sources.by_name:
        raise InputError(f"--component names nothing in the sources: {suggest(component, sorted(sources.by_name))}")
    errors = summed_up(sources.explain(symptom, proxy, component) for symptom in symptoms_in(lines))
    # Each call joins its component's, and is judged with them whichever way it went.
    observations = {
        error: replace(observation_of(error, Origin(error.component), Location("<text>", error.line)), route="unknown")
        for error in errors
        if error.diagnoses and error.destination and error.component in sources.by_name
    }
    analysis = analyze(replace(inventory, observations=list(observations.values())))
    return [_traced(error, analysis) if error in observations else error for error in errors]


class _Callers:
    def __init__(self, analysis: Analysis) -> None:
        self._pods = LogClients(analysis.inventory)
        self.by_name: dict[str, list[Caller]] = {}
        self._units: dict[str, str] = {}
        self._by_label: dict[str, dict[str, set[str]]] = {}  # The components that call it, by their route.
        for caller in analysis.callers:
            self.by_name.setdefault(caller.component, []).append(caller)
            self._units.setdefault(caller.process.unit, caller.component)
        for flow in analysis.flows:
            self._by_label.setdefault(flow.call.label, {}).setdefault(flow.decision.route, set()).add(flow.component)

    def explain(self, symptom: Symptom, proxy: Destination | None, component: str) -> Explanation:
        """Once the caller is known, so is its proxy, and the text may say more."""
        error = explain(symptom, proxy)
        name = component or self._caller_of(error)
        callers = self.by_name.get(name, [])
        own = {proxy_server(value) for caller in callers for value in proxies_in(caller.env).values()} - {None}
        if proxy is None and len(own) == 1:
            error = explain(symptom, own.pop())
        return replace(error, component=name)

    def _caller_of(self, error: Explanation) -> str:
        if error.component:
            return error.component
        if error.printed_by and (name := self._units.get(error.printed_by)):
            return name
        if error.printed_by and (origin := self._pods.of_pod(error.printed_by)):
            return origin.name
        by_route = self._by_label.get(str(error.destination), {})
        routes = {each.route for each in error.diagnoses}
        names = {name for route, own in by_route.items() if route in routes for name in own}
        names = names or {name for own in by_route.values() for name in own}
        return names.pop() if len(names) == 1 else ""


def _traced(error: Explanation, analysis: Analysis) -> Explanation:
    label = str(error.destination)
    checks = [
        (caller, check)
        for caller in analysis.callers
        if caller.component == error.component
        for check in caller.checks
        if check.flow.call.source == "observed" and check.flow.call.label == label
    ]
    if not checks:
        return error
    routes = {each.route for each in error.diagnoses}
    caller, check = max(checks, key=lambda pair: (pair[1].flow.decision.route in routes, has_proxy(pair[0])))
    decision = check.flow.decision
    setting = caller.settings.get(decision.variable or "")
    sentence = f"Its settings send this call {_WAYS[decision.route]}: {decision.reason}."
    location = setting.origin if setting else caller.process.location
    diagnoses = [each for each in error.diagnoses if each.route in (decision.route, "unknown")]
    finding = None
    if not diagnoses and decision.route != "unknown":
        sentence += " So it runs with other settings than these: restart it, or look for another source of them."
    elif finding := next((f for f in analysis.findings if (error.component, label) in f.affects and f.fix), None):
        sentence, location = finding.message, finding.location or location
        diagnoses = [replace(each, fix=str(finding.fix)) for each in diagnoses or error.diagnoses]
    return replace(
        error, diagnoses=tuple(diagnoses or error.diagnoses), trace=Trace(sentence, str(location), bool(finding))
    )
