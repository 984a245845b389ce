"""The short names of Services in a pod's bypass list, which `auto:clusterDNS` stands for beside `.svc`.

No entry may catch a public name. Most clients read `app` as every name that ends in `.app`, so a Service or a
namespace that is called like a top-level domain gets a narrower entry, or none.
"""

from collections.abc import Iterable, Iterator, Sequence

from outroute.analysis.clients import client_model
from outroute.analysis.intended_entries import route_under
from outroute.analysis.scopes import ResolvedScope
from outroute.cluster.calls.call import Call
from outroute.cluster.calls.service_names import is_top_level_domain
from outroute.cluster.facts import Facts, Service
from outroute.routing.clients.client import Client
from outroute.routing.destination import Destination, is_host_name
from outroute.routing.entries import Entry, EntrySet, Kind
from outroute.routing.spelling import spell

_USUAL_PORTS = (80, 443)


class ServiceEntries:
    def __init__(self, facts: Facts) -> None:
        self._by_namespace: dict[str, dict[str, Service]] = {}
        for (namespace, name), service in sorted(facts.services.items(), key=lambda item: item[0]):
            is_api = (namespace, name) == ("default", "kubernetes")
            if not is_api and is_host_name(f"{name}.{namespace}"):
                self._by_namespace.setdefault(namespace, {})[name] = service

    def words(self, scope: ResolvedScope, client: Client, namespace: str, calls: Iterable[Call]) -> tuple[str, ...]:
        """`calls` are those that the container is known or configured to make."""
        if "clusterDNS" not in scope.component_bypass.asked:
            return ()
        named = (to for call in calls if call.needs == "clusterDNS" and not call.is_example for to in call.destinations)
        hosts = tuple(dict.fromkeys(named))
        key = (self, bool(scope.relay_port), client, namespace, hosts)
        spelled: dict[object, tuple[str, ...]] = scope.component_bypass.memo
        if key not in spelled:
            spelled[key] = self._spell(scope, client, namespace, hosts)
        return spelled[key]

    def _spell(
        self, scope: ResolvedScope, client: Client, namespace: str, named: Sequence[Destination]
    ) -> tuple[str, ...]:
        entries = list(self._of_services(namespace))
        covered = EntrySet(entry for entry in (*entries, *scope.listed.entries) if not _is_too_wide(entry))
        entries += [Entry.for_host(to.host) for to in sorted(named, key=str) if not covered.match(to)]
        # Where the policy sends a name to the proxy, it must reach the relay or the proxy.
        proxied = [e for each, route in scope.expectations.stated if route == "proxy" for e in each.entries]
        proxied += scope.only.entries if scope.only else ()
        entries = [e for e in dict.fromkeys(entries) if not any(e.covers(p) or p.covers(e) for p in proxied)]
        words = list(spell([e for e in entries if not _is_too_wide(e)], client, named, room=0).words)
        for entry in filter(_is_too_wide, entries):
            service = self._by_namespace.get(namespace, {}).get(entry.name)
            ports = [*(service.ports if service else ()), *(to.port for to in named if to.host == entry.name)]
            words += _narrowed(entry.name, ports, client, is_relayed=bool(scope.relay_port))
        return tuple(words)

    def _of_services(self, own: str) -> Iterator[Entry]:
        for name, service in self._by_namespace.get(own, {}).items():
            yield Entry.for_host(name)
            if service.is_headless and not is_top_level_domain(name):
                yield Entry(Kind.SUBDOMAINS, name)
        for namespace in filter(is_host_name, dict.fromkeys((own, *self._by_namespace))):
            if not is_top_level_domain(namespace):
                yield Entry(Kind.SUBDOMAINS, namespace)  # Also for the Services that come later.
            else:
                yield from (Entry.for_host(f"{name}.{namespace}") for name in self._by_namespace.get(namespace, ()))


def _is_too_wide(entry: Entry) -> bool:
    return (
        entry.kind is Kind.DOMAIN
        and "." not in entry.name
        and entry.name != "localhost"
        and is_top_level_domain(entry.name)
    )


def _narrowed(name: str, ports: Iterable[int], client: Client, *, is_relayed: bool) -> Sequence[str]:
    """The bare name where the client matches it exactly, or else the name with ports that web servers do not use."""
    public = Destination("https", f"public.{name}")
    if all(route_under(client_model(member.id), name, public) == "proxy" for member in client.members or (client,)):
        return [name]
    entries = [Entry.for_host(name, port) for port in sorted(set(ports)) if port not in _USUAL_PORTS]
    return () if is_relayed else spell(entries, client, room=0).words
