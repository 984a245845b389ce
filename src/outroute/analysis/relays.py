"""The relay that a program points at, if it does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from outroute.analysis.evidence import proxy_server
from outroute.analysis.flows import Expects
from outroute.analysis.variables import Env, proxies_in
from outroute.cluster.effective.containers import Store
from outroute.cluster.effective.units import OWN_DIRECTORY
from outroute.cluster.facts import Facts
from outroute.cluster.manifest import embedded_documents
from outroute.cluster.process import Process
from outroute.cluster.tree import Tree
from outroute.cluster.workloads import SIDECAR
from outroute.errors import InputError
from outroute.formats.command_line import parse_flags
from outroute.formats.untyped import port_at
from outroute.routing.router import Router

if TYPE_CHECKING:
    from outroute.analysis.scopes import ResolvedScope

_USUAL_PORTS = range(23128, 24128)


@dataclass(frozen=True, eq=False)
class Relay:
    """Empty where its policy cannot be seen."""

    router: Router | None = None
    expectations: Expects | None = None
    pending: tuple[str, ...] = ()
    port: int | None = None


_UNSEEN = Relay()


def relay_of(scope: "ResolvedScope") -> Relay:
    return Relay(scope.relay_router, scope.expectations, scope.pending, scope.relay_port)


class Relays:
    def __init__(self, trees: Sequence[Tree], store: Store, facts: Facts) -> None:
        self._trees, self._store, self._facts = trees, store, facts
        self._by_text: dict[str, Relay] = {}

    def of(self, process: Process, env: Env) -> Relay | None:
        ports = set(_loopback_ports(env))
        workload = process.workload
        for container in workload.containers if workload else ():
            flags = parse_flags(container.arguments) if container.name == SIDECAR else {}
            if workload and port_at([flags.get("listen", "").rpartition(":")[2]], 0) in ports:
                key = ("ConfigMap", workload.manifest.namespace, f"{SIDECAR}-{flags.get('scope')}")
                return self._parsed(self._store[key].entries().get("policy.yaml") if key in self._store else None)
        for tree in ([process.tree] if process.tree else self._trees) if ports else ():
            for name in tree.names(OWN_DIRECTORY):
                is_policy = name.startswith("relay-") and name.endswith(".yaml")
                if is_policy and (relay := self._parsed(tree.read(f"{OWN_DIRECTORY}/{name}"))).port in ports:
                    return relay
        return _UNSEEN if any(port in _USUAL_PORTS for port in ports) else None

    def _parsed(self, text: str | None) -> Relay:
        if text and text not in self._by_text:
            self._by_text[text] = _read_policy(text, self._facts)
        return self._by_text[text] if text else _UNSEEN


def _loopback_ports(env: Env) -> Iterator[int]:
    for name, value in proxies_in(env).items():
        if ("127." in value or "localhost" in value) and (server := proxy_server(value)) and server.is_loopback:
            yield (
                port_at(env.get(name.replace("Host", "Port")) and [env[name.replace("Host", "Port")]], 0) or server.port
            )


def _read_policy(text: str, facts: Facts) -> Relay:
    # Imported here, since the policy model is slow to load and most clusters have no relay.
    from outroute.analysis.scopes import resolve_scopes
    from outroute.policy.parsing import parse_policy

    try:
        for data, location in embedded_documents(text, "the relay's policy"):
            for scope in resolve_scopes(parse_policy(data, location).spec, facts, location):
                return relay_of(scope)
    except InputError:
        pass
    return _UNSEEN
