"""The calls of each process: those in its program's file, and those that its configuration names."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from outroute.analysis.clients import (
    Clients,
    calls_the_api,
    client_model,
    clients_of,
    clients_of_command,
    clients_of_tool,
    looks_like_a_controller,
    only_prepares,
)
from outroute.analysis.configured_calls import ConfiguredCalls
from outroute.analysis.variables import late_values
from outroute.cluster.calls.call import (
    SERVICE_HOST,
    Call,
    OwnRoute,
    Side,
    call_to,
    configured_call,
    distinct,
    unknown_call,
)
from outroute.cluster.calls.known import API, file_calls, in_cluster_calls, known_calls, metadata_call, resource_calls
from outroute.cluster.calls.named import Named, named_calls, probe_calls
from outroute.cluster.calls.own_proxy import own_route, with_own_route
from outroute.cluster.calls.references import Values
from outroute.cluster.cloud.aws import domain_of
from outroute.cluster.commands import command_line, tool_in
from outroute.cluster.effective.start_script import after_start_script
from outroute.cluster.hooks import hook_of
from outroute.cluster.inventory import Inventory
from outroute.cluster.made_pods import MadeWorkload
from outroute.cluster.process import Process
from outroute.cluster.workloads import Workload
from outroute.formats.untyped import list_at, text_at
from outroute.programs.hooks.cloud_provider import provider_metadata_calls
from outroute.programs.model import Program
from outroute.routing.destination import Destination, bracketed

_AWS_REGIONS = ("AWS_REGION", "AWS_DEFAULT_REGION")
_AWS_CREDENTIALS = ("AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_FULL_URI")


class CallGroup(NamedTuple):
    """The calls that one process makes with one HTTP client."""

    process: Process  # After its start script, unless these are its probes' calls.
    clients: Clients
    calls: list[Call]
    is_main: bool  # False for a command that the container runs beside its own program.


class CallFinder:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory, self.facts = inventory, inventory.facts
        self._configured = ConfiguredCalls(inventory)
        self._api = list(in_cluster_calls(self.facts))
        self._presumed_api = [replace(call, is_presumed=True) for call in self._api]
        accounts = inventory.by_kind.get("ServiceAccount", ())
        self._tokenless = {
            (m.namespace, m.name) for m in accounts if m.data.get("automountServiceAccountToken") is False
        }
        self._with_roles = {
            (text_at(subject, "namespace") or binding.namespace, text_at(subject, "name"))
            for kind in ("RoleBinding", "ClusterRoleBinding")
            for binding in inventory.by_kind.get(kind, ())
            for subject in list_at(binding.data, "subjects")
            if text_at(subject, "kind") == "ServiceAccount"
        }

    def groups_of(self, process: Process, stated_client: str | None) -> list[CallGroup]:
        """The main group comes first."""
        started, own = after_start_script(process), clients_of(process, stated_client)
        built_in = self.built_in_calls(started)
        by_clients = {own: list(built_in)}
        of_probes = by_clients if started is process else {}
        if process.container and process.workload:
            values, image = late_values(process, self.facts), process.container.image
            if not (process.workload.component and process.workload.component.component):
                _add_named(by_clients, named_calls(started, values, self.facts, self._configured.shared), own, image)
                _add_named(by_clients, self._configured.script_calls(started, values), own, image)
                by_clients[own] = self._configured.added_to(by_clients[own], process)
            _add_named(of_probes, probe_calls(process, values, self.facts), own, image)
        groups = [CallGroup(started, clients, calls, clients is own) for clients, calls in by_clients.items()]
        if started is not process:
            groups += [CallGroup(process, clients, calls, False) for clients, calls in of_probes.items()]
        if process.program:
            groups[:1] = self._by_own_settings(groups[0], process.program, built_in)
        if process.spec and process.workload:
            # A chart or a controller makes the real pod, and may add to it.
            return [group._replace(calls=[replace(c, is_optional=True) for c in group.calls]) for group in groups]
        return groups

    def _by_own_settings(self, group: CallGroup, program: Program, built_in: list[Call]) -> Iterator[CallGroup]:
        """Splits off the calls that go by the program's own proxy settings, or through another of its clients."""
        process, workload = group.process, group.process.workload
        usual = own_route(program.own_proxy, Values(process, self.inventory), None)
        known = {(call.purpose, call.label) for call in built_in}
        # What its file says of a host beats what was only found in its configuration.
        sure = {call.label for call in built_in if not call.is_optional}
        special = {_host(call) for call in built_in if call.own or call.client}
        # Where its file lists the calls that have settings of their own, other hosts may be no calls at all.
        is_mapped = any(call.own_proxy for call in program.calls)
        apart: dict[tuple[str, OwnRoute | None], list[Call]] = {("", None): []}
        for call in group.calls:
            is_found = (call.purpose, call.label) not in known
            if is_found and (call.label in sure or _host(call) in special):
                continue
            if usual and (is_found if is_mapped else call.needs != "kubernetesAPI" and not (call.own or call.client)):
                call = replace(call, own=usual, stated_route=None, is_harmless=call.is_harmless or is_mapped)
            elif call.own and process.planned_scope and isinstance(workload, MadeWorkload) and workload.opts_in(call):
                call = replace(call, own=None)
            elif call.own and call.stated_route:
                call = replace(call, stated_route=None)
            apart.setdefault((call.client, call.own), []).append(call)
        for (client, own), calls in apart.items():
            clients = (client_model(client),) if client else group.clients
            yield CallGroup(with_own_route(process, own) if own else process, clients, calls, not (client or own))

    def built_in_calls(self, process: Process) -> list[Call]:
        """All but those that a container's arguments, variables and files name."""
        calls = self._of_program(process, process.program) if process.program else []
        component = process.workload and process.workload.component
        if process.container and not (component and component.names_its_pods):
            # A user's own file seldom lists the API, so its programs are taken like unknown ones in that.
            if process.program is None or process.program.origin:
                calls += self._api_calls(process)
            calls += [*provider_metadata_calls(process, self.facts), *self._aws_calls(process)]
        if process.container and SERVICE_HOST[2:-1] in process.settings:
            calls = [self._to_its_own_api(call, process) if call.needs == "kubernetesAPI" else call for call in calls]
        return distinct(calls)

    def _of_program(self, process: Process, program: Program) -> list[Call]:
        if process.container and only_prepares(process):
            return []
        values = Values(process, self.inventory)
        calls = list(known_calls(values, program))
        if process.workload and not (program.names_its_pods or self._has_token(process.workload)):
            calls = [call for call in calls if call.needs != "kubernetesAPI"]
        if named := list(resource_calls(values, program)):
            calls = [call for call in calls if call.side is Side.CLUSTER or not call.is_example] + named
        calls += file_calls(process, program, self.facts)
        calls = list(hook_of(program).calls(process, calls, self.inventory))
        if servers := () if process.arguments else self.facts.servers.get(program.name):
            calls = [
                call for call in calls if not (call.is_example and call.destinations and call.side is Side.OUTSIDE)
            ]
            calls += [replace(configured_call(to, why, self.facts, at), is_optional=True) for to, why, at in servers]
        return calls

    def _has_token(self, workload: Workload) -> bool:
        is_refused = _account(workload) in self._tokenless and not workload.spec.get("automountServiceAccountToken")
        return workload.has_token and not is_refused

    def _api_calls(self, process: Process) -> list[Call]:
        """Any container with a token can call the API. Few that have no role do."""
        workload = process.workload
        assert workload is not None
        may_call = calls_the_api(process) if process.arguments else True
        if may_call is False or not self._has_token(workload):
            return []
        if may_call is None or any(word.startswith("--kubeconfig=/") for word in process.arguments):
            return [replace(call, is_optional=True) for call in self._api]
        account = _account(workload)
        is_likely = account[1] != "default" or account in self._with_roles or looks_like_a_controller(process)
        return self._api if is_likely else self._presumed_api

    def _aws_calls(self, process: Process) -> Iterator[Call]:
        """How AWS's SDK gets its credentials."""
        settings = process.settings
        region = next((value for name in _AWS_REGIONS if name in settings and (value := settings[name].value)), None)
        if token := settings.get("AWS_WEB_IDENTITY_TOKEN_FILE"):
            if sts := Destination.parse_or_none(f"sts.{region}.{domain_of(region)}" if region else "sts.amazonaws.com"):
                call = configured_call(sts, "assuming its role", self.facts, token.origin, "WebIdentityErr")
                yield replace(call, is_optional=True)
        elif self.facts.cloud.first == "aws" and not settings.keys() & set(_AWS_CREDENTIALS):
            has_sdk = region or "--provider=aws" in process.arguments or tool_in(command_line(process)) == "aws"
            yield from [replace(metadata_call(), is_optional=True)] if has_sdk else ()

    def _to_its_own_api(self, call: Call, process: Process) -> Call:
        """A container's own KUBERNETES_SERVICE_HOST beats the kubelet's, as in a CNI that replaces kube-proxy."""
        name, values = SERVICE_HOST[2:-1], late_values(process, self.facts)
        host, port = values.get(name, ""), values.get("KUBERNETES_SERVICE_PORT") or "443"
        if server := Destination.parse_or_none(f"{bracketed(host)}:{port}"):
            own = call_to(server, API, Side.CLUSTER, "controlPlane", process.settings[name].origin, call.symptom)
            return replace(own, is_optional=call.is_optional)
        return unknown_call(f"{SERVICE_HOST}:{port}", API, "controlPlane", symptom=call.symptom)


def _host(call: Call) -> str:
    return call.label.partition(" ")[0].partition(":")[0]


def _account(workload: Workload) -> tuple[str, str]:
    return workload.manifest.namespace, text_at(workload.spec, "serviceAccountName") or "default"


def _add_named(by_clients: dict[Clients, list[Call]], calls: Iterable[Named], own: Clients, image: str) -> None:
    found: dict[Clients, list[Call]] = {}
    for named in calls:
        clients = own
        if named.tool or named.script:
            clients = clients_of_tool(named.tool, image) if named.tool else clients_of_command(image, named.script)
        found.setdefault(clients, []).append(named.call)
    for clients, more in found.items():
        by_clients[clients] = distinct([*by_clients.get(clients, ()), *more])
