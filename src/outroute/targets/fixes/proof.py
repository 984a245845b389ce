"""Find the fixes that work: make them in memory, audit the result, and take back those that fail or do harm."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from outroute.analysis.audit import Audited
from outroute.analysis.findings import Finding
from outroute.analysis.fixes import AddToPolicy, FileEdit, Fix, RemoveSettings, SetValue
from outroute.redaction import MASK
from outroute.targets.fixes import Files, Texts, make_edits

# A fix may uncover a second fault, as a drop-in that is read at last uncovers the gaps in its list.
_MOST_ROUNDS = 8
# Every change to a running daemon's files gives this one, until the restart that is asked for.
_AWAITS_RESTART = "not-restarted"

FindingKey = tuple[str, str, str]


def key_of(finding: Finding) -> FindingKey:
    return finding.rule, finding.component, finding.message


class Workspace(Files, Protocol):
    def audit(self, texts: Texts) -> Audited:
        """Read the sources again, with these texts in the place of their files."""


@dataclass(frozen=True)
class Proved:
    before: Audited
    after: Audited
    texts: Texts = field(default_factory=dict, repr=False)
    fixed: list[Finding] = field(default_factory=list)  # With those that an earlier fix uncovered.
    left: list[tuple[Finding, str]] = field(default_factory=list)  # Each with the reason.


def prove_fixes(before: Audited, workspace: Workspace, why_read_only: Callable[[str], str]) -> Proved:
    """`why_read_only` takes a location's file, and gives "" if it may be changed."""
    state = Proved(before, before)
    while True:
        search = _Search(workspace, why_read_only)
        start, state = state, search.best_from(state)
        # What was refused beside other fixes may work now. A second run would find that, so this one must.
        if state.texts == start.texts or not search.has_taken_back:
            left = [(finding, search.why_left(finding, state.after)) for finding in state.after.audit.findings]
            texts = {key: text for key, text in state.texts.items() if text != workspace.read(key)}
            return Proved(before, state.after, texts, state.fixed, left)


class _Search:
    def __init__(self, workspace: Workspace, why_read_only: Callable[[str], str]) -> None:
        self._workspace, self._why_read_only = workspace, why_read_only
        self._refused: dict[FindingKey, str] = {}
        self.has_taken_back = False

    def best_from(self, start: Proved) -> Proved:
        while True:
            state, failed = self._all_rounds(start)
            failed = failed or self._failures(start, state)
            if not failed:
                return state
            self._refused |= failed
            self.has_taken_back = True

    def why_left(self, finding: Finding, audited: Audited) -> str:
        """Empty if its fix is to be tried."""
        fix = finding.fix
        if not isinstance(fix, Fix) or not (edits := _file_edits(finding)):
            return "the fix takes a decision or a command, and no mere edit"
        if fix.caution:
            return fix.caution
        if any(isinstance(edit, SetValue) and f":{MASK}@" in edit.value for edit in edits):
            return "the fix needs the proxy's credentials, which outroute does not copy"
        if any(edit.location in audited.managed for edit in edits):
            return "outroute wrote that setting, so the change belongs in its policy"
        reasons = [self._why_read_only(edit.location.file) for edit in edits]
        return reasons[0] if all(reasons) else self._refused.get(key_of(finding), "")

    def _all_rounds(self, state: Proved) -> tuple[Proved, dict[FindingKey, str]]:
        """Make fixes until none is left. Stops early, with the reasons, if some do not end their findings."""
        rounds = 0
        while due := [f for f in state.after.audit.findings if not self.why_left(f, state.after)]:
            if rounds == _MOST_ROUNDS:
                return state, {key_of(f): "the fixes undo each other" for f in state.fixed[-len(due) :] + due}
            edits: dict[FindingKey, list[FileEdit]] = {key_of(finding): [] for finding in due}
            for finding in due:
                edits[key_of(finding)] += (e for e in _file_edits(finding) if not self._why_read_only(e.location.file))
            texts, failures = make_edits((e for own in edits.values() for e in own), self._workspace, state.texts)
            if failures:
                self._refused |= {key: failures[e] for key, own in edits.items() for e in own if e in failures}
                continue
            after = self._workspace.audit(texts)
            if staying := edits.keys() & map(key_of, after.audit.findings):
                return state, dict.fromkeys(staying, "the finding stays once the fix is made")
            state, rounds = Proved(state.before, after, texts, state.fixed + due), rounds + 1
        return state, {}

    def _failures(self, start: Proved, end: Proved) -> dict[FindingKey, str]:
        made, before, after = end.fixed[len(start.fixed) :], start.after, end.after
        failed = {
            key_of(finding): "the calls go the same way once the fix is made"
            for finding in made
            if finding.affects and all(_is_still_wrong(flow, before, after) for flow in finding.affects)
        }
        # A finding would also end if its object could no longer be read.
        judged = {component for component, _ in after.flows}
        failed |= {
            key_of(finding): "the program can no longer be judged once the fix is made"
            for finding in made
            if finding.affects and finding.component not in judged
            if not any(isinstance(edit, RemoveSettings) for edit in _file_edits(finding))
        }
        latest = {component: finding for finding in made for component in finding.components}
        for component, harm in _harm(before, after) if made and not failed else ():
            # One at a time, the mildest first, so that a good fix does not fall with a bad one.
            culprit = latest.get(component) or _sharing_a_file(component, made, after)
            failed.setdefault(key_of(culprit), f"with the fix made, {harm}")
        return failed


def _file_edits(finding: Finding) -> list[FileEdit]:
    edits = finding.fix.edits if isinstance(finding.fix, Fix) else ()
    return [edit for edit in edits if not isinstance(edit, AddToPolicy)]


def _is_still_wrong(flow: tuple[str, str], before: Audited, after: Audited) -> bool:
    has_fault = any(each.fault for each in after.flows.get(flow, ()))
    return has_fault and len(before.routes(flow)) == 1 and before.routes(flow) == after.routes(flow)


def _harm(before: Audited, after: Audited) -> Iterator[tuple[str, str]]:
    """Each component that is worse off, and how."""
    known = set(_errors(before.audit.findings))
    for rule, component in _errors(after.audit.findings):
        if (rule, component) not in known:
            yield component, f"{component} would have the error {rule}"
    for (component, label), flows in after.flows.items():
        earlier = before.flows.get((component, label), [])
        if not earlier or any(flow.fault or flow.decision.route == "unknown" for flow in earlier):
            continue
        was_needed = all(flow.decision.route == flow.expectation.route for flow in earlier)
        for flow in flows:
            route = flow.decision.route
            is_lost = was_needed and not (route == "unknown" and flow.call.is_example)
            if route not in before.routes((component, label)) and (flow.fault or is_lost):
                yield component, f"the call of {component} to {label} would no longer go the right way"


def _errors(findings: Collection[Finding]) -> Iterator[tuple[str, str]]:
    for finding in findings:
        if finding.severity == "error" and finding.rule != _AWAITS_RESTART:
            yield from ((finding.rule, component) for component in finding.components)


def _sharing_a_file(component: str, made: list[Finding], after: Audited) -> Finding:
    """The fix that most likely harmed a component that it was not for."""
    callers = (c for analysis in after.analyses for c in analysis.callers if c.component == component)
    places = {(s.origin.file, s.origin.subject) for caller in callers for s in caller.settings.values()}
    sharing = (f for f in reversed(made) for e in _file_edits(f) if (e.location.file, e.location.subject) in places)
    return next(sharing, made[-1])
