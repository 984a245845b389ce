"""An audit in each of its forms, and the sentence that sums it up. A form's code is imported only when asked for."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from outroute.analysis.findings import Finding
from outroute.analysis.flows import Flow
from outroute.formats.prose import counted
from outroute.report.as_json import audit_json, dumps


def summary(flows: Sequence[Flow], findings: Sequence[Finding]) -> str:
    """One sentence on the whole. Seeing nothing must never read as health."""
    severities = {finding.severity for finding in findings}
    if "error" in severities:
        wrong = sum(flow.fault == "error" for flow in flows)
        return f"{counted(wrong, 'call')} will fail." if wrong else "Some settings are broken."
    if "warning" in severities:
        return "No call is known to fail, but see the warnings."
    if all(flow.decision.route == "unknown" for flow in flows):
        return "No call could be judged, so this says nothing about the cluster's health."
    return "No fault found in what was covered."


if TYPE_CHECKING:
    from rich.console import Console

    from outroute.analysis.audit import Audit


def render_audit(audit: "Audit", format: str) -> str:
    """The text of a report in `json`, `sarif` or `html`."""
    if format == "sarif":
        from outroute.report.sarif import audit_sarif

        return dumps(audit_sarif(audit))
    if format == "html":
        from outroute.report.page import audit_page

        return audit_page(audit)
    return dumps(audit_json(audit))


def print_audit(console: "Console", audit: "Audit", *, all_calls: bool = False) -> None:
    from outroute.report.audit_text import print_audit_text

    print_audit_text(console, audit, all_calls=all_calls)
