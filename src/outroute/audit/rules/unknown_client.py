"""A client annotation that names no client."""

from collections.abc import Iterator

from outroute.audit.rules.rule import Rule
from outroute.audit.scene import Scene
from outroute.cluster.findings import Finding
from outroute.cluster.workloads import CLIENT_ANNOTATION
from outroute.errors import suggest
from outroute.routing.clients import CLIENTS


def _check(scene: Scene) -> Iterator[Finding]:
    for caller in scene.callers:
        workload = caller.process.workload
        if workload and (name := str(workload.annotations.get(CLIENT_ANNOTATION) or "")) and name not in CLIENTS:
            message = f"The annotation `{CLIENT_ANNOTATION}` names no known client, so the client is guessed."
            location = workload.manifest.location.at(
                *workload.template_path, "metadata", "annotations", CLIENT_ANNOTATION
            )
            yield Finding(
                RULE.slug, "warning", caller.component, message, f"Correct it: {suggest(name, CLIENTS)}", None, location
            )


RULE = Rule(
    "unknown-client",
    "A client annotation names no known client.",
    "Write one of the ids that `outroute explain URL` lists.",
    check=_check,
)
