"""Flows and findings on a terminal. All text from outside goes through `plain`."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from outroute.analysis.findings import SEVERITIES, Finding
from outroute.analysis.flows import Flow
from outroute.formats.prose import counted, some_of
from outroute.redaction import printable

SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow", "info": "bold blue"}
ROUTE_STYLES = {"proxy": "cyan", "direct": "green", "unknown": "yellow", "error": "bold red"}
# Rows and findings of one kind beyond this many are counted, not listed. JSON lists them all.
_MOST_OF_A_KIND = 3
_WIDTH_OF_A_PIPE = 200


def make_console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    # A pipe has no edge, and a name folded over two lines would hide from grep.
    width = None if stream.isatty() or "COLUMNS" in os.environ else _WIDTH_OF_A_PIPE
    return Console(file=stream, width=width, markup=False, highlight=False, emoji=False)


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


class _WholeNames(Table):
    """Breaks cells only between words. Where the longest words do not fit side by side, each row is a paragraph."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        columns = [[str(cell) for cell in (column.header, *column.cells)] for column in self.columns]
        widths = [max(map(cell_len, cells)) for cells in columns]
        least = [
            width if column.no_wrap else max(cell_len(word) for cell in cells for word in cell.split(" "))
            for column, cells, width in zip(self.columns, columns, widths, strict=True)
        ]
        room = options.max_width - 2 * (len(widths) - 1)
        if sum(least) > room:
            yield from self._paragraphs()
            return
        for _ in range(sum(widths) - room):
            widths[max(range(len(widths)), key=lambda index: widths[index] - least[index])] -= 1
        for column, width in zip(self.columns, widths, strict=True):
            column.width = width
        yield from super().__rich_console__(console, options)

    def _paragraphs(self) -> RenderResult:
        for first, *others in zip(*(column.cells for column in self.columns), strict=True):
            if str(first):
                yield first
            yield Padding(
                Text("  ").join(cell for cell in others if isinstance(cell, Text)), (0, 0, 0, 2), expand=False
            )


def make_table(*headings: str) -> Table:
    table = _WholeNames(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for heading in headings:
        table.add_column(heading, overflow="fold")
    return table


def flow_table(flows: Iterable[Flow]) -> Table:
    table = make_table("COMPONENT", "DESTINATION", "PURPOSE", "ROUTE")
    table.columns[-1].no_wrap = True
    for component, own in groupby(flows, lambda flow: flow.component):
        name = plain(component, "bold")
        for _, grouped in groupby(own, lambda flow: (flow.call.purpose, flow.decision.route, flow.fault)):
            same = list(grouped)
            shown = same if len(same) <= _MOST_OF_A_KIND + 1 else same[:_MOST_OF_A_KIND]
            for flow in shown:
                table.add_row(name, plain(flow.call.label), plain(flow.call.purpose), route_text(flow))
                name = plain("")
            if hidden := len(same) - len(shown):
                table.add_row(
                    name, plain(f"and {hidden:,} more", "dim"), plain(same[0].call.purpose), route_text(same[0])
                )
    return table


def route_text(flow: Flow) -> Text:
    route = flow.decision.route
    if flow.fault:
        return plain(f"{route} {'WRONG' if flow.fault == 'error' else '(?)'}", SEVERITY_STYLES[flow.fault])
    return plain(route, ROUTE_STYLES[route])


def print_findings(console: Console, findings: Sequence[Finding]) -> None:
    counts: Counter[tuple[str, str, str]] = Counter()
    for finding in findings:
        kind = (finding.severity, finding.rule, finding.component)
        counts[kind] += 1
        if finding.severity == "error" or counts[kind] <= _MOST_OF_A_KIND:
            _print_finding(console, finding)
    for (severity, rule, component), count in counts.items():
        if severity != "error" and count > _MOST_OF_A_KIND:
            console.print(plain(f"{count - _MOST_OF_A_KIND} more of {rule} on {component}: see -o json", "dim"))


def _print_finding(console: Console, finding: Finding) -> None:
    console.print()
    severity = plain(finding.severity, SEVERITY_STYLES[finding.severity])
    console.print(
        Text.assemble(severity, " ", plain(some_of(finding.components), "bold"), plain(f" [{finding.rule}]", "dim")),
        soft_wrap=True,
    )
    # Left to the terminal to wrap, so that a value can be copied, and found by grep, in one piece.
    console.print(plain(f"  {finding.message}"), soft_wrap=True)
    for quote in finding.evidence:
        console.print(plain(f"  seen: {quote}"), soft_wrap=True)
    for label, text in (("symptom", finding.symptom), ("at", finding.location), ("fix", finding.fix)):
        if text:
            console.print(plain(f"  {label}: {text}"), soft_wrap=True)


def tally(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    parts = [counted(counts[name], name) for name in SEVERITIES[:2]]
    return ", ".join(parts)


def print_sentences(console: Console, title: str, sentences: Sequence[str], style: str = "") -> None:
    if sentences:
        console.print()
        console.print(plain(title, f"bold {style}"))
    for sentence in sentences:
        console.print(plain(f"  {sentence}"), soft_wrap=True)
