"""`outroute apply`."""

import contextlib
from dataclasses import replace

import click

from outroute.cli.node_changes import carry_out, node_options, print_outcome, stop_if_obstacles
from outroute.cli.options import cluster_option, files_option, force_option, policy_argument, say, strict_option
from outroute.cli.planning import load_plan, materials_for, pending_note, stop_if_refused, strict_complaints
from outroute.node.as_if import flows_with
from outroute.node.change import Change, tree_after
from outroute.node.disk import Disk
from outroute.node.drift import find_changes
from outroute.node.effects import repointed
from outroute.node.live import Options
from outroute.node.operations import Apply
from outroute.node.state import State
from outroute.node.wanted import wanted_state
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.sources.inventory import Sources
from outroute.targets.output import Materials


@click.command("apply")
@policy_argument
@files_option("Facts that the node's own files lack")
@cluster_option
@node_options
@click.option("--check", is_flag=True, help="Change nothing, and exit with 1 if the node differs from the plan.")
@click.option("--no-probe", is_flag=True, help="Do not try a changed proxy or route before writing.")
@force_option
@strict_option
def command(
    policy_path: str,
    files: tuple[str, ...],
    cluster: str | None,
    disk: Disk,
    options: Options,
    dry_run: bool,
    output: str,
    check: bool,
    no_probe: bool,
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
    state, writes = State(disk), not (dry_run or check)
    with state.locked() if writes else contextlib.nullcontext():
        sources = Sources(files=files, roots=(str(disk.root),), cluster=cluster)
        policy_file, plan = load_plan(policy_path, sources)
        materials = replace(materials_for(policy_file, plan.planner.inventory), node=disk.tree)
        wanted = wanted_state(plan, materials)
        complaints = strict_complaints(plan, sources) if strict else []
        stop_if_refused(wanted.findings, force=force, complaints=complaints)

        apply = Apply(disk, state, find_changes(wanted, disk, state.history()), options)
        if apply.is_resumed:
            say("note: An earlier run was interrupted. Applying finishes its work, and `outroute rollback` undoes it.")
        if writes:
            stop_if_obstacles(apply)
            if disk.is_live and apply.changes and not no_probe:
                _try_first(apply.changes, wanted.grants, plan, materials)
            carry_out(apply)

    outcome = apply.outcome(is_done=writes)
    outcome.notes += wanted.notes + ([] if writes else apply.obstacles())
    if pending := dict.fromkeys(f"auto:{word}" for grant in wanted.grants for word in grant.pending):
        outcome.notes.append(pending_note(pending))
    print_outcome(outcome, output, is_done=writes, with_diff=dry_run)
    if check and (outcome.changes or outcome.commands or apply.is_resumed):
        raise click.exceptions.Exit(1)


def _try_first(changes: list[Change], grants: list[Grant], plan: Plan, materials: Materials) -> None:
    from outroute.probe.preflight import calls_to_try, preflight_findings

    tree = materials.node
    today, after = flows_with(tree, plan), flows_with(tree_after(changes, tree), plan)
    flows = calls_to_try(repointed(grants, changes, tree), today, after)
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
