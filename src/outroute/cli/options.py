"""The options that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from outroute.redaction import printable

if TYPE_CHECKING:
    from outroute.cluster.inventory import Inventory

Command = Callable[..., Any]

policy_argument = click.argument("policy_path", metavar="POLICY", type=click.Path(allow_dash=True))
force_option = click.option("--force", is_flag=True, help="Go on in spite of errors, except those about passwords.")
strict_option = click.option(
    "--strict", is_flag=True, help="Also fail on pending entries, unknown routes and empty input."
)


def output_option(*formats: str) -> Callable[[Command], Command]:
    return click.option("-o", "--output", type=click.Choice(["text", *formats]), default="text", show_default=True)


def source_options(command: Command) -> Command:
    """Adds -f, --root and --cluster, and hands them to the command as `sources`."""

    @click.option(
        "-f",
        "--file",
        "files",
        multiple=True,
        type=click.Path(allow_dash=True),
        help="Manifests, or kubeadm, kops or Cluster API configuration: a file, a folder or -. Repeatable.",
    )
    @click.option("--root", "roots", multiple=True, type=click.Path(), help="A node's file tree. Repeatable.")
    @click.option("--cluster", metavar="NAME", help="The cluster to use, where the sources describe several.")
    @wraps(command)
    def with_sources(files: tuple[str, ...], roots: tuple[str, ...], cluster: str | None, **others: Any) -> Any:
        from outroute.sources.inventory import Sources

        return command(sources=Sources(files, roots, cluster), **others)

    return with_sources


def say(text: str) -> None:
    """Tell the user something that is not the result."""
    click.echo(printable(text), err=True)


def say_skipped(inventory: "Inventory") -> None:
    for line in inventory.skipped:
        say(f"skipped {line}")
