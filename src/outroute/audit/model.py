"""A finished audit."""

from dataclasses import dataclass, field

from outroute.cluster.findings import Finding
from outroute.cluster.judge import Flow


@dataclass(frozen=True)
class Audit:
    flows: list[Flow]
    findings: list[Finding]  # Worst first.
    # What the sources showed and what they did not, a sentence each.
    covered: list[str]
    unseen: list[str]
    silenced: list[Finding] = field(default_factory=list)
