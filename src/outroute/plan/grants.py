"""What one component gets: the final, spelled values. Targets only serialise them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from outroute.analysis.scopes import ResolvedScope
from outroute.cluster.calls.call import SERVICE_HOST, Call
from outroute.cluster.facts import Facts
from outroute.cluster.workloads import Workload
from outroute.formats.untyped import list_at, text_at
from outroute.policy.model import CredentialsRef
from outroute.programs.model import Form, Program
from outroute.routing.clients.client import Client
from outroute.routing.destination import Destination
from outroute.routing.proxies import Credentials, Proxies, Proxy
from outroute.routing.spelling import Gap, Spelling, spell
from outroute.routing.variables import VARIABLE_LIMIT

# The rest is for the variable's name, and for what stands beside the list in it, such as Java's other options.
_ROOM_IN_A_VARIABLE = VARIABLE_LIMIT - 4096
_AROUND_A_LINE = len('NO_PROXY=""\n')


@dataclass(frozen=True, eq=False)
class Grant:
    component: str
    scope: ResolvedScope
    form: Form
    client: Client
    calls: tuple[Call, ...]
    words: tuple[str, ...]  # The bypass list in the client's spelling.
    gaps: tuple[Gap, ...]
    relay_port: int | None = None
    # The systemd services that carry the settings, each with a prefix for the variables' names.
    units: tuple[tuple[str, str], ...] = ()
    workload: Workload | None = None
    program: Program | None = None
    # For a client that is only guessed, and needs settings of its own: the usual variables, which it gets too.
    beside: "Grant | None" = None
    # For a pod, what each container gets. The pod's own grant is that of its main container.
    containers: "Mapping[str, Grant]" = field(default_factory=dict)
    is_in_config: bool = False  # The settings go into the program's `configObject`, and not into variables.

    @property
    def parts(self) -> "list[Grant]":
        return list(self.containers.values()) or [self]

    @property
    def proxies(self) -> Proxies:
        """Where the component is pointed: at the relay, if it has one."""
        upstream = self.scope.proxies
        if self.relay_port is None:
            return upstream
        relay = Proxy(Destination("http", "127.0.0.1", self.relay_port))
        return Proxies(upstream.http and relay, upstream.https and relay)

    @property
    def credentials(self) -> CredentialsRef | None:
        """The credentials that the component itself must hold."""
        return None if self.relay_port else self.scope.credentials

    @property
    def pending(self) -> tuple[str, ...]:
        """The `auto:` words that these settings lack."""
        bound_later = {"kubernetesAPI"} if SERVICE_HOST in self.words else set()
        return tuple(word for word in self.scope.pending if word not in bound_later)

    def env(self, credentials: Credentials | None = None) -> dict[str, str]:
        """The settings. They hold a password only if one is handed in."""
        env = self.client.variables(self.proxies, self.words, credentials)
        env |= self.beside.env(credentials) if self.beside else {}
        return env | self.program.own_proxy.variables(env) if self.program and self.program.own_proxy else env


def make_grant(
    component: str,
    scope: ResolvedScope,
    form: Form,
    client: Client,
    calls: Sequence[Call],
    facts: Facts,
    *,
    program: Program | None = None,
    workload: Workload | None = None,
    expands_nodes: bool = True,
) -> Grant:
    """Without `expands_nodes`, no range of the cluster's is written out for a client that takes no ranges."""
    if client.without_file and not (form is Form.HOST and program and program.writer):
        client = client.without_file
    known = [each for call in calls if not call.is_example for each in call.destinations] + known_hosts(facts)
    limits = sorted(limit.bytes - _AROUND_A_LINE for limit in program.size_limits) if program else []
    # A limit that is only a wish can be given up.
    rooms = (
        limits if program and any(limit.severity for limit in program.size_limits) else [*limits, _ROOM_IN_A_VARIABLE]
    )
    key = (client, tuple(rooms), tuple(dict.fromkeys(filter(scope.listed.match, known))), expands_nodes)
    # Thousands of pods share a few spellings, and a webhook asks for one on every admission.
    spelled: dict[object, Spelling] = scope.component_bypass.memo.setdefault((make_grant, bool(scope.relay_port)), {})
    if key not in spelled:
        spelled[key] = _spell(scope, *key)
    words, gaps = spelled[key].words, spelled[key].gaps
    if form is Form.POD and _binds_api_late(scope, workload) and words != ("*",):
        words += (SERVICE_HOST,)
    return Grant(component, scope, form, client, tuple(calls), words, gaps, scope.relay_port, (), workload, program)


def _spell(
    scope: ResolvedScope, client: Client, rooms: Sequence[int], known: Sequence[Destination], expands_nodes: bool
) -> Spelling:
    bypass = scope.component_bypass
    derived = {item.entry for item in bypass.resolved if item.word}
    # Ruby reads `::1` as "ends in .1". That is too high a price for an entry that the user did not write.
    optional = {
        item.entry for item in bypass.resolved if item.word in ("loopback", "metadata") and ":" in item.entry.host_text
    }
    # A Python program may also use httpx, which fails on `[::1]`.
    entries = [entry for entry in bypass.entries if not (entry in optional and client.id == "python-urllib")]
    for room in rooms:
        # What a relayed component fails to bypass, the relay sends direct.
        spelling = spell(
            entries,
            client,
            known,
            room=room,
            optional=optional,
            expand=not scope.relay_port,
            unexpanded=() if expands_nodes else derived,
        )
        if spelling.size <= room:
            break
    gaps = tuple(gap for gap in spelling.gaps if not (scope.relay_port and gap.effect == "narrower"))
    return Spelling(spelling.words, gaps)


def _binds_api_late(scope: ResolvedScope, workload: Workload | None) -> bool:
    """Also where the Service's address is known, a pod may be told of another: Cilium's and Calico's are."""
    bypass = scope.component_bypass
    if "kubernetesAPI" in bypass.pending:
        return True
    may_be_told = workload is not None and any(
        list_at(container.data, "envFrom")
        or any(f"$({text_at(variable, 'name')})" == SERVICE_HOST for variable in list_at(container.data, "env"))
        for container in workload.containers
    )
    return may_be_told and "kubernetesAPI" in bypass.asked


def known_hosts(facts: Facts) -> list[Destination]:
    """The destinations that matter to any program in the cluster."""
    api = [Destination("https", str(address)) for address, _ in facts.api_service_addresses()]
    return [*api, *facts.control_plane_endpoint, *facts.advertise_addresses]
