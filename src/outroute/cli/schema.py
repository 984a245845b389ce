"""`outroute schema`."""

import json

import click
import msgspec

from outroute.formats.yaml_documents import dump_documents
from outroute.policy.schema import custom_resource_definition, json_schema
from outroute.programs.model import ProgramDocument


@click.command("schema")
@click.option("--crd", is_flag=True, help="Print the CustomResourceDefinition that the operator needs, as YAML.")
@click.option("--program", is_flag=True, help="Print the JSON Schema of a Program document.")
def command(crd: bool, program: bool) -> None:
    """Print the policy's JSON Schema, for completion and checks in an editor, or its CRD.

    \b
    Examples:
      outroute schema > proxypolicy.schema.json
      outroute schema --crd | kubectl apply -f -
    """
    if program:
        click.echo(json.dumps(msgspec.json.schema(ProgramDocument), indent=2))
    elif crd:
        click.echo(dump_documents(custom_resource_definition()), nl=False)
    else:
        click.echo(json.dumps(json_schema(), indent=2))
