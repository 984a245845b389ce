"""One cause, one finding: join what the rules found on each process by the setting at fault."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from outroute.analysis.findings import Finding, worst_first
from outroute.analysis.fixes import Fix, FixEdit, RemoveSettings, ReplaceValue, SetValue, combined
from outroute.analysis.variables import JAVA_LIST
from outroute.cluster.tree import Tree
from outroute.formats.prose import counted, listed, some_of
from outroute.location import Location

_LEAK, _EXPOSED = "inherited-proxy", "credentials-exposed"
# Their messages differ only in the destination.
_ROUTE_RULES = ("inside-call-proxied", "client-dependent")
_MOST_DESTINATIONS = 6
_MOST_MESSAGES = 3


def by_cause(findings: Sequence[Finding], trees: Sequence[Tree]) -> list[Finding]:
    """The findings that do most harm come first, and no two fixes give one setting different values."""
    roots = {tree.locate("/").file.rstrip("/") for tree in trees}
    of_leaks, rest = _leaks(findings)
    groups: dict[Hashable, list[Finding]] = {}
    for finding in rest:
        groups.setdefault(_cause(finding, roots), []).append(finding)
    joined = [*of_leaks, *(_joined(_by_harm(group)) for group in groups.values())]
    return _by_harm(_reconciled(joined))


def _by_harm(findings: Sequence[Finding]) -> list[Finding]:
    return worst_first(sorted(findings, key=lambda finding: -len(finding.affects))) if findings[1:] else [*findings]


def _cause(finding: Finding, roots: set[str]) -> Hashable:
    """Calls that fail stay apart from those that only may, so that an error never names one of these."""
    edit = finding.fix.edits[0] if isinstance(finding.fix, Fix) and finding.fix.edits else None
    if isinstance(edit, SetValue):
        name = "" if edit.syntax in ("config-map", "secret") else edit.names[0].lower()
        return finding.rule, finding.severity, _on_any_node(edit.location, roots), name
    place = finding.location and _on_any_node(finding.location, roots)
    return finding.rule, finding.severity, place or finding.component, finding.message, str(finding.fix)


def _on_any_node(location: Location, roots: set[str]) -> Hashable:
    file = location.file
    cuts = (index for index, letter in enumerate(file) if letter == "/" and file[:index] in roots)
    return file[max(cuts, default=0) :], location.subject, location.path


def _joined(group: Sequence[Finding], fix: Fix | str | None = None, opening: str = "") -> Finding:
    """The first finding speaks for all."""
    first = group[0]
    if len(group) == 1 and not (fix or opening):
        return first
    others = tuple(dict.fromkeys(name for each in group for name in each.components if name != first.component))
    affects = tuple(dict.fromkeys(flow for finding in group for flow in finding.affects))
    sentences = [opening, *_messages(group)]
    if others:
        sentences.append(f"The same holds for {some_of(others)}.")
    return replace(
        first,
        message=" ".join(filter(None, sentences)),
        fix=fix or _one_fix(group),
        affects=affects,
        others=others,
        evidence=tuple(dict.fromkeys(quote for finding in group for quote in finding.evidence))[:_MOST_DESTINATIONS],
    )


def _one_fix(group: Sequence[Finding]) -> Fix | str | None:
    fix = combined([finding.fix for finding in group])
    # Each of these names the entries for its own calls alone.
    openings = {finding.fix.before for finding in group if isinstance(finding.fix, Fix)}
    is_partial = len(openings) > 1 and any(finding.rule in _ROUTE_RULES for finding in group)
    if isinstance(fix, Fix) and is_partial:
        guess = " Check the ranges that were guessed." if any(", if that is" in text for text in openings) else ""
        return replace(fix, before=f"Add the entries that the list lacks.{guess}")
    return fix


def _messages(group: Sequence[Finding]) -> Iterator[str]:
    first, *rest = group
    distinct = {f.destination or f.message: f.message for f in reversed(group) if f.rule not in _ROUTE_RULES}
    messages = list(dict.fromkeys([first.message, *reversed(distinct.values())]))
    yield from messages[:_MOST_MESSAGES]
    if len(messages) > _MOST_MESSAGES:
        yield f"It has {counted(len(messages) - _MOST_MESSAGES, 'more such fault')}."
    said = " ".join(messages[:_MOST_MESSAGES])
    # One of each kind first, since a kind may have hundreds.
    labels = [f.destination for f in rest if f.destination] + [label for f in rest for _, label in f.affects]
    if labels := [label for label in dict.fromkeys(labels) if label not in said]:
        more = [f"{len(labels) - _MOST_DESTINATIONS:,} more"] if len(labels) > _MOST_DESTINATIONS else []
        yield f"It also misroutes the calls to {listed(labels[:_MOST_DESTINATIONS] + more)}."


def _is_removal(finding: Finding) -> bool:
    return isinstance(finding.fix, Fix) and isinstance(finding.fix.edits[0], RemoveSettings)


def _leaks(findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
    """An installer copies one set of variables into several components. Returns its findings, and the others."""
    leaks: dict[tuple[str, bool], list[Finding]] = {}
    leak_of: dict[str, tuple[str, bool]] = {}
    for finding in (finding for finding in findings if finding.rule == _LEAK):
        key = (finding.message.partition(" The same fault")[0], _is_removal(finding))
        leaks.setdefault(key, []).append(finding)
        leak_of.setdefault(finding.component, key)
    effects: dict[tuple[str, bool], list[Finding]] = {key: [] for key in leaks}
    rest: list[Finding] = []
    for finding in findings:
        is_effect = finding.rule == _EXPOSED or isinstance(finding.fix, Fix)
        if finding.rule != _LEAK:
            (effects[leak_of[finding.component]] if is_effect and finding.component in leak_of else rest).append(
                finding
            )
    return [each for key in leaks for each in _of_leak(leaks[key], effects[key], key[0])], rest


def _of_leak(leaks: list[Finding], effects: list[Finding], cause: str) -> Iterator[Finding]:
    exposed = [finding for finding in effects if finding.rule == _EXPOSED]
    faults = _by_harm([finding for finding in effects if finding.rule != _EXPOSED])
    removal = combined([leak.fix for leak in leaks]) if _is_removal(leaks[0]) else None
    # The component with the most to lose speaks for all.
    harm = {leak.component: sum(len(f.affects) for f in faults if f.component == leak.component) for leak in leaks}
    faults = worst_first(sorted(faults, key=lambda finding: -harm[finding.component]))
    if not faults:
        yield _joined([replace(leak, message=cause) for leak in leaks] if leaks[1:] else leaks)
    else:
        whole = _joined(faults, removal, cause if removal else "")
        others = tuple(name for name in harm if name != whole.component)
        if removal:
            at = next(leak.location for leak in leaks if leak.component == whole.component)
            yield replace(whole, rule=_LEAK, others=others, location=at)
        else:
            yield replace(whole, message=f"{whole.message} {cause}", others=others)
    if exposed:
        exposed.sort(key=lambda finding: -harm[finding.component])
        fix = replace(removal, after="Then change the password.") if isinstance(removal, Fix) else exposed[0].fix
        yield _joined([replace(finding, message=exposed[0].message) for finding in exposed], fix)


def _reconciled(findings: list[Finding]) -> list[Finding]:
    """Where several edits change one list, each gives the list with all their changes."""
    rivals: dict[Hashable, dict[str, SetValue]] = {}
    for edit in (edit for finding in findings if isinstance(finding.fix, Fix) for edit in finding.fix.edits):
        if isinstance(edit, SetValue):
            rivals.setdefault(_setting(edit), {}).setdefault(edit.value, edit)
    agreed = {setting: _agreed(list(edits.values())) for setting, edits in rivals.items() if len(edits) > 1}

    def settled(edit: FixEdit) -> FixEdit:
        return replace(edit, value=agreed.get(_setting(edit), edit.value)) if isinstance(edit, SetValue) else edit

    return [
        replace(f, fix=replace(f.fix, edits=tuple(dict.fromkeys(map(settled, f.fix.edits)))))
        if agreed and isinstance(f.fix, Fix)
        else f
        for f in findings
    ]


def _setting(edit: SetValue) -> Hashable:
    at = edit.location
    # New variables go beside any of the others, so only their container or file tells them apart.
    path = at.path if isinstance(edit, ReplaceValue) else at.path[:-1]
    return isinstance(edit, ReplaceValue), at.file, at.subject, at.path if edit.verb == "Add" else path, edit.names[0]


def _agreed(edits: list[SetValue]) -> str:
    first = edits[0]
    name = first.names[0].lower()
    if not (name.endswith(("no_proxy", "no-proxy", "noproxy", "excludes")) or first.names[0] == JAVA_LIST):
        return first.value
    is_spaced = all(" " in edit.value and "," not in edit.value for edit in edits)
    separator = "|" if first.names[0] == JAVA_LIST else " " if is_spaced else ","
    old = [word.strip() for word in first.old.split(separator)] if isinstance(first, ReplaceValue) else []
    lists = [edit.value.split(separator) for edit in edits]
    dropped = set(old) - set(old).intersection(*lists)
    return separator.join(dict.fromkeys(word for words in lists for word in words if word and word not in dropped))
