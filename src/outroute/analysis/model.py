"""One cluster as the rules see it: its processes, each with its calls and their routes."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from outroute.analysis.callers import Caller, RouteCheck, Routing
from outroute.analysis.calls import CallFinder
from outroute.analysis.evidence import ProxyUse, proxy_server
from outroute.analysis.expectations import InferredExpectations, PolicyExpectations
from outroute.analysis.findings import Finding
from outroute.analysis.flows import Expects, Flow
from outroute.analysis.observed import ObservedCalls
from outroute.analysis.relays import Relay, Relays, relay_of
from outroute.analysis.variables import LIST_NAMES, Env, bound_env, proxies_in, route_settings
from outroute.cluster.calls.call import SERVICE_HOST
from outroute.cluster.hooks import hook_of
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process, Settings, unseen_process
from outroute.cluster.workloads import SIDECAR
from outroute.formats.assignments import intended_variables
from outroute.programs.model import Form

if TYPE_CHECKING:
    from outroute.analysis.scopes import AppliedPolicy, ResolvedScope


class Analysis:
    """`analyze` makes it, and fills in the flows and findings."""

    def __init__(
        self, inventory: Inventory, policy: "AppliedPolicy | None", processes: Sequence[Process] | None
    ) -> None:
        self.inventory, self.policy, self.facts = inventory, policy, inventory.facts
        self.is_whole = processes is None
        self.configured = inventory.configured_processes if processes is None else processes
        started = (each for process in self.configured for each in hook_of(process.program).start(process, inventory))
        self.processes = [p for p in started if not (p.container and p.container.name == SIDECAR)]
        # The components that the sources show to exist, but not how they are set up.
        self.unseen_components = self._unseen_components() if processes is None else []
        self.processes += filter(self._has_no_proxy_by_policy, self.unseen_components)
        self.proxy_use = ProxyUse(self.processes, self.facts)
        # The webhook analyses one pod after another in the same cluster.
        self.call_finder = policy.call_finder if policy and policy.inventory is inventory else CallFinder(inventory)
        self.observed = ObservedCalls(inventory, self.processes, is_partial=processes is not None)
        self._relays = Relays(inventory.trees, inventory.store, self.facts)
        self._planned_relays = {s.name: relay_of(s) for s in policy.scopes if s.relay_port} if policy else {}
        self._routings: dict[Routing, Routing] = {}
        self._by_policy: dict[int, PolicyExpectations] = {}
        self.callers = [caller for process in self.processes for caller in self._callers(process)]
        # The faulty calls that no broken setting accounts for.
        self.unexplained: list[tuple[Caller, RouteCheck]] = []
        self.memo: dict[object, Any] = {}  # What a rule has worked out once for many processes.
        self.flows: list[Flow] = []
        self.findings: list[Finding] = []

    @cached_property
    def plain_proxies(self) -> set[str]:
        """The hosts and ports that some setting names with http://."""
        values = {value for caller in self.callers for value in proxies_in(caller.env).values()}
        return {str(server) for value in values if value.startswith("http://") and (server := proxy_server(value))}

    def _unseen_components(self) -> list[Process]:
        seen = self.inventory.seen_components | {process.component for process in self.processes}
        known = self.inventory.catalog.components
        return [unseen_process(known[name], at) for name, at in self.facts.components.items() if name not in seen]

    def _has_no_proxy_by_policy(self, process: Process) -> bool:
        """Whether it is yet to be installed, and in no scope. One that runs already may have any settings."""
        name = process.component
        if self.policy is None or name in self.facts.running:
            return False
        return not self.policy.scope_of(name) and name not in self.policy.reached_by_kops

    def _callers(self, process: Process) -> Iterator[Caller]:
        scope = self.policy.scope_of_process(process) if self.policy else None
        has_kubeconfig = process.program and any(call.to == "kubeconfig" for call in process.program.calls)
        guesses_server = bool(has_kubeconfig) and not self.facts.api_servers.get(process.component)
        counts_examples = bool(scope or (self.policy and process.form is not Form.HOST and not process.workload))
        for group in self.call_finder.groups_of(process, scope.stated.client if scope else None):
            settings = route_settings(group.process)
            env = bound_env(group.process, settings, self.facts)
            relay = self._relay(group.process, settings, env)
            expectations = self._expectations(group.process, env, scope, relay)
            pending = _pending(process, settings, scope, relay)
            routing = Routing(group.clients, tuple(env.items()), expectations, relay, pending, counts_examples)
            routing = self._routings.setdefault(routing, routing)
            observed = self.observed.calls_of(process, routing) if group.is_main else []
            calls = [*group.calls, *observed] if observed else group.calls
            yield Caller(group.process, settings, routing, calls, scope, group.is_main, guesses_server)

    def _relay(self, process: Process, settings: Settings, env: Env) -> Relay | None:
        if planned := next((setting.planned_scope for setting in settings.values() if setting.planned_scope), ""):
            return self._planned_relays.get(process.planned_scope or planned)
        return self._relays.of(process, env) if settings else None

    def _expectations(self, process: Process, env: Env, scope: "ResolvedScope | None", relay: Relay | None) -> Expects:
        of_policy = scope.expectations if scope else self.policy and self.policy.unscoped_expectations
        if stated := of_policy or (relay and relay.expectations):
            return self._by_policy.setdefault(id(stated), PolicyExpectations(stated, self.proxy_use))
        lost = [setting.value or "" for name, setting in process.overridden if name in LIST_NAMES]
        for line in process.rejected_lines:
            lost += [value for name, value in intended_variables(line.text).items() if name in LIST_NAMES]
        has_own, evidence = bool(proxies_in(env)), self.proxy_use.evidence_for(process)
        sign = "its own settings show" if has_own else f"{evidence.where} shows" if evidence else ""
        lists = tuple(dict.fromkeys(filter(None, map(env.get, LIST_NAMES))))
        return InferredExpectations(
            self.proxy_use, lists, tuple(lost), sign, has_own, process.is_managed and not process.workload
        )


def _pending(
    process: Process, settings: Settings, scope: "ResolvedScope | None", relay: Relay | None
) -> tuple[str, ...]:
    pending = scope.pending if scope and process.is_managed else relay.pending if relay else ()
    if pending and any(SERVICE_HOST[2:-1] in setting.awaits for setting in settings.values()):
        return tuple(word for word in pending if word != "kubernetesAPI")
    return pending
