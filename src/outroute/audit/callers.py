"""A program with one HTTP client, and the verdict on each of its calls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from outroute.audit.client_guess import BUSYBOX_WGET, Clients
from outroute.audit.relays import Relay
from outroute.audit.variables import JAVA_LIST, LIST_NAMES, Env
from outroute.cluster.calls.call import Call
from outroute.cluster.findings import Severity
from outroute.cluster.judge import Decide, Expects, Flow, decider, judge, through_relay
from outroute.cluster.process import Process, Setting, Settings
from outroute.routing.decision import Decision


@dataclass(frozen=True)
class Verdict:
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

    @cached_property
    def env(self) -> Env:
        return dict(self.values)

    @cached_property
    def _deciders(self) -> list[Decide]:
        deciders = [decider(client, self.env) for client in (self.clients if self.values else self.clients[:1])]
        return [through_relay(decide, self.relay.router) for decide in deciders] if self.relay else deciders

    @cached_property
    def _judged(self) -> dict[Call, Verdict]:
        return {}

    @cached_property
    def _variants(self) -> dict[tuple[tuple[str, str | None], ...], "Routing"]:
        return {}

    def changed(self, changes: Env) -> "Routing":
        key = tuple(changes.items())
        if key not in self._variants:
            self._variants[key] = replace(self, values=tuple({**self.env, **changes}.items()))
        return self._variants[key]

    def verdict(self, call: Call) -> Verdict:
        """Its flow names no component."""
        if (found := self._judged.get(call)) is None:
            found = self._judged[call] = self._judge(call)
        return found

    def _judge(self, call: Call) -> Verdict:
        pending = self.relay.pending if self.relay else ()
        # A call that only stands for a kind may never be made, and `error` means that one will fail.
        judged = replace(call, is_optional=True) if call.is_example else call
        flows = [judge("", [judged], decide, self.expectations, pending)[0] for decide in self._deciders]
        faulty = {client.id: flow for client, flow in zip(self.clients, flows, strict=False) if flow.fault}
        if len(faulty) == len(flows):
            return Verdict(flows[0], flows[0].decision)
        ids_by_route: dict[str, list[str]] = {}
        for client, flow in zip(self.clients, flows, strict=False):
            ids_by_route.setdefault(flow.decision.route, []).append(client.id)
        if len(ids_by_route) == 1:
            return Verdict(flows[0])
        split = "; ".join(f"{route} in {', '.join(ids)}" for route, ids in ids_by_route.items())
        unsure = replace(flows[0], decision=Decision("unknown", f"it depends on the client: {split}"))
        wrong = next((flow.decision for flow in faulty.values()), None)
        return Verdict(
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
        return [word.strip() for word in self.text.split(self.separator) if word.strip()]


@dataclass(frozen=True, eq=False)
class Caller:
    process: Process
    settings: Settings  # Those that bear on a route. A Java property is one of its own.
    routing: Routing
    calls: Sequence[Call]
    is_main: bool = True  # False for a command that the container runs beside its own program.
    guesses_server: bool = False  # Its kubeconfig is unseen, and holds only one of the API servers in `calls`.

    @property
    def component(self) -> str:
        return self.process.component

    @property
    def env(self) -> Env:
        return self.routing.env

    @property
    def is_java(self) -> bool:
        return self.routing.clients[0].id == "java"

    @cached_property
    def verdicts(self) -> list[Verdict]:
        verdicts = list(map(self.routing.verdict, self.calls))
        if self.guesses_server and any(not v.wrong for v in verdicts if v.flow.call.needs == "controlPlane"):
            guessed = (replace(call, is_optional=True) if call.needs == "controlPlane" else call for call in self.calls)
            return list(map(self.routing.verdict, guessed))
        return verdicts

    @cached_property
    def faults(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.wrong]

    @cached_property
    def lists(self) -> list[BypassList]:
        """The readable bypass lists that its client may go by."""
        if self.routing.clients == (BUSYBOX_WGET,):
            return []
        names = [name for name in LIST_NAMES if (name == JAVA_LIST) == self.is_java]
        return [BypassList(same, self.settings[same[0]], text) for text, same in self.by_value(names)]

    def by_value(self, names: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Each distinct value of these settings, with the names that hold it."""
        holders: dict[str, list[str]] = {}
        for name in names:
            if (value := self.env.get(name)) and name in self.settings:
                holders.setdefault(value, []).append(name)
        return ((value, tuple(same)) for value, same in holders.items())
