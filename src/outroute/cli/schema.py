"""`outroute schema`."""

import json

import click

from outroute.policy.schema import json_schema


@click.command("schema")
def command() -> None:
    """Print the policy's JSON Schema, for completion and checks in an editor.

    \b
    Example:
      outroute schema > proxypolicy.schema.json
    """
    click.echo(json.dumps(json_schema(), indent=2))
