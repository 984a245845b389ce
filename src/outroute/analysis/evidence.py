"""What the sources show of the company's network: whether it has a proxy, and which names are its own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from ipaddress import ip_network

from outroute.analysis.intended_entries import intended_entries, is_over_broad, widened
from outroute.analysis.variables import LIST_NAMES, proxies_in, route_settings
from outroute.cluster.calls.service_names import PRIVATE_ENDINGS
from outroute.cluster.effective.units import is_own_path
from outroute.cluster.effective.unread import shell_profiles, unread_files
from outroute.cluster.facts import Facts
from outroute.cluster.process import Process
from outroute.cluster.tree import Tree
from outroute.formats.assignments import intended_variables
from outroute.formats.managed_block import has_block
from outroute.location import Location
from outroute.programs.catalog import BUILT_IN
from outroute.redaction import without_credentials
from outroute.routing.destination import Address, Destination, Network
from outroute.routing.entries import Entry, EntrySet, Kind, parse_entry

_PUBLIC = EntrySet(
    map(
        parse_entry,
        (
            *("docker.io", "docker.com", "k8s.io", "gcr.io", "pkg.dev", "quay.io", "ghcr.io", "ecr.aws", "nvcr.io"),
            *("microsoft.com", "redhat.com", "redhat.io", "registry.gitlab.com", "docker.elastic.co", "suse.com"),
            *("amazonaws.com", "amazonaws.com.cn", "googleapis.com", "management.azure.com", "api.hetzner.cloud"),
            *("microsoftonline.com", "microsoftonline.us", "usgovcloudapi.net", "chinacloudapi.cn"),
            *("github.com", "githubusercontent.com", "github.io", "letsencrypt.org", "rancher.io"),
            *("ubuntu.com", "debian.org", "centos.org", "rockylinux.org", "fedoraproject.org"),
        ),
    )
)


@dataclass(frozen=True)
class Evidence:
    """Settings that show that the site uses a proxy."""

    where: str
    proxy: str = field(repr=False)
    bypass: str = ""


def is_public(destination: Destination) -> bool:
    """A well-known registry or cloud API. AWS also names private things in its domain."""
    return bool(_PUBLIC.match(destination)) and not re.search(r"\.(vpce|elb|eks|compute)\.", destination.host)


@lru_cache(maxsize=16384)
def network_of(address: Address | None) -> Network | None:
    """A guess at the network that a machine is in."""
    return ip_network((address, 24 if address.version == 4 else 64), strict=False) if address else None


def path_on_node(tree: Tree | None, location: Location) -> str:
    """A place in words that are the same on every node."""
    if tree is None or location.subject:
        return location.subject.removesuffix(",") or location.file
    return "/" + location.file.removeprefix(tree.locate("/").file).lstrip("/")


class ProxyUse:
    """The hand-made proxy settings of a whole cluster."""

    def __init__(self, processes: Sequence[Process], facts: Facts) -> None:
        self._on_node: dict[int, Evidence] = {}
        self._in_spec: Evidence | None = None
        self._in_pods: Evidence | None = None
        lists: set[str] = set()
        proxies: set[str] = set()
        for process in processes:
            for evidence in self._evidence_in(process):
                lists.add(evidence.bypass)
                proxies.add(evidence.proxy)
                if process.tree:
                    self._on_node.setdefault(id(process.tree), evidence)
                if process.spec and not process.workload and process.spec.kind not in ("Secret", "ConfigMap"):
                    self._in_spec = self._in_spec or evidence
                self._in_pods = self._in_pods or evidence
        for tree in {id(process.tree): process.tree for process in processes if process.tree}.values():
            for evidence in (e for path, variables in shell_profiles(tree) for e in _evidence(path, variables)):
                self._on_node.setdefault(id(tree), evidence)
        domains = _domains_of(facts.node_hosts())
        self.node_domains = EntrySet(Entry(Kind.SUBDOMAINS, name) for name in sorted((*domains, *PRIVATE_ENDINGS)))
        self.bypassed = EntrySet(
            e for text in sorted(lists) for e in widened(intended_entries(text)) if not is_over_broad(e)
        )
        hosts = [*domains, *(found.host for found in map(proxy_server, proxies) if found)]
        self.own_domains = EntrySet(Entry(Kind.DOMAIN, ".".join(host.split(".")[-2:])) for host in hosts)

    def evidence_for(self, process: Process) -> Evidence | None:
        """A node's programs go by that node and the cluster's spec. A pod may run anywhere."""
        if process.tree:
            return self._on_node.get(id(process.tree)) or self._in_spec
        return self._in_spec or next(iter(self._on_node.values()), None) or self._in_pods

    @staticmethod
    def _evidence_in(process: Process) -> Iterator[Evidence]:
        settings = route_settings(process)
        env = {name: setting.value for name, setting in settings.items()}
        if (name := next(iter(proxies_in(env)), None)) and not process.is_managed:
            yield from _evidence(path_on_node(process.tree, settings[name].origin), env)
        if (own := process.program and process.program.own_proxy) and not process.is_managed:
            for reference in (own.https, own.url, own.http):
                if setting := process.settings.get(reference.removeprefix("$")):
                    yield from _evidence(path_on_node(process.tree, setting.origin), {"HTTPS_PROXY": setting.value})
        if process.tree:
            for name, setting in process.overridden:
                if not process.is_managed and not setting.inherited_from:
                    yield from _evidence(path_on_node(process.tree, setting.origin), {name: setting.value})
            for rejected in process.rejected_lines:
                yield from _evidence(path_on_node(process.tree, rejected.location), intended_variables(rejected.text))
            for unread in unread_files(process):
                if not (is_own_path(unread.path) or has_block(process.tree.read(unread.path) or "")):
                    yield from _evidence(unread.path, unread.variables)


@lru_cache(maxsize=4)
def _domains_of(hosts: frozenset[str]) -> set[str]:
    return {name.partition(".")[2] for name in hosts if name.count(".") > 1 and name[-1].isalpha()}


def without_embedded_prefix(name: str) -> str:
    """HTTP_PROXY for the variable by which a distribution hands that to its containerd."""
    prefixes = (program.embeds.prefix for program in BUILT_IN.distributions.values() if program.embeds)
    return next((name.removeprefix(prefix) for prefix in prefixes if name.startswith(prefix)), name)


def proxy_server(value: str) -> Destination | None:
    """Where a proxy setting points, if it is well-formed after its credentials."""
    scheme, separator, rest = value.strip().partition("://")
    return Destination.parse_or_none(f"{scheme if separator else 'http'}://{(rest or scheme).rpartition('@')[2]}")


def _evidence(where: str, env: Mapping[str, str | None]) -> Iterator[Evidence]:
    plain = {without_embedded_prefix(name): value for name, value in env.items()}
    if proxy := next(iter(proxies_in(plain).values()), None):
        yield Evidence(where, proxy, without_credentials(next(filter(None, map(plain.get, LIST_NAMES)), "")))
