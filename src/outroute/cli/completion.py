"""`outroute completion`, and the answers that kubectl asks of a plugin."""

from collections.abc import Sequence

import click
from click.shell_completion import BashComplete, FishComplete, ShellComplete, ZshComplete

_SHELLS: dict[str, type[ShellComplete]] = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}
# The last line of an answer to kubectl: whether the shell should go on to offer files.
_OFFER_FILES, _NO_FILES = ":0", ":4"


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes outroute's commands and options in a shell.

    \b
    Examples:
      source <(outroute completion bash)
      outroute completion fish > ~/.config/fish/completions/outroute.fish
    """
    click.echo(_SHELLS[shell](context.find_root().command, {}, "outroute", "_OUTROUTE_COMPLETE").source())


def kubectl_completions(root: click.Command, words: Sequence[str]) -> list[str]:
    """The last of `words` is the one that is being typed."""
    *before, typed = words or [""]
    items = BashComplete(root, {}, "outroute", "").get_completions(before, typed)
    lines = ["\t".join(filter(None, (item.value, item.help))) for item in items if item.type == "plain"]
    return [*lines, _NO_FILES if len(lines) == len(items) else _OFFER_FILES]
