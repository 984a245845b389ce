"""Platforms that hand one proxy setting to a fixed set of components: kops, Talos and OpenShift."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from outroute.analysis.auto_entries import resolve_entries, settling_field
from outroute.analysis.findings import Finding
from outroute.analysis.scopes import ResolvedScope
from outroute.plan.grants import Grant, known_hosts
from outroute.plan.model import Plan
from outroute.programs.catalog import BUILT_IN
from outroute.routing.clients.go import GO
from outroute.routing.entries import Entry
from outroute.routing.spelling import spell
from outroute.targets.limits import first_of_each_scope, limit


@dataclass(frozen=True)
class OneSetting:
    grant: Grant  # The first one, whose scope decides.
    entries: list[Entry]
    words: tuple[str, ...]  # The entries in Go's spelling, since the platforms' own programs are Go's.
    findings: list[Finding]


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
    for grant in first_of_each_scope(grants):
        if grant.relay_port:
            message = f"{setting} cannot use the relay that scope `{grant.scope.name}` asks for."
            findings.append(limit(grant, message, "Drop `only` and `relay` from the scope, and use noProxy."))
        elif _settings_of(grant.scope) != _settings_of(first.scope):
            message = f"Scopes `{first.scope.name}` and `{grant.scope.name}` differ, but share {setting}."
            findings.append(limit(grant, message, "Give both the same proxies, credentials and noProxy."))
    entries = first.scope.bypass.entries
    if others := [name for name in recipients if not plan.planner.scope_of(name) and name not in plan.grants]:
        # No scope lists their calls, so the cluster's own destinations must not depend on the policy's list.
        asked = [] if adds_cluster_entries else [("auto:cluster", first.scope.location)]
        inside = resolve_entries(asked, plan.planner.facts)
        entries += inside.entries
        message = f"{setting} cannot be kept to the scope: it also reaches {', '.join(others)}."
        message += " The list gains `auto:cluster`, so that their in-cluster calls stay direct." if asked else ""
        fix = "Add them to the scope to accept that and to have their calls checked."
        findings.append(Finding("scope-widened", "warning", first.component, message, fix, None, first.scope.location))
        findings += _unknown_to(others, inside.pending, plan)
    entries = list(dict.fromkeys(entries))
    known = [each for grant in grants for call in grant.calls if not call.is_example for each in call.destinations]
    return OneSetting(first, entries, spell(entries, GO, known + known_hosts(plan.planner.facts)).words, findings)


def _unknown_to(others: list[str], pending: Collection[str], plan: Plan) -> Iterator[Finding]:
    """The calls that widening puts at risk, since the facts that would keep them direct are missing."""
    for name in (name for name in others if name in BUILT_IN.components):
        for call in plan.planner.calls_of(plan.planner.catalog.components[name]):
            if call.needs in pending and not call.is_optional:
                message = f"It gets the proxy too, and its call to {call.label} ({call.purpose}) may then go there."
                fix = f"State `{settling_field(call.needs)}` in the policy, or add a source that holds it with -f."
                yield Finding("inside-call-unsure", "warning", name, message, fix, call.label)


def _settings_of(scope: ResolvedScope) -> object:
    return scope.proxies, scope.credentials, set(scope.bypass.entries)
