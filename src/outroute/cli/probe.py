"""`outroute probe`."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import click

from outroute.analysis.analyze import analyze
from outroute.analysis.flows import Flow
from outroute.cli.options import output_option, say, say_skipped, source_options, strict_option
from outroute.cli.planning import load_plan, materials_for, stop_if_refused, strict_complaints, unknown_routes
from outroute.cli.probe_output import Progress, print_probe, probe_json
from outroute.cluster.inventory import Inventory
from outroute.errors import InputError
from outroute.formats.certificates import parse_certificates
from outroute.formats.prose import some_of
from outroute.location import Location
from outroute.plan.learned import only_lines, proxied_hosts
from outroute.plan.model import Plan
from outroute.probe.allow_list import allow_list, as_comments, as_squid_acl, as_text, unnamed_needs
from outroute.probe.attempts import Vantage, Way, proxy_of, select
from outroute.probe.credentials import audited_way, planned_way
from outroute.probe.dial import Settings
from outroute.probe.run import PARALLEL, TIMEOUT, has_cluster_address, result_findings, run_attempts, trusting
from outroute.sources.files import read_text
from outroute.sources.inventory import Sources, read_inventory
from outroute.sources.policy_file import MAX_CA_BYTES


@dataclass(frozen=True)
class _Calls:
    flows: list[Flow]
    inventory: Inventory
    way_of: Callable[[Flow], Way]
    read_certificates: Callable[[], list[str]] = list
    plan: Plan | None = None


@click.command("probe")
@click.argument("policy_path", metavar="[POLICY]", required=False, type=click.Path(allow_dash=True))
@source_options
@click.option("--dry-run", is_flag=True, help="List what would be contacted, and contact nothing.")
@click.option("--metadata", is_flag=True, help="Also contact the cloud's metadata addresses.")
@click.option(
    "--in-cluster/--away", default=None, help="Whether this machine is in the cluster.  [default: by address]"
)
@click.option("--ca-file", "ca_files", multiple=True, type=click.Path(), help="Also trust this CA. Repeatable.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 3600, min_open=True),
    default=TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="For each step of a call.",
)
@click.option("--parallel", type=click.IntRange(1, 256), default=PARALLEL, show_default=True, help="Calls at once.")
@output_option("json", "hosts", "squid", "only")
@strict_option
def command(
    policy_path: str | None,
    sources: Sources,
    dry_run: bool,
    metadata: bool,
    in_cluster: bool | None,
    ca_files: tuple[str, ...],
    timeout: float,
    parallel: int,
    output: str,
    strict: bool,
) -> None:
    """Really try the calls from this machine, each by its predicted route.

    With POLICY, the calls of its plan; without, those that an audit finds in the sources, or in this
    machine's own files. `-o hosts` and `-o squid` contact nothing, and print what the proxy must admit.
    Nor does `-o only`, which prints a scope's `only` list from the calls in --log.

    \b
    Example:
      outroute probe policy.yaml -f kubeadm-config.yaml
    """
    if output == "only":
        _print_only(policy_path, sources)
        return
    if policy_path is None and not sources.is_given:
        sources = replace(sources, roots=("/",))
    calls = _planned(policy_path, sources) if policy_path else _audited(sources)
    if strict:
        stop_if_refused([], force=False, complaints=_strict_complaints(calls, sources))
    admissions = allow_list(calls.flows, calls.plan, calls.inventory.facts)
    if lacking := unnamed_needs(calls.flows, calls.plan, calls.inventory):
        say(f"note: The list of hosts lacks calls that the sources do not show in full: {some_of(lacking)}.")
    if output in ("hosts", "squid"):
        click.echo((as_text if output == "hosts" else as_squid_acl)(admissions) + as_comments(lacking), nl=False)
        if not admissions:
            say("note: No known call goes to the proxy.")
        return

    is_this_node = any(Path(root).samefile("/") for root in sources.roots)
    if in_cluster is None:
        in_cluster = is_this_node or has_cluster_address(calls.inventory.facts)
    vantage = Vantage(in_cluster, "KUBERNETES_SERVICE_HOST" in os.environ, is_this_node, metadata)
    # A dry run has no need to read the password.
    selection = select(calls.flows, (lambda flow: Way(proxy_of(flow))) if dry_run else calls.way_of, vantage)
    results = {}
    if not dry_run:
        certificates = [*calls.read_certificates(), *(each for path in ca_files for each in _read_ca(path))]
        settings = Settings(timeout, trusting(certificates), metadata)
        results = run_attempts(selection.attempts, settings, parallel, Progress(len(selection.attempts)).show)
    findings = result_findings(selection.attempts, results)
    if output == "json":
        click.echo(probe_json(selection, results, findings, admissions))
    else:
        print_probe(selection, results, findings, admissions)
    if not selection.attempts:
        say("note: No call could be tried. Give a policy, or sources that show the cluster.")
    if any(finding.severity == "error" for finding in findings):
        raise click.exceptions.Exit(1)


def _print_only(policy_path: str | None, sources: Sources) -> None:
    if not sources.logs:
        raise click.UsageError("-o only lists the hosts in a log: add --log PATH.")
    if policy_path:
        analysis = load_plan(policy_path, sources)[1].analysis
    else:
        analysis = analyze(read_inventory(sources))
        say_skipped(analysis.inventory)
    if hosts := proxied_hosts(analysis):
        click.echo("\n".join(only_lines(hosts)))
    else:
        say("note: The logs show no outside call that went to the proxy.")


def _strict_complaints(calls: _Calls, sources: Sources) -> list[str]:
    if calls.plan:
        return strict_complaints(calls.plan, sources)
    return unknown_routes(calls.flows) if calls.flows else ["the sources hold no call"]


def _planned(policy_path: str, sources: Sources) -> _Calls:
    policy_file, plan = load_plan(policy_path, sources)
    materials = materials_for(policy_file, plan.planner.inventory)
    way_of = partial(planned_way, plan=plan, read_credentials=materials.read_credentials)
    return _Calls(plan.flows, plan.planner.inventory, way_of, lambda: list(materials.read_certificates()), plan)


def _audited(sources: Sources) -> _Calls:
    inventory = read_inventory(sources)
    say_skipped(inventory)
    return _Calls(analyze(inventory).flows, inventory, partial(audited_way, inventory=inventory))


def _read_ca(path: str) -> list[str]:
    text = read_text(path, limit=MAX_CA_BYTES)
    try:
        return parse_certificates(text)
    except ValueError as error:
        raise InputError(str(error), Location(path)) from None
