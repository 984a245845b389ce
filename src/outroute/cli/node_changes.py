"""What `apply` and `rollback` have in common."""

import contextlib
import json
import signal
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from outroute.cli.options import Command, output_option, say
from outroute.errors import InputError
from outroute.node.change import diff_lines
from outroute.node.disk import Disk
from outroute.node.live import Options
from outroute.node.operations import Apply, Outcome, Rollback
from outroute.node.rollout import Undone
from outroute.node.services import Patience
from outroute.redaction import printable
from outroute.relay.health import why_unhealthy

_DONE = {"create": "created", "change": "changed", "remove": "removed"}
_A_DAY = 86_400
_TIMEOUT, _SETTLE = 240, 5
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def _seconds(name: str, default: float, text: str) -> Callable[[Command], Command]:
    return click.option(
        name, type=click.FloatRange(0, _A_DAY), default=default, show_default=True, metavar="SECONDS", help=text
    )


def node_options(command: Command) -> Command:
    """Hands the command `disk`, `options`, `dry_run` and `output`."""

    @click.option(
        "--root",
        type=click.Path(path_type=Path),
        default="/",
        metavar="DIR",
        help="An image's file tree, in place of this machine. Only files are written there.",
    )
    @click.option("--dry-run", is_flag=True, help="Show the changes as a diff, and make none.")
    @click.option("--restart", is_flag=True, help="Restart what has changed, and go back if it does not come up.")
    @_seconds("--timeout", _TIMEOUT, "How long a service or a static pod may take to come back.")
    @_seconds("--settle", _SETTLE, "How long it must then stay up.")
    @output_option("json")
    @wraps(command)
    def with_node(root: Path, restart: bool, timeout: float, settle: float, **others: Any) -> Any:
        disk = Disk(root)
        if restart and not disk.is_live:
            say("note: Under another --root only files are written, so --restart does nothing.")
        return command(disk=disk, options=live_options(restart, timeout, settle), **others)

    return with_node


def live_options(restart: bool, timeout: float = _TIMEOUT, settle: float = _SETTLE) -> Options:
    return Options(restart, Patience(timeout, settle), _say_if_possible, partial(why_unhealthy, "127.0.0.1"))


def _say_if_possible(text: str) -> None:
    """A lost SSH connection must not stop a node half way."""
    with contextlib.suppress(OSError):
        say(text)


def stop_if_obstacles(operation: Apply | Rollback) -> None:
    if obstacles := operation.obstacles():
        for obstacle in obstacles:
            say(f"error: {obstacle}")
        say("Nothing was done.")
        raise click.exceptions.Exit(1)


def carry_out(operation: Apply | Rollback) -> None:
    handler = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        operation.run()
    except Undone as undone:
        say(f"error: {undone.cause}")
        for trouble in undone.troubles:
            say(f"error: on the way back, {trouble}")
        if not undone.is_whole:
            say("Some files are still changed. Mend the above, and run `outroute rollback`.")
        elif undone.troubles:
            say("Every file is as it was, but the node needs attention. `outroute rollback` undoes the apply before.")
        else:
            say("Every file is as it was.")
        raise click.exceptions.Exit(2 if isinstance(undone.cause, InputError) else 1) from None
    except KeyboardInterrupt:
        say("Interrupted. Every file is whole: `outroute apply` finishes the work, and `outroute rollback` undoes it.")
        raise click.exceptions.Exit(130) from None
    finally:
        signal.signal(signal.SIGHUP, handler)


def print_outcome(outcome: Outcome, output: str, *, is_done: bool, with_diff: bool = False) -> None:
    if output == "json":
        changes = [
            {"path": change.path, "action": change.action, "diff": "\n".join(diff_lines(change))}
            for change in outcome.changes
        ]
        document = {"changes": changes, "written": is_done, "restarted": outcome.restarted}
        click.echo(json.dumps(document | {"commands": outcome.commands}, indent=2))
    else:
        _print_text(outcome, is_done, with_diff)
    for note in outcome.notes:
        say(f"note: {note}")


def _print_text(outcome: Outcome, is_done: bool, with_diff: bool) -> None:
    for change in outcome.changes:
        if not with_diff:
            click.echo(printable(f"{_DONE[change.action] if is_done else 'would ' + change.action} {change.path}"))
        for line in diff_lines(change) if with_diff else ():
            click.secho(line, fg=_COLOURS.get(line[0]))
    for name in outcome.restarted:
        click.echo(printable(f"restarted {name}"))
    if not (outcome.changes or outcome.restarted):
        say("No file needs a change.")
    if outcome.commands:
        click.echo("\nTo put the files into effect, pass --restart, or run:")
    for command in outcome.commands:
        click.echo(printable(f"  {command}"))
