"""What `probe` prints."""

import sys
from collections.abc import Iterable, Mapping

from outroute.analysis.findings import Finding
from outroute.cli.options import say
from outroute.formats.prose import some_of
from outroute.probe.allow_list import Admission, as_text
from outroute.probe.attempts import Attempt, Selection
from outroute.probe.verdicts import Result, Verdict
from outroute.report.as_json import dumps, finding_json, flow_json
from outroute.report.terminal import make_console, make_table, plain, print_findings, tally


class Progress:
    """One line that counts on a terminal, and a line for each call in a log."""

    def __init__(self, total: int) -> None:
        self._total, self._done = total, 0

    def show(self, attempt: Attempt, result: Result) -> None:
        self._done += 1
        if not sys.stderr.isatty():
            say(f"[{self._done}/{self._total}] {attempt.destination} {result.verdict.value}")
            return
        text = f"tried {self._done} of {self._total}" if self._done < self._total else ""
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


def probe_json(
    selection: Selection, results: Mapping[Attempt, Result], findings: list[Finding], admissions: list[Admission]
) -> str:
    flows = []
    for attempt, same in selection.attempts.items():
        result = results.get(attempt)
        verdict = {"verdict": result.verdict.value if result else "not-tried"}
        told = {"detail": (result and result.detail) or None, "fix": (result and result.fix) or None}
        flows += [flow_json(flow) | verdict | told for flow in same]
    flows += [flow_json(flow) | {"verdict": "skipped", "detail": why, "fix": None} for flow, why in selection.skipped]
    hosts = [
        {"host": each.host, "ports": sorted(each.ports), "reasons": list(each.reasons), "suggested": each.is_suggested}
        for each in admissions
    ]
    return dumps({"flows": flows, "findings": [*map(finding_json, findings)], "allowList": hosts})


def print_probe(
    selection: Selection, results: Mapping[Attempt, Result], findings: list[Finding], admissions: list[Admission]
) -> None:
    console = make_console()
    table = make_table("DESTINATION", "ROUTE", "FOR", "RESULT")
    table.columns[-1].no_wrap = table.columns[1].no_wrap = True
    for attempt, flows in selection.attempts.items():
        result, proxy = results.get(attempt), attempt.way.proxy
        style = "green" if not result or result.verdict is Verdict.OK else "bold red" if result.is_failure else "yellow"
        cells = (str(attempt.destination), "proxy" if proxy else "direct")
        verdict = plain(result.verdict.value if result else "would be tried", style)
        table.add_row(*map(plain, cells), plain(_some(flow.component for flow in flows)), verdict)
    if selection.attempts:
        console.print(table)
    if proxies := dict.fromkeys(attempt.way.proxy.url() for attempt in selection.attempts if attempt.way.proxy):
        console.print(plain(f"Through {', '.join(proxies)}", "dim"), soft_wrap=True)
    print_findings(console, findings)
    reasons = dict.fromkeys(why for _, why in selection.skipped)
    if reasons:
        console.print("\nSkipped:", style="bold")
    for reason in reasons:
        labels = _some(flow.call.label for flow, why in selection.skipped if why == reason)
        console.print(plain(f"  {labels}: {reason}"), soft_wrap=True)
    if admissions:
        console.print("\nThe proxy must admit:", style="bold")
    for line in as_text(admissions).splitlines():
        console.print(plain(f"  {line}"), soft_wrap=True)
    if results:
        worked = sum(result.verdict is Verdict.OK for result in results.values())
        console.print(f"\n{worked} of {len(results)} calls worked; {tally(findings)}")


def _some(names: Iterable[str]) -> str:
    return some_of(list(dict.fromkeys(names)), 4)
