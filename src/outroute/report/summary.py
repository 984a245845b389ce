"""The one sentence that sums up an audit, in every form of its report."""

from collections.abc import Sequence

from outroute.analysis.findings import Finding
from outroute.analysis.flows import Flow
from outroute.formats.prose import counted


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
