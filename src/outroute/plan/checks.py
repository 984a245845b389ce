"""What can be wrong with a plan, besides a call that goes the wrong way."""

from collections.abc import Iterator, Mapping

from outroute.analysis.auto_entries import resolve_entries, settling_field
from outroute.analysis.findings import Finding, Severity
from outroute.analysis.flows import Flow
from outroute.analysis.rules.lists import size_limits
from outroute.analysis.scopes import ResolvedScope
from outroute.cluster.calls.call import Side
from outroute.cluster.facts import Facts, Rank
from outroute.formats.prose import counted
from outroute.plan.grants import Grant
from outroute.plan.pod_relays import uses_host_network
from outroute.programs.catalog import BUILT_IN
from outroute.programs.model import Form


def grant_findings(grant: Grant) -> Iterator[Finding]:
    for part in grant.parts:
        yield from _credentials(part)
        yield from _size(part)
    yield from _relay_reach(grant)


def _credentials(grant: Grant) -> Iterator[Finding]:
    scope = grant.scope
    # The sidecar of a host-network pod listens on the node's loopback.
    on_node = grant.form is not Form.POD or bool(grant.workload and uses_host_network(grant.workload))
    share = " and `shareCredentialsWithNode: true`" if on_node else ""
    if not grant.relay_port and (needs := scope.needs_relay_for):
        message = f"It cannot {needs} by itself."
        shared = share if scope.credentials else ""
        fix = f"Use the relay: give scope `{scope.name}` an `only` list, or `relay: true`{shared}."
        yield Finding("relay-needed", "error", grant.component, message, fix, location=scope.location, forceable=False)
        return
    if grant.credentials and (why := _credentials_leak(grant)):
        message = f"It cannot be given the proxy's password: {why}."
        fix = f"Use the relay: give scope `{scope.name}` an `only` list, or `relay: true`{share}."
    elif (
        scope.credentials
        and grant.relay_port
        and on_node
        and not (scope.only or scope.stated.share_credentials_with_node)
    ):
        message = "Any process on the node could use the credentials of its relay, for any destination."
        fix = f"Give scope `{scope.name}` an `only` list, or accept that with `shareCredentialsWithNode: true`."
    else:
        return
    yield Finding(
        "credentials-exposed", "error", grant.component, message, fix, location=scope.location, forceable=False
    )


def _credentials_leak(grant: Grant) -> str | None:
    if grant.form is Form.STATIC_POD:
        return "a static pod cannot refer to a Secret, and its mirror pod shows its variables"
    if grant.client.id == "java":
        return "Java prints its options when it starts"
    owners = ((BUILT_IN.by_unit.get(unit), prefix) for unit, prefix in grant.units)
    copiers = (p for p, prefix in owners if p and not (prefix and p.embeds and p.embeds.may_have_credentials))
    programs = (grant.program, *copiers)
    return next((program.exposes_credentials for program in programs if program and program.exposes_credentials), None)


def _size(grant: Grant) -> Iterator[Finding]:
    name, value = max(grant.env().items(), key=lambda item: len(item[1]), default=("", ""))
    size = len(f'{name}="{value}"\n')
    if limit := next((limit for limit in size_limits(grant.program) if size >= limit.bytes), None):
        message = f"{name} takes {size:,} bytes; from {limit.bytes:,} on, {limit.effect}."
        fix = f"State ranges such as `spec.cluster.nodeCIDRs`, or set `relay: true` on scope `{grant.scope.name}`."
        yield Finding(
            "list-too-long", limit.severity or "info", grant.component, message, fix, location=grant.scope.location
        )


def scope_findings(scope: ResolvedScope, grants: Mapping[str, Grant], facts: Facts) -> Iterator[Finding]:
    """About a scope's entries. They are reported on its first component."""
    component = next(iter(grants), scope.name)
    for item in (*scope.bypass.resolved, *(scope.only.resolved if scope.only else ())):
        if item.entry.note:
            fix = f"Write `{item.entry}`."
            yield Finding("entry-reinterpreted", "info", component, f"{item.entry.note}.", fix, location=item.origin)
    if scope.only is not None:
        yield from _only_catches_cluster(scope, component, facts)
        return
    # The one known node may be listed as the control plane already, and its successors are still missing.
    needed = {call.needs for grant in grants.values() for call in grant.calls if not call.is_optional}
    words = {item.word for item in scope.bypass.resolved} | (needed & scope.bypass.asked) - set(scope.pending)
    for word, is_partial in (("nodes", not facts.node_cidrs), ("pods", facts.pod_cidrs.rank is Rank.PARTIAL)):
        if word in words and is_partial:
            message = (
                f"auto:{word} covers only the {counted(len(facts.nodes), 'node')} in the sources. "
                "Calls to any other, now or once it joins, go to the proxy."
            )
            fix = f"State `{settling_field(word)}`."
            yield Finding("stale-node-list", "warning", component, message, fix, location=scope.location)


