"""Cut each watched object down to what the engine reads.

That bounds memory, and it means that a change to anything else, such as a Node's heartbeat, starts no work.
"""

import json
import re
import sys
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from outroute.cluster.cloud.search import CONFIG_NAMES
from outroute.cluster.manifest import Manifest
from outroute.cluster.workloads import Workload, workload_of
from outroute.formats.untyped import dig, list_at, mapping_at, text_at, without
from outroute.location import Location
from outroute.operator.core.resources import CONFIG_MAP, NAMESPACE, NODE, POD, SECRET, Key, Object, Query
from outroute.operator.core.settings import NAME, TLS_SECRET

MIRROR_ANNOTATION = "kubernetes.io/config.mirror"
_READ_VARIABLE = re.compile("proxy|java|cert|ssl|ca_bundle", re.IGNORECASE)
_CREDENTIALS_KEYS = ("username", "password", "principal", "keytab")


def manifest_of(data: Object) -> Manifest:
    return Manifest(data, Location(str(Key.of(data))))


@dataclass(frozen=True, order=True)
class PodShape:
    """A pod without what sets it apart from its siblings, so that one copy stands for all of them."""

    text: str
    namespace: str
    is_component: bool

    def workload(self) -> Workload:
        return Workload(manifest_of(json.loads(self.text)), ())


_shapes: WeakValueDictionary[str, PodShape] = WeakValueDictionary()


def slim(query: Query, data: Object) -> Any:
    """None for an object that is of no interest."""
    resource = query.resource
    if resource in (POD, NAMESPACE) and dig(data, "metadata", "deletionTimestamp"):
        return None
    if resource == POD:
        return _pod(data)
    if resource == NAMESPACE:
        return _identity(data)
    if resource.kind == "Service":
        ports = [_only(port, "port") for port in list_at(data, "spec", "ports")]
        return _identity(data) | {
            "spec": _only(data.get("spec"), "clusterIP", "clusterIPs", "externalName") | {"ports": ports}
        }
    if resource == NODE:
        return _node(data)
    if resource in (SECRET, CONFIG_MAP):
        return _whole(data) if query.name or query.labels or _holds_something_read(data) else None
    if resource.kind.endswith("WebhookConfiguration") and Key.of(data).name != NAME:
        hooks = [
            hook | {"clientConfig": without(hook["clientConfig"], "caBundle")} for hook in list_at(data, "webhooks")
        ]
        return _identity(data) | {"webhooks": [_only(hook, "name", "clientConfig") for hook in hooks]}
    if resource.kind == "APIService":
        return dig(data, "spec", "service") and _identity(data) | {"spec": _only(data["spec"], "service")}
    if resource.kind == "LimitRange":
        return _identity(data) | _only(data, "spec")
    if resource.group.endswith("cluster.x-k8s.io"):
        return _identity(data, "uid", "labels", "annotations") | _only(data, "spec")
    return _whole(data)


def _only(data: Any, *keys: str) -> Object:
    return {key: data[key] for key in keys if key in mapping_at(data)}


def _identity(data: Object, *more: str) -> Object:
    return _only(data, "apiVersion", "kind") | {"metadata": _only(data["metadata"], "namespace", "name", *more)}


def _whole(data: Object) -> Object:
    # Every namespace has a copy of the same CA bundle.
    parts = filter(data.get, ("data", "binaryData"))
    shared = {part: {key: sys.intern(text) for key, text in data[part].items()} for part in parts}
    return data | shared | {"metadata": without(data["metadata"], "managedFields")}


def _holds_something_read(data: Object) -> bool:
    has_key = any(key in (*_CREDENTIALS_KEYS, *CONFIG_NAMES) for key in mapping_at(data, "data"))
    return has_key or Key.of(data).name in (TLS_SECRET, "cloud-provider-config")


def _node(data: Object) -> Object:
    status = mapping_at(data, "status")
    addresses = [{"type": sys.intern(a["type"]), "address": a["address"]} for a in list_at(status, "addresses")]
    versions = _only(status.get("nodeInfo"), "kubeletVersion", "containerRuntimeVersion")
    region = _only(dig(data, "metadata", "labels"), "topology.kubernetes.io/region")
    port = dig(status, "daemonEndpoints", "kubeletEndpoint", "Port")
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": data["metadata"]["name"]} | ({"labels": region} if region else {}),
        "spec": _only(data.get("spec"), "podCIDRs", "providerID"),
        "status": {"addresses": addresses, "nodeInfo": {key: sys.intern(text) for key, text in versions.items()}}
        | (_only(status, "daemonEndpoints") if port not in (0, 10250) else {}),
    }


def _pod(data: Object) -> PodShape | None:
    workload = workload_of(manifest_of(data))
    if workload is None:
        return None
    component, metadata = workload.component, data["metadata"]
    annotations = {key: text for key, text in workload.annotations.items() if key.startswith("outroute.dev/")}
    if MIRROR_ANNOTATION in workload.annotations:
        if component is None:
            return None
        names: Object = {"name": component.name}
        annotations = {MIRROR_ANNOTATION: ""}
    else:
        owners = [
            _only(owner, "apiVersion", "kind", "name", "controller") for owner in list_at(metadata, "ownerReferences")
        ]
        is_generated = "generateName" in metadata and owners
        names = _only(metadata, "generateName" if is_generated else "name") | {"ownerReferences": owners}
    spec = _only(workload.spec, "automountServiceAccountToken", "hostNetwork", "dnsPolicy", "os", "nodeSelector")
    spec["volumes"] = _volumes(workload.spec, "volumes", component is not None)
    for group in ("initContainers", "containers"):
        spec[group] = [_container(container, component is not None) for container in list_at(workload.spec, group)]
    metadata = names | _only(metadata, "namespace", "labels") | {"annotations": annotations}
    text = json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}, separators=(",", ":"))
    return _shapes.setdefault(text, PodShape(text, workload.manifest.namespace, component is not None))


def _container(container: Object, is_component: bool) -> Object:
    """A component's flags and variables are facts about the cluster; another pod's are its own business."""
    kept = _only(container, "name", "image", "ports", "restartPolicy", *(("command", "args") if is_component else ()))
    env = [item for item in list_at(container, "env") if is_component or _READ_VARIABLE.search(item["name"])]
    return kept | {"env": env, "volumeMounts": _volumes(container, "volumeMounts", is_component)}


def _volumes(holder: Object, key: str, is_component: bool) -> list[Object]:
    return [
        item
        for item in list_at(holder, key)
        # The token's volume has a random name.
        if (name := text_at(item, "name")).startswith("outroute-")
        or (is_component and not name.startswith("kube-api-access-"))
    ]
