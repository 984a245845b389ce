"""A process with one HTTP client, and the route of each of its calls."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from outroute.analysis.clients import BUSYBOX_WGET, Clients
from outroute.analysis.findings import Severity
from outroute.analysis.flows import SOME_ADDRESS, Decide, Expects, Flow, decider, judge, through_relay
from outroute.analysis.intended_entries import intended_entries
from outroute.analysis.relays import Relay
from outroute.analysis.variables import JAVA_LIST, LIST_NAMES, Env, proxies_in
from outroute.cluster.calls.call import Call, OwnRoute
from outroute.cluster.process import Process, Setting, Settings
from outroute.routing.decision import Decision

if TYPE_CHECKING:
    from outroute.analysis.scopes import ResolvedScope


@dataclass(frozen=True)
class RouteCheck:
    """One call, tried on each client that the process may have."""

    flow: Flow
    wrong: Decision | None = None  # The route that is at fault.
    failing: tuple[str, ...] = ()  # The clients that take it, where others do not.

    @property
    def severity(self) -> Severity | None:
        return None if self.wrong is None else self.flow.fault or "warning"


@dataclass(frozen=True)
class Routing:
    """All that decides a program's routes. Programs that are alike in it share one."""

    clients: Clients
    values: tuple[tuple[str, str | None], ...] = field(repr=False)
    expectations: Expects
    relay: Relay | None = None
    pending: tuple[str, ...] = ()  # The `auto:` words that its settings, or its relay's, still wait for.
    # Whether a call that only stands for a kind counts like a sure one, as it does where a policy decides.
    counts_examples: bool = False

    @cached_property
    def env(self) -> Env:
        return dict(self.values)

    @cached_property
    def _deciders(self) -> list[Decide]:
        deciders = [decider(client, self.env) for client in (self.clients if self.values else self.clients[:1])]
        return [through_relay(decide, self.relay.router) for decide in deciders] if self.relay else deciders

    @cached_property
    def _judged(self) -> dict[Call, RouteCheck]:
        return {}

    @cached_property
    def _variants(self) -> dict[tuple[tuple[str, str | None], ...], "Routing"]:
        return {}

    @cached_property
    def _lists_no_address(self) -> bool:
        lists = [self.env.get(name, "") for name in LIST_NAMES]
        if any(text is None or "$" in text for text in lists) or not proxies_in(self.env):
            return False
        networks = (entry.network for text in lists for entry in intended_entries(text or ""))
        return all(network is None or network.is_loopback or network.is_link_local for network in networks)

    def changed(self, changes: Env) -> "Routing":
        key = tuple(changes.items())
        if key not in self._variants:
            self._variants[key] = replace(self, values=tuple({**self.env, **changes}.items()))
        return self._variants[key]

    def check(self, call: Call) -> RouteCheck:
        """Its flow names no component."""
        if (found := self._judged.get(call)) is None:
            found = self._judged[call] = self._judge(call)
        return found

    def _judge(self, call: Call) -> RouteCheck:
        if not call.destinations and call.needs == "kubernetesAPI" and not call.is_presumed and self._lists_no_address:
            # The address is unknown, but no name can match it.
            call = replace(call, destinations=(SOME_ADDRESS,), is_optional=True)
        elif (call.is_example or call.is_presumed) and not self.counts_examples:
            call = replace(call, is_optional=True)
        flows = [judge(call, decide, self.expectations, self.pending) for decide in self._deciders]
        faulty = {client.id: flow for client, flow in zip(self.clients, flows, strict=False) if flow.fault}
        if len(faulty) == len(flows):
            return RouteCheck(flows[0], flows[0].decision)
        ids_by_route: dict[str, list[str]] = {}
        for client, flow in zip(self.clients, flows, strict=False):
            ids_by_route.setdefault(flow.decision.route, []).append(client.id)
        if len(ids_by_route) == 1:
            return RouteCheck(flows[0])
        split = "; ".join(f"{route} in {', '.join(ids)}" for route, ids in ids_by_route.items())
        unsure = replace(flows[0], decision=Decision("unknown", f"it depends on the client: {split}"))
        wrong = next((flow.decision for flow in faulty.values()), None)
        return RouteCheck(
            unsure, wrong, tuple(name for name, flow in faulty.items() if wrong and flow.decision.route == wrong.route)
        )


@dataclass(frozen=True)
class BypassList:
    names: tuple[str, ...]  # The variables that hold this very text.
    setting: Setting
    text: str

    @property
    def separator(self) -> str:
        return "|" if self.names[0] == JAVA_LIST else ","

    @property
    def words(self) -> list[str]:
        return list(_words(self.text, self.separator))


@lru_cache(maxsize=256)
def _words(text: str, separator: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(separator))))


@dataclass(frozen=True, eq=False)
class Caller:
    process: Process
    settings: Settings  # Those that bear on a route. A Java property is one of its own.
    routing: Routing
    calls: Sequence[Call]
    scope: "ResolvedScope | None" = None
    is_main: bool = True  # False for a command that the container runs beside its own program.
    guesses_server: bool = False  # Its kubeconfig is unseen, and holds only one of the API servers in `calls`.

    @property
    def component(self) -> str:
        return self.process.component

    @property
    def env(self) -> Env:
        return self.routing.env

    @cached_property
    def planned_scope(self) -> str:
        inherited = (setting.planned_scope for setting in self.settings.values())
        return self.process.planned_scope or next(filter(None, inherited), "")

    @property
    def own_route(self) -> OwnRoute | None:
        """The program's own proxy settings, if all these calls go by them."""
        return self.calls[0].own if self.calls else None

    @property
    def client_id(self) -> str:
        return self.routing.clients[0].id

    @property
    def is_java(self) -> bool:
        return self.client_id == "java"

    @cached_property
    def checks(self) -> list[RouteCheck]:
        checks = list(map(self.routing.check, self.calls))
        if self.guesses_server and any(
            c.flow.decision.route == "direct" for c in checks if c.flow.call.needs == "controlPlane"
        ):
            guessed = (replace(call, is_optional=True) if call.needs == "controlPlane" else call for call in self.calls)
            return list(map(self.routing.check, guessed))
        return checks

    def affected(self, checks: Iterable[RouteCheck]) -> tuple[tuple[str, str], ...]:
        return tuple(dict.fromkeys((self.component, check.flow.call.label) for check in checks))

    @cached_property
    def faults(self) -> list[RouteCheck]:
        return [check for check in self.checks if check.wrong]

    @cached_property
    def lists(self) -> list[BypassList]:
        """The readable bypass lists that its client may go by."""
        if self.routing.clients == (BUSYBOX_WGET,):
            return []
        names = [name for name in LIST_NAMES if (name == JAVA_LIST) == self.is_java]
        lists = []
        for text, same in self.by_value(names):
            # One of the two may only refer to the other.
            written = max((self.settings[name] for name in same), key=lambda setting: setting.text.count(","))
            lists.append(BypassList(same, written, text))
        return lists

    def by_value(self, names: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Each distinct value of these settings, with the names that hold it."""
        holders: dict[str, list[str]] = {}
        for name in names:
            if (value := self.env.get(name)) and name in self.settings:
                holders.setdefault(value, []).append(name)
        return ((value, tuple(same)) for value, same in holders.items())
