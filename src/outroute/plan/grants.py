"""What one component gets: the final, spelled values. Targets only serialise them."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from outroute.cluster.calls.call import SERVICE_HOST, Call
from outroute.cluster.components import Form
from outroute.cluster.facts import Facts
from outroute.cluster.workloads import Workload
from outroute.formats.etc_environment import OLD_PAM_LINE_LIMIT, PAM_LINE_LIMIT
from outroute.formats.untyped import list_at, text_at
from outroute.plan.scopes import ResolvedScope
from outroute.policy.model import Credentials
from outroute.routing.clients.client import Client
from outroute.routing.destination import Destination
from outroute.routing.entries import parse_entry
from outroute.routing.proxies import Login, Proxies, Proxy
from outroute.routing.spelling import Gap, Spelling, spell
from outroute.routing.variables import VARIABLE_LIMIT

# The rest is for the variable's name, and for what stands beside the list in it, such as Java's other options.
_ROOM_IN_A_VARIABLE = VARIABLE_LIMIT - 4096
_AROUND_A_LINE = len('NO_PROXY=""\n')
# The sizes that a list should keep to, where there are smaller ones. The first that can be met counts.
_ROOMS = {
    "shell": (OLD_PAM_LINE_LIMIT - _AROUND_A_LINE, PAM_LINE_LIMIT - _AROUND_A_LINE),
    "bootstrap": (1024, _ROOM_IN_A_VARIABLE),  # It goes into user data, of which a cloud may allow only 16 KiB.
}
_IPV6_LOOPBACK = parse_entry("::1")
# Thousands of pods share a few spellings, and a webhook asks for one on every admission.
_SPELLED: WeakKeyDictionary[ResolvedScope, dict[object, Spelling]] = WeakKeyDictionary()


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

    @property
    def proxies(self) -> Proxies:
        """Where the component is pointed: at the relay, if it has one."""
        upstream = self.scope.proxies
        if self.relay_port is None:
            return upstream
        relay = Proxy(Destination("http", "127.0.0.1", self.relay_port))
        return Proxies(upstream.http and relay, upstream.https and relay)

    @property
    def credentials(self) -> Credentials | None:
        """The login that the component itself must hold."""
        return None if self.relay_port else self.scope.credentials

    @property
    def pending(self) -> tuple[str, ...]:
        """The `auto:` words that these settings lack."""
        bound_later = {"kubernetesAPI"} if SERVICE_HOST in self.words else set()
        return tuple(word for word in self.scope.pending if word not in bound_later)

    def env(self, login: Login | None = None) -> dict[str, str]:
        """The settings. They hold a password only if one is handed in."""
        return self.client.variables(self.proxies, self.words, login)


def make_grant(
    component: str,
    scope: ResolvedScope,
    form: Form,
    client: Client,
    calls: Sequence[Call],
    facts: Facts,
    *,
    units: tuple[tuple[str, str], ...] = (),
    workload: Workload | None = None,
) -> Grant:
    if client.without_file and not (form is Form.HOST and component == client.id):
        client = client.without_file
    known = [each for call in calls if not call.is_example for each in call.destinations] + known_hosts(facts)
    key = (client, _ROOMS.get(component, (_ROOM_IN_A_VARIABLE,)), tuple(dict.fromkeys(known)))
    spelled = _SPELLED.setdefault(scope, {})
    if key not in spelled:
        spelled[key] = _spell(scope, *key)
    words, gaps = spelled[key].words, spelled[key].gaps
    if form is Form.POD and _binds_api_late(scope, workload) and words != ("*",):
        words += (SERVICE_HOST,)
    return Grant(component, scope, form, client, tuple(calls), words, gaps, scope.relay_port, units, workload)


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


def _spell(scope: ResolvedScope, client: Client, rooms: Sequence[int], known: Sequence[Destination]) -> Spelling:
    bypass = scope.component_bypass
    # Ruby reads `::1` as "ends in .1". That is too high a price for an entry that the user did not write.
    optional = [] if any(r.entry == _IPV6_LOOPBACK and not r.word for r in bypass.resolved) else [_IPV6_LOOPBACK]
    for room in rooms:
        spelling = spell(bypass.entries, client, known, room=room, optional=optional)
        if spelling.size <= room:
            break
    # What a relayed component fails to bypass, the relay sends direct.
    gaps = tuple(gap for gap in spelling.gaps if not (scope.relay_port and gap.effect == "narrower"))
    return Spelling(spelling.words, gaps)


def known_hosts(facts: Facts) -> list[Destination]:
    """The destinations that matter to any program in the cluster."""
    api = [Destination("https", str(address)) for address, _ in facts.api_service_addresses()]
    return [*api, *facts.control_plane_endpoint, *facts.advertise_addresses]
