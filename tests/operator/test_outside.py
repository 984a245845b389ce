"""The operator outside the cluster, against an API server that has nothing but the CRD."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from outroute.operator.core import certificates
from outroute.operator.core.registration import registered_bundle
from tests.lab.control_plane import KUBECONFIG
from tests.lab.node import wait_for
from tests.lab.operator_lab import CHART, HOME, POLICIES, Admin, condition, env_of, pod
from tests.support import OUTROUTE, PASSWORD, PROXY, policy_document

pytestmark = pytest.mark.lab

URL = "https://127.0.0.1:9443"
TLS_SECRET = f"/api/v1/namespaces/{HOME}/secrets/outroute-webhook-tls"
WEBHOOK = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/outroute"


def policy(*namespaces, **spec):
    scopes = [{"name": "builds", "workloads": {"namespaces": list(namespaces)}}]
    return policy_document(**{"noProxy": ["auto:cluster"], "scopes": scopes} | spec)


@pytest.fixture(scope="module")
def lab(control_plane):
    admin = Admin(control_plane)
    admin.install_crd(control_plane.node.run(*OUTROUTE, "schema", "--crd").stdout)
    operator = admin.start_operator("operator", "operator", "--webhook-url", URL, env={"KUBECONFIG": KUBECONFIG})
    admin.set_policy(policy(admin.namespace("ci")))
    admin.wait_for_injection("ci", pod())
    return SimpleNamespace(admin=admin, operator=operator)


@pytest.fixture
def admin(lab):
    return lab.admin


def test_it_makes_its_namespace_and_registers_a_webhook_that_cannot_lock_the_cluster(admin):
    assert admin.wait_for_injection("ci", pod())["HTTPS_PROXY"] == PROXY
    [webhook] = admin.get(WEBHOOK)["webhooks"]
    assert (webhook["failurePolicy"], webhook["timeoutSeconds"], webhook["sideEffects"]) == ("Ignore", 2, "None")
    assert webhook["rules"][0]["operations"] == ["CREATE"]
    assert {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": [HOME]} in webhook[
        "namespaceSelector"
    ]["matchExpressions"]

    admin.patch(WEBHOOK, {"webhooks": [webhook | {"failurePolicy": "Fail"}]})
    wait_for(lambda: admin.get(WEBHOOK)["webhooks"][0]["failurePolicy"] == "Ignore", "the repair")


def test_a_mirror_pod_is_left_alone(admin):
    mirror = pod(annotations={"kubernetes.io/config.mirror": "abc"})
    mirror["spec"]["nodeName"] = "cp1"
    assert not env_of(admin.try_pod("ci", mirror)[0])


def test_a_first_pod_may_come_before_its_secret_or_its_namespace(admin):
    admin.delete(f"{POLICIES}/cluster")
    status = admin.set_policy(policy("late", credentials={"secretRef": {"name": "proxy-login"}}))
    assert condition(status)["reason"] == "ReferenceUnreadable"
    created = admin.create(f"/api/v1/namespaces/{admin.namespace('late')}/pods", pod())
    reference = env_of(created)["HTTPS_PROXY"]["secretKeyRef"]
    admin.set_credentials(PASSWORD)
    assert reference["key"] in wait_for(lambda: admin.entries("secrets", "late", reference["name"]), "the Secret")
    status = admin.status(lambda status: condition(status)["status"] == "True")
    assert "staleWorkloads" not in status

    # No controller manager runs here, so this is not its garbage collector's doing.
    admin.delete(f"{POLICIES}/cluster")
    wait_for(lambda: admin.entries("secrets", "late", reference["name"]) is None, "the Secret to go")


def test_the_certificate_is_replaced_and_no_pod_misses_its_settings(admin):
    admin.set_policy(policy("ci"))
    now = datetime.now(UTC)

    def stored():
        return admin.entries("secrets", HOME, "outroute-webhook-tls")

    def is_served(certificate):
        path = admin.node.folder / "trusted.crt"
        path.write_text(certificate)
        return admin.node.run("curl", "-qsf", "--cacert", path, f"{URL}/readyz", check=False).returncode == 0

    old = certificates.issue("tls", "127.0.0.1", now - timedelta(days=61))
    admin.patch(TLS_SECRET, {"stringData": old})
    wait_for(
        lambda: "next.crt" in stored() and stored()["next.crt"] in registered_bundle(admin.get(WEBHOOK)), "a successor"
    )
    assert is_served(old["tls.crt"])
    admin.wait_for_injection("ci", pod())

    # As if the time of the handover had passed.
    successor = certificates.issue("next", "127.0.0.1", now - certificates.HANDOVER)
    admin.patch(TLS_SECRET, {"stringData": successor})

    def is_handed_over():
        assert env_of(admin.try_pod("ci", pod())[0])
        return is_served(successor["next.crt"])

    wait_for(is_handed_over, "the handover")
    assert not is_served(old["tls.crt"])


@pytest.mark.parametrize("body", ["", "[]", '{"request": 1}', "[" * 100_000], ids=range(4))
def test_garbage_gets_a_400(lab, admin, body):
    options = ["-qsk", "-o", "/dev/null", "-w", "%{http_code}", "--data-binary", "@-"]
    assert admin.node.run("curl", *options, f"{URL}/mutate", input=body).stdout == "400"
    assert "Traceback" not in lab.operator.log


def test_with_listed_namespaces_the_chart_grants_no_right_to_any_others_secrets(lab, admin):
    lab.operator.signal("TERM")
    assert lab.operator.process.wait(60) == 0
    values = ["--set", "rbac.namespaces={ci}"]
    admin.plane.kubectl("apply", "-f", "-", input=admin.helm("template", CHART, "-n", HOME, *values).stdout)
    deployment = admin.get(f"/apis/apps/v1/namespaces/{HOME}/deployments/outroute")
    arguments = deployment["spec"]["template"]["spec"]["containers"][0]["args"]
    account = f"--as=system:serviceaccount:{HOME}:outroute"
    for action in ("get secrets -n kube-system", "list secrets -n late", "patch deployments -n ci"):
        assert admin.plane.kubectl("auth", "can-i", *action.split(), account, check=False).stdout.strip() == "no"

    admin.start_operator("narrow", *arguments, "--webhook-url", URL, env=admin.mount_service_account())
    admin.set_credentials(PASSWORD)
    admin.set_policy(policy("ci", admin.namespace("late"), credentials={"secretRef": {"name": "proxy-login"}}))
    status = admin.status(lambda status: condition(status)["status"] == "True")
    assert admin.entries("secrets", "ci", "outroute-login-builds")
    assert admin.wait_for_injection("ci", pod())
    assert not env_of(admin.try_pod("late", pod("next"))[0])
    assert "namespace-out-of-reach" in [finding["rule"] for finding in status["findings"]]
