"""Real pods, on a real kubelet whose only way out is Squid. `make pods` runs this, as a user who is not root."""

import json
from pathlib import Path

import pytest
import yaml

from tests.lab import images, kubelet
from tests.lab.control_plane import MANIFESTS, ControlPlane
from tests.lab.images import REGISTRY, Registry
from tests.lab.node import ADDRESS, OUTSIDE_ADDRESS, PROXY_ADDRESS, Node, wait_for
from tests.lab.operator_lab import CHART, HOME, Admin, pod
from tests.lab.squid import Request, Squid
from tests.lab.systemd import service, unit_environment
from tests.support import PASSWORD, Workspace, files_in, policy_document

pytestmark = pytest.mark.lab

# No cluster DNS runs here, so pods know the proxy by its address.
PROXY = f"http://{PROXY_ADDRESS}:3128"
SITE = "site.outside.example"
CALL_SITE = f"curl -qsSf http://{SITE}/"
CALL_API = "curl -qsSfk https://$KUBERNETES_SERVICE_HOST/livez"
TLS_URL = f"https://{REGISTRY}/v2/pause/manifests/1"
CALL_WITH_TLS = f"curl -qsSf {TLS_URL}"
CALL_WITH_REQUESTS = f"python3 -c 'import requests; requests.get(\"{TLS_URL}\")'"
FETCHED = Request("GET", f"http://{SITE}/", "200", "alice")
CREDENTIALS = {"file": "proxy-login"}


class Cluster:
    def __init__(self, node, work):
        self.node = node
        self.registry = Registry(node)
        self.application, self.outroute = kubelet.add_images(self.registry)
        node.serve("backend", OUTSIDE_ADDRESS, 80, outside=True)
        self.squid = Squid(node, [REGISTRY, SITE], PASSWORD)
        self.plane = ControlPlane(node)
        self.admin = Admin(self.plane)
        self.plane.start_controller_manager()

        # The scheduler is the one real static pod. Its manifest lies in a node tree, for `apply --root`.
        scheduler = yaml.safe_load(node.path(f"{MANIFESTS}/kube-scheduler.yaml").read_text())
        container = scheduler["spec"]["containers"][0]
        container["image"] = self.registry.add("kube-scheduler", images.program("kube-scheduler"))
        container["command"].append("--leader-elect=false")
        rendered = work.render("node", work.policy("containerd", credentials=CREDENTIALS))
        self.root = work.tree({"/usr/lib/systemd/system/containerd.service": service(), **files_in(rendered)})
        work.write(f"root{MANIFESTS}/kube-scheduler.yaml", scheduler)
        env = unit_environment(self.root, "containerd") | {"SSL_CERT_FILE": str(self.registry.certificate)}
        kubelet.start_kubelet(self.plane, env, Path(f"{self.root}{MANIFESTS}"))

    def inject(self, work, workload, scope=(), *, standard="privileged", **spec):
        """Apply it as `outroute inject` prints it, in a namespace of its own name."""
        name = self.admin.namespace(workload["metadata"]["name"])
        labels = {"pod-security.kubernetes.io/enforce": standard}
        self.admin.patch(f"/api/v1/namespaces/{name}", {"metadata": {"labels": labels}})
        scopes = [{"name": "builds", "workloads": {"namespaces": [name]}, **dict(scope)}]
        spec = {"httpProxy": PROXY, "httpsProxy": PROXY, "noProxy": ["auto:kubernetesAPI"], **spec}
        policy = work.policy(scopes=scopes, credentials=CREDENTIALS, **spec)
        secrets = work.folder / "secrets.yaml"
        options = ("-n", name, "--image", self.outroute, "--secrets-out", secrets)
        result = work.run("inject", policy, *options, input=yaml.safe_dump(workload))
        assert result.exit_code == 0, result.stderr
        self.create(name, f"{secrets.read_text()}\n---\n{result.stdout}")

    def create(self, namespace, text):
        wait_for(lambda: self.admin.get(f"/api/v1/namespaces/{namespace}/serviceaccounts/default"), "the account")
        self.plane.kubectl("apply", "-n", namespace, "-f", "-", input=text)

    def sleeper(self, name):
        """A pod that waits for commands."""
        data = pod(name, self.application, command=["sleep", "inf"])
        data["spec"]["terminationGracePeriodSeconds"] = 1
        return data

    def wait_for_pod(self, namespace, condition):
        """The first pod of that namespace that meets the condition."""
        return wait_for(
            lambda: next(filter(condition, self.admin.get(f"/api/v1/namespaces/{namespace}/pods")["items"]), None),
            lambda: self.plane.kubectl("describe", "pods", "-n", namespace).stdout + self.logs(),
            seconds=240,
        )

    def logs(self):
        return self.node.run("sh", "-c", "tail -n 15 /var/log/pods/*/*/*.log", check=False).stdout

    def run_in(self, name, script):
        self.wait_for_pod(name, is_running)
        return self.plane.kubectl("exec", "-n", name, name, "-c", "main", "--", "sh", "-c", script, check=False)


