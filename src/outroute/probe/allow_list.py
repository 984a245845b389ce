"""The outside hosts that the proxy must admit, for whoever runs it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from outroute.analysis.flows import Flow
from outroute.cluster.calls.call import Call, Side, call_anywhere
from outroute.cluster.calls.service_names import PRIVATE_ENDINGS
from outroute.cluster.facts import Facts
from outroute.cluster.inventory import Inventory
from outroute.formats.prose import some_of
from outroute.plan.model import Plan
from outroute.probe.attempts import is_metadata
from outroute.programs.hooks.runtime import IMAGE_PULLS
from outroute.redaction import printable
from outroute.routing.destination import Destination, bracketed, parse_address
from outroute.routing.entries import Kind, parse_entry
from outroute.routing.variables import names_a_proxy

# Where well-known hosts send their clients for tokens and for the files themselves.
_COMPANIONS = {
    "registry-1.docker.io": ("auth.docker.io", "production.cloudflare.docker.com", "production.cloudfront.docker.com"),
    "registry.k8s.io": (".pkg.dev", ".amazonaws.com"),
    "k8s.gcr.io": ("registry.k8s.io", ".pkg.dev", ".amazonaws.com"),
    "ghcr.io": ("pkg-containers.githubusercontent.com",),
    "quay.io": (".quay.io",),
    "gcr.io": ("storage.googleapis.com",),
    "mcr.microsoft.com": (".data.mcr.microsoft.com",),
    "public.ecr.aws": (".cloudfront.net",),
    "registry.gitlab.com": ("gitlab.com", "cdn.registry.gitlab-static.net"),
    "registry.redhat.io": ("sso.redhat.com", ".quay.io"),
    "docker.elastic.co": ("docker-auth.elastic.co",),
    "nvcr.io": (".nvcr.io",),
    "dl.k8s.io": ("cdn.dl.k8s.io",),
    "pkgs.k8s.io": ("prod-cdn.packages.k8s.io",),
    "github.com": ("codeload.github.com", "objects.githubusercontent.com", "release-assets.githubusercontent.com"),
    "pypi.org": ("files.pythonhosted.org",),
}
_ECR = re.compile(r"\d+\.dkr\.ecr\.([a-z0-9-]+)\.(amazonaws\.com(?:\.cn)?)")
_MOST_REASONS = 3


@dataclass
class Admission:
    host: str  # A name, an address or a CIDR. With a leading dot, a domain and all under it.
    ports: set[int] = field(default_factory=set)
    reasons: dict[str, None] = field(default_factory=dict)
    # A guess from the table above, which the reader may not want. Some are whole clouds.
    is_suggested: bool = True


def allow_list(flows: Sequence[Flow], plan: Plan | None = None, facts: Facts | None = None) -> list[Admission]:
    by_host: dict[str, Admission] = {}
    for host, port, reason, is_suggested in _with_companions(_needs(flows, plan, facts or Facts()), plan):
        admission = by_host.setdefault(host, Admission(host))
        admission.ports.add(port)
        admission.reasons[reason] = None
        admission.is_suggested &= is_suggested
    return sorted(by_host.values(), key=lambda admission: (admission.is_suggested, admission.host.lstrip(".")))


def _needs(flows: Sequence[Flow], plan: Plan | None, facts: Facts) -> Iterator[tuple[Destination, str]]:
    for flow in _due(flows, plan):
        call = flow.call
        for destination in () if call.is_example else call.destinations:
            yield destination, f"{flow.component}: {call.purpose} ({call.source})"
    has_way_out = plan is not None and plan.planner.policy.spec.cluster.direct_egress == "allowed"
    if not (has_way_out or any(flow.call.purpose == IMAGE_PULLS for flow in flows)):
        for registry in facts.registries:
            if _is_outside(call_anywhere(registry, IMAGE_PULLS, facts), plan):
                yield registry, f"the container runtime: {IMAGE_PULLS} (configured)"


def _is_outside(call: Call, plan: Plan | None) -> bool:
    """As far as its name and the policy's own list tell."""
    is_private = call.destinations[0].host.endswith(PRIVATE_ENDINGS) if call.destinations else False
    is_bypassed = plan is not None and plan.planner.unscoped_expectations.of(call).route == "direct"
    return call.side is Side.OUTSIDE and not (is_private or is_bypassed)


