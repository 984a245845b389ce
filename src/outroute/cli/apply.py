"""`outroute apply`."""

import click

from outroute.analysis.flows import Flow
from outroute.cli.node_changes import carry_out, node_options, print_outcome, stop_if_obstacles
from outroute.cli.options import (
    cluster_option,
    files_option,
    force_option,
    namespace_option,
    policy_argument,
    say,
    strict_option,
)
from outroute.cli.planning import load_plan, materials_for, stop_if_refused, strict_complaints
from outroute.node.apply import Steps, apply_policy
from outroute.node.disk import Disk
from outroute.node.live import Options
from outroute.node.wanted import Wanted
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.sources.inventory import Sources
from outroute.targets.output import Materials


@click.command("apply")
@policy_argument
@files_option("Facts that the node's own files lack")
@namespace_option
@cluster_option
@node_options
@click.option("--check", is_flag=True, help="Change nothing, and exit with 1 if the node differs from the plan.")
@click.option("--no-probe", is_flag=True, help="Do not try a changed proxy or route before writing.")
@click.option("--remove-hand-made", is_flag=True, help="Also remove the hand-made settings that the policy replaces.")
@force_option
@strict_option
def command(
    policy_path: str,
    files: tuple[str, ...],
    namespace: str,
    cluster: str | None,
    disk: Disk,
    options: Options,
    dry_run: bool,
    output: str,
    check: bool,
    no_probe: bool,
    remove_hand_made: bool,
    force: bool,
    strict: bool,
) -> None:
    """Bring this node, or the file tree under --root, to the plan: all of it, or nothing.

    A second run changes nothing, and `outroute rollback` undoes the last one.

    \b
    Example:
      sudo outroute apply policy.yaml --dry-run
      sudo outroute apply policy.yaml --restart
    """
    sources = Sources(files, (str(disk.root),), cluster, namespace=namespace)
    writes = not (dry_run or check)

    def load() -> tuple[Plan, Materials]:
        policy_file, plan = load_plan(policy_path, sources)
        return plan, materials_for(policy_file, plan.planner.inventory)

    def review(plan: Plan, wanted: Wanted) -> None:
        stop_if_refused(wanted.findings, force=force, complaints=strict_complaints(plan, sources) if strict else [])

    steps = Steps(load, review, stop_if_obstacles, None if no_probe else _try_routes, carry_out)
    outcome, is_resumed = apply_policy(disk, options, steps, writes=writes, removes_hand_made=remove_hand_made)
    print_outcome(outcome, output, is_done=writes, with_diff=dry_run)
    if check and (outcome.changes or outcome.commands or is_resumed):
        raise click.exceptions.Exit(1)


def _try_routes(plan: Plan, materials: Materials, repointed: list[Grant], today: list[Flow], after: list[Flow]) -> None:
    from outroute.probe.preflight import calls_to_try, preflight_findings

    flows = calls_to_try(repointed, today, after)
    if not flows:
        return
    say(f"trying the new routes of {', '.join(dict.fromkeys(flow.component for flow in flows))}")
    findings = preflight_findings(flows, today, plan, materials)
    if findings:
        from outroute.report.terminal import make_console, print_findings

        print_findings(make_console(stderr=True), findings)
        say("")
    if any(finding.severity == "error" for finding in findings):
        say("Nothing was done. Mend the errors above, or pass --no-probe.")
        raise click.exceptions.Exit(1)
