"""Fixes work as they are printed, and sound settings draw no word."""

import re

import pytest

from tests.audit.clusters import (
    LIST,
    Cluster,
    audit,
    containerd,
    deployment,
    environment_lines,
    kubernetes,
    node_object,
    static_pod,
    variables,
)
from tests.audit.faults import NO_SERVICES, cloud_director, cluster_api, pod
from tests.support import PROXY, findings, routes

FEED = {"FEED": "https://api.github.com"}


def test_fixes_to_one_list_agree_and_fix_every_call(work):
    def api_server(bypass):
        return Cluster([static_pod("kube-apiserver", {"HTTPS_PROXY": PROXY, "NO_PROXY": bypass})])

    broken = [f for f in audit(work, api_server("localhost"))["findings"] if f["rule"] == "inside-call-proxied"]

    (value,) = {re.search(r'NO_PROXY: "(.*)"', finding["fix"])[1] for finding in broken}
    assert [finding["severity"] for finding in broken] == ["error"] and len(broken[0]["affects"]) > 4
    assert [finding["rule"] for finding in audit(work, api_server(value))["findings"]] == ["inherited-proxy"]


def test_without_a_list_the_calls_that_would_fail_join_the_one_that_does(work):
    keeps_proxy = ("--ignore", "inherited-proxy")

    def proxied(env):
        report = audit(work, Cluster([static_pod("kube-apiserver", {"HTTPS_PROXY": PROXY} | env)]), *keeps_proxy)
        return [finding for finding in report["findings"] if finding["rule"] == "inside-call-proxied"]

    (finding,) = proxied({})

    assert all(label in finding["message"] for label in ("10.20.0.11:10250", "*.svc", "10.96.0.0/12"))
    assert proxied({"NO_PROXY": re.search(r'NO_PROXY: "(.*)"', finding["fix"])[1]}) == []


def test_etcds_members_give_one_finding(work):
    servers = "--etcd-servers=https://10.30.0.1:2379,https://10.30.0.2:2379"
    (finding,) = findings(audit(work, Cluster([static_pod("kube-apiserver", variables(), servers)])))
    assert "Add `10.30.0.1`, `10.30.0.2`." in finding["fix"]


def test_a_list_that_cannot_be_read_draws_no_word_on_an_ipv6_call(work):
    env = {"HTTPS_PROXY": PROXY, "NO_PROXY": {"secretKeyRef": {"name": "gone", "key": "list"}}}
    report = audit(work, pod(env | {"FEED": "https://[fd00::5]"}, "shop:1"))
    assert routes(report, "shop/app")["[fd00::5]:443"] == "unknown"
    assert report["findings"] == []


def test_a_script_that_extends_an_unseen_list_leaves_the_route_unknown(work):
    command = ["sh", "-c", "export NO_PROXY=$NO_PROXY,.test; exec /manager"]
    report = audit(work, pod({"HTTPS_PROXY": PROXY}, command=command, envFrom=[{"secretRef": {"name": "gone"}}]))
    assert routes(report, "shop/app") == {"10.96.0.1:443": "unknown"}


def test_a_message_names_the_clients_once(work):
    (finding,) = audit(work, pod(variables(LIST.replace("10.96.0.1,", "")), "python:3.12"))["findings"]
    assert finding["message"].count("python-urllib") == 1
    assert "If it uses one of those, the call to 10.96.0.1:443" in finding["message"]


def test_a_proxy_that_a_fix_gives_comes_with_the_entries_that_the_program_needs(work):
    def cluster(env):
        return Cluster([deployment(FEED | env)], [containerd(*environment_lines(variables(NO_SERVICES)))])

    (finding,) = audit(work, cluster({}))["findings"]

    assert audit(work, cluster(dict(re.findall(r'`(\w+): "(.*?)"`', finding["fix"]))))["findings"] == []


def test_javas_options_in_a_fix_keep_the_api_direct(work):
    env = FEED | variables(LIST.replace("10.96.0.1,", ""))
    (finding,) = audit(work, pod(env, "eclipse-temurin:17"))["findings"]

    options = {"JAVA_TOOL_OPTIONS": re.search(r"`(.*)`", finding["fix"])[1]}
    assert audit(work, pod(env | options, "eclipse-temurin:17"))["findings"] == []


def test_the_nodes_shares_of_the_pod_range_give_one_finding(work):
    nodes = [node_object(number, podCIDR=f"10.244.{number}.0/24") for number in range(1, 9)]
    server = static_pod("kube-apiserver", variables(LIST.replace("10.244.0.0/16,", "")))

    report = audit(work, Cluster([*nodes, server], has_basics=False))

    (finding,) = (f for f in report["findings"] if f["rule"] == "inside-call-proxied")
    assert "`10.244.0.0/16`" in finding["fix"]


@pytest.mark.parametrize(
    ("provider", "image", "severities"),
    [
        ("hcloud", "hcloud-csi-driver:v2.4.0", ["error"]),
        ("openstack", "cinder-csi-plugin:v1.27.1", ["error"]),
        ("openstack", "cinder-csi-plugin:v1.28.0", ["warning"]),
        ("vsphere", "csi-vsphere/driver:v3.3.0", []),
    ],
)
def test_a_csi_node_plugin_asks_metadata_where_there_is_any(work, provider, image, severities):
    plugin = deployment(variables(), f"registry.k8s.io/{image}", kind="DaemonSet")
    report = audit(work, Cluster([node_object(14, providerID=f"{provider}://1"), plugin]))
    assert [finding["severity"] for finding in report["findings"]] == severities


@pytest.mark.parametrize(
    ("command", "route"),
    [
        ("mkdir /x; until curl -o /x/a https://github.com; do sleep 1; done", None),
        ("curl -o /x/a https://github.com; /x/a", "proxy"),
    ],
)
def test_a_script_that_only_downloads_is_not_presumed_to_call_the_api(work, command, route):
    report = audit(work, pod(variables(NO_SERVICES), "tools:1", command=["sh", "-c", command]))
    assert routes(report, "shop/app").get("10.96.0.1:443") == route
    assert findings(report) == []


@pytest.mark.parametrize("name", ["BASE_URL", "VAULT_API_ADDR", "OIDC_AUTHORIZE_URL", "KC_HOSTNAME_URL"])
def test_an_address_for_others_to_call_is_no_error(work, name):
    assert findings(audit(work, pod(variables() | {name: "https://10.30.0.5"}))) == []


def test_cloud_director_gives_the_machines_runtime_its_proxy(work):
    plane = cluster_api([]).objects[0]
    plane["spec"]["kubeadmConfigSpec"] = {}
    workers = kubernetes("KubeadmConfigTemplate", "md", api="bootstrap.cluster.x-k8s.io/v1beta1", spec={})

    report = audit(work, Cluster([*cloud_director(LIST).objects, plane, workers]))

    assert {flow["route"] for flow in report["flows"] if flow["component"] == "containerd"} == {"proxy"}


def test_a_call_that_never_meets_the_proxy_has_no_symptom_from_it(work):
    pod = deployment({"FEED": "https://api.github.com"}, token=False)
    report = audit(work, Cluster([pod], [containerd(*environment_lines(variables()))]))
    assert [f["symptom"] for f in findings(report, "warning") if f["component"] == "shop/app"] == [
        "a time-out or no such host"
    ]


def test_a_clients_short_name_gets_its_id(work):
    report = audit(work, Cluster([deployment(variables(), annotations={"outroute.dev/client": "httpx"})]))
    assert [f["fix"] for f in report["findings"] if f["rule"] == "unknown-client"] == [
        "Correct it: did you mean `python-httpx`?"
    ]
