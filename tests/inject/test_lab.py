"""What inject prints, given to a real API server and run with real clients."""

import base64
import json

import pytest

from tests.inject.streams import (
    CREDENTIALS,
    IMAGE,
    KINDS,
    container,
    injected,
    make_ca,
    objects_in,
    pod_policy,
    pod_spec,
    text_of,
    workload,
)
from tests.inject.test_upstream import MANIFESTS, POLICIES
from tests.lab.node import ADDRESS, OUTSIDE_ADDRESS, wait_for
from tests.lab.programs import need
from tests.lab.squid import Squid
from tests.provisioners import upstream
from tests.support import OUTROUTE, PASSWORD

pytestmark = pytest.mark.lab

SERVICE_IP = "10.96.0.1"
OUTSIDE = "api.cloud.example"
STRICT = ("--validate=strict", "-f", "-")


@pytest.fixture(scope="module")
def cluster(control_plane):
    restricted = {"pod-security.kubernetes.io/enforce": "restricted"}
    for name, labels in (("ci", {}), ("vmware-system-csi", {}), ("locked", restricted)):
        control_plane.apply(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}},
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": name}},
        )
    control_plane.forward(SERVICE_IP, 443, f"{ADDRESS}:6443")
    node = control_plane.node
    account = node.path("/run/secrets/kubernetes.io/serviceaccount")
    account.mkdir(parents=True)
    (account / "token").write_text(control_plane.kubectl("-n", "ci", "create", "token", "default").stdout)
    (account / "ca.crt").write_text(node.path("/etc/kubernetes/pki/ca.crt").read_text())
    return control_plane


@pytest.fixture(scope="module")
def squid(cluster):
    return Squid(cluster.node, [OUTSIDE], PASSWORD)


@pytest.fixture(scope="module")
def outside_ca(cluster):
    certificate = cluster.node.certificate("cloud", f"DNS:{OUTSIDE}")
    cluster.node.serve("backend", OUTSIDE_ADDRESS, 443, certificate, outside=True)
    return certificate


def accepted(cluster, text):
    return cluster.kubectl("apply", "--dry-run=server", *STRICT, input=text, check=False)


class StartedPod:
    """Stands in for the kubelet: a pod's files and variables, from the objects that the API server holds."""

    def __init__(self, cluster, work, policy, name):
        secrets = work.folder / "secrets.yaml"
        text = injected(work, policy, text_of(workload("Pod", name)), "--secrets-out", secrets, "--image", IMAGE).stdout
        cluster.kubectl("apply", *STRICT, input=text + (f"---\n{secrets.read_text()}" if secrets.exists() else ""))
        listed = json.loads(cluster.kubectl("-n", "ci", "get", "pod,secret,configmap", "-o", "json").stdout)
        self._objects = {(item["kind"], item["metadata"]["name"]): item for item in listed["items"]}
        self._node, self.spec = cluster.node, self._objects["Pod", name]["spec"]

    def _entries(self, kind, name):
        data = self._objects[kind, name]["data"]
        return {key: base64.b64decode(text).decode() for key, text in data.items()} if kind == "Secret" else data

    def environment(self, group="containers"):
        (first, *_), volumes = self.spec[group], {volume["name"]: volume for volume in self.spec["volumes"]}
        for mount in first["volumeMounts"]:
            volume, folder = volumes[mount["name"]], self._node.path(mount["mountPath"])
            if "projected" not in volume:
                source = ("Secret", volume["secret"]["secretName"]) if "secret" in volume else None
                folder.mkdir(parents=True, exist_ok=True)
                for key, text in self._entries(*source or ("ConfigMap", volume["configMap"]["name"])).items():
                    (folder / key).write_text(text)
        env = {"KUBERNETES_SERVICE_HOST": SERVICE_IP, "KUBERNETES_SERVICE_PORT": "443"}
        for variable in first.get("env", []):
            if reference := variable.get("valueFrom", {}).get("secretKeyRef"):
                env[variable["name"]] = self._entries("Secret", reference["name"])[reference["key"]]
            else:
                env[variable["name"]] = variable["value"].replace("$(KUBERNETES_SERVICE_HOST)", SERVICE_IP)
        return env


def ask_the_api(node, env):
    """Without a kubeconfig, kubectl is client-go's in-cluster client."""
    return node.run(need("kubectl"), "auth", "whoami", env=env, check=False)


def call_outside(node, env):
    return node.run(need("curl"), "-qfsS", f"https://{OUTSIDE}/", env=env, check=False)


