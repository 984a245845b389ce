"""`outroute programs`."""

import json

import click
import msgspec

from outroute.cli.options import files_option, output_option
from outroute.errors import InputError, suggest
from outroute.formats.untyped import without
from outroute.formats.yaml_documents import dump_documents
from outroute.policy.values import shown
from outroute.redaction import printable
from outroute.sources.inventory import Sources, read_inventory


@click.command("programs")
@click.argument("name", required=False)
@files_option("Your own Program files")
@output_option("json")
def command(name: str | None, files: tuple[str, ...], output: str) -> None:
    """List the programs that outroute knows, or show what it knows of one.

    A program is shown as a Program document: change it, and give it with -f to override it.

    \b
    Examples:
      outroute programs
      outroute programs fluent-bit > fluent-bit.yaml
    """
    known = {program.name: program for program in read_inventory(Sources(files)).catalog}
    if name is not None and name not in known:
        raise InputError(f"{shown(name)} is not a known program: {suggest(name, known)}")
    programs = [known[name]] if name else sorted(known.values(), key=lambda program: program.name)
    specs = [json.loads(msgspec.json.encode(program)) for program in programs]
    if output == "json":
        rows = [
            {"name": p.name, "client": p.client, "runsAs": p.form.value} | spec
            for p, spec in zip(programs, specs, strict=True)
        ]
        click.echo(json.dumps(rows, indent=2))
    elif name:
        head = {"apiVersion": "outroute.dev/v1alpha1", "kind": "Program", "metadata": {"name": name}}
        click.echo(dump_documents(head | {"spec": without(without(specs[0], "name"), "origin")}), nl=False)
    else:
        width = max(map(len, known))
        for p in programs:
            click.echo(printable(f"{p.name:{width}}  {p.form.value:10}  {p.client:15}  {p.description or p.origin}"))
