"""The `outroute` command. Each subcommand lives in a module that is imported only when it runs."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import click

from outroute import __version__
from outroute.cli.last_resort import past_click, run_guarded
from outroute.errors import InputError
from outroute.redaction import mask_url, printable

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# The summaries stand here so that `--help` imports no command.
COMMANDS = {
    "why": "Explain an error, or the errors in a log.",
    "plan": "Show what each component gets, and which way its calls go.",
    "render": "Write the files for a node, kubeadm or another target.",
    "inject": "Edit the manifests on standard input.",
    "apply": "Change a node in place.",
    "rollback": "Undo the last apply.",
    "audit": "Find misrouted calls and broken settings in what exists.",
    "init": "Draft a policy from what exists.",
    "explain": "Show which way a URL goes, and why.",
    "programs": "List the programs that outroute knows, or show one.",
    "collect": "Print a script that packs a node's proxy settings.",
    "probe": "Really try the calls, from here.",
    "exec": "Run a command with exactly one component's proxy settings.",
    "relay": "Run the routing relay.",
    "operator": "Run the controller and the admission webhook.",
    "schema": "Print the policy's JSON Schema, or its CRD.",
    "completion": "Print the completion script for bash, zsh or fish.",
}


_ARGUMENTS = "outroute.arguments"


def _masked(message: str, arguments: list[str]) -> str:
    """An argument is masked as a whole, since its password may hold anything."""
    for argument in (argument for argument in arguments if "@" in argument):
        if argument.startswith("-") and "://" in (name := argument.partition("=")[0]):
            message = message.replace(repr(name), "of that name")
        for value in (argument, argument.partition("=")[2], str(Path(argument))):
            if ":" in value.rpartition("@")[0]:
                message = message.replace(value, mask_url(value)).replace(repr(value), repr(mask_url(value)))
    return printable(message)


@contextmanager
def _usage_errors_masked(arguments: list[str]) -> Iterator[None]:
    try:
        yield
    except click.UsageError as error:
        message = error.format_message()
        if not any("@" in argument for argument in arguments):
            raise
        raise click.UsageError(_masked(message, arguments), error.ctx) from None


class Command(click.Command):
    """A program's top command, which reports bad input."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_ARGUMENTS] = list(args)
        with past_click(), _usage_errors_masked(args):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            with past_click(), _usage_errors_masked(ctx.meta[_ARGUMENTS]):
                return super().invoke(ctx)
        except InputError as error:
            for problem in error.problems:
                click.echo(f"error: {_masked(problem.text, ctx.meta[_ARGUMENTS])}", err=True)
            ctx.exit(2)


class _LazyGroup(Command, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"outroute.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        commands = [CompletionItem(name, help=text) for name, text in COMMANDS.items() if name.startswith(incomplete)]
        return commands + click.Command.shell_complete(self, ctx, incomplete)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="outroute")
def outroute() -> None:
    """Run Kubernetes behind an HTTP proxy, from one policy.

    Exit status: 0 fine, 1 an error finding, 2 bad input or usage, 70 a bug in outroute.
    """


def main() -> None:
    name = "kubectl outroute" if Path(sys.argv[0]).stem == "kubectl-outroute" else "outroute"
    if not {"relay", "operator"}.intersection(sys.argv[1:2]):
        # A command that ends soon keeps what it reads. Searching that for cycles would cost a quarter of its time.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
    run_guarded(lambda: outroute(prog_name=name))


def kustomize_function() -> None:
    run_guarded(lambda: import_module("outroute.cli.kustomize").command())


def complete_for_kubectl() -> None:
    from outroute.cli.completion import kubectl_completions

    run_guarded(lambda: click.echo("\n".join(kubectl_completions(outroute, sys.argv[1:]))))
