"""One cluster as the rules see it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from outroute.audit.callers import Caller, Routing, Verdict
from outroute.audit.catalog import Catalog
from outroute.audit.client_guess import (
    Clients,
    calls_the_api,
    clients_of,
    clients_of_command,
    clients_of_tool,
    is_wide_open,
    stated_client,
)
from outroute.audit.expectations import Guesses, Stated
from outroute.audit.relays import Relays
from outroute.audit.site import Site, is_written_by_outroute, proxy_server
from outroute.audit.variables import LIST_NAMES, Env, bound_env, late_values, proxies_in, route_settings
from outroute.cluster.calls import distinct
from outroute.cluster.calls.call import Call
from outroute.cluster.calls.cluster_clients import API
from outroute.cluster.calls.named import Named, hook_calls, named_calls
from outroute.cluster.components import Form
from outroute.cluster.effective.running import running_processes
from outroute.cluster.effective.start_script import after_start_script
from outroute.cluster.inventory import Inventory
from outroute.cluster.judge import Expects
from outroute.cluster.process import Process
from outroute.formats.loose_settings import intended_variables
from outroute.plan.pod_relays import SIDECAR
from outroute.routing.clients import DEFAULT

if TYPE_CHECKING:
    from outroute.plan.model import Plan
    from outroute.plan.scopes import ResolvedScope

_WITH_KUBECONFIG = ("kubelet", "kube-controller-manager", "kube-scheduler", "kube-proxy", "kubeadm")


class Scene:
    def __init__(self, inventory: Inventory, plan: "Plan | None" = None) -> None:
        self.inventory, self.plan = inventory, plan
        self.facts = plan.planner.facts if plan else inventory.facts
        running = running_processes(inventory, self.facts)
        self.processes = [p for p in running if not (p.container and p.container.name == SIDECAR)]
        self.site = Site(self.processes, self.facts)
        self.catalog = Catalog(inventory, self.facts)
        self._relays = Relays(inventory.trees, inventory.store, self.facts)
        self._routings: dict[Routing, Routing] = {}
        self._stated: dict[int, Stated] = {}
        self.callers = [caller for process in self.processes for caller in self._callers(process)]
        # The faulty calls that no broken setting accounts for.
        self.unexplained: list[tuple[Caller, Verdict]] = []

    @cached_property
    def unseen_components(self) -> list[str]:
        """Those that the sources show to exist, but not how they are set up."""
        seen = {process.component for process in self.processes}
        seen |= {workload.component.name for workload in self.inventory.workloads if workload.component}
        return [name for name in self.facts.components if name not in seen]

    @cached_property
    def plain_proxies(self) -> set[str]:
        """The hosts and ports that some setting names with http://."""
        values = {value for caller in self.callers for value in proxies_in(caller.env).values()}
        return {str(server) for value in values if value.startswith("http://") and (server := proxy_server(value))}

    def scope_of(self, process: Process) -> "ResolvedScope | None":
        if self.plan is None:
            return None
        if process.workload:
            return self.plan.planner.scope_of_workload(process.workload)
        return self.plan.planner.scope_of(process.component)

    def _callers(self, process: Process) -> Iterator[Caller]:
        started = after_start_script(process)
        own = self._clients(process)
        by_clients: dict[Clients, Sequence[Call]] = {own: self._own_calls(started)}
        of_hooks = by_clients if started is process else {}
        if process.container and process.workload:
            values = late_values(process, self.facts)
            if not process.workload.component:
                _add_named(by_clients, named_calls(started, values, self.facts), own, process.container.image)
            _add_named(of_hooks, hook_calls(process, values, self.facts), own, process.container.image)
        yield from self._with_clients(started, by_clients, own)
        if started is not process:
            yield from self._with_clients(process, of_hooks, None)

    def _own_calls(self, process: Process) -> list[Call]:
        calls = self.catalog.calls_of(process)
        if process.container and process.workload and not process.workload.component:
            if process.arguments and not (may_call := calls_the_api(process)):
                return [replace(call, is_optional=True) for call in calls if may_call is None or call.purpose != API]
        elif process.form is Form.HOST and process.component in ("shell", "systemd"):
            return calls if proxies_in(process.env) else []
        return calls

    def _with_clients(
        self, process: Process, by_clients: dict[Clients, Sequence[Call]], own: Clients | None
    ) -> Iterator[Caller]:
        settings = route_settings(process)
        env = bound_env(process, settings, self.facts)
        relay = self._relays.of(process, env) if settings else None
        expectations = self._expectations(process, env, relay.expectations if relay else None)
        guesses = process.component in _WITH_KUBECONFIG and not self.facts.api_servers.get(process.component)
        for clients, own_calls in by_clients.items():
            routing = Routing(clients, tuple(env.items()), expectations, relay)
            yield Caller(
                process, settings, self._routings.setdefault(routing, routing), own_calls, clients is own, guesses
            )

    def _clients(self, process: Process) -> Clients:
        clients = clients_of(process)
        scope = self.scope_of(process)
        if scope and scope.stated.client and scope.stated.client != DEFAULT.id and is_wide_open(clients):
            return stated_client(scope.stated.client)
        return clients

    def _expectations(self, process: Process, env: Env, of_relay: Expects | None) -> Expects:
        scope = self.scope_of(process)
        if stated := (scope.expectations if scope else self._of_policy) or of_relay:
            return self._stated.setdefault(id(stated), Stated(stated, self.site))
        lost = [setting.value or "" for name, setting in process.overridden if name in LIST_NAMES]
        for damage in process.damage:
            lost += [value for name, value in intended_variables(damage.text).items() if name in LIST_NAMES]
        has_own, evidence = bool(proxies_in(env)), self.site.evidence_for(process)
        sign = "its own settings show" if has_own else f"{evidence.where} shows" if evidence else ""
        lists = tuple(dict.fromkeys(filter(None, map(env.get, LIST_NAMES))))
        return Guesses(self.site, lists, tuple(lost), sign, has_own, bool(env) and is_written_by_outroute(process))

    @cached_property
    def _of_policy(self) -> Expects | None:
        """What the policy expects of programs in no scope."""
        if self.plan is None:
            return None
        from outroute.plan.auto_entries import resolve_entries
        from outroute.plan.scopes import expectations_of, written_entries

        spec, location = self.plan.planner.policy.spec, self.plan.planner.location
        return expectations_of(spec, resolve_entries(written_entries(spec.no_proxy, location), self.facts))


def _add_named(by_clients: dict[Clients, Sequence[Call]], calls: Iterable[Named], own: Clients, image: str) -> None:
    for named in calls:
        clients = own
        if named.tool or named.script:
            clients = clients_of_tool(named.tool, image) if named.tool else clients_of_command(image, named.script)
        by_clients[clients] = distinct([*by_clients.get(clients, ()), named.call])
