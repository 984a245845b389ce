"""What `audit --fix` did, and which part of a patch belongs to which finding."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from outroute.analysis.audit import Audit
from outroute.analysis.findings import Finding
from outroute.analysis.fixes import AddToPolicy, Fix, MoveFile, Replacement
from outroute.formats.prose import counted, some_of
from outroute.redaction import mask_text, printable
from outroute.report.as_json import Json, finding_json
from outroute.report.audit import summary
from outroute.report.patch import FilePatch


@dataclass(frozen=True)
class Fixed:
    findings: list[Finding]
    left: list[tuple[Finding, str]]  # Each with the reason.
    files: list[str]
    steps: list[str]  # What puts the changes into effect.
    restarted: list[str]
    can_roll_back: bool

    def as_json(self) -> Json:
        return {
            "fixed": [finding_json(finding) for finding in self.findings],
            "notFixed": [finding_json(finding) | {"reason": mask_text(reason)} for finding, reason in self.left],
            "changedFiles": self.files,
            "toRestart": [mask_text(step) for step in self.steps],
            "restarted": self.restarted,
        }

    def lines(self, audit: Audit) -> Iterator[str]:
        """The report in text. `audit` is that of the result."""
        return map(printable, self._lines(audit))

    def _lines(self, audit: Audit) -> Iterator[str]:
        done = f"Fixed {counted(len(self.findings), 'finding')} in {counted(len(self.files), 'file')}"
        yield f"{done if self.files else 'No file was changed'}; {counted(len(self.left), 'finding')} left."
        yield f"{'Once that is in effect: ' if self.files else ''}{summary(audit.flows, audit.findings)}"
        for finding in self.findings:
            yield from ("", f"fixed {_title(finding)}", f"  {finding.message}", f"  {finding.fix}")
        for finding, reason in self.left:
            yield from ("", f"left {_title(finding)}", f"  {finding.message}", f"  not fixed: {reason}.")
            yield from (
                f"  {label}: {text}" for label, text in (("at", finding.location), ("fix", finding.fix)) if text
            )
        sections = {"Not seen": audit.unseen, "Changed": self.files, "Restarted": self.restarted}
        sections["To put the changes into effect"] = self.steps
        for title, items in sections.items():
            yield from ("", title, *(f"  {item}" for item in items)) if items else ()
        if self.can_roll_back:
            yield from ("", "`outroute rollback` undoes this.")


def _title(finding: Finding) -> str:
    return f"{finding.severity} {some_of(finding.components)} [{finding.rule}]"


def patches_by_finding(
    fixed: Sequence[Finding], patches: Mapping[str, FilePatch], key_of: Callable[[str], str]
) -> dict[Finding, list[Replacement]]:
    """A changed line belongs to the findings whose edits stand nearest to it."""
    owners: dict[str, dict[int, list[Finding]]] = {}
    for finding in fixed:
        for edit in finding.fix.edits if isinstance(finding.fix, Fix) else ():
            if not isinstance(edit, AddToPolicy | MoveFile):
                at = edit.location
                owners.setdefault(key_of(at.file), {}).setdefault(at.line or 1, []).append(finding)
    result: dict[Finding, list[Replacement]] = {}
    for key, by_line in owners.items():
        lines, patch = sorted(by_line), patches.get(key)
        for hunk in patch.hunks if patch else ():
            assert patch is not None
            index = bisect_right(lines, hunk.start + 1)
            inside = lines[index : bisect_right(lines, hunk.end)]
            old = patch.lines[hunk.start : hunk.end]
            shown = tuple(map(patch.shown, hunk.new))
            change = Replacement(key, hunk.start + 1, tuple(map(patch.shown, old)), shown, shown != tuple(hunk.new))
            # A variable's value stands on the line after its name, and a new variable after the old ones.
            nearest = [lines[max(index - 1, 0)]] if not inside or lines[index - 1] >= hunk.start else []
            for finding in dict.fromkeys(each for line in nearest + inside for each in by_line[line]):
                result.setdefault(finding, []).append(change)
    return result
