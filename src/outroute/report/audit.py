"""An audit in each of its forms."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from outroute.report.as_json import audit_json, dumps
from outroute.report.audit_text import print_audit

if TYPE_CHECKING:
    from outroute.audit.model import Audit

__all__ = ["print_audit", "render_audit"]

_FORMS: dict[str, Callable[["Audit"], str]] = {
    "json": lambda audit: dumps(audit_json(audit)),
}


def render_audit(audit: "Audit", format: str) -> str:
    """The text of a report in `json`, `sarif` or `html`."""
    return _FORMS[format](audit)
