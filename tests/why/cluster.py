"""A small running cluster, as `kubectl get -o yaml` shows it."""

from tests.support import PROXY

NODE, POD = "10.0.0.10", "10.244.1.7"
STARTED, LATER = "2026-01-01T00:00:00Z", 1767229200  # An hour after it.
ENV = [{"name": "HTTPS_PROXY", "value": PROXY}, {"name": "NO_PROXY", "value": "10.96.0.1,.corp.example"}]


def thing(kind, name, namespace="shop", **fields):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": namespace}, **fields}


def pod(owner, address, env=ENV, host_network=False, **status):
    containers = [{"name": "app", "image": "app", "env": env}, {"name": "metrics", "image": "metrics"}]
    made = thing("Pod", f"{owner}-5d8f7-x2x", spec={"containers": containers, "hostNetwork": host_network})
    made["metadata"] |= {
        "labels": {"app": owner, "pod-template-hash": "5d8f7"},
        "annotations": {"outroute.dev/client": "go"},
        "ownerReferences": [{"kind": "ReplicaSet", "name": f"{owner}-5d8f7", "controller": True}],
    }
    return made | {"status": {"phase": "Running", "podIP": address, "startTime": STARTED, **status}}


def cluster(*more):
    node = thing("Node", "cp1", "", spec={"podCIDR": "10.244.1.0/24"})
    node["status"] = {"addresses": [{"type": "InternalIP", "address": NODE}]}
    api = thing("Service", "kubernetes", "default", spec={"clusterIP": "10.96.0.1"})
    return [node, api, pod("billing", POD), *more]


def squid(target, result="TCP_TUNNEL/200", client=POD, time=LATER, method="CONNECT"):
    return f"{time}.120     12 {client} {result} 583 {method} {target} - HIER_DIRECT/192.0.2.1 -\n"
