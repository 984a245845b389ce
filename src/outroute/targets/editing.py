"""What an editor of manifests takes and gives. `inject` and the operator run the same editors."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from outroute.analysis.findings import Finding
from outroute.cluster.manifest import Manifest
from outroute.plan.model import Plan
from outroute.targets.output import Materials

Object = dict[str, Any]


@dataclass
class Edit:
    """The change to one object. The editor leaves the manifest that it was given as it is."""

    changed: Object | None = None  # The whole object as it should be; None if nothing changes.
    # Objects that it needs beside it. They replace any of the same kind, namespace and name in the stream.
    added: list[Object] = field(default_factory=list)
    # Secrets that hold the password, and so are never printed. Called only if they are to be written.
    secrets: list[Callable[[], Object]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The plan's refusals for the grants that this edit carries out, and the editor's own findings.
    findings: list[Finding] = field(default_factory=list)
    # Objects that an earlier run added and that are no longer wanted, by kind, namespace and name.
    dropped: list[tuple[str, str, str]] = field(default_factory=list)


Editor = Callable[[Manifest, Plan, Materials], Edit]
