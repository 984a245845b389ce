"""The operator against a real API server with 5,000 Nodes: its webhook's latency, its memory and its reactions.

    python -m benchmarks.live_operator [--nodes 5000] [--seconds 10]

It needs the lab (docs/testing.md). The webhook's peer is the same HTTPS server with nothing behind it, which
parses each review and allows it. Reviews leave at a fixed rate, and each is timed from when it was due.
"""

import argparse
import http.client
import json
import re
import ssl
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from tests.lab.control_plane import KUBECONFIG, ControlPlane
from tests.lab.node import Node, wait_for
from tests.lab.operator_lab import HOME, Admin, bypass_list, cluster_crd, pod
from tests.support import OUTROUTE, REPOSITORY, policy_document

RATE, PORT, PEER_PORT = 200, 9443, 9444
ITSELF = [sys.executable, "-m", "benchmarks.live_operator"]
INSIDE = {"PYTHONPATH": str(REPOSITORY)}
CLUSTERS = "/apis/cluster.x-k8s.io/v1beta2/namespaces/fleet/clusters"


def node_object(name, address):
    images = [{"names": [f"registry.example/team/image-{n}@sha256:{n:064x}"], "sizeBytes": 10**8} for n in range(40)]
    status = {
        "addresses": [{"type": "InternalIP", "address": address}, {"type": "Hostname", "address": name}],
        "nodeInfo": {"kubeletVersion": "v1.34.3", "containerRuntimeVersion": "containerd://2.1.4"},
        "images": images,
    }
    labels = {f"example.com/label-{n}": "value" for n in range(12)}
    return {"metadata": {"name": name, "labels": labels}, "spec": {"providerID": f"vsphere://{name}"}, "status": status}


