"""`outroute exec`."""

import os
import signal
from dataclasses import replace

import click

from outroute.cli.options import force_option, policy_argument, say, source_options
from outroute.cli.planning import load_plan, materials_for, stop_if_refused
from outroute.errors import InputError, suggest
from outroute.plan.command import command_environment, command_grant, command_refusals
from outroute.plan.model import Plan
from outroute.plan.planner import Planner
from outroute.programs.catalog import CLOUD_GROUP
from outroute.sources.inventory import Sources, read_inventory


@click.command("exec")
@policy_argument
@click.option("--component", required=True, metavar="NAME", help="Whose settings the command gets.")
@source_options
@force_option
@click.argument("arguments", metavar="-- CMD...", nargs=-1, required=True, type=click.UNPROCESSED)
def command(policy_path: str, component: str, sources: Sources, force: bool, arguments: tuple[str, ...]) -> None:
    """Run a command with exactly one component's proxy settings.

    Every inherited *_proxy variable is cleared first, and so are the proxy properties in
    JAVA_TOOL_OPTIONS, so a component in no scope gets none.
    Without --root, pending entries are resolved from this machine's own files.

    \b
    Example:
      outroute exec policy.yaml --component kubeadm -- kubeadm init --config kubeadm-config.yaml
    """
    policy_file, plan = load_plan(policy_path, sources)
    component = _checked_name(component, plan)
    planner = plan.planner
    grant = command_grant(planner, component, plan.grants)
    if grant and grant.pending and not sources.roots:
        planner = Planner(policy_file.policy, read_inventory(replace(sources, roots=("/",))), policy_file.location)
        grant = command_grant(planner, component, plan.grants)
    settings = {}
    if grant:
        stop_if_refused(command_refusals(grant, planner), force=force)
        settings = materials_for(policy_file, planner.inventory).env(grant)
    _become(arguments, command_environment(os.environ, settings))


def _checked_name(name: str, plan: Plan) -> str:
    catalog = plan.planner.catalog
    name = catalog.aliases.get(name, name)
    known = dict.fromkeys(
        (*catalog.components, CLOUD_GROUP, *plan.grants, *(w.name for w in plan.planner.inventory.workloads))
    )
    if name not in known and name in catalog.groups:
        raise InputError(f"`{name}` is a group; name one of {', '.join(catalog.groups[name])}")
    if name not in known:
        raise InputError(f"unknown component `{name}`: {suggest(name, known)}")
    return name


def _become(arguments: tuple[str, ...], env: dict[str, str]) -> None:
    # Python ignores these signals, and the command would inherit that.
    for name in ("SIGPIPE", "SIGXFSZ"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    try:
        os.execvpe(arguments[0], arguments, env)
    except (OSError, ValueError) as error:
        say(f"error: cannot run `{arguments[0]}`: {getattr(error, 'strerror', 'it is not a command')}")
        # The statuses that a shell gives.
        raise click.exceptions.Exit(126 if isinstance(error, PermissionError) else 127) from None
