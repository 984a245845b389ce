"""A static pod whose proxy settings refer to the API."""

from collections.abc import Iterator

from outroute.audit.rules.rule import Rule
from outroute.audit.scene import Scene
from outroute.cluster.components import Form
from outroute.cluster.findings import Finding
from outroute.cluster.process import Setting


def _is_reference(setting: Setting) -> bool:
    return setting.value is None and setting.syntax == "pod" and not setting.pod_field


def _check(scene: Scene) -> Iterator[Finding]:
    for caller in scene.callers:
        unread = [(name, s) for name, s in caller.settings.items() if _is_reference(s)]
        if caller.process.form is Form.STATIC_POD and unread:
            name, setting = unread[0]
            message = f"{name} refers to a Secret or ConfigMap, which a static pod cannot use."
            fix = "Write the value itself, and keep a login in a relay."
            symptom = "the pod never starts, or has no mirror pod"
            yield Finding(RULE.slug, "warning", caller.component, message, fix, None, setting.origin, symptom)


RULE = Rule(
    "static-pod-reference",
    "A static pod takes a proxy setting from a Secret or ConfigMap.",
    "Write the value itself, and keep a login in a relay.",
    check=_check,
)
