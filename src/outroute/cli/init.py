"""`outroute init`."""

import click

from outroute.analysis.analyze import analyze
from outroute.cli.options import say_skipped, source_options
from outroute.plan.draft import draft_policy
from outroute.sources.inventory import Sources, read_inventory


@click.command("init")
@source_options
def command(sources: Sources) -> None:
    """Draft a policy from what exists, and print it.

    Hand-kept lists become `auto:` entries, and no password is copied.

    \b
    Example:
      outroute init --live --root / > policy.yaml
    """
    inventory = read_inventory(sources)
    say_skipped(inventory)
    click.echo(draft_policy(analyze(inventory)), nl=False)
