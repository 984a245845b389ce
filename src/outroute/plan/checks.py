"""What can be wrong with a plan, besides a call that goes the wrong way."""

from collections.abc import Iterator, Mapping

from outroute.cluster.calls.call import Side
from outroute.cluster.components import Form
from outroute.cluster.facts import Facts, Rank
from outroute.cluster.findings import Finding, Severity
from outroute.cluster.judge import Flow
from outroute.formats.etc_environment import OLD_PAM_LINE_LIMIT, PAM_LINE_LIMIT
from outroute.formats.prose import counted
from outroute.plan.auto_entries import resolve_entries, settling_field
from outroute.plan.grants import Grant
from outroute.plan.pod_relays import uses_host_network
from outroute.plan.scopes import ResolvedScope
from outroute.routing.variables import VARIABLE_LIMIT

_CANNOT_HOLD_A_LOGIN = {
    "shell": "/etc/environment is readable by everyone",
    "systemd": "any local user can read DefaultEnvironment",
    "kubeadm": "kubeadm copies its variables into pod specs",
    "rke2": "RKE2 copies its variables into pod specs",
}


def grant_findings(grant: Grant) -> Iterator[Finding]:
    yield from _login(grant)
    yield from _size(grant)


def _login(grant: Grant) -> Iterator[Finding]:
    scope = grant.scope
    # The sidecar of a host-network pod listens on the node's loopback.
    on_node = grant.form is not Form.POD or bool(grant.workload and uses_host_network(grant.workload))
    share = " and `shareCredentialsWithNode: true`" * on_node
    if grant.credentials and (why := _login_leak(grant)):
        message = f"It cannot be given the proxy's password: {why}."
        fix = f"Use the relay: give scope `{scope.name}` an `only` list, or `relay: true`{share}."
    elif (
        scope.credentials
        and grant.relay_port
        and on_node
        and not (scope.only or scope.stated.share_credentials_with_node)
    ):
        message = "Any process on the node could use the login of its relay, for any destination."
        fix = f"Give scope `{scope.name}` an `only` list, or accept that with `shareCredentialsWithNode: true`."
    else:
        return
    yield Finding(
        "credentials-exposed", "error", grant.component, message, fix, location=scope.location, forceable=False
    )


def _login_leak(grant: Grant) -> str | None:
    if grant.form is Form.STATIC_POD:
        return "a static pod cannot refer to a Secret, and its mirror pod shows its variables"
    if grant.client.id == "java":
        return "Java prints its options when it starts"
    in_rke2 = any(unit.startswith("rke2") for unit, _ in grant.units)
    return _CANNOT_HOLD_A_LOGIN.get("rke2" if in_rke2 else grant.component)


def _size(grant: Grant) -> Iterator[Finding]:
    name, value = max(grant.env().items(), key=lambda item: len(item[1]), default=("", ""))
    size = len(f'{name}="{value}"\n')
    limits: list[tuple[int, Severity, str]] = [(VARIABLE_LIMIT, "error", "Linux starts no program with it")]
    if grant.component == "shell":
        limits.append((PAM_LINE_LIMIT, "error", "Linux-PAM before 1.6 cannot read that line of /etc/environment"))
        limits.append((OLD_PAM_LINE_LIMIT, "warning", "Linux-PAM before 1.4 cannot read that line of /etc/environment"))
    for limit, severity, effect in limits:
        if size >= limit:
            message = f"{name} takes {size:,} bytes; from {limit:,} on, {effect}."
            fix = f"State ranges such as `spec.cluster.nodeCIDRs`, or set `relay: true` on scope `{grant.scope.name}`."
            yield Finding("list-too-long", severity, grant.component, message, fix, location=grant.scope.location)
            return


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
    """In-cluster calls of scoped components whose route cannot be told, and that no pending entry explains."""
    seen = set()
    for flow in flows:
        call, grant = flow.call, grants.get(flow.component)
        if not grant or flow.decision.route != "unknown" or call.side is not Side.CLUSTER:
            continue
        if call.needs in grant.pending or (flow.component, call.needs) in seen:
            continue
        seen.add((flow.component, call.needs))
        message = f"The call to {call.label} ({call.purpose}) may go to the proxy: {flow.decision.reason}."
        if any(item.word == call.needs for item in grant.scope.component_bypass.resolved) and call.destinations:
            fix = f"Name the `client`, or set `relay: true` on scope `{grant.scope.name}`."
        elif grant.scope.only is not None:
            fix = f"State `{settling_field(call.needs)}`, so that it can be checked against `only`."
        else:
            fix = f"Add `auto:{call.needs}` to noProxy, or `auto:cluster` for all in-cluster calls."
        yield Finding("inside-call-unsure", "warning", flow.component, message, fix, call.label, call.origin)
