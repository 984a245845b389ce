"""Who is in which scope, and how each one runs in this cluster."""

from dataclasses import replace
from functools import cached_property

from outroute.cluster.calls import component_calls, in_tree_cloud, workload_calls
from outroute.cluster.components import COMPONENTS, DISTRIBUTIONS, Component, Form
from outroute.cluster.effective.distributions import RUNTIME_PREFIX
from outroute.cluster.inventory import Inventory
from outroute.cluster.workloads import CLIENT_ANNOTATION, Workload
from outroute.errors import InputError
from outroute.location import Location
from outroute.plan.grants import Grant, make_grant
from outroute.plan.pod_relays import (
    annotated_port,
    host_network_ports,
    runs_on_windows,
    uses_host_network,
    workload_key,
)
from outroute.plan.scopes import ResolvedScope, resolve_scopes
from outroute.plan.stated_facts import with_stated_facts
from outroute.policy.model import Policy
from outroute.policy.vocabulary import ALIASES, GROUPS
from outroute.routing.clients import DEFAULT, client_named
from outroute.routing.clients.client import Client

CLOUD_GROUP = "cloud-provider"


class Planner:
    """A policy applied to one cluster. `location` is the place of the policy's document."""

    def __init__(self, policy: Policy, inventory: Inventory, location: Location) -> None:
        self.policy = policy
        self.inventory = inventory
        self.location = location
        self.facts = with_stated_facts(inventory.facts, policy.spec.cluster, location.at("spec", "cluster"))
        self.scopes = resolve_scopes(policy.spec, self.facts, location.at("spec"))
        self._by_member = {
            ALIASES.get(member, member): scope for scope in self.scopes for member in scope.stated.components
        }
        self._units_seen = {process.unit for process in inventory.processes if process.unit}

    def scope_of(self, component: str) -> ResolvedScope | None:
        """A component named directly beats its group."""
        groups = [group for group, members in GROUPS.items() if component in members]
        if in_tree_cloud(component, self.facts):
            groups.insert(0, CLOUD_GROUP)
        return next((self._by_member[name] for name in (component, *groups) if name in self._by_member), None)

    def scope_of_workload(self, workload: Workload) -> ResolvedScope | None:
        """The first scope that matches. Selectors never reach a static pod."""
        if workload.opts_out:
            return None
        named = self.scope_of(workload.component.name) if workload.component else None
        for scope in self.scopes:
            pods = None if workload.is_static else scope.stated.workloads
            if scope is named or (pods and pods.matches(workload.manifest.namespace, workload.labels)):
                return scope
        return None

    def grant_component(self, name: str) -> Grant | None:
        """What a component of the catalog gets, or `cloud-provider` as a whole."""
        scope = self.scope_of(name)
        if scope is None:
            return None
        component = COMPONENTS.get(name) or Component(name, Form.POD)
        units = self.units_of(name)
        form = Form.UNIT if units else component.form
        client = self._client(scope) if component.client == DEFAULT.id else client_named(component.client)
        return make_grant(name, scope, form, client, component_calls(name, self.facts), self.facts, units=units)

    def grant_workload(self, workload: Workload) -> Grant | None:
        scope = self.scope_of_workload(workload)
        if scope is None or (scope.relay_port and runs_on_windows(workload)):
            return None  # The relay runs on Linux only.
        form = Form.STATIC_POD if workload.is_static else Form.POD
        calls = workload_calls(workload, self.facts)
        client = self._client(scope, workload)
        grant = make_grant(workload.name, scope, form, client, calls, self.facts, workload=workload)
        has_sidecar = scope.relay_port and form is Form.POD
        return replace(grant, relay_port=self._sidecar_port(workload, scope)) if has_sidecar else grant

    def _sidecar_port(self, workload: Workload, scope: ResolvedScope) -> int | None:
        if not uses_host_network(workload):
            return annotated_port(workload) or scope.relay_port
        key = workload_key(workload)
        return annotated_port(workload) or self._host_network_ports.get(key) or self._ports_of([workload])[key]

    @cached_property
    def _host_network_ports(self) -> dict[str, int]:
        return self._ports_of([w for w in self.inventory.workloads if uses_host_network(w) and not w.is_static])

    def _ports_of(self, workloads: list[Workload]) -> dict[str, int]:
        scopes = [(w, scope) for w in workloads if (scope := self.scope_of_workload(w)) and scope.relay_port]
        # A stated port goes to a pod only where no relay of the node listens on it.
        wishes = {
            workload_key(w): s.stated.relay_port
            for w, s in scopes
            if s.stated.relay_port and not self._has_node_relay(s)
        }
        return host_network_ports([w for w, _ in scopes], wishes)

    def _has_node_relay(self, scope: ResolvedScope) -> bool:
        return any(c.form is not Form.POD and self.scope_of(name) is scope for name, c in COMPONENTS.items())

    def grant_unseen_pods(self, scope: ResolvedScope, name: str) -> Grant:
        """What any pod of a workload scope would get."""
        return make_grant(name, scope, Form.POD, self._client(scope), workload_calls(None, self.facts), self.facts)

    def _client(self, scope: ResolvedScope, workload: Workload | None = None) -> Client:
        if workload and (annotated := workload.annotations.get(CLIENT_ANNOTATION)):
            try:
                return client_named(str(annotated))
            except InputError as error:
                path = (*workload.template_path, "metadata", "annotations", CLIENT_ANNOTATION)
                raise InputError(str(error), workload.manifest.location.at(*path)) from None
        if workload and workload.component:
            return client_named(workload.component.client)
        return client_named(scope.stated.client or DEFAULT.id)

    @property
    def distribution(self) -> str | None:
        """k3s or rke2, where the sources show it or the policy names it."""
        return next((name for name in (*self.facts.installer, *self._by_member) if name in DISTRIBUTIONS), None)

    def units_of(self, name: str) -> tuple[tuple[str, str], ...]:
        """The services that a component's variables go to, each with a prefix for their names."""
        component = COMPONENTS.get(name)
        if component is None:
            return ()
        seen = [unit for unit in component.units if unit in self._units_seen]
        units = [(unit, "") for unit in seen or (component.units if component.form is Form.UNIT else ())]
        if name == "containerd" and self.distribution:
            embedded = [(unit, RUNTIME_PREFIX) for unit, _ in self.units_of(self.distribution)]
            is_certain = self.distribution in self.facts.installer and not seen
            return tuple(embedded if is_certain else units + embedded)
        return tuple(units)
