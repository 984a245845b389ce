"""Whatever outroute writes, its own audit reads back to the same routes."""

import random

import pytest
import yaml

from tests.audit.clusters import BASICS, FACTS, deployment, kubeconfig, kubernetes, unit
from tests.support import EXAMPLES, PROXY, REPOSITORY, files_in, findings

ENTRIES = [".corp.example", "git.test", "10.30.0.0/16", "10.31.0.0/28", "fd00:1::/64", "db.test:8443", "192.168.1.*"]
ON_NODES = ["containerd", "crio", "docker", "kubelet", "apt", "dnf", "shell", "systemd"]
CLIENTS = [None, "go", "curl", "java", "node", "node-http", "python-httpx", "python-urllib", "ruby", "wget"]
# Rules that would mean that outroute wrote something badly.
HARMLESS = {"outside-call-direct", "client-dependent"}


def random_spec(chance, scope):
    spec = {"noProxy": ["auto:cluster", *chance.sample(ENTRIES, chance.randint(0, 4))], "cluster": FACTS}
    if chance.random() < 0.7:
        spec["httpProxy"] = PROXY
    way = chance.choice(["plain", "plain", "relay", "only"])
    scope |= {"plain": {}, "relay": {"relay": True}, "only": {"only": ["registry.k8s.io", "api.github.com"]}}[way]
    if way != "plain" and chance.random() < 0.5:
        spec["credentials"] = {"file": "proxy-login"}
        scope |= {"shareCredentialsWithNode": True} if way == "relay" and "components" in scope else {}
    return spec | {"scopes": [{"name": "main", **scope}]}


def routes_of(report):
    return {(flow["component"], flow["destination"]): flow["route"] for flow in report["flows"]}


def flows_of(report):
    keys = ("component", "destination", "purpose", "source", "expected", "route", "fault")
    return sorted([str(flow[key]) for key in keys] for flow in report["flows"])


def assert_reads_back(work, policy, planned, *written):
    alone, with_policy = work.json("audit", *written), work.json("audit", *written, "--policy", policy)
    assert flows_of(with_policy) == flows_of(planned)
    assert planned["flows"]
    assert findings(alone) == []
    assert [f for f in findings(alone, "warning") if f["rule"] not in HARMLESS] == []
    assert [f for f in findings(with_policy, "error", "warning") if f["rule"] not in HARMLESS] == []


def assert_node_reads_back(work, policy, node):
    cluster = ["-f", work.write("cluster.yaml", *BASICS)]
    before = ["--root", work.tree(node, "before")]
    written = files_in(work.render("node", policy, *cluster, *before))
    planned = work.json("plan", policy, *cluster, *before)
    assert_reads_back(work, policy, planned, *cluster, "--root", work.tree(node | written))


