"""What each component and each container gets."""

from dataclasses import replace
from functools import cached_property

from outroute.analysis.clients import named_client
from outroute.analysis.scopes import AppliedPolicy, ResolvedScope
from outroute.cluster.calls.call import Call, distinct
from outroute.cluster.calls.service_names import configured_hosts
from outroute.cluster.effective.containers import container_processes
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process, unseen_process
from outroute.cluster.workloads import CLIENT_ANNOTATION, SIDECAR, Workload
from outroute.errors import InputError
from outroute.formats.java_options import without_proxy_options
from outroute.location import Location
from outroute.plan.grants import Grant, make_grant
from outroute.plan.pod_relays import (
    annotated_port,
    host_network_ports,
    runs_on_windows,
    uses_host_network,
    workload_key,
)
from outroute.plan.service_entries import ServiceEntries
from outroute.policy.model import Policy
from outroute.programs.catalog import CLOUD_GROUP
from outroute.programs.model import Form, KnownCall, Program
from outroute.routing.clients import CLIENTS, DEFAULT, client_named
from outroute.routing.clients.client import Client
from outroute.routing.clients.java import TOOL_OPTIONS
from outroute.routing.clients.node import OPT_IN

# They stand for what a scope reaches and the sources do not show.
ANY_CLOUD_PROVIDER = Program(
    name=CLOUD_GROUP, component=True, client="go", calls=(KnownCall(to="kubernetesAPI"), KnownCall(to="cloudAPI"))
)
ANY_POD = Program(name="any-pod", calls=(KnownCall(to="kubernetesAPI", optional=True),))


