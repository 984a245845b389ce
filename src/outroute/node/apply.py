"""The steps of `apply`, in their order. Each may end the run by raising."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace

from outroute.analysis.analyze import analyze
from outroute.analysis.flows import Flow
from outroute.node.disk import Disk
from outroute.node.drift import find_changes
from outroute.node.effects import repointed
from outroute.node.live import Options
from outroute.node.operations import Apply, Outcome
from outroute.node.state import State
from outroute.node.wanted import Wanted, wanted_state
from outroute.plan.grants import Grant
from outroute.plan.model import Plan, pending_note
from outroute.targets.output import Materials


@dataclass(frozen=True)
class Steps:
    """What the command line does at each step."""

    load: Callable[[], tuple[Plan, Materials]]
    review: Callable[[Plan, Wanted], None]
    check_obstacles: Callable[[Apply], None]
    # Gets the grants with a new proxy, and the flows before and after. None tries nothing.
    try_routes: Callable[[Plan, Materials, list[Grant], list[Flow], list[Flow]], None] | None
    carry_out: Callable[[Apply], None]


def apply_policy(
    disk: Disk, options: Options, steps: Steps, *, writes: bool, removes_hand_made: bool = False
) -> tuple[Outcome, bool]:
    """Also returns whether an earlier run was interrupted."""
    state = State(disk)
    with state.locked() if writes else nullcontext():
        plan, materials = steps.load()
        materials = replace(materials, node=disk.tree)
        wanted = wanted_state(plan, materials, removes_hand_made=removes_hand_made)
        steps.review(plan, wanted)
        apply = Apply(disk, state, find_changes(wanted, disk, state.earlier_changes()), options)
        if apply.is_resumed:
            options.say(
                "note: An earlier run was interrupted. Applying finishes its work, and `outroute rollback` undoes it."
            )
        if writes:
            steps.check_obstacles(apply)
            if disk.is_live and apply.changes and steps.try_routes and wanted.after:
                grants = repointed(wanted.grants, apply.changes, disk.tree, plan.planner.catalog)
                today = analyze(plan.planner.inventory, plan.planner).flows
                steps.try_routes(plan, materials, grants, today, wanted.after.flows)
            steps.carry_out(apply)
    outcome = apply.outcome(is_done=writes)
    outcome.notes += wanted.notes + ([] if writes else apply.obstacles())
    if pending := dict.fromkeys(f"auto:{word}" for grant in wanted.grants for word in grant.pending):
        outcome.notes.append(pending_note(pending))
    return outcome, apply.is_resumed