@pytest.mark.parametrize("seed", range(EXAMPLES // 4))
def test_a_rendered_node_audits_clean(work, seed):
    chance = random.Random(seed)
    components = chance.sample(ON_NODES, chance.randint(1, 4))
    policy = work.policy(**random_spec(chance, {"components": components}))
    node = {"/etc/kubernetes/kubelet.conf": kubeconfig("https://api.k8s.corp.example:6443")}
    for name in {"kubelet", "containerd", *components} & set(ON_NODES[:4]):
        node |= unit(name)

    assert_node_reads_back(work, policy, node)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("members", [["containerd"], ["NAME"], ["containerd", "NAME"]], ids="+".join)
@pytest.mark.parametrize("service", ["k3s server", "k3s-agent agent", "rke2-server server", "rke2-agent agent"])
def test_a_rendered_distribution_audits_clean(work, service, members, seed):
    name = service.split()[0].partition("-")[0]
    chance = random.Random(f"{service} {members} {seed}")
    policy = work.policy(**random_spec(chance, {"components": [each.replace("NAME", name) for each in members]}))
    server = {"server": "https://api.k8s.corp.example:6443"} if "agent" in service else {}
    config = {"cluster-cidr": "10.244.0.0/16", "service-cidr": "10.96.0.0/12", **server}

    assert_node_reads_back(work, policy, unit(service) | {f"/etc/rancher/{name}/config.yaml": config})


def test_what_a_server_adds_to_an_empty_list_is_no_drift(work):
    policy = work.policy("k3s")
    node = work.tree(unit("k3s server", f"Environment=HTTPS_PROXY={PROXY} https_proxy={PROXY}"))
    report = work.json("audit", "--root", node, "--policy", policy)
    assert routes_of(report)["k3s", "*.svc"] == "direct"
    assert "policy-drift" not in [finding["rule"] for finding in report["findings"]]


@pytest.mark.parametrize("name", ["containerd", "crio", "docker", "kubelet", "apt", "dnf"])
def test_credentials_without_the_relay_audit_clean(work, name):
    policy = work.policy(name, noProxy=["auto:cluster"], cluster=FACTS, credentials={"file": "proxy-login"})

    assert_node_reads_back(work, policy, unit("containerd" if name in ("apt", "dnf") else name))


def random_pods(chance):
    calls = {"BILLING": "http://billing.finance.svc", "FEED": "https://api.github.com", "STOCK": "http://stock:8080"}
    probe = {"readinessProbe": {"exec": {"command": ["curl", "http://localhost:8080/ready"]}}}
    kinds = [
        {"image": "shop:1"},
        {"image": "shop:1", "command": ["java", "-jar", "shop.jar"]},
        {"image": "python:3.12", **probe},
        {"image": "node:22", "command": ["node", "shop.js"]},
        {"image": "registry.k8s.io/metrics-server/metrics-server:v0.8.0"},
        {"image": "quay.io/argoproj/argocd:v3.0.0", "args": ["argocd-server"]},
    ]
    pods = [deployment(calls, name=f"app-{n}", **kind) for n, kind in enumerate(chance.sample(kinds, 3))]
    elsewhere = deployment(calls, name="unscoped")
    return [*pods, elsewhere | {"metadata": elsewhere["metadata"] | {"namespace": "other"}}]


def assert_pods_read_back(work, seed):
    chance = random.Random(seed)
    client = chance.choice(CLIENTS)
    scope = {"workloads": {"namespaces": ["shop"]}} | ({"client": client} if client else {})
    policy, pods = work.policy(**random_spec(chance, scope)), random_pods(chance)
    cluster, secrets = ["-f", work.write("cluster.yaml", *BASICS)], work.folder / "secrets.yaml"

    result = work.run("inject", policy, *cluster, "--secrets-out", secrets, input=yaml.safe_dump_all(pods))

    assert result.exit_code == 0, result.stderr
    planned = work.json("plan", policy, *cluster, "-f", work.write("before.yaml", *pods))
    written = ["-f", work.write("after.yaml", result.stdout), *(["-f", secrets] if secrets.exists() else [])]
    assert_reads_back(work, policy, planned, *cluster, *written)


@pytest.mark.parametrize("seed", range(EXAMPLES // 4))
def test_injected_workloads_audit_clean(work, seed):
    assert_pods_read_back(work, seed)


@pytest.mark.parametrize("seed", range(4))
def test_the_round_trip_fails_if_pods_get_no_proxy(work, seed, monkeypatch):
    monkeypatch.setattr("outroute.targets.pods.mutation.grant_variables", lambda grant: [])
    with pytest.raises(AssertionError, match=r"'direct'.*'proxy'"):
        assert_pods_read_back(work, seed)


def _with_empty_values(env):
    return "".join(f"{name}=\n" for name in env)


def test_the_round_trip_fails_if_a_unit_gets_no_proxy(work, monkeypatch):
    monkeypatch.setattr("outroute.targets.node.systemd.write_environment_file", _with_empty_values)
    with pytest.raises(AssertionError, match=r"'direct'.*'proxy'"):
        assert_node_reads_back(work, work.policy("containerd", noProxy=["auto:cluster"]), unit("containerd"))


@pytest.mark.parametrize(("target", "members"), [("kubeadm", "control-plane"), ("openshift", "crio")])
def test_rendered_configuration_audits_without_errors(work, target, members):
    policy = work.policy(members, httpProxy=PROXY, noProxy=["auto:cluster"], cluster=FACTS)
    hook = {"name": "h", "clientConfig": {"service": {"name": "hook", "namespace": "shop"}}}
    hooks = kubernetes("MutatingWebhookConfiguration", "h", api="admissionregistration.k8s.io/v1", webhooks=[hook])
    work.run(
        "render", policy, "--target", target, "--out", work.folder / "out", "-f", work.write("in.yaml", BASICS[-1])
    )

    report = work.json("audit", "-f", work.folder / "out", "-f", work.write("cluster.yaml", *BASICS[:-1], hooks))

    assert findings(report) == []
    assert routes_of(report)["kube-apiserver", "hook.shop.svc:443"] == "direct"


@pytest.mark.parametrize(
    "path",
    [
        "cluster-api/cluster.yaml",
        "kops/cluster.yaml",
        "kapp-controller/manifests.yaml",
        "cloud-api-only/cloud-controller.yaml",
    ],
)
def test_the_injected_examples_audit_clean(work, path):
    given = REPOSITORY / "examples" / path
    policy = given.with_name("policy.yaml")
    result = work.run("inject", policy, input=given.read_text())
    assert result.exit_code == 0, result.stderr
    after = work.write("after.yaml", result.stdout.encode())

    for options in ((), ("--policy", policy)):
        report = work.json("audit", "-f", after, *options)
        assert [f for f in findings(report, "error", "warning") if f["rule"] not in HARMLESS] == []
        assert "proxy" in routes_of(report).values()
