"""`outroute audit`."""

import click

from outroute.audit.run import run_audit
from outroute.cli.options import output_option, source_options
from outroute.report.as_json import dumps, finding_json, flow_json
from outroute.sources.inventory import Sources, read_inventory


@click.command("audit")
@source_options
@output_option("json")
def command(sources: Sources, output: str) -> None:
    """Find misrouted calls and broken settings in what exists."""
    audit = run_audit(read_inventory(sources))
    click.echo(dumps({"flows": [*map(flow_json, audit.flows)], "findings": [*map(finding_json, audit.findings)]}))
    if any(finding.severity == "error" for finding in audit.findings):
        raise click.exceptions.Exit(1)
