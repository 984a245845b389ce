"""What one component gets: the final, spelled values. Targets only serialise them."""

from collections.abc import Sequence
from dataclasses import dataclass

from outroute.cluster.calls.call import SERVICE_HOST, Call
from outroute.cluster.components import Form
from outroute.cluster.facts import Facts
from outroute.cluster.workloads import Workload
from outroute.plan.scopes import ResolvedScope
from outroute.policy.model import Credentials
from outroute.routing.clients.client import Client
from outroute.routing.destination import Destination
from outroute.routing.proxies import Login, Proxies, Proxy
from outroute.routing.spelling import Gap, spell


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
    known = [each for call in calls if not call.is_example for each in call.destinations] + known_hosts(facts)
    spelling = spell(scope.component_bypass.entries, client, known)
    words = spelling.words
    if form is Form.POD and "kubernetesAPI" in scope.component_bypass.pending:
        words += (SERVICE_HOST,)
    # What a relayed component fails to bypass, the relay sends direct.
    gaps = tuple(gap for gap in spelling.gaps if not (scope.relay_port and gap.effect == "narrower"))
    return Grant(component, scope, form, client, tuple(calls), words, gaps, scope.relay_port, units, workload)


def known_hosts(facts: Facts) -> list[Destination]:
    """The destinations that matter to any program in the cluster."""
    api = [Destination("https", str(address)) for address, _ in facts.api_service_addresses()]
    return [*api, *facts.control_plane_endpoint, *facts.advertise_addresses]
