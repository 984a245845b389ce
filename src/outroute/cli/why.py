"""`outroute why`."""

import json
from typing import TYPE_CHECKING

import click

from outroute.cli.options import optional_source_options, output_option, say_skipped
from outroute.errors import InputError
from outroute.report.why import why_json, why_text
from outroute.routing.destination import Destination
from outroute.sources.lines import read_lines
from outroute.symptoms.explanation import explain_all

if TYPE_CHECKING:
    from outroute.sources.inventory import Sources


@click.command("why")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--proxy", metavar="URL", help="The proxy that the failing client was given, if the sources lack it.")
@click.option("--component", metavar="NAME", default="", help="Who made the call, if the text does not say.")
@optional_source_options
@output_option("json")
def command(words: tuple[str, ...], proxy: str | None, component: str, sources: "Sources | None", output: str) -> None:
    """Explain an error: which way the call went, who refused it, and what to do.

    With - for TEXT, reads a whole log from standard input. Needs no sources, and contacts nothing.
    With sources, goes on to the component, its setting and the fix.

    \b
    Examples:
      outroute why 'Get "https://10.96.0.1:443/api": Forbidden'
      journalctl -u containerd | outroute why - --root /
    """
    is_piped = words == ("-",)
    if is_piped and sources and "-" in (*sources.files, *(sources.logs.paths if sources.logs else ())):
        raise click.UsageError("Standard input can hold the errors or a source, but not both.")
    lines = read_lines("-") if is_piped else " ".join(words).splitlines()
    server = _server_of(proxy) if proxy else None
    if sources:
        from outroute.analysis.tracing import trace_errors
        from outroute.sources.inventory import read_inventory

        inventory = read_inventory(sources)
        say_skipped(inventory)
        errors = trace_errors(lines, inventory, server, component)
    else:
        errors = explain_all(lines, server, component)
    click.echo(json.dumps(why_json(errors), indent=2) if output == "json" else why_text(errors))


def _server_of(proxy: str) -> Destination:
    """Its credentials are dropped unread, however they are written."""
    scheme = "https" if proxy.strip().lower().startswith("https://") else "http"
    if server := Destination.parse_or_none(f"{scheme}://{proxy.strip().rpartition('@')[2].rpartition('://')[2]}"):
        return server
    raise InputError("--proxy must be the proxy's URL, like http://proxy.corp.example:3128")
