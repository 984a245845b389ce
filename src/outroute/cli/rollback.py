"""`outroute rollback`."""

import click

from outroute.cli.node_changes import carry_out, node_options, print_outcome, stop_if_obstacles
from outroute.cli.options import say
from outroute.node.disk import Disk
from outroute.node.live import Options
from outroute.node.operations import Rollback
from outroute.node.state import State


@click.command("rollback")
@node_options
@click.option("--force", is_flag=True, help="Overwrite files that were edited after the apply.")
def command(disk: Disk, options: Options, dry_run: bool, output: str, force: bool) -> None:
    """Undo the last apply, byte for byte. Run it again to undo the one before.

    \b
    Example:
      sudo outroute rollback --restart
    """
    state = State(disk)
    if dry_run:
        rollback = Rollback(disk, state, options, force=force)
        print_outcome(rollback.outcome(is_done=False), output, is_done=False, with_diff=True)
        for obstacle in rollback.obstacles():
            say(f"note: {obstacle}")
        return
    with state.locked():
        rollback = Rollback(disk, state, options, force=force)
        stop_if_obstacles(rollback)
        carry_out(rollback)
    print_outcome(rollback.outcome(is_done=True), output, is_done=True)
