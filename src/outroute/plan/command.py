"""A component's settings, as the environment of a command that is run here and now."""

from collections.abc import Mapping
from dataclasses import replace

from outroute.analysis.findings import Finding
from outroute.cluster.process import unseen_process
from outroute.formats.java_options import merge_java_options, without_proxy_options
from outroute.plan.checks import grant_findings
from outroute.plan.grants import Grant, make_grant
from outroute.plan.model import plan_of_one, waiting_findings
from outroute.plan.overlay import with_grant
from outroute.plan.planner import ANY_POD, Planner
from outroute.programs.model import Form
from outroute.routing.clients import DEFAULT
from outroute.routing.clients.java import OPTION_VARIABLES, TOOL_OPTIONS
from outroute.routing.clients.node import OPT_IN
from outroute.routing.variables import is_proxy_variable


def command_grant(planner: Planner, name: str, planned: Mapping[str, Grant]) -> Grant | None:
    grant = planned.get(name) or planner.grant_component(name)
    if grant is None:
        return None
    # Planned again, since `planner` may know more, and since no kubelet expands anything here.
    scope = planner.by_name[grant.scope.name]
    fresh = planner.grant_workload(grant.workload) if grant.workload else planner.grant_component(name)
    # apt's and dnf's options are no variables, but both read the usual ones.
    client = DEFAULT if grant.form is Form.HOST and grant.program and grant.program.installed_if else grant.client
    calls = (fresh or grant).calls
    command = make_grant(name, scope, Form.COMMAND, client, calls, planner.facts, program=grant.program or ANY_POD)
    return replace(
        command, beside=grant.beside and make_grant(name, scope, Form.COMMAND, DEFAULT, calls, planner.facts)
    )


def command_environment(inherited: Mapping[str, str], settings: Mapping[str, str]) -> dict[str, str]:
    """No inherited proxy setting survives, and Java's other options do."""
    env = {name: value for name, value in inherited.items() if not is_proxy_variable(name)}
    # Node's switch stays: it names no proxy, and a program may count on it.
    env |= {name: value for name, value in inherited.items() if name in OPT_IN}
    for name in OPTION_VARIABLES:
        # Java announces even an empty variable, so one that held only proxy options goes.
        if kept := without_proxy_options(env.pop(name, "")):
            env[name] = kept
    for name, value in settings.items():
        env[name] = merge_java_options(env.get(name, ""), value) if name == TOOL_OPTIONS else value
    return env


def command_refusals(grant: Grant, planner: Planner) -> list[Finding]:
    """An exposed password or a needed pending entry stops the command. A wrong route is only reported."""
    process = replace(unseen_process(grant.program or ANY_POD, grant.scope.location), component=grant.component)
    plan = plan_of_one(planner, grant, [with_grant(process, grant)])
    errors = [finding for finding in grant_findings(grant) if finding.severity == "error"]
    wrong = [replace(finding, severity="warning") for finding in plan.analysis.findings]
    return errors + waiting_findings(plan.flows, [grant]) + wrong
