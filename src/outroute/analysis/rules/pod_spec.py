"""Mistakes in a pod's spec."""

from collections.abc import Iterator

from outroute.analysis.findings import Finding
from outroute.analysis.model import Analysis
from outroute.cluster.process import Setting
from outroute.cluster.workloads import CLIENT_ANNOTATION
from outroute.errors import suggest
from outroute.programs.model import Form
from outroute.routing.clients import CLIENTS


def _is_reference(setting: Setting) -> bool:
    return setting.value is None and setting.syntax == "pod" and not setting.pod_field


def static_pod_reference(analysis: Analysis) -> Iterator[Finding]:
    for caller in analysis.callers:
        unread = [(name, s) for name, s in caller.settings.items() if _is_reference(s)]
        if caller.process.form is Form.STATIC_POD and unread:
            name, setting = unread[0]
            message = f"{name} refers to a Secret or ConfigMap, which a static pod cannot use."
            fix = "Write the value itself, and keep a login in a relay."
            symptom = "the pod never starts, or has no mirror pod"
            yield Finding(
                "static-pod-reference", "warning", caller.component, message, fix, None, setting.origin, symptom
            )


def unknown_client(analysis: Analysis) -> Iterator[Finding]:
    for caller in analysis.callers:
        workload = caller.process.workload
        if workload and (name := str(workload.annotations.get(CLIENT_ANNOTATION) or "")) and name not in CLIENTS:
            message = f"The annotation `{CLIENT_ANNOTATION}` names no known client, so the client is guessed."
            location = workload.manifest.location.at(
                *workload.template_path, "metadata", "annotations", CLIENT_ANNOTATION
            )
            yield Finding(
                "unknown-client",
                "warning",
                caller.component,
                message,
                f"Correct it: {suggest(name, CLIENTS)}",
                None,
                location,
            )
