"""An audit on a terminal. The verdict comes last, where the eye lands."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.console import Console

from outroute.analysis.flows import Flow
from outroute.formats.prose import counted
from outroute.report.audit import summary
from outroute.report.terminal import flow_table, plain, print_findings, print_sentences, tally

if TYPE_CHECKING:
    from outroute.analysis.audit import Audit

_MOST_COMPONENTS = 20  # In the table of calls.


def print_audit_text(console: Console, audit: "Audit") -> None:
    _print_calls(console, audit.flows)
    print_findings(console, audit.findings)
    print_sentences(console, "Covered", audit.covered)
    print_sentences(console, "Not seen", audit.unseen, "yellow")
    console.print()
    routes = Counter(flow.decision.route for flow in audit.flows)
    detail = f"{routes['proxy']:,} via the proxy, {routes['direct']:,} direct"
    detail += f", {routes['error']:,} failing" if routes["error"] else ""
    detail += f", {routes['unknown']:,} unknown" if routes["unknown"] else ""
    found = tally(audit.findings) + (f", {len(audit.silenced):,} silenced" if audit.silenced else "")
    console.print(plain(f"{counted(len(audit.flows), 'call')} ({detail}), {found}"), soft_wrap=True)
    console.print(plain(summary(audit.flows, audit.findings), "bold"), soft_wrap=True)


def _print_calls(console: Console, flows: Sequence[Flow]) -> None:
    """A call that goes direct, as it should, needs no row. Components with a fault come first."""
    by_component: dict[str, list[Flow]] = {flow.component: [] for flow in flows if flow.fault}
    for flow in flows:
        if flow.fault or flow.decision.route != "direct":
            by_component.setdefault(flow.component, []).append(flow)
    groups = list(by_component.values())
    if groups:
        console.print(flow_table(flow for group in groups[:_MOST_COMPONENTS] for flow in group))
    if len(groups) > _MOST_COMPONENTS:
        more = counted(len(groups) - _MOST_COMPONENTS, "more component")
        console.print(plain(f"and {more}: see -o html or -o json", "dim"))
