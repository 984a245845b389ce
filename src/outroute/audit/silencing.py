"""Findings that the user has chosen not to see."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from outroute.audit.rules import RULES
from outroute.audit.scene import Scene
from outroute.cluster.findings import Finding
from outroute.errors import InputError, suggest
from outroute.formats.command_line import comma_list
from outroute.formats.untyped import dig

IGNORE_ANNOTATION = "outroute.dev/ignore"


class Silencer:
    """`ignored` holds `RULE` or `RULE:COMPONENT`, where the component may have `*` in it."""

    def __init__(self, ignored: Sequence[str], scene: Scene) -> None:
        self._patterns = [text.partition(":")[::2] for text in comma_list(list(ignored))]
        for slug, _ in self._patterns:
            if slug not in RULES:
                raise InputError(f"--ignore names no rule `{slug}`: {suggest(slug, RULES)}")
        self._annotated: set[tuple[str, str]] = set()
        for process in scene.processes:
            workload = process.workload
            if manifest := workload.manifest if workload else process.spec:
                texts = [dig(manifest.data, "metadata", "annotations", IGNORE_ANNOTATION)]
                texts += [workload.annotations.get(IGNORE_ANNOTATION)] if workload else []
                self._annotated.update((slug, process.component) for slug in comma_list(texts))

    def hides(self, finding: Finding) -> bool:
        return (finding.rule, finding.component) in self._annotated or any(
            slug == finding.rule and fnmatchcase(finding.component, pattern or "*") for slug, pattern in self._patterns
        )
