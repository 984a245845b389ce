"""Audits of what real programs wrote, and of public manifests."""

import re

import pytest

from tests.support import REPOSITORY, findings, routes

SHARED = REPOSITORY.parent / "shared"
LAB = SHARED / "lab/artefacts"

pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the shared inputs")


def test_kubeadms_output_yields_the_failures_that_squid_logged(work):
    results = (LAB / "results/control-plane.txt").read_text()

    def refused(line_start):
        line = next(line for line in results.splitlines() if line.startswith(line_start))
        return set(re.findall(r"CONNECT (\S+) 403", line))

    report = work.json("audit", "-f", LAB / "cluster", "--root", LAB / "root")

    (leak,) = findings(report)
    failing = {(call["component"], call["destination"]) for call in leak["affects"]}
    # The controller manager's line also shows the API server's checks of the aggregated API.
    (aggregated,) = refused("kube-controller-manager") - refused("kube-scheduler")
    (local_api,) = refused("kube-scheduler")
    (pod,) = (host for host in refused("NO_PROXY= []") if host.startswith("10.244."))
    assert failing == {
        ("kube-apiserver", "10.244.0.0/16"),
        # Their kubeconfigs are not among the sources, so either address of the API server may be the one.
        *((name, "api.corp.example:6443") for name in ("kube-controller-manager", "kube-scheduler")),
        *(("kube-apiserver", host) for host in {aggregated, *refused("NO_PROXY= []")} - {pod}),
        ("kube-controller-manager", local_api),
        ("kube-scheduler", local_api),
    }
    assert routes(report, "kube-apiserver")["10.244.0.0/16"] == "proxy"
    assert "p%40ss" not in str(report)


def test_public_manifests_yield_no_finding(work):
    report = work.json("audit", "-f", SHARED / "upstream/manifests")
    assert report["flows"]
    assert report["findings"] == []


def test_a_cloud_director_template_has_a_proxy_for_its_machines(work):
    report = work.json("audit", "-f", SHARED / "upstream/provisioners/capvcd-template.yaml")
    assert set(routes(report, "containerd").values()) == {"unknown"}
    assert report["findings"] == []
