"""`outroute relay`."""

from typing import TYPE_CHECKING, Any

import click

from outroute.cli.options import Command, policy_argument, say, source_options
from outroute.errors import InputError
from outroute.relay.access import parse_listen
from outroute.relay.health import why_unhealthy
from outroute.relay.limits import Limits

if TYPE_CHECKING:
    from outroute.sources.inventory import Sources


def _check(context: click.Context, _: click.Parameter, address: str | None) -> None:
    if address is not None:
        if why := why_unhealthy(*parse_listen(address, "--check")):
            say(f"No healthy relay on {address}: {why}.")
        context.exit(1 if why else 0)


def _seconds(name: str, default: float, meaning: str) -> Any:
    kind = click.FloatRange(min=0, min_open=name != "--drain")
    return click.option(name, type=kind, default=default, show_default=True, metavar="SECONDS", help=meaning)


def _limit_options(command: Command) -> Command:
    for option in (
        _seconds("--drain", Limits.drain, "How long open connections may go on after SIGTERM."),
        _seconds("--idle-timeout", Limits.idle_timeout, "How long a tunnel or a request may be silent."),
        _seconds("--header-timeout", Limits.header_timeout, "How long a client may take to send a request's head."),
        _seconds("--connect-timeout", Limits.connect_timeout, "How long reaching a destination may take."),
        click.option(
            "--max-connections",
            "connections",
            type=click.IntRange(min=1),
            default=Limits.connections,
            show_default=True,
            metavar="N",
            help="The most clients at once.",
        ),
    ):
        command = option(command)
    return command


@click.command("relay")
@policy_argument
@click.option("--scope", required=True, metavar="NAME", help="The scope whose rules decide.")
@click.option(
    "--listen",
    metavar="HOST:PORT",
    help="By default 127.0.0.1 and the scope's port. Port 0 takes a free one, which the log names.",
)
@click.option("--allow", multiple=True, metavar="CIDR", help="The clients to serve. Needed off loopback. Repeatable.")
@source_options
@_limit_options
@click.option("--share-port", is_flag=True, help="Let another relay listen on the same port, as in a rolling update.")
@click.option("--no-splice", is_flag=True, help="Do without Linux's splice and epoll, as on other systems.")
@click.option(
    "--check",
    metavar="HOST:PORT",
    is_eager=True,
    expose_value=False,
    callback=_check,
    help="Only ask a running relay for its health, and exit with 0 or 1.",
)
def command(
    policy_path: str,
    scope: str,
    listen: str | None,
    allow: tuple[str, ...],
    sources: "Sources",
    share_port: bool,
    no_splice: bool,
    **limits: Any,
) -> None:
    """Run a forward proxy that sends each request direct or upstream, by one scope's rules.

    It adds the upstream's credentials, follows changes to its files (or SIGHUP), drains on SIGTERM,
    and answers GET /healthz and /metrics. Its log goes to standard error.

    \b
    Example:
      outroute relay policy.yaml --scope cloud --listen 127.0.0.1:3129 -f vsphere.conf
    """
    try:
        from outroute.relay.loading import Loader
        from outroute.relay.service import Options, run_relay
    except ModuleNotFoundError as error:
        if error.name != "uvloop":
            raise
        raise InputError(f"the relay needs {error.name}; install the extra: pip install 'outroute[relay]'") from None
    loader, options = (
        Loader(policy_path, scope, sources),
        Options(listen, allow, Limits(**limits), share_port, no_splice),
    )
    run_relay(loader, options, may_reload_in_child=not loader.reads_standard_input)
