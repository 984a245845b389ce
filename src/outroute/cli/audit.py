"""`outroute audit`."""

from dataclasses import replace
from typing import TYPE_CHECKING

import click

from outroute.analysis.analyze import analyze
from outroute.analysis.audit import Audit, Audited, joined, run_audit
from outroute.analysis.findings import SEVERITIES
from outroute.cli.options import output_option, say, source_options, strict_option
from outroute.formats.prose import counted, some_of
from outroute.sources.inventory import Sources, read_inventories, read_inventory

if TYPE_CHECKING:
    from outroute.cluster.observation import Observation
    from outroute.report.fixes import Fixed
    from outroute.sources.policy_file import PolicyFile


@click.command("audit")
@source_options
@click.option("--policy", "policy_path", type=click.Path(), help="Judge by this policy, and report drift from it.")
@output_option("json", "sarif", "html")
@click.option("--ignore", multiple=True, metavar="RULE[:COMPONENT]", help="Silence a rule. Repeatable.")
@click.option(
    "--fail-on",
    type=click.Choice([*SEVERITIES, "never"]),
    default="error",
    show_default=True,
    help="The mildest finding that makes the exit status 1.",
)
@strict_option
@click.option("--calls", "all_calls", is_flag=True, help="List every call, also those that go direct as they should.")
@click.option("--diff", "shows_diff", is_flag=True, help="Print the fixes as a patch, or as commands for --live.")
@click.option("--fix", "fixes", is_flag=True, help="Make the fixes that are proved to work, in the given files.")
@click.option("--restart", is_flag=True, help="With --fix and `--root /`: restart what has changed, as apply does.")
def command(
    sources: Sources,
    policy_path: str | None,
    output: str,
    ignore: tuple[str, ...],
    fail_on: str,
    strict: bool,
    all_calls: bool,
    shows_diff: bool,
    fixes: bool,
    restart: bool,
) -> None:
    """Find misrouted calls and broken settings in what exists.

    Needs no policy, and changes nothing without --fix.

    \b
    Examples:
      outroute audit --live
      outroute audit -f manifests/ --root / -o html > audit.html
      outroute audit -f manifests/ --fix
    """
    if not sources.is_given:
        raise click.UsageError("Say what to audit: --live, -f PATH, --root DIR or --log PATH.")
    if shows_diff and (fixes or output != "text"):
        raise click.UsageError("--diff prints a patch and nothing else, so it takes neither --fix nor -o.")
    if restart and not fixes:
        raise click.UsageError("--restart goes with --fix.")
    tries_fixes = shows_diff or fixes or output in ("sarif", "html")
    sources = sources.with_input_held() if tries_fixes else sources
    auditor = _Auditor(policy_path, ignore)
    audited = auditor.audit(sources)
    inventories, pending = [analysis.inventory for analysis in audited.analyses], auditor.pending
    if tries_fixes:
        from outroute.cli import audit_fixes
        from outroute.sources.edited import EditedSources

        files = EditedSources(sources, inventories, auditor.audit)
    if shows_diff:
        audit_fixes.print_diff(audited, files)
    elif fixes:
        from outroute.cli.audit_write import make_fixes

        audited, fixed = make_fixes(audited, files, restart=restart)
        _print(audited.audit, output, fixed)
    else:
        _print(audit_fixes.with_patches(audited, files) if tries_fixes else audited.audit, output, all_calls=all_calls)

    audit = audited.audit
    complaints = [f"{entry} is pending" for entry in pending] + (
        ["the sources hold nothing"] if inventories[0].is_empty else []
    )
    if unknown := [flow.component for flow in audit.flows if flow.decision.route == "unknown"]:
        complaints.append(f"{counted(len(unknown), 'route')} unknown, of {some_of(list(dict.fromkeys(unknown)))}")
    for complaint in complaints if strict else ():
        say(f"strict: {complaint}")
    failing = () if fail_on == "never" else SEVERITIES[: SEVERITIES.index(fail_on) + 1]
    if (strict and complaints) or any(finding.severity in failing for finding in audit.findings):
        raise click.exceptions.Exit(1)


class _Auditor:
    """Proving a fix audits several times, but the policy and the logs are read once."""

    def __init__(self, policy_path: str | None, ignore: tuple[str, ...]) -> None:
        self._policy_path, self._ignore = policy_path, ignore
        self._policy_file: PolicyFile | None = None
        self._observations: tuple[Observation, ...] | None = None
        self.pending: list[str] = []

    def audit(self, sources: Sources) -> Audited:
        audited = self._audit(replace(sources, observations=self._observations))
        if self._observations is None:
            self._observations = audited.analyses[0].observed.after_fixes()
        return audited

    def _audit(self, sources: Sources) -> Audited:
        if not self._policy_path:
            analyses = [analyze(inventory) for inventory in read_inventories(sources)]
            return Audited(joined([run_audit(analysis, self._ignore) for analysis in analyses]), analyses)
        from outroute.cli.planning import load_plan
        from outroute.plan.build import build_plan
        from outroute.plan.drift import drift_findings
        from outroute.plan.planner import Planner

        if stated := self._policy_file:
            plan = build_plan(Planner(stated.policy, read_inventory(sources), stated.location))
        else:
            self._policy_file, plan = load_plan(self._policy_path, sources)
            self.pending = [item.entry for item in plan.waiting()]
        analysis = analyze(plan.planner.inventory, plan.planner)
        return Audited(run_audit(analysis, self._ignore, drift_findings(analysis, plan)), [analysis])


def _print(audit: Audit, output: str, fixed: "Fixed | None" = None, *, all_calls: bool = False) -> None:
    from outroute.report.as_json import audit_json, dumps
    from outroute.report.audit import print_audit, render_audit

    if fixed and output == "json":
        click.echo(dumps(audit_json(audit) | fixed.as_json()))
    elif fixed:
        click.echo("\n".join(fixed.lines(audit)), err=output != "text")
        if output != "text":
            click.echo(render_audit(audit, output))
    elif output == "text":
        from outroute.report.terminal import make_console

        print_audit(make_console(), audit, all_calls=all_calls)
    else:
        click.echo(render_audit(audit, output))