def test_an_in_cluster_client_reaches_the_api_only_with_what_inject_wrote(work, cluster, squid, outside_ca):
    policy = pod_policy(work, credentials=CREDENTIALS, trustedCA={"file": str(outside_ca)})
    env = StartedPod(cluster, work, policy, "client").environment()
    by_hand = env | dict.fromkeys(("NO_PROXY", "no_proxy"), "localhost,kubernetes.default.svc,.svc,.cluster.local")
    assert "Forbidden" in ask_the_api(cluster.node, by_hand).stderr
    assert squid.targets() == {f"{SERVICE_IP}:443"}

    assert "system:serviceaccount:ci:default" in ask_the_api(cluster.node, env).stdout
    assert call_outside(cluster.node, env).returncode == 0
    seen = wait_for(squid.requests, "the tunnel in Squid's log")
    assert {(request.target, request.user) for request in seen} == {(f"{OUTSIDE}:443", "alice")}


def test_the_sidecar_runs_from_its_config_map_and_secret(work, cluster, squid, outside_ca):
    policy = pod_policy(work, {"only": [OUTSIDE]}, credentials=CREDENTIALS, trustedCA={"file": str(outside_ca)})
    pod, node = StartedPod(cluster, work, policy, "relayed"), cluster.node
    sidecar, env = pod.spec["initContainers"][0], pod.environment()
    probe = sidecar["startupProbe"]["exec"]["command"]
    assert node.run(*probe, check=False).returncode != 0 and call_outside(node, env).returncode != 0
    relay = node.start("relay", *OUTROUTE, *sidecar["args"], env=pod.environment("initContainers"))
    relay.wait_for(lambda: node.run(*probe, check=False).returncode == 0)
    assert call_outside(node, env).returncode == 0 and "alice" not in str(env)
    assert "system:serviceaccount:ci:default" in ask_the_api(node, env).stdout
    assert wait_for(squid.targets, "the tunnel in Squid's log") == {f"{OUTSIDE}:443"}


def test_the_api_server_accepts_every_kind_strictly(work, cluster):
    make_ca(work)
    text = text_of(*(workload(kind, kind.lower(), initContainers=[container("setup")]) for kind in KINDS))
    secrets = work.folder / "secrets.yaml"
    for scope in ({}, {"only": [OUTSIDE]}, {"client": "java", "relay": True}):
        policy = pod_policy(work, scope, credentials=CREDENTIALS, trustedCA={"file": "ca.pem"})
        output = injected(work, policy, text, "--secrets-out", secrets).stdout
        result = accepted(cluster, f"{output}---\n{secrets.read_text()}")
        assert (result.returncode, result.stderr) == (0, "")
    assert "unknown field" in accepted(cluster, output.replace("startupProbe", "startProbe")).stderr


def test_the_sidecar_meets_the_restricted_standard(work, cluster):
    context = {"runAsNonRoot": True, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    context["seccompProfile"] = {"type": "RuntimeDefault"}
    text = text_of(workload("Pod", namespace="locked", containers=[container(securityContext=context)]))
    output = injected(work, work.policy(scopes=[{"name": "all", "workloads": {}, "only": [OUTSIDE]}]), text).stdout
    assert pod_spec(objects_in(output)[0])["initContainers"] and accepted(cluster, output).returncode == 0
    assert "PodSecurity" in accepted(cluster, text_of(workload("Pod", namespace="locked"))).stderr


@pytest.mark.parametrize("form", ["yaml", "json"])
def test_what_the_api_server_gives_back_needs_no_change(work, cluster, form):
    make_ca(work)
    policy = pod_policy(work, {"only": [OUTSIDE]}, trustedCA={"file": "ca.pem"})
    output = injected(work, policy, text_of(workload(name="stored"), workload("Pod", f"stored-{form}"))).stdout
    stored = cluster.kubectl("apply", "-o", form, *STRICT, input=output).stdout
    assert "terminationMessagePath" in stored and injected(work, policy, stored).stdout == stored


def test_the_api_server_accepts_the_upstream_manifests(work, cluster):
    make_ca(work)
    for name in MANIFESTS:
        text = upstream(f"manifests/{name}.yaml").read_text()
        for style in ("login and CA", "relayed"):
            output = work.run("inject", work.policy(**POLICIES[style]), input=text).stdout
            result = accepted(cluster, output)
            assert output and result.returncode == 0, (name, style, result.stderr)
