"""`outroute render`."""

from dataclasses import replace
from pathlib import Path

import click

from outroute.cli.options import force_option, policy_argument, say, source_options, strict_option
from outroute.cli.planning import load_plan, materials_for, stop_if_refused, strict_complaints
from outroute.location import Location
from outroute.plan.model import pending_note
from outroute.redaction import printable
from outroute.report.files import write_folder
from outroute.sources.files import display_name, read_text
from outroute.sources.inventory import Sources
from outroute.targets import TARGETS
from outroute.targets.butane import VERSIONS
from outroute.targets.output import Materials


@click.command("render")
@policy_argument
@click.option("--target", required=True, type=click.Choice(list(TARGETS)), help="What to write the files for.")
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="The folder to write to.")
@click.option(
    "--into",
    type=click.Path(allow_dash=True),
    metavar="FILE",
    help="Your own user data or Butane config, to merge into.",
)
@click.option("--variant", type=click.Choice(list(VERSIONS)), help="Butane's operating system.  [default: flatcar]")
@click.option("--embed-credentials", is_flag=True, help="Accept the password in user data, Talos or OpenShift files.")
@source_options
@force_option
@strict_option
def command(
    policy_path: str,
    target: str,
    out: Path,
    into: str | None,
    variant: str | None,
    embed_credentials: bool,
    sources: Sources,
    force: bool,
    strict: bool,
) -> None:
    """Write the files that carry out a policy, and say how to put them into effect.

    \b
    Example:
      outroute render policy.yaml --target node --out node-files -f kubeadm-config.yaml
      outroute render policy.yaml --target cloud-init --out boot --into user-data.yaml
    """
    if into and target not in ("cloud-init", "butane"):
        raise click.UsageError("--into goes with --target cloud-init or butane; kubeadm's configuration goes with -f.")
    if variant and (target != "butane" or into):
        raise click.UsageError("--variant goes with --target butane, and a config given with --into names its own.")
    policy_file, plan = load_plan(policy_path, sources)
    materials = replace(
        materials_for(policy_file, plan.planner.inventory),
        embed_credentials=embed_credentials,
        existing=(read_text(into), Location(display_name(into))) if into else None,
        variant=variant or Materials.variant,
    )
    output = TARGETS[target](plan, materials)
    complaints = strict_complaints(plan, sources, output.bound_later) if strict else []
    warnings = plan.warnings(output.findings, output.unreached)
    stop_if_refused([*output.findings, *warnings], force=force, complaints=complaints)
    removed = write_folder(out, output.files)

    for file in output.files:
        click.echo(printable(f"{file.mode:04o} {out / file.path.lstrip('/')}"))
    if output.steps:
        click.echo("\nWith these files in place, run:")
    for step in output.steps:
        click.echo(printable(f"  {step}"))
    for note in (*(f"Removed {path}, which an earlier render wrote." for path in removed), *output.notes):
        say(f"note: {note}")
    if pending := dict.fromkeys(item.entry for item in plan.waiting(output.bound_later)):
        say(f"note: {pending_note(pending)}")
    if not output.files:
        say("note: The policy gives this target nothing to write.")