def send_reviews(port, namespace, seconds):
    """Prints the latencies in milliseconds, and how many answers held a patch."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    connection = http.client.HTTPSConnection("127.0.0.1", int(port), context=context)
    bodies = []
    for n in range(-20, RATE * int(seconds)):
        data = pod(
            f"app-{n}", f"app:{n}", {"app": f"app-{n}"}, env=[{"name": f"V{i}", "value": "x"} for i in range(15)]
        )
        data["spec"]["containers"].append({"name": "logs", "image": "logs:1"})
        request = {"uid": str(n), "operation": "CREATE", "namespace": namespace, "object": data}
        bodies.append(json.dumps({"request": request}).encode())

    def is_patched(body):
        connection.request("POST", "/mutate", body)
        return b'"patch"' in connection.getresponse().read()

    for body in bodies[:20]:
        is_patched(body)
    latencies, patched, start = [], 0, time.perf_counter()
    for n, body in enumerate(bodies[20:]):
        due = start + n / RATE
        time.sleep(max(0, due - time.perf_counter()))
        patched += is_patched(body)
        latencies.append((time.perf_counter() - due) * 1000)
    print(json.dumps([sorted(latencies), patched]))


def serve_peer(certificate):
    import uvloop
    from aiohttp import web

    async def allow(request):
        return web.json_response({"response": {"uid": (await request.json())["request"]["uid"], "allowed": True}})

    application = web.Application()
    application.add_routes([web.post("/mutate", allow)])
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.removesuffix(".crt") + ".key")
    web.run_app(application, host="127.0.0.1", port=PEER_PORT, ssl_context=context, loop=uvloop.new_event_loop())


def set_up(admin, nodes):
    admin.install_crd(admin.node.run(*OUTROUTE, "schema", "--crd").stdout)
    admin.install_crd(cluster_crd())
    for name in (HOME, "plain", "relayed", "fleet"):
        admin.namespace(name)
    admin.set_credentials("first")
    ca = admin.node.certificate("ca", "DNS:ca.example").read_text()
    admin.create(f"/api/v1/namespaces/{HOME}/configmaps", {"metadata": {"name": "ca"}, "data": {"ca.crt": ca}})
    with ThreadPoolExecutor(4) as pool:
        objects = (node_object(f"node-{n}", f"10.20.{n // 250}.{n % 250 + 1}") for n in range(nodes))
        for _ in pool.map(lambda data: bool(admin.create("/api/v1/nodes", data)), objects):
            pass
    arguments = ["operator", "--webhook-url", f"https://127.0.0.1:{PORT}", "--image", "registry.example/outroute:1"]
    operator = admin.start_operator("operator", *arguments, env={"KUBECONFIG": KUBECONFIG})
    shared = {"noProxy": ["auto:cluster", ".corp.example"], "credentials": {"secretRef": {"name": "proxy-login"}}}
    facts = {"nodeCIDRs": ["10.20.0.0/16"], "podCIDRs": ["10.244.0.0/16"]}
    scopes = [
        {"name": "plain", "workloads": {"namespaces": ["plain"]}},
        {"name": "relayed", "workloads": {"namespaces": ["relayed"]}, "relay": True},
    ]
    admin.set_policy(
        policy_document(**shared, cluster=facts, scopes=scopes, trustedCA={"configMapRef": {"name": "ca"}})
    )
    edge = policy_document("containerd", **shared, operator={"clusterAPINamespaces": ["fleet"]})
    admin.set_policy(edge | {"metadata": {"name": "edge"}})
    return operator


def show_latencies(node, operator, seconds):
    peer = node.start("peer", *ITSELF, "peer", node.certificate("peer", "IP:127.0.0.1"), env=INSIDE)
    peer.wait_for(lambda: node.is_listening(PEER_PORT))
    print(f"{RATE} pods a second for {seconds} s   median ms   p99 ms   p99 / peer's   CPU ms a pod")
    peer_p99 = None
    for name, server, port in (("peer", peer, PEER_PORT), ("plain", operator, PORT), ("relayed", operator, PORT)):
        before = cpu_seconds(server)
        latencies, patched = json.loads(node.run(*ITSELF, "send", port, name, seconds, env=INSIDE).stdout)
        assert patched == (0 if server is peer else len(latencies)), "the webhook did not do its work"
        cpu = (cpu_seconds(server) - before) * 1000 / len(latencies)
        median, p99 = latencies[len(latencies) // 2], latencies[len(latencies) * 99 // 100]
        peer_p99 = peer_p99 or p99
        print(f"  {name:<26}{median:>9.2f}{p99:>9.2f}{p99 / peer_p99:>15.1f}{cpu:>15.2f}")
    return peer


def cpu_seconds(daemon):
    fields = daemon.node.path(f"/proc/{daemon.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / 100


def peak_megabytes(daemon):
    return int(re.search(r"VmHWM:\s*(\d+)", daemon.node.path(f"/proc/{daemon.pid}/status").read_text())[1]) / 1024


def show_reactions(admin):
    def add_node(n):
        admin.create("/api/v1/nodes", node_object(f"late-{n}", f"10.30.0.{n}"))
        return lambda: f"10.30.0.{n}" in bypass_list(admin.status())

    def rotate_password(n):
        admin.set_credentials(f"rotated-{n}")
        return lambda: f"rotated-{n}" in admin.entries("secrets", "plain", "outroute-login-plain")["httpsProxy"]

    def set_endpoint(n):
        admin.patch(f"{CLUSTERS}/c{n}", {"spec": {"controlPlaneEndpoint": {"host": f"10.60.0.{n}", "port": 6443}}})
        return lambda: admin.entries("secrets", "fleet", f"c{n}-outroute")

    rounds = range(1, 6)
    for n in rounds:
        metadata = {"name": f"c{n}", "annotations": {"outroute.dev/policy": "edge"}}
        head = {"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster"}
        admin.create(CLUSTERS, head | {"metadata": metadata, "spec": {"clusterNetwork": {"serviceDomain": "a.local"}}})
    admin.status(lambda status: status["counts"]["clusters"] == len(rounds), "edge")
    print(f"seconds until it shows, the worst of {len(rounds)}")
    for change in (add_node, rotate_password, set_endpoint):
        times = []
        for n in rounds:
            start = time.perf_counter()
            wait_for(change(n), change.__name__)
            times.append(time.perf_counter() - start)
        print(f"  {change.__name__.replace('_', ' '):<26}{max(times):>9.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--seconds", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        node = Node(folder)
        try:
            admin = Admin(ControlPlane(node))
            operator = set_up(admin, options.nodes)
            show_reactions(admin)
            peer = show_latencies(node, operator, options.seconds)
            own, bare = peak_megabytes(operator), peak_megabytes(peer)
            print(f"peak memory with {options.nodes} Nodes: {own:.0f} MB, {own / bare:.1f} times the peer's")
        finally:
            node.close()


if __name__ == "__main__":
    ROLES = {"send": send_reviews, "peer": serve_peer}
    ROLES[sys.argv[1]](*sys.argv[2:]) if sys.argv[1:] and sys.argv[1] in ROLES else main()
