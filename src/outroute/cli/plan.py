"""`outroute plan`."""

from dataclasses import replace

import click

from outroute.cli.options import output_option, policy_argument, say, source_options, strict_option
from outroute.cli.planning import load_plan, strict_complaints
from outroute.sources.inventory import Sources


@click.command("plan")
@policy_argument
@source_options
@output_option("json")
@click.option(
    "--replace", "replaces_own", is_flag=True, help="Judge as if containers' own proxy settings were replaced."
)
@strict_option
def command(policy_path: str, sources: Sources, output: str, replaces_own: bool, strict: bool) -> None:
    """Show what each component gets, why, and which way each of its calls will go.

    Changes nothing, and never reads the password.

    \b
    Example:
      outroute plan policy.yaml -f kubeadm-config.yaml
    """
    plan = replace(load_plan(policy_path, sources)[1], replaces_own=replaces_own)
    if plan.planner.inventory.trees:
        from outroute.targets.node import node_findings

        plan = replace(plan, checks=[*plan.checks, *node_findings(plan)])
    if output == "json":
        from outroute.report.as_json import dumps, plan_json

        click.echo(dumps(plan_json(plan)))
    else:
        from outroute.report.plan_text import print_plan
        from outroute.report.terminal import make_console

        print_plan(make_console(), plan)
    complaints = strict_complaints(plan, sources) if strict else []
    for complaint in complaints:
        say(f"strict: {complaint}")
    if complaints or any(finding.severity == "error" for finding in plan.findings):
        raise click.exceptions.Exit(1)
