"""The two webhook configurations. They fail open, except in the namespaces that the policy lists."""

import base64
import json
from hashlib import sha256
from typing import Any

from outroute.formats.untyped import text_at
from outroute.operator.core.resources import MUTATING, POD, POLICY, VALIDATING, Object, Resource
from outroute.operator.core.settings import NAME, Settings
from outroute.policy.model import OperatorOptions

MUTATE_PATH, VALIDATE_PATH = "/mutate", "/validate"
TIMEOUT_SECONDS = 2
_DIGEST = "outroute.dev/webhooks"


def webhook_configurations(settings: Settings, bundle: str, options: OperatorOptions) -> dict[Resource, Object]:
    by_name = {"key": "kubernetes.io/metadata.name"}
    closed = sorted({n for n in options.fail_closed_namespaces if options.fails_closed(n) and settings.may_touch(n)})
    skipped = sorted({settings.namespace, *options.exempt_namespaces, *closed})
    namespaces = [by_name | {"operator": "NotIn", "values": skipped}]
    if settings.reach:
        namespaces.append(by_name | {"operator": "In", "values": list(settings.reach)})
    pods = _webhook(settings, bundle, MUTATE_PATH, POD, ["CREATE"]) | {
        "namespaceSelector": {"matchExpressions": namespaces},
        # So that a sidecar which a later webhook adds gets its settings too.
        "reinvocationPolicy": "IfNeeded",
    }
    mutating = [pods]
    if closed:
        selector = {"matchExpressions": [by_name | {"operator": "In", "values": closed}]}
        mutating.append(
            pods | {"name": f"required.{pods['name']}", "failurePolicy": "Fail", "namespaceSelector": selector}
        )
    policies = _webhook(settings, bundle, VALIDATE_PATH, POLICY, ["CREATE", "UPDATE"])
    return {MUTATING: _configuration(MUTATING, mutating), VALIDATING: _configuration(VALIDATING, [policies])}


def _webhook(settings: Settings, bundle: str, path: str, resource: Resource, operations: list[str]) -> Object:
    service = {"service": {"namespace": settings.namespace, "name": NAME, "path": path, "port": 443}}
    address = {"url": settings.webhook_url + path} if settings.webhook_url else service
    rule = {"apiGroups": [resource.group], "apiVersions": [resource.version], "resources": [resource.plural]}
    return {
        "name": f"{resource.plural}.outroute.dev",
        "clientConfig": address | {"caBundle": base64.b64encode(bundle.encode()).decode()},
        "rules": [rule | {"operations": operations}],
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "failurePolicy": "Ignore",
        "timeoutSeconds": TIMEOUT_SECONDS,
    }


def _configuration(resource: Resource, webhooks: list[Object]) -> Object:
    # The digest shows when something that used to be wanted no longer is, which `is_registered` cannot see.
    digest = sha256(json.dumps(webhooks).encode()).hexdigest()[:16]
    metadata = {"name": NAME, "annotations": {_DIGEST: digest}}
    return {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata, "webhooks": webhooks}


def is_registered(wanted: Any, found: Any) -> bool:
    """Additions do not count: the API server adds defaults, and some platforms add namespaces to skip."""
    if isinstance(wanted, dict):
        return isinstance(found, dict) and all(is_registered(value, found.get(key)) for key, value in wanted.items())
    if isinstance(wanted, list):
        return isinstance(found, list) and all(any(is_registered(item, each) for each in found) for item in wanted)
    return bool(wanted == found)


def registered_bundle(configuration: Object | None) -> str:
    return base64.b64decode(text_at(configuration, "webhooks", 0, "clientConfig", "caBundle")).decode(errors="replace")
