"""The sources with other files on the node, so that the node can be judged as it will be."""

from dataclasses import replace

from outroute.cluster.effective.node import node_processes
from outroute.cluster.findings import Finding
from outroute.cluster.inventory import Inventory
from outroute.cluster.judge import Flow
from outroute.cluster.tree import Tree
from outroute.plan.build import build_plan
from outroute.plan.model import Plan
from outroute.plan.planner import Planner


def flows_with(tree: Tree, plan: Plan) -> list[Flow]:
    """An audit knows more calls than a plan: those that the node's files name, such as mirrors and webhooks."""
    from outroute.audit.run import run_audit  # Slow to load, and most runs change nothing.

    return run_audit(_inventory_with(tree, plan), plan).flows


def warnings_with(tree: Tree, plan: Plan) -> list[Finding]:
    """What will be amiss. An error on a component in no scope stops nothing, and so counts as a warning here."""
    outcome = build_plan(Planner(plan.planner.policy, _inventory_with(tree, plan), plan.planner.location))
    # One policy serves every node, so a scope that matches nothing here is no news.
    return [finding for finding in outcome.warnings(()) if finding.rule != "scope-matches-nothing"]


def _inventory_with(tree: Tree, plan: Plan) -> Inventory:
    inventory = plan.planner.inventory
    elsewhere = [process for process in inventory.processes if process.tree is None]
    return replace(inventory, trees=[tree], processes=[*elsewhere, *node_processes(tree)])
