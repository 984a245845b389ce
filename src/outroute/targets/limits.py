"""Findings about what a platform cannot do with a grant."""

from collections.abc import Iterable

from outroute.analysis.findings import Finding, Severity
from outroute.plan.grants import Grant


def limit(grant: Grant, message: str, fix: str, *, is_error: bool = True) -> Finding:
    """Something that the policy asks and the platform cannot express."""
    severity: Severity = "error" if is_error else "warning"
    return Finding("platform-limit", severity, grant.component, message, fix, location=grant.scope.location)


def first_of_each_scope(grants: Iterable[Grant]) -> list[Grant]:
    firsts: dict[str, Grant] = {}
    for grant in grants:
        firsts.setdefault(grant.scope.name, grant)
    return list(firsts.values())


def credentials_refusals(grants: Iterable[Grant], message: str, fix: str) -> list[Finding]:
    """One for each scope that has credentials."""
    return [
        Finding("credentials-exposed", "error", g.component, message, fix, location=g.scope.location, forceable=False)
        for g in first_of_each_scope(grants)
        if g.scope.credentials
    ]


def is_barred(findings: Iterable[Finding]) -> bool:
    """Not even --force would write the result, so a target stops before it reads the password."""
    return any(not finding.forceable for finding in findings)