def _only_catches_cluster(scope: ResolvedScope, component: str, facts: Facts) -> Iterator[Finding]:
    inside = resolve_entries([("auto:cluster", scope.location)], facts).entries
    for item in scope.only.resolved if scope.only else ():
        if caught := next((entry for entry in inside if item.entry.covers(entry)), None):
            message = f"`{item.entry}` in `only` would send in-cluster calls to {caught} through the proxy."
            fix = f"Narrow `{item.entry}` to the outside hosts."
            yield Finding("only-catches-cluster", "error", component, message, fix, str(caught), item.origin)


def unsure_findings(flows: list[Flow], grants: Mapping[str, Grant]) -> Iterator[Finding]:
    """In-cluster calls of scoped components whose destination is unknown, and that no pending entry explains."""
    seen = set()
    for flow in flows:
        call, grant = flow.call, grants.get(flow.component)
        if not (grant and flow.planned_scope) or flow.decision.route != "unknown" or call.side is not Side.CLUSTER:
            continue
        if call.destinations or call.needs in grant.pending or (flow.component, call.needs) in seen:
            continue
        seen.add((flow.component, call.needs))
        message = f"The call to {call.label} ({call.purpose}) may go to the proxy: {flow.decision.reason}."
        if grant.scope.only is not None:
            fix = f"State `{settling_field(call.needs)}`, so that it can be checked against `only`."
        else:
            fix = f"Add `auto:{call.needs}` to noProxy, or `auto:cluster` for all in-cluster calls."
        yield Finding("inside-call-unsure", "warning", flow.component, message, fix, call.label, call.origin)


# By cloud: how much it matters, the hosts that its config cannot tell, and what to add.
_NOT_IN_CONFIG: dict[str, tuple[Severity, str, str]] = {
    "openstack": (
        "warning",
        "Nova, Neutron, Octavia, Barbican and Cinder, whose addresses come from Keystone's catalog",
        "the hosts that `openstack catalog list` shows, or their domain",
    ),
    "vsphere": (
        "info",
        "the ESX hosts, which a storage driver may call for files on a datastore",
        "their domain or range, such as `.esx.corp.example`",
    ),
    "azure": (
        "info",
        "storage accounts, which Azure Files and unmanaged disks call",
        "the cloud's storage domain, such as `.core.windows.net`",
    ),
    "aws": (
        "info",
        "services besides EC2, load balancing, KMS and STS, such as Route 53, S3 or EFS",
        "their hosts, or `.amazonaws.com`",
    ),
}


def cloud_api_findings(scope: ResolvedScope, component: str, facts: Facts) -> Iterator[Finding]:
    field, entries = ("only", scope.only) if scope.only is not None else ("noProxy", scope.bypass)
    derived = next((item for item in entries.resolved if item.word == "cloudAPI"), None)
    if derived is None or facts.cloud_api.rank is Rank.STATED:
        return
    # An entry of the user's own in `only` may well be the missing one.
    may_be_added = field == "only" and any(not item.word for item in entries.resolved)
    for cloud in facts.cloud:
        if cloud in _NOT_IN_CONFIG:
            severity, missing, addition = _NOT_IN_CONFIG[cloud]
            yield Finding(
                "cloud-api-incomplete",
                "info" if may_be_added else severity,
                component,
                f"auto:cloudAPI cannot list {missing}.",
                f"If they go the same way, make sure that the `{field}` of scope `{scope.name}` has {addition}.",
                location=derived.origin,
            )


def _relay_reach(grant: Grant) -> Iterator[Finding]:
    pod = grant.workload
    if grant.relay_port and grant.form is Form.STATIC_POD and pod and not uses_host_network(pod):
        yield Finding(
            "relay-unreachable",
            "error",
            grant.component,
            "It is a static pod with a network of its own, so it cannot reach the relay on the node's loopback.",
            "Set `hostNetwork: true` in its manifest.",
            location=pod.manifest.location,
        )
