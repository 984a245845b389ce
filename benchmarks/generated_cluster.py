"""A made-up cluster of any size, as `kubectl get ... -o json` or `-o yaml` prints it.

Ten pods share a Deployment, which has a ReplicaSet, a Service and an EndpointSlice. Each node runs two
DaemonSet pods. Every pod has the proxy variables; one Deployment in fifty lacks the service range.
"""

import json
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

REPLICAS = 10
GOOD_LIST = "localhost,127.0.0.1,.svc,.cluster.local,10.96.0.0/12,10.128.0.0/9,10.20.0.0/16"
BAD_LIST = "localhost,127.0.0.1,.svc,.cluster.local"
_TIME = "2026-01-05T09:12:44Z"
_DIGEST = "sha256:" + "9f2c41d7" * 8
_BLANK = re.compile(r"X([A-Z]+)X")

Json = dict[str, Any]


def _object(api_version: str, kind: str, name: str, *, owner: tuple[str, str] | None = None, **fields: Any) -> Json:
    metadata = {"creationTimestamp": _TIME, "name": name, "resourceVersion": "48211907", "uid": "XUIDX"}
    metadata |= fields.pop("metadata", {}) | ({} if kind == "Node" else {"namespace": "XNAMESPACEX"})
    if owner:
        reference = {"apiVersion": "apps/v1", "blockOwnerDeletion": True, "controller": True, "uid": "XUIDX"}
        metadata["ownerReferences"] = [reference | {"kind": owner[0], "name": owner[1]}]
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def _template(**labels: str) -> Json:
    probe = {"failureThreshold": 3, "periodSeconds": 10, "successThreshold": 1, "timeoutSeconds": 1}
    probe |= {"httpGet": {"path": "/healthz", "port": "http", "scheme": "HTTP"}}
    variables = {
        "HTTP_PROXY": "http://proxy.corp.example:3128",
        "HTTPS_PROXY": "http://proxy.corp.example:3128",
        "NO_PROXY": "XLISTX",
        "LOG_LEVEL": "info",
        "BACKEND_URL": "http://backend.XNAMESPACEX.svc.cluster.local:8080",
    }
    own_name = {"name": "POD_NAME", "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.name"}}}
    container = {
        "args": ["--listen=:8080", "--metrics=:9090"],
        "env": [*({"name": name, "value": value} for name, value in variables.items()), own_name],
        "image": "registry.corp.example/XNAMESPACEX/XAPPX:v1.42.7",
        "imagePullPolicy": "IfNotPresent",
        "livenessProbe": probe,
        "name": "app",
        "ports": [{"containerPort": 8080, "name": "http", "protocol": "TCP"}],
        "readinessProbe": probe,
        "resources": {"limits": {"memory": "512Mi"}, "requests": {"cpu": "100m", "memory": "256Mi"}},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
    }
    spec = {"containers": [container], "dnsPolicy": "ClusterFirst", "restartPolicy": "Always"}
    spec |= {"schedulerName": "default-scheduler", "terminationGracePeriodSeconds": 30}
    labels |= {"app.kubernetes.io/name": "XAPPX", "app.kubernetes.io/part-of": "XNAMESPACEX"}
    return {"metadata": {"annotations": {"prometheus.io/scrape": "true"}, "labels": labels}, "spec": spec}


def _pod(owner: tuple[str, str], **labels: str) -> Json:
    template = _template(**labels)
    volume = "kube-api-access-XSERIALX"
    mount = {"mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "name": volume, "readOnly": True}
    template["spec"]["containers"][0]["volumeMounts"] = [mount]
    sources = [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"items": [{"key": "ca.crt", "path": "ca.crt"}], "name": "kube-root-ca.crt"}},
        {"downwardAPI": {"items": [{"fieldRef": {"fieldPath": "metadata.namespace"}, "path": "namespace"}]}},
    ]
    toleration = {"effect": "NoExecute", "operator": "Exists", "tolerationSeconds": 300}
    template["spec"] |= {
        "enableServiceLinks": True,
        "nodeName": "XNODEX",
        "preemptionPolicy": "PreemptLowerPriority",
        "serviceAccountName": "default",
        "tolerations": [toleration | {"key": f"node.kubernetes.io/{why}"} for why in ("not-ready", "unreachable")],
        "volumes": [{"name": volume, "projected": {"defaultMode": 420, "sources": sources}}],
    }
    conditions = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")
    running = {"containerID": f"containerd://{'4be1' * 14}XSERIALX", "name": "app", "ready": True, "restartCount": 0}
    running |= {"imageID": f"registry.corp.example/XAPPX@{_DIGEST}", "state": {"running": {"startedAt": _TIME}}}
    status = {
        "conditions": [{"lastTransitionTime": _TIME, "status": "True", "type": kind} for kind in conditions],
        "containerStatuses": [running],
        "hostIP": "XHOSTX",
        "phase": "Running",
        "podIP": "XADDRESSX",
        "podIPs": [{"ip": "XADDRESSX"}],
        "qosClass": "Burstable",
        "startTime": _TIME,
    }
    return _object("v1", "Pod", f"{owner[1]}-XSERIALX", owner=owner, status=status, **template)


