"""How the cost grows with distinct workloads, Services, nodes, entries and scopes, at one and ten times a size.

    python -m benchmarks.scale growth

Every workload has calls of its own, and all share one ConfigMap whose bypass list is hand-kept and faulty.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

USUAL = {"workloads": 100, "services": 100, "nodes": 50, "entries": 50}
_PROXY = "http://proxy.corp.example:3128"


def _object(kind: str, name: str, namespace: str = "shop", **fields: Any) -> dict[str, Any]:
    version = "apps/v1" if kind == "Deployment" else "v1"
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": namespace}, **fields}


def _objects(workloads: int, services: int, nodes: int, entries: int) -> Iterator[dict[str, Any]]:
    addresses = [f"10.20.{number // 200}.{number % 200 + 10}" for number in range(nodes)]
    wildcards = [f"172.{16 + number // 250}.{number % 250}.*" for number in range(entries)]
    bypass = ",".join(["localhost", ".svc", *addresses, *wildcards])
    yield _object("ConfigMap", "proxy", data={"HTTP_PROXY": _PROXY, "HTTPS_PROXY": _PROXY, "NO_PROXY": bypass})
    yield _object("Service", "kubernetes", "default", spec={"clusterIP": "10.96.0.1"})
    for number, address in enumerate(addresses):
        yield _object("Node", f"node-{number}", "", status={"addresses": [{"type": "InternalIP", "address": address}]})
    for number in range(services):
        yield _object("Service", f"app-{number}", spec={"clusterIP": f"10.97.{number // 250}.{number % 250 + 1}"})
    for number in range(workloads):
        container = {
            "name": "main",
            "image": f"registry.corp.example/app-{number}:1",
            "envFrom": [{"configMapRef": {"name": "proxy"}}],
            "env": [{"name": "BACKEND_URL", "value": f"http://app-{number % services}.shop.svc"}],
        }
        template = {"metadata": {"labels": {"app": f"app-{number}"}}, "spec": {"containers": [container]}}
        yield _object("Deployment", f"app-{number}", spec={"template": template})


def write_distinct(path: Path, **size: int) -> None:
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": list(_objects(**size))}))