def _companions(host: str) -> Sequence[str]:
    if ecr := _ECR.fullmatch(host):
        region, domain = ecr.groups()
        return f"api.ecr.{region}.{domain}", f"prod-{region}-starport-layer-bucket.s3.{region}.{domain}"
    return (".blob.core.windows.net",) if host.endswith(".azurecr.io") else _COMPANIONS.get(host, ())


def _with_companions(
    needs: Iterable[tuple[Destination, str]], plan: Plan | None
) -> Iterator[tuple[str, int, str, bool]]:
    for destination, reason in needs:
        host = destination.host.rstrip(".")
        if not is_metadata(host):
            yield host, destination.port, reason, False
            yield from ((other, 443, f"{host} may redirect there", True) for other in _companions(host))
    for scope in plan.planner.scopes if plan else ():
        for item in scope.only.resolved if scope.only else ():
            entry = item.entry
            if item.word or not (entry.name or entry.network):
                continue
            # The relay sends the subdomains of a name to the proxy too.
            hosts = [f".{entry.name}"] if entry.name else [entry.host_text]
            hosts += [entry.name] if entry.kind is Kind.DOMAIN else []
            yield from ((host, entry.port or 443, f"`only` of scope {scope.name}", False) for host in hosts)


def unnamed_needs(flows: Sequence[Flow], plan: Plan | None, inventory: Inventory) -> list[str]:
    """What the list lacks: calls whose destination or route cannot be seen, and programs that are not known."""
    unknown = (f for f in flows if f.decision.route == "unknown" and f.expectation.route != "direct")
    unnamed = [f for f in (*_due(flows, plan), *unknown) if f.call.is_example or not f.call.destinations]
    lacking = [f"{f.component}: {f.call.purpose}{_such_as(f)}" for f in unnamed if f.call.side is not Side.CLUSTER]
    with_proxy = {flow.component for flow in flows if flow.planned_scope}.union(plan.grants if plan else ())
    with_proxy |= {p.component for p in inventory.processes if p.container and names_a_proxy(p.env)}
    known = {process.component for process in inventory.processes if process.program}
    pods = (process.component for process in inventory.processes if process.container)
    lacking += [f"{name}: calls built into its program" for name in pods if name in with_proxy and name not in known]
    return list(dict.fromkeys(lacking))


def _such_as(flow: Flow) -> str:
    """An add-on's example tells what to look for. A node's would only be taken for its mirror."""
    return f", such as {flow.call.label}" if flow.call.destinations and "/" in flow.component else ""


def _due(flows: Sequence[Flow], plan: Plan | None) -> list[Flow]:
    """The calls that go to the proxy, or ought to. Where nothing has a proxy yet, all that leave the site."""
    outside = [flow for flow in flows if flow.call.side is not Side.CLUSTER]
    if plan is None and not any("proxy" in (flow.decision.route, flow.expectation.route) for flow in flows):
        return [flow for flow in outside if _is_outside(flow.call, None)]
    return list(filter(_is_due, outside))


def _is_due(flow: Flow) -> bool:
    route, expected = flow.decision.route, flow.expectation.route
    if route == "proxy":
        return expected != "direct" or flow.call.source == "observed"
    return expected == "proxy" or (route == "unknown" and expected == "either" and flow.call.side is Side.OUTSIDE)


def as_comments(lacking: Iterable[str]) -> str:
    """For the end of a list, so that whoever is sent it sees what is missing."""
    return "".join(printable(f"# Not known: {text}") + "\n" for text in lacking)


def as_text(admissions: list[Admission]) -> str:
    rows = []
    for admission in admissions:
        host = admission.host
        shown = f"*{host}" if host.startswith(".") else bracketed(host)
        reason = some_of(list(admission.reasons), _MOST_REASONS, "; ")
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