def is_running(data):
    return any("running" in container["state"] for container in data["status"].get("containerStatuses", []))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    node = Node(tmp_path_factory.mktemp("node"), all_users=True)
    try:
        yield Cluster(node, Workspace(tmp_path_factory.mktemp("work")))
    finally:
        node.close()


def test_control_a_plain_pod_has_no_way_out_and_a_proxy_alone_takes_its_api_calls(cluster):
    cluster.create(cluster.admin.namespace("plain"), yaml.safe_dump(cluster.sleeper("plain")))

    assert "Could not resolve host" in cluster.run_in("plain", CALL_SITE).stderr
    assert cluster.run_in("plain", CALL_API).stdout == "ok"
    assert "407" in cluster.run_in("plain", f"HTTPS_PROXY={PROXY} {CALL_API}").stderr
    assert "10.96.0.1:443" in cluster.squid.targets()


def test_injected_variables_send_outside_calls_to_the_proxy_and_api_calls_direct(cluster, work):
    cluster.inject(work, cluster.sleeper("variables"))

    assert cluster.run_in("variables", CALL_SITE).returncode == 0
    assert cluster.run_in("variables", CALL_API).stdout == "ok"
    assert {each for each in cluster.squid.requests() if REGISTRY not in each.target} == {FETCHED}
    # The policy knows no address for the API, so the kubelet has filled it in.
    assert "10.96.0.1" in cluster.run_in("variables", "echo $NO_PROXY").stdout
    # This password is not all ASCII, so requests needs the relay, as a note from `inject` says.
    assert "407" in cluster.run_in("variables", CALL_WITH_REQUESTS).stderr


def test_a_pod_trusts_the_ca(cluster, work):
    cluster.inject(
        work, cluster.sleeper("trust"), {"relay": True}, trustedCA={"file": str(cluster.registry.certificate)}
    )
    distrust = "unset SSL_CERT_DIR SSL_CERT_FILE REQUESTS_CA_BUNDLE;"

    for call in (CALL_WITH_TLS, CALL_WITH_REQUESTS):
        result = cluster.run_in("trust", call)
        assert result.returncode == 0, result.stderr
        assert "certificate" in cluster.run_in("trust", f"{distrust} {call}").stderr


def test_a_restricted_job_with_the_sidecar_makes_its_first_call_and_ends(cluster, work):
    context = {"runAsNonRoot": True, "runAsUser": 1000, "seccompProfile": {"type": "RuntimeDefault"}}
    own = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    container = {"image": cluster.application, "securityContext": own}
    script = f"{CALL_WITH_TLS} && {CALL_API} && curl -qsSfk https://{ADDRESS}:6443/livez && env"
    spec = {
        "restartPolicy": "Never",
        "securityContext": context,
        "initContainers": [container | {"name": "first", "command": ["sh", "-c", CALL_SITE]}],
        "containers": [container | {"name": "main", "command": ["sh", "-c", script]}],
    }
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "job"}}
    job["spec"] = {"backoffLimit": 0, "template": {"spec": spec}}
    cluster.squid.requests()
    ca = {"file": str(cluster.registry.certificate)}
    cluster.inject(work, job, {"only": [SITE, REGISTRY]}, standard="restricted", trustedCA=ca)

    ended = cluster.wait_for_pod("job", lambda data: data["status"]["phase"] in ("Succeeded", "Failed"))

    assert ended["status"]["phase"] == "Succeeded", cluster.logs()
    cluster.plane.kubectl("wait", "-n", "job", "--for=condition=Complete", "job/job")
    sidecar = ended["status"]["initContainerStatuses"][0]
    assert (sidecar["restartCount"], sidecar["state"]["terminated"]["exitCode"]) == (0, 0)
    assert {each for each in cluster.squid.requests() if REGISTRY not in each.target} == {FETCHED}
    assert "alice" not in cluster.plane.kubectl("logs", "-n", "job", "job/job", "-c", "main").stdout


def test_two_replicas_on_the_nodes_network_share_their_relays_port(cluster, work):
    labels = {"app": "host"}
    template = {"metadata": {"labels": labels}, "spec": cluster.sleeper("host")["spec"] | {"hostNetwork": True}}
    deployment = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "host"}}
    deployment["spec"] = {"replicas": 2, "selector": {"matchLabels": labels}, "template": template}
    cluster.inject(work, deployment, {"only": [SITE]})

    first = cluster.wait_for_pod("host", is_running)["metadata"]["name"]
    second = cluster.wait_for_pod("host", lambda data: is_running(data) and data["metadata"]["name"] != first)

    cluster.plane.kubectl("delete", "pod", "-n", "host", first)
    call = ("exec", "-n", "host", second["metadata"]["name"], "-c", "main", "--", "sh", "-c", CALL_SITE)
    wait_for(lambda: cluster.plane.kubectl(*call, check=False).returncode == 0, "the second replica's relay")
    assert FETCHED in cluster.squid.requests()
    cluster.plane.kubectl("delete", "deployment", "-n", "host", "host")


