"""inject on a kops Cluster."""

import pytest
import yaml

from outroute.cluster.discovery.kops import egress_environment
from outroute.cluster.manifest import Manifest
from outroute.location import Location
from tests.provisioners import CERTIFICATE, KOPS_WIDE, injected, kops, run_inject, variables
from tests.support import PROXY, findings, routes

INSIDE = {"httpProxy": PROXY, "noProxy": ["auto:cluster"]}
THEIRS = {"httpProxy": {"host": "old.corp.example"}, "excludes": "theirs.example.com,100.64.0.10"}


def excludes(cluster):
    return egress_environment(Manifest(cluster, Location("")))["no_proxy"].split(",")


def assets(cluster):
    return {asset["path"]: asset["content"] for asset in cluster["spec"].get("fileAssets", [])}


def test_excludes_has_what_kops_leaves_out_or_drops(work):
    before = kops(egressProxy=THEIRS)
    assert {".svc", "100.64.0.1"}.isdisjoint(excludes(before[0]))
    cluster, _ = injected(work, work.policy(*KOPS_WIDE, **INSIDE), before)
    assert cluster["spec"]["egressProxy"]["httpProxy"] == {"host": "proxy.corp.example", "port": 3128}
    assert {".svc", "100.64.0.1", "theirs.example.com", "10.40.0.0/16"} < set(excludes(cluster))


@pytest.mark.parametrize("members", [("containerd", "kubelet"), KOPS_WIDE])
def test_audit_reads_back_the_planned_routes(work, members):
    policy = work.policy(*members, **INSIDE)
    edited = work.write("edited.yaml", *injected(work, policy, kops()))
    planned, audited = work.json("plan", policy, "-f", edited), work.json("audit", "-f", edited)
    for component in {"containerd", "kubelet", "kube-apiserver", "kops-controller"} & planned["components"].keys():
        assert routes(audited, component) == routes(planned, component) != {}


def test_a_whole_scope_is_not_called_widened(work):
    assert "scope-widened" not in run_inject(work, work.policy(*KOPS_WIDE, **INSIDE), kops()).stderr


def test_services_alone_get_file_assets_and_nothing_else_gets_a_proxy(work):
    policy = work.policy("containerd")
    cluster, _ = injected(work, policy, kops())
    assert "egressProxy" not in cluster["spec"]
    planned = work.json("plan", policy)["components"]["containerd"]["env"]
    assert variables(assets(cluster)["/etc/outroute/containerd.env"]) == planned
    assert "nodeup" in run_inject(work, policy, kops()).stderr


def test_from_1_31_the_api_server_alone_needs_no_egress_proxy(work):
    before = kops(kubeAPIServer={"env": [{"name": "GOGC", "value": "50"}]})
    policy = work.policy("kube-apiserver", **INSIDE)
    edited = injected(work, policy, before)
    planned = work.json("plan", policy, "-f", work.write("kops.yaml", *before))["components"]["kube-apiserver"]["env"]
    assert "egressProxy" not in edited[0]["spec"]
    assert {each["name"]: each["value"] for each in edited[0]["spec"]["kubeAPIServer"]["env"]} == {
        "GOGC": "50",
        **planned,
    }
    assert "scope-widened" in run_inject(work, policy, kops(kubernetesVersion="1.30.2")).stderr
    assert injected(work, work.policy("kapp-controller", **INSIDE), edited) == before


def test_with_no_way_out_a_scope_without_nodeup_is_refused(work):
    result = run_inject(work, work.policy("containerd", cluster={"directEgress": "none"}), kops())
    assert (result.exit_code, result.stdout) == (1, "")
    assert "add `bootstrap`" in result.stderr


@pytest.mark.parametrize(("component", "spec"), [("apt", {}), ("containerd", {"egressProxy": THEIRS})])
def test_widening_is_said_and_keeps_the_others_in_cluster_calls_direct(work, component, spec):
    result = run_inject(work, work.policy(component), kops(**spec))
    assert "scope-widened" in result.stderr
    assert "kube-apiserver" in result.stderr
    assert ".svc" in excludes(next(yaml.safe_load_all(result.stdout)))


