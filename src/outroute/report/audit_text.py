"""An audit on a terminal. It opens with the verdict, and the findings come before the calls."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from outroute.analysis.findings import Finding
from outroute.analysis.fixes import Fix
from outroute.analysis.flows import Flow
from outroute.analysis.rules.routes import NAME_THE_CLIENT
from outroute.formats.prose import counted
from outroute.report.audit import summary
from outroute.report.terminal import plain, print_findings, print_sentences, route_text, tally

if TYPE_CHECKING:
    from outroute.analysis.audit import Audit

_MOST_COMPONENTS = 20  # In the list of calls, unless all are asked for.
_MOST_OF_A_KIND = 3
_WIDEST_COLUMN = 44


def print_audit_text(console: Console, audit: "Audit", *, all_calls: bool = False) -> None:
    routes = Counter(flow.decision.route for flow in audit.flows)
    detail = f"{routes['proxy']:,} via the proxy, {routes['direct']:,} direct"
    detail += f", {routes['error']:,} failing" if routes["error"] else ""
    detail += f", {routes['unknown']:,} unknown" if routes["unknown"] else ""
    found = tally(audit.findings) + (f", {len(audit.silenced):,} silenced" if audit.silenced else "")
    console.print(plain(summary(audit.flows, audit.findings), "bold"), soft_wrap=True)
    console.print(plain(f"{counted(len(audit.flows), 'call')} ({detail}), {found}"), soft_wrap=True)
    print_findings(console, list(_with_notes_once(audit.findings)))
    if any(isinstance(finding.fix, Fix) and not finding.fix.caution for finding in audit.findings):
        console.print()
        console.print(plain("--diff shows the fixes that are edits, and --fix makes them.", "dim"), soft_wrap=True)
    _print_calls(console, audit.flows, all_calls=all_calls)
    print_sentences(console, "Covered", audit.covered)
    print_sentences(console, "Not seen", audit.unseen, "yellow")


def _with_notes_once(findings: Sequence[Finding]) -> Iterator[Finding]:
    """How to name a client is said once."""
    is_said = False
    for finding in findings:
        has_note = NAME_THE_CLIENT in (text := str(finding.fix))
        yield replace(finding, fix=text.replace(NAME_THE_CLIENT, "").strip()) if has_note and is_said else finding
        is_said |= has_note


def _print_calls(console: Console, flows: Sequence[Flow], *, all_calls: bool) -> None:
    """A call that goes direct, as it should, needs no row. Components with a fault come first."""
    by_component: dict[str, list[Flow]] = {flow.component: [] for flow in flows if flow.fault}
    for flow in flows:
        if all_calls or flow.fault or flow.decision.route != "direct":
            by_component.setdefault(flow.component, []).append(flow)
    shown = list(by_component.items())[: None if all_calls else _MOST_COMPONENTS]
    rows = {component: list(_rows(own, all_calls=all_calls)) for component, own in shown}
    if not rows:
        return
    width = min(_WIDEST_COLUMN, max(len(label) for own in rows.values() for label, _ in own))
    console.print()
    console.print(
        plain("Calls" if all_calls else "Calls that are wrong, proxied or unknown (--calls lists all)", "bold")
    )
    # No table, since that would fold a long name over two lines.
    for component, own in rows.items():
        console.print(plain(f"  {component}", "bold"), soft_wrap=True)
        for label, flow in own:
            route = route_text(flow)
            route.pad_right(len("direct WRONG") - len(route))
            row = Text.assemble("    ", route, plain(f"  {label:{width}}  "), plain(flow.call.purpose, "dim"))
            console.print(row, soft_wrap=True)
    if hidden := len(by_component) - len(rows):
        console.print(plain(f"  and {counted(hidden, 'more component')}", "dim"))


def _rows(flows: list[Flow], *, all_calls: bool) -> Iterator[tuple[str, Flow]]:
    for _, grouped in groupby(flows, lambda flow: (flow.call.purpose, flow.decision.route, flow.fault)):
        same = list(grouped)
        shown = same if all_calls or len(same) <= _MOST_OF_A_KIND + 1 else same[:_MOST_OF_A_KIND]
        yield from ((flow.call.label, flow) for flow in shown)
        if hidden := len(same) - len(shown):
            yield f"and {hidden:,} more", same[0]