class Planner(AppliedPolicy):
    def __init__(self, policy: Policy, inventory: Inventory, location: Location) -> None:
        super().__init__(policy, inventory, location)
        self._service_entries = ServiceEntries(self.facts)
        self._units_seen = {process.unit for process in inventory.processes if process.unit}
        self._containers: dict[int, list[Process]] = {}
        for process in inventory.processes:
            if process.workload:
                self._containers.setdefault(id(process.workload), []).append(process)
        self._last_pod: tuple[Workload | None, Grant | None] = None, None
        self._any_pod_grants: dict[str, Grant] = {}
        self._workload_grants: dict[int, Grant | None] = {}

    @cached_property
    def namespaces(self) -> set[str]:
        return {manifest.namespace for manifest in self.inventory.manifests}

    def calls_of(self, program: Program) -> list[Call]:
        """The calls of a component that is no pod among the sources, once it has the proxy."""
        found = [p for p in self.inventory.configured_processes if p.program is program and not p.workload]
        processes = (replace(p, planned_scope="any") for p in found or [unseen_process(program, self.location)])
        return distinct(call for process in processes for call in self.call_finder.built_in_calls(process))

    def grant_component(self, name: str) -> Grant | None:
        """What a component of the catalog gets, or `cloud-provider` as a whole."""
        scope = self.scope_of(name)
        if scope is None:
            return None
        program, units = self.catalog.components.get(name, ANY_CLOUD_PROVIDER), self.units_of(name)
        client = client_named(named_client(unseen_process(program, self.location), scope.stated.client) or DEFAULT.id)
        form = Form.UNIT if units else program.form
        grant = make_grant(name, scope, form, client, self.calls_of(program), self.facts, program=program)
        return replace(grant, units=units, is_in_config=bool(program.config_object))

    def grant_any_pod(self, scope: ResolvedScope, name: str) -> Grant:
        """What a pod of the scope gets, before anything is known of it."""
        if scope.name not in self._any_pod_grants:
            client, calls = client_named(scope.stated.client or DEFAULT.id), self.calls_of(ANY_POD)
            self._any_pod_grants[scope.name] = make_grant(
                "", scope, Form.POD, client, calls, self.facts, program=ANY_POD, expands_nodes=client is not DEFAULT
            )
        return replace(self._any_pod_grants[scope.name], component=name)

    def grant_workload(self, workload: Workload) -> Grant | None:
        if id(workload) not in self._containers:
            # A pod at the webhook. It is asked about several times in a row, and then never again.
            last, grant = self._last_pod
            if last is not workload:
                grant = self._grant_workload(workload, container_processes(workload, self.inventory.store))
                self._last_pod = workload, grant
            return grant
        if id(workload) not in self._workload_grants:
            self._workload_grants[id(workload)] = self._grant_workload(workload, self._containers[id(workload)])
        return self._workload_grants[id(workload)]

    def _grant_workload(self, workload: Workload, processes: list[Process]) -> Grant | None:
        scope = self.scope_of_workload(workload)
        if scope is None or (scope.relay_port and runs_on_windows(workload)):
            return None  # The relay runs on Linux only.
        _check_annotated_client(workload)
        port = self._sidecar_port(workload, scope) if scope.relay_port and not workload.is_static else scope.relay_port
        own = [(p.container, p) for p in processes if p.container and p.container.name != SIDECAR]
        grants = {container.name: self._grant_container(_before_inject(p), scope, port) for container, p in own}
        if not grants:
            return None
        component = workload.component
        main, _ = min(
            own,
            key=lambda pair: (
                pair[1].program is not component and bool(component),
                "initContainers" in pair[0].location.path,
            ),
        )
        is_in_config = bool(component and component.config_object and scope is self.scope_of(component.name))
        return replace(grants[main.name], containers=grants, is_in_config=is_in_config)

    def _grant_container(self, process: Process, scope: ResolvedScope, relay_port: int | None) -> Grant:
        workload, stated = process.workload, scope.stated.client
        assert workload is not None
        groups = self.call_finder.groups_of(process, stated)
        calls = [call for group in groups for call in group.calls]
        if process.form is Form.POD:
            calls += configured_hosts(process, self.inventory.store, self.facts)
        # A client that takes no ranges needs each node's address only if it calls nodes, or a person has named it.
        is_named = bool(named_client(replace(process, program=None), stated))
        uses_node = uses_host_network(workload) or any(
            s.pod_field.startswith("status.hostIP") for s in process.settings.values()
        )
        expands_nodes = is_named or uses_node or any(call.needs == "nodes" for call in calls)

        def spelled_for(client: Client) -> Grant:
            grant = make_grant(
                workload.name,
                scope,
                process.form,
                client,
                calls,
                self.facts,
                program=process.program,
                workload=workload,
                expands_nodes=expands_nodes,
            )
            words = grant.words
            if process.form is Form.POD and words != ("*",):
                words += self._service_entries.words(scope, grant.client, workload.manifest.namespace, calls)
            return replace(grant, words=tuple(dict.fromkeys(words)), relay_port=relay_port)

        if name := named_client(process, stated):
            return spelled_for(client_named(name))
        ids = {client.id for group in groups if group.is_main or group.calls for client in group.clients}
        can_use_java = not (scope.credentials or scope.proxies.has_tls) or scope.relay_port
        if "java" in ids and can_use_java:
            return replace(spelled_for(client_named("java")), beside=spelled_for(DEFAULT))
        if "node-http" in ids and not process.settings.keys() & OPT_IN.keys():
            return replace(spelled_for(client_named("node")), beside=spelled_for(DEFAULT))
        is_single = len(ids) == 1 and ids <= CLIENTS.keys() - {"java"}
        return spelled_for(client_named(ids.pop()) if is_single else DEFAULT)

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
        return any(
            c.form is not Form.POD and self.scope_of(name) is scope for name, c in self.catalog.components.items()
        )

    @property
    def distribution(self) -> str | None:
        """k3s or rke2, where the sources show it or the policy names it."""
        return next(
            (name for name in (*self.facts.installer, *self.by_member) if name in self.catalog.distributions), None
        )

    def units_of(self, name: str) -> tuple[tuple[str, str], ...]:
        """The services that a component's variables go to, each with a prefix for their names."""
        program = self.catalog.components.get(name)
        if program is None:
            return ()
        seen = [unit for unit in program.units if unit in self._units_seen]
        units = [(unit, "") for unit in seen or (program.units if program.form is Form.UNIT else ())]
        embedded = self.catalog.components[self.distribution].embeds if self.distribution else None
        if self.distribution and embedded and embedded.name == name:
            inside = [(unit, embedded.prefix) for unit, _ in self.units_of(self.distribution)]
            is_certain = self.distribution in self.facts.installer and not seen
            return tuple(inside if is_certain else units + inside)
        return tuple(units)


def _check_annotated_client(workload: Workload) -> None:
    if annotated := workload.annotations.get(CLIENT_ANNOTATION):
        try:
            client_named(str(annotated))
        except InputError as error:
            path = (*workload.template_path, "metadata", "annotations", CLIENT_ANNOTATION)
            raise InputError(str(error), workload.manifest.location.at(*path)) from None


def _before_inject(process: Process) -> Process:
    """Proxy settings say nothing of the program, since an earlier run may have written or replaced them."""
    settings = {
        name: setting
        for name, setting in process.settings.items()
        if (
            setting.value is None or without_proxy_options(setting.text)
            if name == TOOL_OPTIONS
            else not setting.is_managed
        )
    }
    return process if len(settings) == len(process.settings) else replace(process, settings=settings)
