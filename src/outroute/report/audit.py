"""An audit in each of its forms. A form's code is imported only when it is asked for."""

from typing import TYPE_CHECKING

from outroute.report.as_json import audit_json, dumps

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


def print_audit(console: "Console", audit: "Audit") -> None:
    from outroute.report.audit_text import print_audit_text

    print_audit_text(console, audit)
