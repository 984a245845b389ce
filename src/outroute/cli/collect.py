"""`outroute collect`."""

from importlib.resources import files

import click

from outroute.cluster.cloud.search import CONFIG_NAMES
from outroute.cluster.components import COMPONENTS


@click.command("collect")
def command() -> None:
    """Print a POSIX sh script that packs a node's proxy settings, for --root.

    The script only reads. It writes a tar archive to standard output, with keys and passwords left out.

    \b
    Example:
      outroute collect | ssh node1 sudo sh > node1.tar
      outroute audit --root node1.tar --root node2.tar
    """
    script = files("outroute.node").joinpath("collect.sh").read_text(encoding="utf-8")
    units = " ".join(unit for component in COMPONENTS.values() for unit in component.units)
    click.echo(script.replace("@UNITS@", units).replace("@CLOUD_CONFIGS@", " ".join(CONFIG_NAMES)), nl=False)
