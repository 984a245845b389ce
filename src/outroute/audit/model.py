"""A finished audit."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from outroute.cluster.findings import Finding, worst_first
from outroute.cluster.judge import Flow


@dataclass(frozen=True)
class Audit:
    flows: list[Flow]
    findings: list[Finding]  # Worst first.
    # What the sources showed and what they did not, a sentence each.
    covered: list[str]
    unseen: list[str]
    silenced: list[Finding] = field(default_factory=list)


def joined(audits: Sequence[Audit]) -> Audit:
    """One report of clusters that were judged apart."""
    if len(audits) == 1:
        return audits[0]
    return Audit(
        sorted((flow for audit in audits for flow in audit.flows), key=lambda flow: flow.component),
        worst_first(finding for audit in audits for finding in audit.findings),
        [sentence for audit in audits for sentence in audit.covered],
        list(dict.fromkeys(sentence for audit in audits for sentence in audit.unseen)),
        [finding for audit in audits for finding in audit.silenced],
    )
