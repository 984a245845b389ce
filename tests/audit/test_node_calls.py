"""Calls that a node's files name, and the distributions that keep their settings in places of their own."""

import pytest

from tests.audit.clusters import (
    DROP_IN,
    LIST,
    Cluster,
    audit,
    containerd,
    deployment,
    environment_lines,
    kubeconfig,
    kubernetes,
    plain_lines,
    static_pod,
    unit,
    variables,
)
from tests.support import PROXY, findings, routes

WITH_PROXY = environment_lines(variables())


def api_server_calls(work, flag, config, **files):
    pod = static_pod("kube-apiserver", variables(), f"--{flag}=/etc/kubernetes/config.yaml")
    files |= {"/etc/kubernetes/manifests/api.yaml": pod, "/etc/kubernetes/config.yaml": config}
    return [host for host in routes(audit(work, Cluster(nodes=[files])), "kube-apiserver") if "vendor" in host]


def test_the_api_server_fetches_the_discovery_url_in_place_of_the_issuers(work):
    issuers = [
        {"url": "https://a.vendor.test", "discoveryURL": "https://b.vendor.test"},
        {"url": "https://c.vendor.test"},
    ]
    config = {"jwt": [{"issuer": issuer} for issuer in issuers]}
    assert api_server_calls(work, "authentication-config", config) == ["b.vendor.test:443", "c.vendor.test:443"]


def test_the_api_server_calls_the_webhooks_of_its_authorization_config(work):
    config = {"authorizers": [{"webhook": {"connectionInfo": {"kubeConfigFile": "/etc/hook.conf"}}}]}
    hook = {"/etc/hook.conf": kubeconfig("https://rules.vendor.test")}
    assert api_server_calls(work, "authorization-config", config, **hook) == ["rules.vendor.test:443"]


@pytest.mark.parametrize(
    ("version", "path", "capabilities", "hosts"),
    [
        (2, "/etc/containerd/certs.d", '"pull", "resolve"', ["mirror"]),
        (2, "/etc/containerd/certs.d", '"pull"', ["images", "mirror"]),
        (2, "", '"pull", "resolve"', ["images"]),
        (3, "", '"pull", "resolve"', ["mirror"]),
    ],
)
def test_a_mirror_stands_in_only_if_it_is_read_and_resolves_tags(work, version, path, capabilities, hosts):
    mirror = f'[host."https://mirror.test"]\ncapabilities = [{capabilities}]'
    files = containerd(*WITH_PROXY) | {
        "/etc/containerd/config.toml": f'version = {version}\n[plugins.cri.registry]\nconfig_path = "{path}"\n',
        "/etc/containerd/certs.d/images.test/hosts.toml": mirror,
    }
    report = audit(work, Cluster([deployment({}, "images.test/app:1")], [files], has_basics=False))
    assert sorted(routes(report, "containerd")) == [f"{host}.test:443" for host in hosts]


def test_a_proxy_in_a_login_shells_profile_is_named(work):
    files = containerd(*WITH_PROXY) | {"/etc/profile.d/proxy.sh": plain_lines(variables(), "export ")}
    assert any("/etc/profile.d/proxy.sh" in text for text in audit(work, Cluster(nodes=[files]))["unseen"])


@pytest.mark.parametrize(("lines", "route"), [([], "direct"), (WITH_PROXY, "proxy")])
def test_k0s_pulls_images_with_the_variables_of_its_own_service(work, lines, route):
    files = unit("k0sworker worker", *lines) | {"/etc/environment": plain_lines(variables())}
    report = audit(work, Cluster(nodes=[files]))
    assert routes(report, "k0s")["registry.k8s.io:443"] == route
    assert [f["component"] for f in report["findings"]] == ["k0s"] * (route == "direct")


def test_microk8s_takes_its_ranges_from_its_files_of_flags(work):
    files = unit("snap.microk8s.daemon-kubelite", *WITH_PROXY)
    files["/var/snap/microk8s/current/args/kube-apiserver"] = "--service-cluster-ip-range=10.152.183.0/24\n"
    assert routes(audit(work, Cluster(nodes=[files], has_basics=False)), "microk8s")["10.152.183.0/24"] == "proxy"


@pytest.mark.parametrize("is_kind", [True, False])
def test_a_proxy_on_loopback_is_out_of_reach_only_where_the_node_is_a_container(work, is_kind):
    files = containerd(*environment_lines(variables(proxy="http://127.0.0.1:7890")))
    report = audit(work, Cluster(nodes=[files | ({"/kind/version": "v1.31.0"} if is_kind else {})]))
    assert [finding["rule"] for finding in report["findings"]] == ["proxy-unreachable"] * is_kind


