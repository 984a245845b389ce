"""An audit as one HTML page that needs nothing else.

The audit travels as JSON, and the script makes only text nodes of it, so no name can become markup.
"""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING, Any

from outroute import __version__
from outroute.analysis.fixes import Replacement
from outroute.analysis.rules import RULES
from outroute.redaction import printable
from outroute.report.as_json import audit_json
from outroute.report.audit import summary

if TYPE_CHECKING:
    from outroute.analysis.audit import Audit

_MOST_CHANGES = 12  # Shown with one finding.


def audit_page(audit: "Audit") -> str:
    data = audit_json(audit)
    for shown, flow in zip(data["flows"], audit.flows, strict=True):
        shown |= {"side": flow.call.side.value, "why": flow.expectation.why}
    for shown, finding in zip(data["findings"], audit.findings, strict=True):
        shown["patch"] = [line for each in audit.patches.get(finding, [])[:_MOST_CHANGES] for line in _lines(each)]
    data["verdict"] = summary(audit.flows, audit.findings)
    data["rules"] = {f.rule: RULES[f.rule].summary for f in audit.findings if f.rule in RULES}
    style, script = _part("page.css"), _part("page.js")
    return Template(_part("page.html")).substitute(
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        version=__version__,
        data=json.dumps(_readable(data), separators=(",", ":")).replace("<", "\\u003c"),
    )


def _lines(change: Replacement) -> list[str]:
    marked = [*(f"-{line}" for line in change.old), *(f"+{line}" for line in change.new)]
    return [f"{change.file}:{change.line}", *(line.rstrip("\r\n") for line in marked)]


def _part(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="ascii")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _readable(value: Any) -> Any:
    """A right-to-left mark could make one host's name look like another's."""
    if isinstance(value, dict):
        return {key: _readable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_readable(item) for item in value]
    return printable(value) if isinstance(value, str) else value
