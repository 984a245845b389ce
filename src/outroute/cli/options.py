"""The options that several commands share."""

import sys
from collections.abc import Callable
from functools import wraps
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import TYPE_CHECKING, Any

import click

from outroute.redaction import printable

if TYPE_CHECKING:
    from outroute.cluster.inventory import Inventory

Command = Callable[..., Any]
_PROGRESS_WIDTH = 70

policy_argument = click.argument("policy_path", metavar="POLICY", type=click.Path(allow_dash=True))
cluster_option = click.option(
    "--cluster", metavar="NAME", help="The cluster to use, where the sources describe several."
)
namespace_option = click.option(
    "-n", "--namespace", default="", metavar="NAME", help="The namespace of objects that name none."
)
force_option = click.option("--force", is_flag=True, help="Go on in spite of errors, except those about passwords.")
strict_option = click.option(
    "--strict", is_flag=True, help="Also fail on pending entries, unknown routes and empty input."
)


def output_option(*formats: str) -> Callable[[Command], Command]:
    return click.option("-o", "--output", type=click.Choice(["text", *formats]), default="text", show_default=True)


def files_option(what: str) -> Callable[[Command], Command]:
    meaning = f"{what}: a file, a folder or -. Repeatable."
    return click.option("-f", "--file", "files", multiple=True, type=click.Path(allow_dash=True), help=meaning)


def optional_source_options(command: Command) -> Command:
    """As `source_options`, but `sources` is None where none is given, and their readers are then not even imported."""
    return source_options(command, is_optional=True)


def source_options(command: Command, *, is_optional: bool = False) -> Command:
    """Adds -f, --root, --live, --log and their helpers, and hands them to the command as `sources`."""

    @files_option("Manifests, or kubeadm, kops or Cluster API configuration")
    @click.option(
        "--root", "roots", multiple=True, type=click.Path(), help="A node's file tree, or its archive. Repeatable."
    )
    @click.option("--live", is_flag=True, help="Read the current kubeconfig's cluster with kubectl. Changes nothing.")
    @click.option("--context", metavar="NAME", help="Read this kubeconfig context's cluster. Implies --live.")
    @click.option(
        "--request-timeout",
        metavar="SECONDS",
        type=click.IntRange(1, 3600),
        default=30,
        show_default=True,
        help="How long --live waits for each answer.",
    )
    @click.option(
        "--pod-logs",
        multiple=True,
        metavar="NAMESPACE[/NAME]",
        help="Also read the end of these pods' logs, for errors. Implies --live. Repeatable.",
    )
    @click.option(
        "--log", "logs", multiple=True, type=click.Path(allow_dash=True), help="A proxy's access log. Repeatable."
    )
    @click.option("--log-fields", metavar="NAME,...", default="", help="The columns of a log that has no header.")
    @click.option("--log-component", metavar="NAME", default="", help="Who made every request in the logs.")
    @click.option(
        "--log-client",
        "log_clients",
        multiple=True,
        type=_network,
        metavar="CIDR",
        help="Client addresses that are this cluster's too, such as a NAT gateway's. Repeatable.",
    )
    @namespace_option
    @cluster_option
    @wraps(command)
    def with_sources(
        files: tuple[str, ...],
        roots: tuple[str, ...],
        live: bool,
        context: str | None,
        request_timeout: int,
        pod_logs: tuple[str, ...],
        logs: tuple[str, ...],
        log_fields: str,
        log_component: str,
        log_clients: tuple[IPv4Network | IPv6Network, ...],
        namespace: str,
        cluster: str | None,
        **others: Any,
    ) -> Any:
        live = live or context is not None or bool(pod_logs)
        if not logs and (log_fields or log_component or log_clients):
            raise click.UsageError("--log-fields, --log-component and --log-client need --log PATH.")
        if "-" in files and "-" in logs:
            raise click.UsageError("Standard input can be -f or --log, but not both.")
        if is_optional and not (files or roots or live or logs):
            return command(sources=None, **others)
        from outroute.sources.inventory import Sources
        from outroute.sources.kubectl import Connection
        from outroute.sources.logs import Logs

        connection = Connection(context, request_timeout, _show_progress, pod_logs) if live else None
        fields = tuple(log_fields.replace(",", " ").split())
        access_logs = Logs(logs, fields, log_component, log_clients, _show_progress) if logs else None
        return command(sources=Sources(files, roots, cluster, connection, namespace, access_logs), **others)

    return with_sources


def _network(text: str) -> IPv4Network | IPv6Network:
    return ip_network(text, strict=False)


def _show_progress(text: str) -> None:
    """One line that rewrites itself, on a terminal only. Empty text clears it."""
    if sys.stderr.isatty():
        click.echo(f"\r{printable(text)[:_PROGRESS_WIDTH]:{_PROGRESS_WIDTH}}\r", err=True, nl=False)


def say(text: str) -> None:
    """Tell the user something that is not the result."""
    click.echo(printable(text), err=True)


def say_skipped(inventory: "Inventory") -> None:
    for line in inventory.skipped:
        say(f"skipped {line}")