def _node() -> Json:
    size = {"cpu": "16", "ephemeral-storage": "203056560Ki", "memory": "65838932Ki", "pods": "110"}
    pressures = ("MemoryPressure", "DiskPressure", "PIDPressure", "Ready")
    status = {
        "addresses": [{"address": "XHOSTX", "type": "InternalIP"}, {"address": "XNODEX", "type": "Hostname"}],
        "allocatable": size,
        "capacity": size,
        "conditions": [{"lastHeartbeatTime": _TIME, "status": "False", "type": kind} for kind in pressures],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}},
        "images": [{"names": [f"registry.corp.example/app-{n}@{_DIGEST}"], "sizeBytes": 91827364} for n in range(25)],
        "nodeInfo": {"containerRuntimeVersion": "containerd://2.1.4", "kubeletVersion": "v1.34.3"},
    }
    labels = {"kubernetes.io/arch": "amd64", "kubernetes.io/hostname": "XNODEX", "kubernetes.io/os": "linux"}
    return _object("v1", "Node", "XNODEX", metadata={"labels": labels}, spec={"podCIDR": "XRANGEX"}, status=status)


def _prototypes() -> dict[str, Json]:
    """Objects with XBLANKX in them. Each is serialised once, so that a gigabyte takes seconds to write."""
    revision = {"pod-template-hash": "7d9c6b58f4"}
    replica_set = ("ReplicaSet", "XAPPX-7d9c6b58f4")
    selector = {"app.kubernetes.io/name": "XAPPX"}
    spec = {"replicas": REPLICAS, "selector": {"matchLabels": selector}, "template": _template()}
    endpoints = [
        {"addresses": [f"XNETWORKX.{n + 2}"], "conditions": {"ready": True}, "nodeName": "XNODEX"}
        for n in range(REPLICAS)
    ]
    server = _template()
    server["spec"]["containers"][0] |= {
        "name": "kube-apiserver",
        "image": "registry.k8s.io/kube-apiserver:v1.34.3",
        "args": ["--service-cluster-ip-range=10.96.0.0/12", "--kubelet-preferred-address-types=InternalIP"],
    }
    return {
        "node": _node(),
        "server": _object("v1", "Pod", "kube-apiserver-XNODEX", **server),
        "daemon set": _object("apps/v1", "DaemonSet", "XAPPX", spec={"template": _template()}),
        "daemon": _pod(("DaemonSet", "XAPPX"), **{"controller-revision-hash": "5c8f7d6b94"}),
        "deployment": _object("apps/v1", "Deployment", "XAPPX", spec=spec),
        "replica set": _object(
            "apps/v1", *replica_set, owner=("Deployment", "XAPPX"), spec=spec | {"template": _template(**revision)}
        ),
        "pod": _pod(replica_set, **revision),
        "service": _object("v1", "Service", "XAPPX", spec={"clusterIP": "XADDRESSX", "selector": selector}),
        "slice": _object(
            *("discovery.k8s.io/v1", "EndpointSlice", "XAPPX-x7k2p"),
            metadata={"labels": {"kubernetes.io/service-name": "XAPPX"}},
            endpoints=endpoints,
            ports=[{"name": "http", "port": 8080}],
        ),
    }


def _objects(pods: int, nodes: int) -> Iterator[tuple[str, dict[str, str]]]:
    """Each object, as a prototype's name and what fills its blanks."""

    def on_node(number: int) -> dict[str, str]:
        high, low = divmod(number % nodes, 250)
        return {
            "NODE": f"worker-{number % nodes}",
            "HOST": f"10.20.{high}.{low + 2}",
            "RANGE": f"10.{128 + high}.{low}.0/24",
        }

    system = {"NAMESPACE": "kube-system", "LIST": GOOD_LIST}
    yield from (("node", on_node(number)) for number in range(nodes))
    yield "server", system | on_node(0) | {"APP": "kube-apiserver", "LIST": BAD_LIST}
    yield "service", {"NAMESPACE": "default", "APP": "kubernetes", "ADDRESS": "10.96.0.1"}
    for app in ("log-shipper", "node-exporter"):
        yield "daemon set", system | {"APP": app}
        yield from (("daemon", system | on_node(n) | {"APP": app, "ADDRESS": "10.128.0.9"}) for n in range(nodes))
    for number in range((pods - 2 * nodes) // REPLICAS):
        high, low = divmod(number, 250)
        app = {"NAMESPACE": f"team-{number // 20}", "APP": f"app-{number}", "NETWORK": f"10.{128 + high}.{low}"}
        app |= on_node(number) | {"LIST": GOOD_LIST if number % 50 else BAD_LIST, "ADDRESS": f"10.97.{high}.{low}"}
        yield from ((kind, app) for kind in ("deployment", "replica set", "service", "slice"))
        for replica in range(REPLICAS):
            yield "pod", app | on_node(number * REPLICAS + replica) | {"ADDRESS": f"{app['NETWORK']}.{replica + 2}"}


def write_cluster(path: Path, pods: int, nodes: int) -> None:
    """The file's suffix picks the format."""
    is_json = path.suffix == ".json"
    parts = {}
    for name, prototype in _prototypes().items():
        text = json.dumps(prototype, indent=4, sort_keys=True)
        parts[name] = _BLANK.split(textwrap.indent(text, " " * 8) if is_json else yaml.safe_dump([json.loads(text)]))
    with path.open("w") as file:
        file.write('{\n    "apiVersion": "v1",\n    "items": [\n' if is_json else "apiVersion: v1\nitems:\n")
        for serial, (name, blanks) in enumerate(_objects(pods, nodes)):
            blanks = blanks | {"SERIAL": f"{serial:06x}", "UID": f"5e0c77aa-31f2-4b6d-9a10-{serial:012x}"}
            pieces = parts[name].copy()
            pieces[1::2] = [blanks[blank] for blank in pieces[1::2]]
            file.write(",\n" * (is_json and serial > 0) + "".join(pieces))
        file.write('\n    ],\n    "kind": "List"\n}\n' if is_json else "kind: List\n")
