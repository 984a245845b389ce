"""What `probe` would contact. Nothing here opens a connection."""

import socket

import pytest

from outroute.probe.attempts import is_metadata
from tests.audit.clusters import deployment
from tests.support import FACTS


@pytest.fixture(autouse=True)
def no_sockets(monkeypatch):
    for name in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("the network was used"))


def would_try(work, policy, *options):
    report = work.json("probe", policy, "--dry-run", *options)
    return {flow["destination"] for flow in report["flows"] if flow["verdict"] == "not-tried"}


def test_metadata_is_contacted_only_on_request(work):
    policy = work.policy("aws-ccm", noProxy=["auto:cluster"], cluster={"cloudAPI": ["ec2.example", "169.254.1.1"]})
    assert would_try(work, policy, "--in-cluster") == {"ec2.example:443"}
    asked = would_try(work, policy, "--in-cluster", "--metadata")
    assert asked == {"ec2.example:443", "169.254.1.1:443", "169.254.169.254:80"}


@pytest.mark.parametrize(
    "host", ["fe80::1%eth0", "::ffff:169.254.169.254", "fd00:ec2:0::254", "metadata.google.internal."]
)
def test_every_spelling_of_a_metadata_address_is_known(host):
    assert is_metadata(host) and not is_metadata("169.255.0.1")


def test_examples_of_in_cluster_calls_are_never_dialled(work):
    policy = work.policy("control-plane", "containerd", noProxy=["auto:cluster"], cluster=FACTS)
    assert would_try(work, policy, "--in-cluster", "--metadata") == {"api.corp.example:6443", "registry.k8s.io:443"}
    assert would_try(work, policy, "--away") == {"registry.k8s.io:443"}


def test_the_allow_list_has_what_goes_to_the_proxy_and_nothing_else(work):
    scopes = [
        {"name": "images", "components": ["containerd", "kubelet"]},
        {"name": "cloud", "components": ["vsphere-ccm"], "only": ["auto:cloudAPI", ".esx.corp.example", "sso.example"]},
    ]
    policy = work.policy(scopes=scopes, cluster=FACTS | {"cloudAPI": ["vcenter.corp.example:8443"]})
    images = ["-f", work.write("app.yaml", deployment({}))]
    lines = work.run("probe", policy, *images, "-o", "hosts").stdout.splitlines()
    assert [line.split()[0] for line in lines if "redirect" not in line] == [
        "*.esx.corp.example:443",
        "registry.k8s.io:443",
        "*.sso.example:443",
        "sso.example:443",
        "vcenter.corp.example:8443",
    ]
    acl = work.run("probe", policy, *images, "-o", "squid").stdout
    assert "\n#acl outroute_names_443 dstdomain -n .amazonaws.com\n" in acl


def test_a_list_that_lacks_a_call_says_so(work):
    unknown = work.run("probe", work.policy("vsphere-ccm", noProxy=["auto:cluster"]), "-o", "hosts")
    assert "vsphere-ccm: cloud API" in unknown.stderr
    stated = work.policy("vsphere-ccm", noProxy=["auto:cluster"], cluster={"cloudAPI": ["vcenter.example"]})
    assert work.run("probe", stated, "-o", "hosts").stderr == ""


def test_strict_fails_on_a_pending_entry_and_on_empty_input(work):
    def status(*arguments):
        return work.run("probe", *arguments, "--dry-run", "--away", "--strict").exit_code

    assert status(work.policy("kubelet", noProxy=["auto:controlPlane"])) == 1
    assert status(work.policy("kubelet", noProxy=["auto:controlPlane"], cluster=FACTS)) == 0
    assert status("--root", work.tree({})) == 1


def listed_hosts(work, *arguments):
    lines = work.run("probe", *arguments, "-o", "hosts").stdout.splitlines()
    return {line.split()[0] for line in lines if "redirect" not in line and line[0] != "#"}, lines


def test_no_host_stands_in_for_an_unknown_one(work):
    hosts, lines = listed_hosts(work, work.policy("containerd", "apt"))
    assert hosts == set()
    assert sorted(lines) == ["# Not known: apt: packages", "# Not known: containerd: image pulls"]


def test_the_list_needs_no_policy_and_no_proxy_yet(work):
    env = {"FEED_URL": "https://feed.vendor.test", "AWS_REGION": "cn-north-1", "AWS_WEB_IDENTITY_TOKEN_FILE": "/token"}
    hosts, lines = listed_hosts(work, "-f", work.write("app.yaml", deployment(env, "ghcr.io/vendor/app:1")))
    assert hosts == {"feed.vendor.test:443", "ghcr.io:443", "sts.cn-north-1.amazonaws.com.cn:443"}
    assert any("shop/app: named in FEED_URL (configured)" in line for line in lines)


def test_the_list_for_kops_has_its_state_store_its_dns_and_its_files(work):
    spec = {"cloudProvider": "aws", "configBase": "s3://state/shop", "subnets": [{"zone": "eu-west-1a"}]}
    spec["assets"] = {"fileRepository": "https://files.vendor.test/kops"}
    cluster = {"apiVersion": "kops.k8s.io/v1alpha2", "kind": "Cluster", "metadata": {"name": "shop.test"}, "spec": spec}
    hosts, _ = listed_hosts(work, work.policy("bootstrap", "dns-controller"), "-f", work.write("kops.yaml", cluster))
    assert hosts >= {"files.vendor.test:443", "state.s3.eu-west-1.amazonaws.com:443", "route53.amazonaws.com:443"}


def test_the_nodes_region_tells_which_of_azures_clouds_it_is(work):
    node = {"apiVersion": "v1", "kind": "Node", "spec": {"providerID": "azure:///subscriptions/0"}}
    node["metadata"] = {"name": "w1", "labels": {"topology.kubernetes.io/region": "usgovvirginia"}}
    hosts, _ = listed_hosts(work, work.policy("azure-ccm"), "-f", work.write("node.yaml", node))
    assert hosts == {"management.usgovcloudapi.net:443", "login.microsoftonline.us:443"}
