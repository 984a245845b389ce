"""`outroute explain`. Without --component it loads only the client models, so that it starts at once."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from outroute.cli.options import output_option, source_options
from outroute.errors import InputError
from outroute.redaction import without_credentials
from outroute.report.explanation import Explanation, explanation_json, explanation_text
from outroute.routing.agreement import find_agreement
from outroute.routing.clients import MEASURED, client_named
from outroute.routing.destination import Destination, parse_address

if TYPE_CHECKING:
    from outroute.sources.inventory import Sources


@source_options
def _for_component(url: str, component: str, sources: "Sources", policy_path: str | None, output: str) -> None:
    from outroute.cli.explain_component import explain_component

    explain_component(_destination(url), component, sources, policy_path, output)


@click.command("explain")
@click.argument("url")
@click.option("--client", "client_ids", multiple=True, metavar="ID", help="Ask only this client. Repeatable.")
@click.option(
    "--env", "assignments", multiple=True, metavar="K=V", help="Use these variables, and none of your own. Repeatable."
)
@click.option("--resolves-to", metavar="ADDRESS", help="The host's address, for Ruby, which looks it up first.")
@click.option("--component", metavar="NAME", help="Ask about this component of the sources or the policy.")
@click.option("--policy", "policy_path", type=click.Path(allow_dash=True), help="With --component: as planned by this.")
@output_option("json")
def command(
    url: str,
    client_ids: tuple[str, ...],
    assignments: tuple[str, ...],
    resolves_to: str | None,
    component: str | None,
    policy_path: str | None,
    output: str,
    **source_arguments: Any,
) -> None:
    """Show which way a URL goes in each HTTP client, and why. Nothing is sent or looked up.

    Where the clients disagree, it also shows settings that make them agree.

    \b
    Examples:
      outroute explain https://10.96.0.1
      outroute explain https://a.corp.example --client curl --env https_proxy=http://proxy:3128
      outroute explain https://registry.k8s.io --component containerd --policy policy.yaml
    """
    if component:
        if client_ids or assignments or resolves_to:
            raise InputError(
                "--component has its own client and variables; leave out --client, --env and --resolves-to"
            )
        _for_component(url=url, component=component, policy_path=policy_path, output=output, **source_arguments)
        return
    origins = map(click.get_current_context().get_parameter_source, source_arguments)
    if policy_path or any(origin is not ParameterSource.DEFAULT for origin in origins):
        raise InputError("--policy and sources describe many components; name one with --component")
    explanation = _explain(url, client_ids, _parse_assignments(assignments) or os.environ, resolves_to)
    click.echo(explanation_json(explanation) if output == "json" else explanation_text(explanation))


# The options are borrowed without their wrapper, which would load all that reads a cluster.
command.params += reversed(vars(_for_component)["__click_params__"])


def _destination(url: str) -> Destination:
    try:
        return Destination.parse_loosely(url)
    except ValueError as error:
        raise InputError(f"{error}; write one like https://registry.k8s.io") from None


def _explain(url: str, client_ids: tuple[str, ...], env: Mapping[str, str], resolves_to: str | None) -> Explanation:
    destination = _destination(url)
    resolved = parse_address(resolves_to) if resolves_to else None
    if resolves_to and resolved is None:
        raise InputError("--resolves-to must be an IP address, like 10.96.0.1")
    env = {name: without_credentials(text) if name.lower() == "no_proxy" else text for name, text in env.items()}
    clients = list(map(client_named, client_ids)) or list(MEASURED)
    decisions = {client.id: client.decide(destination, env, resolved) for client in clients}
    routes = {decision.route for decision in decisions.values()}
    is_settled = client_ids or routes in ({"direct"}, {"proxy"})
    agreement = None if is_settled else find_agreement(destination, env, resolved)
    return Explanation(destination, env, decisions, agreement)


def _parse_assignments(assignments: tuple[str, ...]) -> dict[str, str]:
    env = {}
    for number, assignment in enumerate(assignments, 1):
        name, equals, value = assignment.partition("=")
        if not (equals and name.isidentifier()):
            # The text itself may be a URL with a password.
            raise InputError(f"--env number {number} is not NAME=value; write one like --env NO_PROXY=.corp.example")
        env[name] = value
    return env
