"""`outroute init`."""

from ipaddress import ip_address

import click

from outroute.analysis.analyze import analyze
from outroute.analysis.model import Analysis
from outroute.cli.options import say, say_skipped, source_options
from outroute.errors import InputError
from outroute.formats.yaml_documents import load_documents
from outroute.plan.build import build_plan
from outroute.plan.draft import draft_policy
from outroute.plan.planner import Planner
from outroute.plan.route_changes import as_comments, route_changes, with_shared_keys_once
from outroute.policy.parsing import parse_policy
from outroute.routing.destination import Address
from outroute.sources.inventory import Sources, read_inventory
from outroute.sources.pac_file import read_pac

# Each scope's list may name every Service and node, so planning a draft costs their product.
_MOST_TO_SPELL = 20_000


@click.command("init")
@click.option("--pac", metavar="FILE", help="Take the proxies, and what goes direct, from this PAC file.")
@click.option("--pac-address", type=ip_address, metavar="IP", help="What the PAC file's myIpAddress() answers.")
@source_options
def command(sources: Sources, pac: str | None, pac_address: Address | None) -> None:
    """Draft a policy from what exists, and print it.

    Hand-kept lists become `auto:` entries, and no password is copied. It ends with the routes that it would change.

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
    inventory, thinned = with_shared_keys_once(inventory)
    analysis = analyze(inventory)
    draft = draft_policy(analysis, from_pac)
    click.echo(draft, nl=False)
    _print_changes(draft, analysis, thinned)
    for note in from_pac.notes if from_pac else ():
        say(f"not carried over: {note}")


def _print_changes(draft: str, analysis: Analysis, thinned: int) -> None:
    inventory = analysis.inventory
    if not analysis.flows:
        return
    try:
        (document,) = load_documents(draft, "the draft")
        policy = parse_policy(document.data, document.location, catalog=inventory.catalog)
        if len(policy.spec.scopes) * (len(analysis.facts.services) + len(analysis.facts.nodes)) > _MOST_TO_SPELL:
            click.echo(
                "#\n# Too large to list the routes that it changes: compare `outroute audit` with `outroute plan`."
            )
            return
        changes = route_changes(analysis.flows, build_plan(Planner(policy, inventory, document.location)).flows)
    except InputError as error:
        say(f"note: The routes that the draft would change are unknown until this is mended: {error}")
        return
    click.echo("\n".join(as_comments(changes, thinned)))
    if changes:
        say("note: The draft would change some routes. Its last lines say which.")
