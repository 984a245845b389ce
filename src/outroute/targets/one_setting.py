"""Platforms that hand one proxy setting to a fixed set of components: kops, Talos and OpenShift."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from outroute.cluster.findings import Finding, Severity
from outroute.plan.auto_entries import resolve_entries
from outroute.plan.grants import Grant, known_hosts
from outroute.plan.model import Plan
from outroute.plan.scopes import ResolvedScope
from outroute.routing.clients.go import GO
from outroute.routing.entries import Entry
from outroute.routing.spelling import spell


@dataclass(frozen=True)
class OneSetting:
    grant: Grant  # The first one, whose scope decides.
    entries: list[Entry]
    words: tuple[str, ...]  # The entries in Go's spelling, since the platforms' own programs are Go's.
    findings: list[Finding]


def limit(grant: Grant, message: str, fix: str, *, is_error: bool = True) -> Finding:
    """Something that the policy asks and the platform cannot express."""
    severity: Severity = "error" if is_error else "warning"
    return Finding("platform-limit", severity, grant.component, message, fix, location=grant.scope.location)


def one_setting(
    plan: Plan,
    grants: Sequence[Grant],
    setting: str,
    recipients: Collection[str],
    *,
    adds_cluster_entries: bool = False,
) -> OneSetting:
    """What `setting` must hold to serve `grants`. The platform gives it to all of `recipients` regardless."""
    first, findings = grants[0], []
    for grant in {grant.scope.name: grant for grant in reversed(grants)}.values():
        if grant.relay_port:
            message = f"{setting} cannot use the relay that scope `{grant.scope.name}` asks for."
            findings.append(limit(grant, message, "Drop `only` and `relay` from the scope, and use noProxy."))
        elif _meaning(grant.scope) != _meaning(first.scope):
            message = f"Scopes `{first.scope.name}` and `{grant.scope.name}` differ, but share {setting}."
            findings.append(limit(grant, message, "Give both the same proxies, login and noProxy."))
    entries = first.scope.bypass.entries
    if others := [name for name in recipients if not plan.planner.scope_of(name) and name not in plan.grants]:
        # Nobody has judged their calls, so the cluster's own destinations must not depend on the policy's list.
        if not adds_cluster_entries:
            entries += resolve_entries([("auto:cluster", first.scope.location)], plan.planner.facts).entries
        message = (
            f"{setting} cannot be kept to the scope: it also reaches {', '.join(others)}. "
            "Their in-cluster calls stay direct, as far as the cluster's facts are known."
        )
        fix = "Add them to the scope to accept that and to have their calls checked."
        findings.append(Finding("scope-widened", "warning", first.component, message, fix, None, first.scope.location))
    entries = list(dict.fromkeys(entries))
    known = [each for grant in grants for call in grant.calls if not call.is_example for each in call.destinations]
    return OneSetting(first, entries, spell(entries, GO, known + known_hosts(plan.planner.facts)).words, findings)


def _meaning(scope: ResolvedScope) -> object:
    return scope.proxies, scope.credentials, set(scope.bypass.entries)
