"""What the commands that carry out a policy have in common."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial

import click

from outroute.analysis.findings import Finding, worst_first
from outroute.analysis.flows import Flow
from outroute.cli.options import say, say_skipped
from outroute.cluster.inventory import Inventory
from outroute.cluster.tree import MemoryTree
from outroute.plan.build import build_plan
from outroute.plan.model import Plan
from outroute.plan.planner import Planner
from outroute.sources.inventory import Sources, read_inventory
from outroute.sources.logs import add_logs
from outroute.sources.policy_file import PolicyFile, read_policy
from outroute.targets.output import Materials


def load_plan(policy_path: str, sources: Sources) -> tuple[PolicyFile, Plan]:
    inventory = read_inventory(replace(sources, logs=None))
    policy_file = read_policy(policy_path, inventory.catalog)
    planner = Planner(policy_file.policy, inventory, policy_file.location)
    if sources.logs:
        # The ranges that the policy states tell this cluster's addresses from others.
        add_logs(planner.inventory, sources.logs)
    say_skipped(planner.inventory)
    return policy_file, build_plan(planner)


def materials_for(policy_file: PolicyFile, inventory: Inventory) -> Materials:
    return Materials(
        cache(partial(policy_file.read_credentials, manifests=inventory.manifests)),
        cache(partial(policy_file.read_certificates, inventory.manifests)),
        # One node's shared files would be wrong on the others.
        inventory.trees[0] if len(inventory.trees) == 1 else MemoryTree(),
    )


def strict_complaints(plan: Plan, sources: Sources, bound_later: Collection[str] = ()) -> list[str]:
    """What --strict fails on. The target itself fills in the `auto:` words in `bound_later`."""
    complaints = [f"{item.entry} is pending in scope {item.scope}" for item in plan.waiting(bound_later)]
    complaints += unknown_routes(flow for flow in plan.flows if flow.call.needs not in bound_later)
    if sources.is_given and plan.planner.inventory.is_empty:
        complaints.append("the sources hold nothing")
    return complaints


def unknown_routes(flows: Iterable[Flow]) -> list[str]:
    return [f"the route of {f.component} to {f.call.label} is unknown" for f in flows if f.decision.route == "unknown"]


def stop_if_refused(findings: Sequence[Finding], *, force: bool, complaints: Sequence[str] = ()) -> None:
    """Show the findings, and exit with 1 if they forbid going on."""
    if findings:
        from outroute.report.terminal import make_console, print_findings

        print_findings(make_console(stderr=True), worst_first(findings))
        say("")
    for complaint in complaints:
        say(f"strict: {complaint}")
    errors = [finding for finding in findings if finding.severity == "error"]
    if complaints or any(not (force and finding.forceable) for finding in errors):
        can_force = not complaints and all(finding.forceable for finding in errors)
        say("Nothing was done. Mend the errors above, or pass --force." if can_force else "Nothing was done.")
        raise click.exceptions.Exit(1)
