"""A real API server behind a real Squid goes the ways that `plan` predicts."""

import base64
import json
from ipaddress import ip_address, ip_network

import pytest

from tests.lab.node import ADDRESS, OUTSIDE_ADDRESS, wait_for
from tests.lab.squid import Squid
from tests.support import OUTROUTE

pytestmark = pytest.mark.lab

OUTSIDE_HOOK = "hook.outside.example"
SERVICE_IP, POD_IP = "10.96.0.50", "10.244.0.5"
# By the purpose that `plan` gives each call: how to make the API server place it, and the host that it dials.
CALLS = {
    "webhook": ("create --raw /api/v1/namespaces/default/limitranges?dryRun=All -f LimitRange", "hook.default.svc:443"),
    "URL webhook": (
        "create --raw /api/v1/namespaces/default/resourcequotas?dryRun=All -f ResourceQuota",
        f"{OUTSIDE_HOOK}:443",
    ),
    "aggregated API": ("get --raw /apis/agg.example.com/v1", f"{SERVICE_IP}:443"),
    "logs and node proxy": ("get --raw /api/v1/namespaces/default/pods/p/log", f"{ADDRESS}:10250"),
    "pod and service proxy": ("get --raw /api/v1/namespaces/default/pods/https:p:8443/proxy/x", f"{POD_IP}:8443"),
}


def named(api_version, kind, name, **rest):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **rest}


def webhook(resource, **client_config):
    return {
        "name": f"{resource}.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": client_config,
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": [resource]}],
    }


