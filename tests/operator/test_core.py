"""The operator's decisions, in states that are slow or hard to bring about in a real cluster."""

from datetime import timedelta

import pytest

from outroute.operator.core import certificates
from outroute.operator.core.admission import admit_pod
from outroute.operator.core.resources import Key
from tests.inject.streams import make_ca
from tests.lab.operator_lab import CHART
from tests.operator.states import CREDENTIALS, NOW, State

HOST = "outroute.outroute-system.svc"
COPY = "ci/outroute-login-builds"


def builds(*namespaces):
    return {"name": "builds", "workloads": {"namespaces": list(namespaces)}}


def ready(status):
    return next(condition for condition in status["conditions"] if condition["type"] == "Ready")


def admit(state, namespace, image="app:1"):
    pod = {"kind": "Pod", "metadata": {"name": "p"}, "spec": {"containers": [{"name": "c", "image": image}]}}
    return admit_pod({"operation": "CREATE", "namespace": namespace, "object": pod}, state.policies, state.settings)


@pytest.fixture
def state():
    state = State("ci", "shop")
    state.policy(builds("ci"), credentials=CREDENTIALS)
    assert ready(state.settle())["status"] == "True"
    return state


def test_the_charts_crd_is_the_models(work):
    assert (CHART / "crds/proxypolicies.yaml").read_text().endswith(work.run("schema", "--crd").stdout)


def test_the_credentials_follows_the_scope_from_one_namespace_to_another(state):
    assert state.made() == {COPY}
    state.policy(builds("shop"), credentials=CREDENTIALS)
    state.settle()
    assert state.made() == {"shop/outroute-login-builds"}


def test_a_trust_store_is_made_where_a_pod_mounts_it_and_follows_the_ca(work, state):
    def trust_a_new_ca():
        state.put("ConfigMap", "outroute-system/ca", data={"ca.crt": make_ca(work).read_text()})
        state.settle()
        return state.objects.get(Key("ConfigMap", "ci", "outroute-ca-java"), {}).get("binaryData")

    state.policy(builds("ci", "shop"), trustedCA={"configMapRef": {"name": "ca"}})
    assert trust_a_new_ca() is None
    volumes = [{"name": "outroute-ca-java", "configMap": {"name": "outroute-ca-java"}}]
    state.put("Pod", "ci/p", spec={"containers": [{"name": "c", "image": "app:1"}], "volumes": volumes})
    first = trust_a_new_ca()
    del state.objects[Key("Pod", "ci", "p")]
    assert first and trust_a_new_ca() not in (first, None)
    assert state.made() == {"ci/outroute-ca-java", "ci/outroute-trusted-ca", "shop/outroute-trusted-ca"}
    state.policy(builds("ci", "shop"))
    state.settle()
    assert state.made() == set()


def test_nothing_is_deleted_while_a_part_of_the_cluster_cannot_be_seen(state):
    state.forbidden_reads = ("cannot read namespaces: forbidden",)
    state.policy(builds("shop"), credentials=CREDENTIALS)
    assert ready(state.settle())["reason"] == "ReadForbidden"
    assert COPY in state.made()


def test_a_deleted_credentials_leaves_its_copies_in_place(state):
    state.objects = {key: data for key, data in state.objects.items() if key.name != "proxy-login"}
    assert ready(state.settle())["reason"] == "ReferenceUnreadable"
    assert state.made() == {COPY}
    assert admit(state, "ci").result == "injected"


def test_a_replica_that_starts_after_a_bad_change_serves_the_last_good_plan(state):
    state.policy(builds("shop"), credentials=CREDENTIALS, noProxy=["auto:nonsense"])
    state.settle()
    state.policies = State().policies
    assert ready(state.settle())["reason"] == "InvalidSpec"
    assert [admit(state, namespace).result for namespace in ("ci", "shop")] == ["injected", "skipped"]


def test_a_components_image_gets_the_credentials_only_in_a_trusted_namespace(state):
    state.policy({"name": "dns", "components": ["coredns"]}, credentials=CREDENTIALS)
    state.settle()
    assert admit(state, "kube-system", "registry.k8s.io/coredns/coredns:v1").result == "injected"
    assert admit(state, "shop", "registry.k8s.io/coredns/coredns:v1").result == "refused"


def test_a_cluster_loses_its_secret_with_the_permission_to_hold_it(state):
    spec = {"controlPlaneEndpoint": {"host": "10.60.0.1", "port": 6443}}
    metadata = {"annotations": {"outroute.dev/policy": "cluster"}}
    state.put("Cluster", "shop/edge", "cluster.x-k8s.io/v1beta2", metadata, spec=spec)
    images = {"name": "images", "components": ["containerd"]}

    state.policy(images, operator={"clusterAPINamespaces": ["shop"]})
    assert state.settle()["clusters"][0]["state"] == "Ready"
    assert state.made() == {"shop/edge-outroute"}

    state.policy(images)
    assert state.settle()["clusters"][0]["state"] == "NotAllowed"
    assert state.made() == set()


def test_through_a_year_the_served_certificate_is_always_valid_and_already_trusted():
    stored = certificates.rotated({}, HOST, "", NOW)
    served = set()
    for hours in range(0, 365 * 24, 12):
        now, trusted = NOW + timedelta(hours=hours), certificates.bundle(stored)
        stored = certificates.rotated(stored, HOST, trusted, now)
        assert stored["tls.crt"] in trusted
        assert certificates.pair_expiry(stored) > now + timedelta(days=28)
        served.add(stored["tls.crt"])
    assert len(served) == 7


def test_a_successor_does_not_serve_until_the_api_server_has_been_told_of_it():
    first = certificates.rotated({}, HOST, "", NOW)
    both = certificates.rotated(first, HOST, first["tls.crt"], NOW + timedelta(days=61))
    assert certificates.rotated(both, HOST, first["tls.crt"], NOW + timedelta(days=62)) == both
