"""The outside hosts that the proxy must admit, for whoever runs it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from outroute.analysis.flows import Flow
from outroute.cluster.calls.call import Side
from outroute.plan.model import Plan
from outroute.probe.attempts import is_metadata
from outroute.redaction import printable
from outroute.routing.destination import bracketed, parse_address
from outroute.routing.entries import Kind, parse_entry

# Where well-known hosts send their clients for tokens and for the files themselves.
_COMPANIONS = {
    "registry-1.docker.io": ("auth.docker.io", "production.cloudflare.docker.com"),
    "registry.k8s.io": (".pkg.dev", ".amazonaws.com"),
    "ghcr.io": ("pkg-containers.githubusercontent.com",),
    "quay.io": (".quay.io",),
    "gcr.io": ("storage.googleapis.com",),
    "mcr.microsoft.com": (".data.mcr.microsoft.com",),
    "dl.k8s.io": ("cdn.dl.k8s.io",),
}


@dataclass
class Admission:
    host: str  # A name, an address or a CIDR. With a leading dot, a domain and all under it.
    ports: set[int] = field(default_factory=set)
    reasons: dict[str, None] = field(default_factory=dict)
    # A guess from the table above, which the reader may not want. Some are whole clouds.
    is_suggested: bool = True


def allow_list(flows: Iterable[Flow], plan: Plan | None = None) -> list[Admission]:
    by_host: dict[str, Admission] = {}
    for host, port, reason, is_suggested in _needs(flows, plan):
        admission = by_host.setdefault(host, Admission(host))
        admission.ports.add(port)
        admission.reasons[reason] = None
        admission.is_suggested &= is_suggested
    return sorted(by_host.values(), key=lambda admission: (admission.is_suggested, admission.host.lstrip(".")))


def _needs(flows: Iterable[Flow], plan: Plan | None) -> Iterator[tuple[str, int, str, bool]]:
    for flow in filter(_is_due, flows):
        for destination in flow.call.destinations:
            host = destination.host.rstrip(".")
            if not is_metadata(host):
                yield host, destination.port, f"{flow.component}: {flow.call.purpose}", False
                yield from ((other, 443, f"{host} may redirect there", True) for other in _COMPANIONS.get(host, ()))
    for scope in plan.planner.scopes if plan else ():
        for item in scope.only.resolved if scope.only else ():
            entry = item.entry
            if item.word or not (entry.name or entry.network):
                continue
            # The relay sends the subdomains of a name to the proxy too.
            hosts = [f".{entry.name}"] if entry.name else [entry.host_text]
            hosts += [entry.name] if entry.kind is Kind.DOMAIN else []
            yield from ((host, entry.port or 443, f"`only` of scope {scope.name}", False) for host in hosts)


def unnamed_needs(flows: Iterable[Flow]) -> list[str]:
    """The calls that the list lacks, since their destination or their route cannot be seen."""
    unseen = (f for f in flows if f.decision.route == "unknown" or (_is_due(f) and not f.call.destinations))
    outside = (f for f in unseen if f.call.side is not Side.CLUSTER and f.expectation.route != "direct")
    return list(dict.fromkeys(f"{flow.component}: {flow.call.purpose}" for flow in outside))


def _is_due(flow: Flow) -> bool:
    """Whether the call goes to the proxy, or fails because it does not."""
    expected = flow.expectation.route
    if flow.call.side is Side.CLUSTER or expected == "direct":
        return False
    return flow.decision.route == "proxy" or (expected == "proxy" and flow.fault == "error")


def as_text(admissions: list[Admission]) -> str:
    rows = []
    for admission in admissions:
        host = admission.host
        shown = f"*{host}" if host.startswith(".") else bracketed(host)
        reason = "; ".join(list(admission.reasons)[:3])
        rows += [(f"{shown}:{port}", reason) for port in sorted(admission.ports)]
    width = max((len(name) for name, _ in rows), default=0)
    return "".join(printable(f"{name:{width}}  # {reason}") + "\n" for name, reason in rows)


def as_squid_acl(admissions: list[Admission]) -> str:
    """Suggested hosts are commented out. Squid refuses a list in which one domain covers another."""
    lines = ["# Put this above `http_access deny all`, and add your own ACL for the nodes to each http_access line."]
    needed = [admission for admission in admissions if not admission.is_suggested]
    for port in sorted({port for admission in admissions for port in admission.ports}):
        names = [each for each in needed if port in each.ports and not _is_address(each.host)]
        addresses = [each for each in needed if port in each.ports and _is_address(each.host)]
        lines += ["", f"acl outroute_port_{port} port {port}"]
        for kind, test, group in (("names", "dstdomain -n", names), ("addresses", "dst -n", addresses)):
            acl = f"outroute_{kind}_{port}"
            widest = [each for each in group if not any(_covers(other.host, each.host) for other in group)]
            lines += [f"acl {acl} {test} {each.host}" for each in widest]
            for each in admissions if kind == "names" else ():
                if each.is_suggested and port in each.ports:
                    lines += [f"# {next(iter(each.reasons))}:", f"#acl {acl} {test} {each.host}"]
            lines += [f"http_access allow {acl} outroute_port_{port}"] if widest else []
        if port not in (80, 443):
            lines.append(f"# If your configuration limits CONNECT to SSL_ports, add {port} there.")
    return "\n".join(lines) + "\n"


def _is_address(host: str) -> bool:
    return parse_address(host.partition("/")[0]) is not None


def _covers(wide: str, narrow: str) -> bool:
    if _is_address(wide):
        return wide != narrow and parse_entry(wide).covers(parse_entry(narrow))
    return wide != narrow and wide.startswith(".") and f".{narrow}".endswith(wide)
