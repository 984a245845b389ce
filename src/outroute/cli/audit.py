"""`outroute audit`."""

import click

from outroute.analysis.analyze import analyze
from outroute.analysis.audit import Audit, joined, run_audit
from outroute.analysis.findings import SEVERITIES
from outroute.cli.options import output_option, say, source_options, strict_option
from outroute.formats.prose import counted, some_of
from outroute.sources.inventory import Sources, read_inventories


@click.command("audit")
@source_options
@click.option("--policy", "policy_path", type=click.Path(), help="Judge by this policy, and report drift from it.")
@output_option("json", "sarif", "html")
@click.option("--ignore", multiple=True, metavar="RULE[:COMPONENT]", help="Silence a rule. Repeatable.")
@click.option(
    "--fail-on",
    type=click.Choice([*SEVERITIES, "never"]),
    default="error",
    show_default=True,
    help="The mildest finding that makes the exit status 1.",
)
@strict_option
def command(
    sources: Sources, policy_path: str | None, output: str, ignore: tuple[str, ...], fail_on: str, strict: bool
) -> None:
    """Find misrouted calls and broken settings in what exists.

    Needs no policy, and changes nothing.

    \b
    Examples:
      outroute audit --live
      outroute audit -f manifests/ --root / -o html > audit.html
    """
    if not sources.is_given:
        raise click.UsageError("Say what to audit: --live, -f PATH or --root DIR.")
    if policy_path:
        from outroute.cli.planning import load_plan
        from outroute.plan.drift import drift_findings

        plan = load_plan(policy_path, sources)[1]
        inventories = [plan.planner.inventory]
        pending = [item.entry for item in plan.waiting()]
        analysis = analyze(plan.planner.inventory, plan.planner)
        audit = run_audit(analysis, ignore, drift_findings(analysis, plan))
    else:
        inventories, pending = read_inventories(sources), []
        audit = joined([run_audit(analyze(inventory), ignore) for inventory in inventories])
    _print(audit, output)

    complaints = [f"{entry} is pending" for entry in pending] + (
        ["the sources hold nothing"] if inventories[0].is_empty else []
    )
    if unknown := [flow.component for flow in audit.flows if flow.decision.route == "unknown"]:
        complaints.append(f"{counted(len(unknown), 'route')} unknown, of {some_of(list(dict.fromkeys(unknown)))}")
    for complaint in complaints if strict else ():
        say(f"strict: {complaint}")
    failing = () if fail_on == "never" else SEVERITIES[: SEVERITIES.index(fail_on) + 1]
    if (strict and complaints) or any(finding.severity in failing for finding in audit.findings):
        raise click.exceptions.Exit(1)


def _print(audit: Audit, output: str) -> None:
    from outroute.report.audit import print_audit, render_audit

    if output == "text":
        from outroute.report.terminal import make_console

        print_audit(make_console(), audit)
    else:
        click.echo(render_audit(audit, output))
