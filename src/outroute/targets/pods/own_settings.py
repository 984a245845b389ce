"""Tell the user about the settings that a container brings along."""

from collections.abc import Iterator

from outroute.analysis.findings import Finding
from outroute.cluster.record import Claim
from outroute.cluster.workloads import CLIENT_ANNOTATION, Container
from outroute.plan.grants import Grant
from outroute.routing.clients.java import TOOL_OPTIONS
from outroute.targets.pods.variables import Outcome


def own_settings_findings(grant: Grant, container: Container, outcome: Outcome) -> Iterator[Finding]:
    who = f"Container `{container.name}`"
    for name in outcome.unmergeable:
        rule, lacks = ("own-settings-kept", "proxy") if name == TOOL_OPTIONS else ("ca-not-trusted", "CA")
        message = f"{who} sets {name} in a way that cannot be added to, so it does not get the {lacks}."
        fix = f"Remove {name}, or add the {lacks} to it yourself."
        yield Finding(rule, "warning", grant.component, message, fix, location=container.location)
    if outcome.unseen and TOOL_OPTIONS in outcome.claim.added:
        message = f"{who} takes variables from {outcome.unseen[0]}. Any {TOOL_OPTIONS} in there is now hidden."
        fix = "Give that object with -f, and its options are kept."
        yield Finding("own-settings-unseen", "warning", grant.component, message, fix, location=container.location)
    env = {name: setting.value for name, setting in outcome.own.items()}
    if not env or env == grant.env():
        return
    where = next(iter(outcome.own.values())).origin
    if outcome.claim != Claim():
        message = f"{who} had its own {', '.join(env)}, which the policy's settings replace."
        yield Finding("own-settings-replaced", "info", grant.component, message, location=where)
        return
    message = f"{who} keeps its own {', '.join(env)}, and gets nothing from scope `{grant.scope.name}`."
    fix = "Remove them, or have them replaced (`inject --replace`)."
    if not outcome.is_replaceable and grant.client.id != "java":
        fix = f"It runs Java, so annotate the pod with `{CLIENT_ANNOTATION}: java`. {fix}"
    yield Finding("own-settings-kept", "warning", grant.component, message, fix, location=where)
