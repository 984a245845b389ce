"""The webhook beside `inject`, and the namespaces that fail closed or are exempt, against a real API server."""

from types import SimpleNamespace

import pytest

from tests.inject.streams import IMAGE
from tests.lab.control_plane import KUBECONFIG
from tests.lab.node import wait_for
from tests.lab.operator_lab import POLICIES, Admin, env_of, pod
from tests.provisioners import injected
from tests.support import OUTROUTE, PROXY, policy_document

pytestmark = pytest.mark.lab

OTHER_PROXY = "http://team-proxy.corp.example:8080"


def policy(*namespaces, scope=None, **operator):
    scopes = [{"name": "builds", "workloads": {"namespaces": list(namespaces)}, **(scope or {})}]
    return policy_document(noProxy=["auto:cluster"], scopes=scopes, operator=operator)


@pytest.fixture(scope="module")
def lab(control_plane):
    admin = Admin(control_plane)
    admin.install_crd(control_plane.node.run(*OUTROUTE, "schema", "--crd").stdout)
    arguments = ("operator", "--webhook-url", "https://127.0.0.1:9443", "--image", IMAGE)
    operator = admin.start_operator("operator", *arguments, env={"KUBECONFIG": KUBECONFIG})
    for name in ("ci", "shop", "small"):
        admin.namespace(name)
    admin.set_policy(policy("ci"))
    admin.wait_for_injection("ci", pod())
    return SimpleNamespace(admin=admin, operator=operator)


def by_inject(work, **scope):
    scopes = [{"name": "team", "workloads": {}, **scope}]
    own = work.policy(scopes=scopes, httpsProxy=OTHER_PROXY, noProxy=["auto:kubernetesAPI"])
    data = injected(work, own, [pod()], "--image", IMAGE)[0]
    data["metadata"].pop("namespace", None)
    return data


def post(admin, namespace, data):
    return admin.http.post(f"/api/v1/namespaces/{namespace}/pods", json=data, params={"dryRun": "All"})


def test_outside_every_scope_only_the_webhooks_own_work_is_taken_away(lab, work):
    theirs = by_inject(work, only=["github.com"])
    admitted, warnings = lab.admin.try_pod("shop", theirs)
    assert env_of(admitted) == env_of(theirs) != {} and warnings == []
    assert [container["name"] for container in admitted["spec"]["initContainers"]] == ["outroute-relay"]

    ours = lab.admin.try_pod("ci", pod())[0]
    copy = pod(annotations=ours["metadata"]["annotations"], env=ours["spec"]["containers"][0]["env"])
    assert env_of(copy) and not env_of(lab.admin.try_pod("shop", copy)[0])


@pytest.mark.parametrize(
    ("choice", "proxy", "text"), [("override", PROXY, "overrides"), ("keep", OTHER_PROXY, "keeps")]
)
def test_in_a_scope_it_says_whose_settings_count(lab, work, choice, proxy, text):
    lab.admin.set_policy(policy("ci", injectedPods=choice))
    admitted, warnings = lab.admin.try_pod("ci", by_inject(work))
    assert env_of(admitted)["HTTPS_PROXY"] == proxy
    assert any(f"{text} its settings from `outroute inject`" in each and "HTTPS_PROXY" in each for each in warnings)


def test_the_sidecar_fits_the_namespaces_limit_range(lab):
    limits = [{"type": "Container", "max": {"cpu": "200m", "memory": "160Mi"}, "maxLimitRequestRatio": {"cpu": "2"}}]
    lab.admin.create("/api/v1/namespaces/small/limitranges", {"metadata": {"name": "a"}, "spec": {"limits": limits}})
    lab.admin.set_policy(policy("small", scope={"only": ["github.com"]}))
    [relay] = lab.admin.try_pod("small", pod())[0]["spec"]["initContainers"]
    assert relay["resources"]["limits"] == {"cpu": "200m", "memory": "160Mi"}


def test_a_namespace_can_be_exempt_or_fail_closed(lab):
    admin = lab.admin
    assert "both" in admin.put(POLICIES, policy("ci", exemptNamespaces=["ci"], failClosedNamespaces=["ci"])).text
    admin.set_policy(policy("ci", "shop", "small", exemptNamespaces=["shop"], failClosedNamespaces=["ci"]))
    assert admin.wait_for_injection("ci", pod()) and not env_of(admin.try_pod("shop", pod())[0])
    damaged = pod(annotations={"outroute.dev/injected": "{"})
    assert "failClosedNamespaces" in post(admin, "ci", damaged).text and post(admin, "small", damaged).is_success

    lab.operator.signal("TERM")
    assert lab.operator.process.wait(60) == 0
    wait_for(lambda: "required.pods.outroute.dev" in post(admin, "ci", pod()).text, "the refusal")
    assert post(admin, "small", pod()).is_success and post(admin, "shop", pod()).is_success
