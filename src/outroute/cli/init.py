"""`outroute init`."""

from ipaddress import ip_address

import click

from outroute.analysis.analyze import analyze
from outroute.cli.options import say, say_skipped, source_options
from outroute.plan.draft import draft_policy
from outroute.routing.destination import Address
from outroute.sources.inventory import Sources, read_inventory
from outroute.sources.pac_file import read_pac


@click.command("init")
@click.option("--pac", metavar="FILE", help="Take the proxies, and what goes direct, from this PAC file.")
@click.option("--pac-address", type=ip_address, metavar="IP", help="What the PAC file's myIpAddress() answers.")
@source_options
def command(sources: Sources, pac: str | None, pac_address: Address | None) -> None:
    """Draft a policy from what exists, and print it.

    Hand-kept lists become `auto:` entries, and no password is copied.

    \b
    Example:
      outroute init --live --root / > policy.yaml
      outroute init --live --pac proxy.pac > policy.yaml
    """
    inventory = read_inventory(sources)
    say_skipped(inventory)
    if pac_address and pac is None:
        raise click.UsageError("--pac-address needs --pac.")
    from_pac = None if pac is None else read_pac(pac, pac_address, inventory.facts)
    click.echo(draft_policy(analyze(inventory), from_pac), nl=False)
    for note in from_pac.notes if from_pac else ():
        say(f"not carried over: {note}")
