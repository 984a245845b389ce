"""Observed calls as flows, and as evidence for findings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from outroute.analysis.callers import Caller, Routing
from outroute.analysis.findings import Finding
from outroute.analysis.flows import Expectation, Flow
from outroute.analysis.variables import proxies_in, route_settings
from outroute.cluster.calls.call import Call, Side, call_anywhere
from outroute.cluster.inventory import Inventory
from outroute.cluster.observation import Observation
from outroute.cluster.process import Process
from outroute.cluster.workloads import SIDECAR
from outroute.formats.prose import counted
from outroute.routing.decision import Decision

IN_A_LOG, IN_AN_ERROR = "seen in a log", "seen in an error"
MOST_QUOTES = 3
ENDINGS = {"destination-denied": "denied", "destination-unreachable": "not delivered", "password-refused": "with 407"}
_EITHER = Expectation("either", "it may be reached either way")


class ObservedCalls:
    """In an audit, a process gets the observed calls that its settings account for. In a plan it gets all."""

    def __init__(self, inventory: Inventory, processes: Sequence[Process], *, is_partial: bool) -> None:
        self._inventory = inventory
        self.is_plan = inventory.described is not None
        # An error tells of today's settings, and a plan is about others.
        self.all = [each for each in inventory.observations if not is_partial and not (self.is_plan and each.error)]
        self.calls = {each: self._call(each) for each in self.all if each.destination}
        self._by_component: dict[str, list[Observation]] = {}
        for each in self.calls:
            self._by_component.setdefault(each.origin.name, []).append(each)
        self._containers = _calling_containers(p for p in processes if p.component in self._by_component)
        self.accounted_for: set[Observation] = set()
        self.quoted: set[Observation] = set()  # As evidence for a finding about settings.

    def _call(self, observation: Observation) -> Call:
        destination, facts = observation.destination, self._inventory.facts
        assert destination is not None
        call = call_anywhere(destination, IN_AN_ERROR if observation.error else IN_A_LOG, facts, observation.location)
        name, _, namespace = destination.host.partition(".")
        if call.side is not Side.CLUSTER:
            if (namespace, name) in facts.services or (not namespace and any(name == n for _, n in facts.services)):
                call = replace(call, side=Side.CLUSTER, needs="clusterDNS")
            elif destination.host in self._inventory.activity.addresses:
                call = replace(call, side=Side.CLUSTER, needs="pods")
        # That a call was made does not show that it is needed.
        return replace(call, source="observed", is_optional=call.side is not Side.CLUSTER)

    def is_made_by(self, process: Process) -> bool:
        """Whether its component's observed calls are taken for this process's."""
        return not process.container or process.container.name in self._containers.get(process.component, ())

    def calls_of(self, process: Process, routing: Routing) -> list[Call]:
        observed = self._by_component.get(process.component, ())
        fitting = [
            each
            for each in (observed if observed and self.is_made_by(process) else ())
            if self.is_plan or each.route in ("unknown", routing.check(self.calls[each]).flow.decision.route)
        ]
        self.accounted_for.update(fitting)
        return [self.calls[each] for each in fitting]

    def other_flows(self, callers: Sequence[Caller]) -> Iterator[Flow]:
        """Those that no process accounts for."""
        suspects = Suspects(self, callers) if self.is_plan and self.calls else None
        for each, call in self.calls.items():
            if each not in self.accounted_for and not each.error:
                is_inside = call.side is Side.CLUSTER
                expectation = Expectation("direct", "it is inside the cluster") if is_inside else _EITHER
                yield Flow(
                    each.origin.name,
                    call,
                    expectation,
                    suspects.planned_route(each, call) if suspects else _as_seen(each),
                )

    def confirm(self, findings: Iterable[Finding], flows: Iterable[Flow]) -> list[Finding]:
        """The findings, with their evidence."""
        if self.is_plan or not self.calls:
            return list(findings)
        routes = {(flow.component, flow.call.label): flow.decision.route for flow in flows}
        by_label: dict[str, list[Observation]] = {}
        for each, call in self.calls.items():
            by_label.setdefault(call.label, []).append(each)
        confirmed = []
        for finding in findings:
            evidence = [
                each
                for component, label in finding.affects
                for each in by_label.get(label, ())
                if (each in self.accounted_for and each.origin.name == component)
                or (each.origin.doubt and each.route in ("unknown", routes.get((component, label))))
                # A call that works the wrong way shows no harm.
                if each.failure or self.calls[each].side is Side.CLUSTER
            ]
            self.quoted.update(evidence)
            # A warning is of a call that may fail. This one has, on the way that the finding names.
            has_failed = any(e.failure and e.route != "unknown" and not e.origin.doubt for e in evidence)
            severity = "error" if has_failed and finding.severity == "warning" else finding.severity
            confirmed.append(replace(finding, severity=severity, evidence=quotes(evidence)) if evidence else finding)
        return confirmed

    def after_fixes(self) -> tuple[Observation, ...]:
        """For trying a fix. A call that shows the fault will be made again, but its route and its failure are past."""
        return tuple(
            replace(each, route="unknown", failure=None, error=None) if each in self.quoted else each
            for each in self.all
            if each not in self.quoted or not each.origin.doubt
        )


class Suspects:
    """The processes that may have made an observed call."""

    def __init__(self, observed: ObservedCalls, callers: Sequence[Caller]) -> None:
        self._main = [caller for caller in callers if caller.is_main]
        self.with_proxy = [caller for caller in self._main if has_proxy(caller) or caller.planned_scope]
        self._by_component: dict[str, list[Caller]] = {}
        self._by_label: dict[str, list[Caller]] = {}
        for caller in self._main:
            if observed.is_made_by(caller.process):
                self._by_component.setdefault(caller.component, []).append(caller)
            for call in caller.calls:
                if call.side is not Side.CLUSTER:
                    self._by_label.setdefault(call.label, []).append(caller)
        # Thousands of pods may have the same settings, and one of them stands for all.
        self._unlike = list({id(caller.routing): caller for caller in reversed(self.with_proxy)}.values())[::-1]

    def of(self, each: Observation) -> list[Caller]:
        """Those of the component that is known to have made it."""
        return self._by_component.get(each.origin.name, [])

    def known_to_make(self, call: Call) -> list[Caller]:
        return self._by_label.get(call.label, [])

    def behind(self, each: Observation, call: Call) -> list[Caller]:
        """The narrowest choice that is left."""
        scope = each.origin.scope
        of_relay = [caller for caller in self.with_proxy if caller.planned_scope == scope] if scope else []
        return self.of(each) or of_relay or self.known_to_make(call) or self._unlike

    def planned_route(self, each: Observation, call: Call) -> Decision:
        """The one that all who may have made it agree on, or else the one that was seen."""
        decisions = [caller.routing.check(call).flow.decision for caller in self.behind(each, call)]
        return decisions[0] if len({decision.route for decision in decisions}) == 1 else _as_seen(each)


def _as_seen(each: Observation) -> Decision:
    return Decision(each.route, f"{each.location.place} shows it")


def quotes(observations: Iterable[Observation]) -> tuple[str, ...]:
    ordered = sorted(dict.fromkeys(observations), key=lambda each: -each.count)
    return tuple(map(quote, ordered[:MOST_QUOTES]))


def quote(each: Observation) -> str:
    if each.error:
        return f"{each.location}: {each.error.quote}" + (f" ({each.count:,} times)" if each.count > 1 else "")
    ending = f", {each.failures:,} {ENDINGS[each.failure]}" if each.failure else ""
    return (
        f"{each.location.place}: {counted(each.count, 'request')} from {each.origin.name} to {each.destination}{ending}"
    )


def has_proxy(caller: Caller) -> bool:
    return bool(proxies_in(caller.env))


def _calling_containers(processes: Iterable[Process]) -> dict[str, set[str]]:
    """A pod's containers share its address. Those with a proxy are taken for the callers, or else the first."""
    containers: dict[str, list[Process]] = {}
    for process in processes:
        if process.container and process.container.name != SIDECAR:
            containers.setdefault(process.component, []).append(process)
    chosen = {}
    for component, own in containers.items():
        lasting = [p for p in own if p.container and "initContainers" not in p.container.location.path] or own
        proxied = [p for p in own if proxies_in({name: s.value for name, s in route_settings(p).items()})]
        # A plan gives every container the proxy, and an init container's client must not stand for the pod's.
        callers = [p for p in proxied if p in lasting] or proxied or lasting[:1]
        chosen[component] = {process.container.name for process in callers if process.container}
    return chosen
