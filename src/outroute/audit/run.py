"""Audit one cluster."""

from typing import TYPE_CHECKING

from outroute.audit.model import Audit
from outroute.cluster.calls import component_calls, workload_calls
from outroute.cluster.findings import worst_first
from outroute.cluster.inventory import Inventory
from outroute.cluster.judge import Expectations, Flow, decider, judge
from outroute.cluster.misroutes import misroute_findings
from outroute.routing.clients.go import GO

if TYPE_CHECKING:
    from outroute.plan.model import Plan


def run_audit(inventory: Inventory, plan: "Plan | None" = None) -> Audit:
    facts = inventory.facts
    flows: list[Flow] = []
    for process in inventory.processes:
        workload = process.workload
        calls = workload_calls(workload, facts) if workload else component_calls(process.component, facts)
        flows += judge(process.component, calls, decider(GO, process.env, facts), Expectations("allowed"))
    findings = misroute_findings(flows, lambda flow: f"Add `{flow.call.label}` to NO_PROXY.")
    covered = [f"{len(inventory.workloads)} workloads and the files of {len(inventory.trees)} nodes."]
    return Audit(flows, worst_first(findings), covered, list(inventory.skipped))
