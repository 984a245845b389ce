"""Real Helm 3, Helm 4 and kustomize run outroute."""

import os
import re
import subprocess

import pytest

from tests.cli.entry_points import entry_point
from tests.inject.streams import CREDENTIALS, IMAGE, env_of, make_ca, objects_in, pod_scope, pod_spec, workload
from tests.lab.programs import need
from tests.support import PROXY, REPOSITORY, policy_document

PLUGIN = REPOSITORY / "integrations/helm/outroute"
SCOPE = pod_scope(only=["github.com"], relayPort=3999)


@pytest.fixture
def run(work):
    scripts = [entry_point(work, name) for name in ("outroute", "outroute-kustomize")]
    env = {"PATH": f"{scripts[0].parent}{os.pathsep}{os.defpath}", "HOME": str(work.folder)}
    return lambda *argv: subprocess.run(argv, env=env, cwd=work.folder, capture_output=True, text=True, timeout=180)


@pytest.fixture
def chart(work):
    work.write("chart/Chart.yaml", {"apiVersion": "v2", "name": "web", "version": "1.0.0"})
    work.write("chart/templates/web.yaml", workload(namespace=None))


def assert_relayed(result):
    assert result.returncode == 0, result.stderr
    objects = {item["kind"]: item for item in objects_in(result.stdout)}
    spec = pod_spec(objects["Deployment"])
    assert env_of(spec["containers"][0])["HTTPS_PROXY"] == "http://127.0.0.1:3999"
    assert spec["initContainers"][0]["image"] == IMAGE
    assert objects["ConfigMap"]["metadata"]["namespace"] == "ci"
    return objects


def renderer_arguments(*words):
    return ["--post-renderer", "outroute", *(f"--post-renderer-args={word}" for word in words)]


def test_helm_4_runs_the_plugin(work, run, chart):
    helm = need("helm", "helm4")
    assert run(helm, "plugin", "install", PLUGIN).returncode == 0
    work.policy(scopes=[SCOPE])
    command = (helm, "template", "web", "chart", "-n", "ci", *renderer_arguments("policy.yaml", f"--image={IMAGE}"))
    assert_relayed(run(*command, "--post-renderer-args=--namespace=ci"))
    assert "names no namespace" in run(*command, "--post-renderer-args=--strict").stderr
    work.policy(scopes=[pod_scope()], cluster={"serviceCIDRs": ["10.96.0.0/12"]})
    refused = run(*command, "--post-renderer-args=--namespace=ci")
    assert refused.returncode != 0 and not refused.stdout and "auto:kubernetesAPI" in refused.stderr


def test_helm_3_runs_the_executable(work, run, chart):
    work.policy(scopes=[SCOPE])
    command = (need("helm", "helm3"), "template", "web", "chart", "-n", "ci")
    assert_relayed(run(*command, *renderer_arguments("inject", "policy.yaml", "--namespace=ci", f"--image={IMAGE}")))
    warned = run(*command, "--post-renderer", PLUGIN / "post-render", "--post-renderer-args=policy.yaml")
    assert warned.returncode == 0 and "names no namespace" in warned.stderr


@pytest.fixture
def build(work, run):
    def build(options, **spec):
        annotations = {f"inject.outroute.dev/{name}": value for name, value in options.items()}
        annotations["config.kubernetes.io/function"] = "exec:\n  path: outroute-kustomize\n"
        metadata = {"name": "cluster", "annotations": annotations}
        work.write("app/policy.yaml", policy_document(**spec) | {"metadata": metadata})
        work.write("app/web.yaml", workload(namespace=None))
        kustomization = {"namespace": "ci", "resources": ["web.yaml"], "transformers": ["policy.yaml"]}
        work.write("app/kustomization.yaml", kustomization)
        return run(need("kustomize", "kustomize"), "build", "--enable-alpha-plugins", "--enable-exec", "app")

    return build


def test_kustomize_runs_the_function(build):
    assert_relayed(build({"image": IMAGE}, scopes=[SCOPE]))


def test_the_function_finds_files_beside_the_kustomization(work, build):
    work.write("app/proxy-login", "alice:hunter2\n")
    work.write("app/ca.pem", make_ca(work).read_text())
    work.write(
        "app/facts.yaml",
        {"apiVersion": "networking.k8s.io/v1", "kind": "ServiceCIDR", "spec": {"cidrs": ["10.43.0.0/16"]}},
    )
    spec = {"scopes": [pod_scope()], "noProxy": ["auto:kubernetesAPI"], "trustedCA": {"file": "ca.pem"}}
    result = build({"secrets-out": "secrets.yaml", "files": "facts.yaml"}, credentials=CREDENTIALS, **spec)
    assert result.returncode == 0, result.stderr
    assert "10.43.0.1" in result.stdout and "BEGIN CERTIFICATE" in result.stdout and PROXY not in result.stdout
    assert objects_in((work.folder / "app/secrets.yaml").read_text())[0]["kind"] == "Secret"


def test_a_mistake_fails_the_build_with_its_cause(build):
    result = build({"imgae": IMAGE}, scopes=[SCOPE])
    assert result.returncode != 0 and "did you mean `image`?" in result.stderr


def test_the_examples_in_the_manual_run(work, run):
    for name in ("examples", "integrations"):
        (work.folder / name).symlink_to(REPOSITORY / name)
    blocks = re.findall(r"```sh\n(.*?)```", (REPOSITORY / "docs/inject.md").read_text(), re.DOTALL)
    assert len(blocks) >= 5
    for block in blocks:
        programs = (need("helm", "helm4" if "plugin install" in block else "helm3"), need("kustomize", "kustomize"))
        result = run("sh", "-ec", 'PATH="${1%/*}:${2%/*}:$PATH"\n' + block, "-", *programs)
        assert result.returncode == 0 and "outroute.dev/injected" in result.stdout, (block, result.stderr)
