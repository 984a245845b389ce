"""The report of `audit`: an analysis, what it covers, and the findings that the user has silenced."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property

from outroute.analysis.analyze import merged
from outroute.analysis.coverage import covered, unseen
from outroute.analysis.findings import Finding, worst_first
from outroute.analysis.fixes import Replacement
from outroute.analysis.flows import Flow
from outroute.analysis.grouping import by_cause
from outroute.analysis.model import Analysis
from outroute.analysis.rules import ALIASES, RULES
from outroute.errors import InputError, suggest
from outroute.formats.command_line import comma_list
from outroute.formats.untyped import dig
from outroute.location import Location


@dataclass(frozen=True)
class Audit:
    flows: list[Flow]
    findings: list[Finding]  # Worst first.
    # What the sources showed and what they did not, a sentence each.
    covered: list[str]
    unseen: list[str]
    silenced: list[Finding] = field(default_factory=list)
    patches: Mapping[Finding, list[Replacement]] = field(default_factory=dict)  # Only for the forms that show them.


@dataclass(frozen=True)
class Audited:
    """A report, with the analyses behind it."""

    audit: Audit
    analyses: list[Analysis]

    @cached_property
    def flows(self) -> dict[tuple[str, str], list[Flow]]:
        """By component and destination. Nodes or containers that differ give several."""
        found: dict[tuple[str, str], list[Flow]] = {}
        for flow in self.audit.flows:
            found.setdefault((flow.component, flow.call.label), []).append(flow)
        return found

    @cached_property
    def managed(self) -> set[Location]:
        """The places of the settings that outroute wrote."""
        callers = (caller for analysis in self.analyses for caller in analysis.callers)
        return {setting.origin for caller in callers for setting in caller.settings.values() if setting.is_managed}

    def routes(self, flow: tuple[str, str]) -> set[str]:
        return {each.decision.route for each in self.flows.get(flow, ())}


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


def run_audit(analysis: Analysis, ignored: Sequence[str] = (), drift: Iterable[Finding] = ()) -> Audit:
    """`ignored` holds `RULE` or `RULE:COMPONENT`."""
    silencer = Silencer(ignored, analysis)
    shown: list[Finding] = []
    silenced: list[Finding] = []
    for finding in worst_first([*analysis.findings, *merged(drift)]):
        (silenced if silencer.hides(finding) else shown).append(finding)
    shown = by_cause(shown, analysis.inventory.trees)
    return Audit(analysis.flows, shown, list(covered(analysis)), list(unseen(analysis)), silenced)


IGNORE_ANNOTATION = "outroute.dev/ignore"


class Silencer:
    """`ignored` holds `RULE` or `RULE:COMPONENT`, where the component may have `*` in it."""

    def __init__(self, ignored: Sequence[str], analysis: Analysis) -> None:
        self._patterns = [
            (ALIASES.get(name, name), part) for name, _, part in (t.partition(":") for t in comma_list([*ignored]))
        ]
        for name, _ in self._patterns:
            if name not in RULES:
                raise InputError(f"--ignore names no rule `{name}`: {suggest(name, RULES)}")
        self._annotated: set[tuple[str, str]] = set()
        for process in analysis.processes:
            workload = process.workload
            if manifest := workload.manifest if workload else process.spec:
                texts = [dig(manifest.data, "metadata", "annotations", IGNORE_ANNOTATION)]
                texts += [workload.annotations.get(IGNORE_ANNOTATION)] if workload else []
                self._annotated.update((ALIASES.get(name, name), process.component) for name in comma_list(texts))

    def hides(self, finding: Finding) -> bool:
        return (finding.rule, finding.component) in self._annotated or any(
            name == finding.rule and fnmatchcase(finding.component, pattern or "*") for name, pattern in self._patterns
        )