@pytest.mark.parametrize(("bypass", "errors"), [({}, ["talos"]), ({"no_proxy": LIST}, [])])
def test_talos_adds_no_bypass_entry_of_its_own(work, bypass, errors):
    config = {
        "version": "v1alpha1",
        "machine": {"type": "worker", "env": {"https_proxy": PROXY, **bypass}},
        "cluster": {"controlPlane": {"endpoint": "https://10.20.0.11:6443"}},
    }
    assert [f["component"] for f in findings(audit(work, Cluster([config], has_basics=False)))] == errors


@pytest.mark.parametrize(("network", "route"), [("10.0.0.0/16", "proxy"), ("10.20.0.0/24", "direct")])
def test_openshifts_installer_bypasses_the_machine_network_that_it_was_told(work, network, route):
    config = {"apiVersion": "v1", "metadata": {"name": "ocp"}, "baseDomain": "corp.example"}
    config |= {"networking": {"machineNetwork": [{"cidr": network}]}, "proxy": {"httpsProxy": PROXY}}
    assert routes(audit(work, Cluster([config])), "kube-apiserver")["10.20.0.11:10250"] == route


def test_eks_anywhere_gives_containerd_the_proxy(work):
    spec = {"proxyConfiguration": {"httpsProxy": PROXY, "noProxy": ["localhost"]}}
    cluster = kubernetes("Cluster", "plant", api="anywhere.eks.amazonaws.com/v1alpha1", spec=spec)
    assert routes(audit(work, Cluster([cluster], has_basics=False)), "containerd") == {"public.ecr.aws:443": "proxy"}


def test_a_cluster_class_variable_is_named_as_not_understood(work):
    spec = {"topology": {"variables": [{"name": "proxy", "value": {"httpsProxy": PROXY}}]}}
    report = audit(
        work, Cluster([kubernetes("Cluster", "edge", api="cluster.x-k8s.io/v1beta1", spec=spec)], has_basics=False)
    )
    assert any("Cluster edge (httpsProxy)" in text for text in report["unseen"])


def test_a_cluster_class_patch_is_rendered_with_the_clusters_variables(work):
    value = {"url": PROXY, "except": ["localhost", ".corp.example"]}
    topology = {"class": "standard", "variables": [{"name": "proxy", "value": value}]}
    lines = '  Environment="HTTPS_PROXY={{ .proxy.url }}" "NO_PROXY={{ .proxy.except | join "," }}"'
    template = f"path: {DROP_IN}\ncontent: |\n  [Service]\n{lines}\n"
    step = {"op": "add", "path": "/spec/template/spec/files/-", "valueFrom": {"template": template}}
    definition = {"selector": {"kind": "KubeadmConfigTemplate"}, "jsonPatches": [step]}
    patch = {"enabledIf": "{{ if .proxy }}true{{ end }}", "definitions": [definition]}
    objects = [
        kubernetes("Cluster", "edge", api="cluster.x-k8s.io/v1beta1", spec={"topology": topology}),
        kubernetes("ClusterClass", "standard", api="cluster.x-k8s.io/v1beta1", spec={"patches": [patch]}),
        kubernetes("KubeadmConfigTemplate", "workers", api="bootstrap.cluster.x-k8s.io/v1beta1", spec={}),
    ]
    report = audit(work, Cluster(objects, has_basics=False))
    assert routes(report, "containerd") == {"registry.k8s.io:443": "proxy"}
    assert not any("Cluster edge" in text for text in report["unseen"])


@pytest.mark.parametrize(("reference", "hosts"), [(":1", ["images", "mirror"]), ("@sha256:00", ["mirror"])])
def test_a_mirror_for_digests_does_not_serve_tags(work, reference, hosts):
    mirror = '[[registry.mirror]]\nlocation = "mirror.test"\npull-from-mirror = "digest-only"'
    files = unit("crio", *WITH_PROXY)
    files["/etc/containers/registries.conf"] = f'[[registry]]\nlocation = "images.test"\n{mirror}'
    report = audit(work, Cluster([deployment({}, f"images.test/app{reference}")], [files], has_basics=False))
    assert sorted(routes(report, "crio")) == [f"{host}.test:443" for host in hosts]
