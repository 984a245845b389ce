"""The controller's one decision: from what is observed to the wanted objects, statuses, Events and restarts."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from outroute.formats.untyped import text_at
from outroute.operator.core.clusters import is_paused, secrets_of, want_bootstrap_secrets
from outroute.operator.core.kapp_config import release_kapp_configs, want_kapp_config
from outroute.operator.core.observed import Observed
from outroute.operator.core.pods import Running, survey
from outroute.operator.core.policies import Policies
from outroute.operator.core.resources import CLUSTER, RESTARTABLE, Key
from outroute.operator.core.settings import Settings
from outroute.operator.core.status import Report, policy_status, status_events
from outroute.operator.core.support import reach_findings, want_support_objects
from outroute.operator.core.wanted import Wanted
from outroute.policy.in_cluster import GOVERNING_NAME


def reconcile(
    observed: Observed, policies: Policies, settings: Settings, failures: Mapping[Key, str], now: datetime
) -> Wanted:
    """`failures` are the writes that the API server has turned down, each with its reason."""
    wanted = Wanted()
    reports = {name: Report(state, forbidden_reads=observed.forbidden_reads) for name, state in policies.states.items()}
    if GOVERNING_NAME in reports:
        _govern(wanted, reports[GOVERNING_NAME], observed, policies, settings)
    release_kapp_configs(wanted, observed, settings)
    for cluster in filter(is_paused, observed.all(CLUSTER)):
        wanted.kept.update(secrets_of(cluster, observed))
    for name, report in reports.items():
        report.clusters = want_bootstrap_secrets(wanted, name, report.state.in_force, observed, settings)
        report.failed_writes = [
            f"{key}: {reason}"
            for key, reason in sorted(failures.items())
            if wanted.authors.get(key, GOVERNING_NAME) == name
        ]
        wanted.statuses[name] = policy_status(report, now)
        wanted.events[name] = list(status_events(report.state.resource, wanted.statuses[name]))
    return wanted


def _govern(wanted: Wanted, report: Report, observed: Observed, policies: Policies, settings: Settings) -> None:
    version, resource = report.state.in_force, report.state.resource
    report.running = survey(observed.pods, policies, settings)
    report.findings += reach_findings(version, settings) if version else ()
    if version is None or version.policy.spec.operator.report_only:
        owner = ("metadata", "ownerReferences", 0, "kind")
        wanted.kept.update(key for key, data in observed.managed.items() if text_at(data, *owner) != CLUSTER.kind)
        return
    want_support_objects(wanted, version, resource, report.running, observed, settings)
    report.findings += want_kapp_config(wanted, version, resource, observed, settings)
    # New pods get good settings only from a good plan.
    if not (report.state.problems or observed.forbidden_reads):
        wanted.restarts = _restarts(report.running)


def _restarts(running: Sequence[Running]) -> dict[Key, str]:
    return {
        pods.owner: pods.wanted_digest
        for pods in running
        if pods.stale_reason
        and pods.owner.kind in RESTARTABLE
        and pods.result.scope
        and pods.result.scope.stated.restart_stale
    }