@pytest.fixture(scope="module")
def squid(control_plane):
    node = control_plane.node
    certificate = node.certificate("backend", "DNS:hook.default.svc", f"DNS:{OUTSIDE_HOOK}", f"IP:{ADDRESS}")
    bundle = base64.b64encode(certificate.read_bytes()).decode()
    node.run("ip", "addr", "add", f"{POD_IP}/32", "dev", "lo")
    control_plane.forward(SERVICE_IP, 443, f"{POD_IP}:8443")
    node.serve("backend", POD_IP, 8443, certificate)
    node.serve("backend", ADDRESS, 10250, certificate)
    node.serve("backend", OUTSIDE_ADDRESS, 443, certificate, outside=True)
    service = {"namespace": "default", "name": "hook"}
    status = {
        "addresses": [{"type": "InternalIP", "address": ADDRESS}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}},
    }
    pod = {"nodeName": "cp1", "automountServiceAccountToken": False, "containers": [{"name": "c", "image": "x"}]}
    endpoints = named(
        "discovery.k8s.io/v1",
        "EndpointSlice",
        "hook",
        addressType="IPv4",
        endpoints=[{"addresses": [POD_IP], "conditions": {"ready": True}}],
        ports=[{"name": "https", "port": 8443}],
    )
    endpoints["metadata"]["labels"] = {"kubernetes.io/service-name": "hook"}
    hooks = [
        webhook("limitranges", service=service, caBundle=bundle),
        webhook("resourcequotas", url=f"https://{OUTSIDE_HOOK}/", caBundle=bundle),
    ]
    api = {"group": "agg.example.com", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 1}
    control_plane.apply(
        named("v1", "Node", "cp1", status=status),
        named("v1", "Pod", "p", spec=pod),
        named("v1", "Service", "hook", spec={"clusterIP": SERVICE_IP, "ports": [{"name": "https", "port": 443}]}),
        endpoints,
        named("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "hooks", webhooks=hooks),
        named(
            "apiregistration.k8s.io/v1",
            "APIService",
            "v1.agg.example.com",
            spec=api | {"service": service, "caBundle": bundle},
        ),
    )
    patch = {"status": {"podIP": POD_IP, "podIPs": [{"ip": POD_IP}]}}
    control_plane.kubectl("patch", "pod", "p", "--subresource=status", "-p", json.dumps(patch))
    for kind in ("LimitRange", "ResourceQuota"):
        (node.folder / kind).write_text(json.dumps(named("v1", kind, "x")))
    dump = control_plane.kubectl(
        "get", "nodes,services,apiservices,validatingwebhookconfigurations", "-A", "-o", "yaml"
    )
    (node.folder / "objects.yaml").write_text(dump.stdout)
    return Squid(node, [OUTSIDE_HOOK])


def carry_out(control_plane, squid, work, policy):
    """Render the policy, let kubeadm write the manifest, and try each call on the API server that it starts."""
    node = control_plane.node
    sources = ("-f", control_plane.config, "-f", node.folder / "objects.yaml")
    out = work.render("kubeadm", policy, *sources, "--force")
    node.run("kubeadm", "init", "phase", "control-plane", "apiserver", "--config", "kubeadm-config.yaml", cwd=out)
    control_plane.api_server.stop()
    squid.requests()
    control_plane.start_api_server()
    plan = work.json("plan", policy, *sources)
    flows = {flow["purpose"]: flow for flow in plan["flows"] if flow["component"] == "kube-apiserver"}

    def works(purpose):
        return control_plane.kubectl(*CALLS[purpose][0].split(), check=False).returncode == 0

    # The APIService's condition lags behind a restart. It settles once the API server has tried it.
    is_reachable = flows.get("aggregated API", {"route": "direct"})["route"] == "direct"
    wait_for(lambda: works("aggregated API") == is_reachable, "the APIService to settle")
    failed = {purpose for purpose in CALLS if not works(purpose)}
    control_plane.api_server.stop()
    return flows, failed, squid.targets()


def test_auto_cluster_keeps_inside_calls_direct(control_plane, squid, work):
    policy = work.policy("kube-apiserver", noProxy=["auto:cluster"])
    flows, failed, seen = carry_out(control_plane, squid, work, policy)

    assert failed == set()
    assert seen == {f"{OUTSIDE_HOOK}:443"}
    assert {purpose for purpose, flow in flows.items() if flow["route"] != "direct"} == {"URL webhook"}


@pytest.mark.parametrize(
    ("no_proxy", "is_fixed"),
    [
        ([], set()),
        (["auto:clusterDNS", "auto:pods"], {"webhook", "pod and service proxy"}),
        (["auto:services", "auto:nodes"], {"aggregated API", "logs and node proxy"}),
    ],
)
def test_plan_predicts_exactly_the_calls_that_fail(control_plane, squid, work, no_proxy, is_fixed):
    flows, failed, seen = carry_out(control_plane, squid, work, work.policy("kube-apiserver", noProxy=no_proxy))

    predicted = {purpose for purpose, flow in flows.items() if flow["route"] != flow["expected"]}
    assert predicted == failed == set(CALLS) - {"URL webhook"} - is_fixed
    assert seen == {CALLS[purpose][1] for purpose, flow in flows.items() if flow["route"] == "proxy"}
    for purpose in failed:
        destination, dialled = flows[purpose]["destination"], CALLS[purpose][1]
        assert destination == dialled or ip_address(dialled.partition(":")[0]) in ip_network(destination)


def test_control_without_a_proxy_cannot_reach_the_outside_webhook(control_plane, squid, work):
    _, failed, seen = carry_out(control_plane, squid, work, work.policy("containerd"))
    assert (failed, seen) == ({"URL webhook"}, set())


def test_a_leak_through_kubeadm_fails_a_webhook_until_audit_fixes_it(control_plane, squid):
    node, call = control_plane.node, CALLS["webhook"][0].split()
    leaked = {"HTTPS_PROXY": squid.url, "HTTP_PROXY": squid.url}
    node.run("kubeadm", "init", "phase", "control-plane", "apiserver", "--config", control_plane.config, env=leaked)
    control_plane.start_api_server()
    assert "failed calling webhook" in control_plane.kubectl(*call, check=False).stderr
    assert "hook.default.svc:443" in squid.targets()

    copy = node.folder / "tree"
    (copy / "etc").mkdir(parents=True)
    manifest = "etc/kubernetes/manifests/kube-apiserver.yaml"
    node.run("cp", "-r", "/etc/kubernetes", copy / "etc")
    fixed = node.run(*OUTROUTE, "audit", "--root", copy, "-f", node.folder / "objects.yaml", "--fix")
    node.run("cp", copy / manifest, f"/{manifest}")
    control_plane.start_api_server()

    assert "fixed error kube-apiserver" in fixed.stdout
    assert control_plane.kubectl(*call, check=False).returncode == 0
    # The proxy has stayed, since this webhook needs it.
    assert control_plane.kubectl(*CALLS["URL webhook"][0].split(), check=False).returncode == 0
    control_plane.api_server.stop()