def test_apply_and_rollback_restart_a_static_pod(cluster, work):
    def scheduler_runs(with_proxy):
        pid = cluster.node.run("pidof", "kube-scheduler", check=False).stdout.strip()
        variables = cluster.node.run("cat", f"/proc/{pid}/environ", check=False).stdout
        return variables and (f"HTTPS_PROXY={PROXY}\0" in variables) == with_proxy

    wait_for(lambda: scheduler_runs(with_proxy=False), "the scheduler")
    facts = {"controlPlaneEndpoint": "api.corp.example:6443", "nodeCIDRs": ["10.0.0.0/24"]}
    policy = work.policy("kube-scheduler", httpsProxy=PROXY, noProxy=["auto:controlPlane", "auto:nodes"], cluster=facts)

    result = work.run("apply", policy, "--root", cluster.root)

    assert result.exit_code == 0, result.stderr
    wait_for(lambda: scheduler_runs(with_proxy=True), "the scheduler with its proxy")
    cluster.create(cluster.admin.namespace("scheduled"), yaml.safe_dump(cluster.sleeper("scheduled")))
    cluster.wait_for_pod("scheduled", lambda data: data["spec"].get("nodeName"))
    assert cluster.squid.targets() <= {f"{REGISTRY}:443"}

    assert work.run("rollback", "--root", cluster.root).exit_code == 0

    wait_for(lambda: scheduler_runs(with_proxy=False), "the scheduler without its proxy")
    mirrors = cluster.admin.get("/api/v1/namespaces/kube-system/pods")["items"]
    assert {data["metadata"]["name"] for data in mirrors} <= {"kube-scheduler-cp1"}  # No backup runs as a pod.


def test_the_charts_webhook_injects_pods_and_a_new_password_reaches_a_running_sidecar(cluster):
    admin = cluster.admin
    values = f"image.repository={REGISTRY}/outroute,image.tag=1,replicas=1"
    admin.helm("install", "outroute", CHART, "--namespace", HOME, "--create-namespace", "--set", values)
    admin.set_credentials(PASSWORD)
    cluster.wait_for_pod(HOME, lambda data: any(each["ready"] for each in data["status"].get("containerStatuses", [])))
    scopes = [
        {"name": "direct", "workloads": {"namespaces": [admin.namespace("admitted")]}},
        {"name": "relayed", "workloads": {"namespaces": [admin.namespace("relayed")]}, "relay": True},
    ]
    spec = {"httpProxy": PROXY, "httpsProxy": PROXY, "noProxy": ["auto:cluster"], "scopes": scopes}
    ca = {"metadata": {"name": "ca"}, "data": {"ca.crt": cluster.registry.certificate.read_text()}}
    admin.create(f"/api/v1/namespaces/{HOME}/configmaps", ca)
    spec["trustedCA"] = {"configMapRef": {"namespace": HOME, "name": "ca", "key": "ca.crt"}}
    admin.set_policy(policy_document(credentials={"secretRef": {"name": "proxy-login"}}, **spec))
    for name in ("admitted", "relayed"):
        wait_for(lambda name=name: admin.get(f"/api/v1/namespaces/{name}/serviceaccounts/default"), "the account")
        admin.wait_for_injection(name, pod())
        cluster.create(name, yaml.safe_dump(cluster.sleeper(name)))
    for name in ("admitted", "relayed"):
        result = cluster.run_in(name, f"{CALL_SITE} && {CALL_WITH_TLS} && {CALL_API}")
        assert result.returncode == 0, result.stderr

    cluster.squid.set_password("second")
    assert "407" in cluster.run_in("relayed", CALL_SITE).stderr
    admin.set_credentials("second")

    wait_for(lambda: cluster.run_in("relayed", CALL_SITE).returncode == 0, "the new password")
    status = cluster.wait_for_pod("relayed", is_running)["status"]
    assert {each["restartCount"] for each in status["initContainerStatuses"] + status["containerStatuses"]} == {0}
    # A variable keeps the old password, and the policy's status says so.
    assert "407" in cluster.run_in("admitted", CALL_SITE).stderr
    stale = json.dumps(admin.status(lambda status: status.get("staleWorkloads"))["staleWorkloads"])
    assert "admitted" in stale
    assert "relayed" not in stale