@pytest.mark.parametrize("spec", [{}, {"egressProxy": THEIRS, "hooks": [{"name": "theirs", "manifest": "x"}]}])
def test_a_policy_that_no_longer_reaches_it_leaves_the_cluster_as_it_was(work, spec):
    work.write("ca.pem", CERTIFICATE)
    first = work.policy(*KOPS_WIDE, "cloud-provider", httpProxy=PROXY, noProxy=["auto:cluster", "gone.example.com"])
    edited = injected(work, first, kops(**spec))
    second = work.policy(*KOPS_WIDE, trustedCA={"file": "ca.pem"}, **INSIDE)
    edited = injected(work, second, edited)
    assert edited == injected(work, second, kops(**spec))
    assert "BEGIN CERTIFICATE" in edited[1]["spec"]["additionalUserData"][0]["content"]
    assert injected(work, work.policy("kapp-controller", **INSIDE), edited) == kops(**spec)


def test_a_service_in_a_scope_of_its_own_overrides_egress_proxy(work):
    scopes = [
        {"name": "main", "components": ["bootstrap"]},
        {"name": "images", "components": ["containerd"], "httpsProxy": "http://images.corp.example:8080"},
    ]
    cluster, _ = injected(work, work.policy(scopes=scopes, **INSIDE), kops())
    assert cluster["spec"]["egressProxy"]["httpProxy"]["host"] == "proxy.corp.example"
    assert "images.corp.example:8080" in assets(cluster)["/etc/outroute/containerd.env"]


def test_generated_add_ons_outside_every_scope_are_named(work):
    stderr = run_inject(work, work.policy(*KOPS_WIDE, **INSIDE), kops()).stderr
    assert all(word in stderr for word in ("aws-cloud-controller-manager", "ebs-csi-controller", "`cloud-provider`"))


def test_the_hook_is_only_for_what_kops_generates(work):
    own_driver = kops(cloudConfig={"awsEBSCSIDriver": {"enabled": True, "managed": False}})
    cluster, _ = injected(work, work.policy("cloud-provider", **INSIDE), own_driver)
    assert "egressProxy" not in cluster["spec"]
    assert "aws-cloud-controller-manager" in assets(cluster)["/etc/outroute/addons/set-proxy.sh"]
    assert "ebs" not in assets(cluster)["/etc/outroute/addons/set-proxy.sh"]


def test_a_password_is_refused_even_by_force(work):
    result = run_inject(work, work.policy("containerd", credentials={"file": "proxy-login"}), kops(), "--force")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "no field for the proxy's password" in result.stderr


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ({"httpProxy": "http://other.corp.example:3128"}, "one proxy for http and https"),
        ({"httpsProxy": "https://proxy.corp.example:3129"}, "only plain HTTP"),
        ({"noProxy": [f"host-{number}.corp.example" for number in range(200)]}, "16 KB"),
        ({"scopes": [{"name": "a", "components": ["apt"], "only": ["example.com"]}]}, "cannot use the relay"),
        (
            {"scopes": [{"name": "a", "components": ["apt"]}, {"name": "b", "components": ["shell"], "noProxy": "x"}]},
            "differ",
        ),
    ],
)
def test_what_egress_proxy_cannot_say_is_refused(work, spec, said):
    result = run_inject(work, work.policy("bootstrap", **spec), kops())
    assert (result.exit_code, result.stdout) == (1, "")
    assert said in " ".join(result.stderr.split())


def test_v1alpha3_keeps_it_under_networking(work):
    cluster = kops()[0] | {"apiVersion": "kops.k8s.io/v1alpha3"}
    (edited,) = injected(work, work.policy(*KOPS_WIDE, **INSIDE), [cluster])
    assert "egressProxy" in edited["spec"]["networking"]
    assert "egressProxy" not in edited["spec"]


def test_plan_judges_the_generated_add_ons_and_not_what_egress_proxy_reaches(work):
    policy = work.policy("bootstrap", **INSIDE, cluster={"directEgress": "none"})
    report = work.json("plan", policy, "-f", work.write("kops.yaml", *kops()))
    assert {finding["component"] for finding in findings(report)} == {"aws-ccm", "aws-csi"}
    result = run_inject(work, policy, kops())
    assert result.exit_code == 0
    assert result.stderr.count("warning aws-ccm") == 1


def test_an_egress_proxy_that_no_scope_takes_over_is_reported(work):
    stderr = run_inject(work, work.policy("cloud-provider", **INSIDE), kops(egressProxy=THEIRS)).stderr
    assert "egressProxy stays" in stderr
    assert "containerd" not in stderr


def test_kops_controllers_match_a_cluster(work):
    assert "matches nothing" not in run_inject(work, work.policy("dns-controller", **INSIDE), kops()).stderr
