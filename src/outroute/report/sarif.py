"""An audit as SARIF 2.1.0, which code scanning in GitHub, GitLab and editors shows beside the lines."""

import hashlib
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from outroute import __version__
from outroute.analysis.findings import Finding
from outroute.analysis.fixes import Replacement
from outroute.analysis.rules import RULES
from outroute.formats.prose import some_of
from outroute.location import Location, dotted
from outroute.redaction import printable
from outroute.report.as_json import Json

if TYPE_CHECKING:
    from outroute.analysis.audit import Audit

_LEVELS = {"error": "error", "warning": "warning", "info": "note"}


def audit_sarif(audit: "Audit") -> Json:
    names = list(dict.fromkeys([*RULES, *(finding.rule for finding in (*audit.findings, *audit.silenced))]))
    seen: Counter[str] = Counter()
    results = [_result(f, names, seen) | _fixes(f, audit.patches.get(f, [])) for f in audit.findings]
    results += [_result(f, names, seen) | {"suppressions": [{"kind": "external"}]} for f in audit.silenced]
    notices = [{"level": "note", "message": _message(f"Covered: {text}")} for text in audit.covered]
    notices += [{"level": "warning", "message": _message(f"Not seen: {text}")} for text in audit.unseen]
    run = {
        "tool": {"driver": {"name": "outroute", "version": __version__, "rules": [_rule(name) for name in names]}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notices}],
        "results": results,
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule(name: str) -> Json:
    if not (rule := RULES.get(name)):
        return {"id": name}
    summary = {"text": rule.summary}
    return {"id": name, "shortDescription": summary, "fullDescription": summary, "help": {"text": rule.advice}}


def _result(finding: Finding, names: list[str], seen: Counter[str]) -> Json:
    lines = [f"{some_of(finding.components)}: {finding.message}"]
    lines += [f"Seen: {quote}" for quote in finding.evidence]
    lines += [f"{label}: {text}" for label, text in (("Symptom", finding.symptom), ("Fix", finding.fix)) if text]
    # Without the line, so that a finding keeps its identity when the file around it changes.
    identity = ascii((finding.rule, finding.component, finding.destination, finding.location and finding.location.file))
    seen[identity] += 1
    return {
        "ruleId": finding.rule,
        "ruleIndex": names.index(finding.rule),
        "level": _LEVELS[finding.severity],
        "message": _message(*lines),
        "locations": [_location(finding.location, finding.component)],
        "partialFingerprints": {
            "outroute/v1": f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}:{seen[identity]}"
        },
        "properties": {"component": printable(finding.component), "destination": printable(finding.destination or "")},
    }


def _fixes(finding: Finding, replacements: list[Replacement]) -> Json:
    """None where it would have to hold a password."""
    if not replacements or any(each.is_masked for each in replacements):
        return {}
    by_file: dict[str, list[Json]] = {}
    for each in replacements:
        region = {"startLine": each.line, "startColumn": 1, "endLine": each.line + len(each.old), "endColumn": 1}
        if each.old and not each.old[-1].endswith("\n"):
            region = {"startLine": each.line, "endLine": each.line + len(each.old) - 1}
        step = {"deletedRegion": region, "insertedContent": {"text": "".join(each.new)}}
        by_file.setdefault(each.file, []).append(step)
    changes = [{"artifactLocation": {"uri": _uri(Path(file))}, "replacements": own} for file, own in by_file.items()]
    return {"fixes": [{"description": _message(str(finding.fix)), "artifactChanges": changes}]}


def _message(*lines: str) -> Json:
    """In SARIF, `[text](target)` is a link. A name from the cluster must not become one."""
    return {"text": "\n".join(printable(line).replace("](", "\\](") for line in lines)}


def _location(location: Location | None, component: str) -> Json:
    name = f"{location.subject} {dotted(location.path)}".strip() if location else ""
    place: Json = {"logicalLocations": [{"fullyQualifiedName": printable(name or component)}]}
    # Standard input and a live cluster are shown in angle brackets, and are no files.
    if location and not location.file.startswith("<"):
        region = {"region": {"startLine": line}} if (line := location.line) else {}
        place["physicalLocation"] = {"artifactLocation": {"uri": _uri(Path(location.file))}, **region}
    return place


def _uri(path: Path) -> str:
    """Relative to the current folder where it can be, since that is how a repository's files are matched."""
    if path.is_absolute() and not path.is_relative_to(Path.cwd()):
        return path.as_uri()
    return quote((path.relative_to(Path.cwd()) if path.is_absolute() else path).as_posix(), errors="surrogateescape")
