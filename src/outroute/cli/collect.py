"""`outroute collect`."""

from importlib import resources

import click

from outroute.cli.options import files_option
from outroute.cluster.cloud.search import CONFIG_NAMES
from outroute.sources.inventory import Sources, read_inventory


@click.command("collect")
@files_option("Your own Program files, whose services are packed too")
def command(files: tuple[str, ...]) -> None:
    """Print a POSIX sh script that packs a node's proxy settings, for --root.

    The script only reads. It writes a tar archive to standard output, with keys and passwords left out.

    \b
    Example:
      outroute collect | ssh node1 sudo sh > node1.tar
      outroute audit --root node1.tar --root node2.tar
    """
    script = resources.files("outroute.node").joinpath("collect.sh").read_text(encoding="utf-8")
    units = " ".join(read_inventory(Sources(files)).catalog.by_unit)
    click.echo(script.replace("@UNITS@", units).replace("@CLOUD_CONFIGS@", " ".join(CONFIG_NAMES)), nl=False)
