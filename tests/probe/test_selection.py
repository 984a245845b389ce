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
