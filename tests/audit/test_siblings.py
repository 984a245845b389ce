"""What comparing containers shows, and settings that only look like the proxy's."""

import base64

import pytest

from tests.audit.clusters import Cluster, audit, deployment, env_list, kubernetes, variables
from tests.support import PROXY

FEED = {"FEED_URL": "https://feed.vendor.test"}
SITE = deployment(variables(), "registry.k8s.io/other:1", name="other")
LOCAL = "http://127.0.0.1:3128"


def found(work, *objects):
    return [(f["rule"], f["component"]) for f in audit(work, Cluster(list(objects)))["findings"]]


def with_container(app, group, **container):
    app["spec"]["template"]["spec"].setdefault(group, []).append({"name": "extra", "image": "extra:1", **container})
    return app


def with_ca(app, source="proxy-ca", path="/etc/ssl/certs/ca.pem"):
    spec = app["spec"]["template"]["spec"]
    spec["volumes"] = [{"name": "extra", "configMap": {"name": source}}]
    spec["containers"][0]["volumeMounts"] = [{"name": "extra", "mountPath": path}]
    return app


@pytest.mark.parametrize(("command", "needs_it"), [("download-plugins", True), ("migrate", False)])
def test_an_init_container_needs_the_proxy_only_if_it_downloads(work, command, needs_it):
    app = with_container(deployment(variables()), "initContainers", command=[command])
    assert found(work, app) == [("proxy-on-sibling", "shop/app")] * needs_it


def test_an_init_container_that_downloads_may_have_the_proxy_alone(work):
    app = with_container(deployment({}), "initContainers", command=["download"], env=env_list(variables()))
    assert ("proxy-on-sibling", "shop/app") not in found(work, app)


@pytest.mark.parametrize(("config", "is_alike"), [("config", True), ("its-own", False)])
def test_workloads_are_alike_with_one_image_and_one_configuration(work, config, is_alike):
    maps = [kubernetes("ConfigMap", name, "shop", data={}) for name in ("config", "its-own")]
    web = deployment(variables(), envFrom=[{"configMapRef": {"name": "config"}}])
    worker = deployment({}, name="worker", envFrom=[{"configMapRef": {"name": config}}])
    assert found(work, *maps, web, worker) == [("proxy-on-sibling", "shop/worker")] * is_alike


@pytest.mark.parametrize(("source", "is_missed"), [("proxy-ca", True), ("database-ca", False)])
def test_another_workloads_ca_counts_only_if_it_is_the_proxys(work, source, is_missed):
    other = with_ca(deployment(variables(), "registry.k8s.io/other:1", name="other"), source)
    assert found(work, other, deployment(variables() | FEED)) == [("ca-not-trusted", "shop/app")] * is_missed


def test_any_setting_about_trust_keeps_the_rule_quiet(work):
    other = with_ca(deployment(variables(), "registry.k8s.io/other:1", name="other"))
    assert found(work, other, deployment(variables() | FEED, args=["--ca-file=/ca.pem"])) == []


@pytest.mark.parametrize("is_told", [False, True])
def test_node_does_not_read_the_systems_store(work, is_told):
    env = (
        variables()
        | {"NODE_USE_ENV_PROXY": "1"}
        | ({"NODE_EXTRA_CA_CERTS": "/etc/ssl/certs/ca.pem"} if is_told else {})
    )
    assert found(work, with_ca(deployment(env, "node:22"))) == [("ca-not-trusted", "shop/app")] * (not is_told)


@pytest.mark.parametrize(("sidecar", "is_lost"), [("logs:1", True), ("cntlm:1", False)])
def test_a_proxy_on_loopback_needs_a_sidecar_that_could_be_one(work, sidecar, is_lost):
    app = with_container(deployment(variables(proxy=LOCAL)), "containers", image=sidecar)
    assert found(work, app) == [("proxy-unreachable", "shop/app")] * is_lost


def test_a_programs_own_proxy_on_loopback_is_found_in_a_flag_and_in_a_secret(work):
    secret = kubernetes(
        "Secret", "remote", "shop", stringData={"config": '{"proxyUrl": "socks5://u:s3cr3t@localhost:1080"}'}
    )
    report = audit(work, Cluster([secret, deployment({}, args=[f"--http-proxy={LOCAL}"])]))
    assert [f["component"] for f in report["findings"] if f["rule"] == "proxy-unreachable"] == [
        "shop/app",
        "shop/remote",
    ]
    assert "s3cr3t" not in str(report)


def test_a_misspelt_variable_is_found_without_any_call(work):
    assert found(work, deployment({"HTTPS-PROXY": PROXY})) == [("variable-ignored", "shop/app")]
    assert found(work, deployment({"HTTPS_PROXY_URL": PROXY})) == []


def test_an_annotation_or_a_mounted_variable_sets_nothing(work):
    annotated = deployment(FEED, annotations={"https_proxy": PROXY})
    assert found(work, SITE, annotated) == [("variable-ignored", "shop/app")]
    config = kubernetes("ConfigMap", "proxy", "shop", data=variables())
    assert found(work, SITE, config, with_ca(deployment(FEED), "proxy", "/etc/env")) == [
        ("variable-ignored", "shop/app")
    ]


@pytest.mark.parametrize("sign", [{"env": env_list({"GOMAXPROCS": "2"})}, {"args": ["--v=2"]}])
def test_a_go_program_gets_no_warning_about_other_clients(work, sign):
    def app(env=(), **container):
        made = deployment(variables("localhost,10.96.0.0/12"), "vendor.test/app:1", **container)
        made["spec"]["template"]["spec"]["containers"][0]["env"] += env
        return made

    assert found(work, app()) == [("entry-ignored", "shop/app")]
    assert found(work, app(**sign)) == []


@pytest.mark.parametrize(("subject", "is_missed"), [("Corp TLS Inspection CA", True), ("Corp Database CA", False)])
def test_a_certificates_own_name_shows_that_it_is_a_proxys(work, subject, is_missed):
    body = base64.b64encode(b"\x30\x82\x0c" + subject.encode()).decode()
    ca = kubernetes("ConfigMap", "corp-ca", "shop", data={"ca.crt": f"-----BEGIN CERTIFICATE-----\n{body}\n-----END"})
    assert found(work, ca, deployment(variables() | FEED)) == [("ca-not-trusted", "shop/app")] * is_missed


def test_a_java_property_in_another_spelling_is_read_by_nothing(work):
    [finding] = audit(work, Cluster([deployment({"JAVA_OPTS": f"-Dhttps.proxy={PROXY}"}, "shop:1")]))["findings"]
    assert "-Dhttps.proxyHost=proxy.corp.example" in finding["fix"]


def test_a_prefix_of_env_from_hides_the_variables(work):
    config = kubernetes("ConfigMap", "proxy", "shop", data=variables())
    app = deployment(FEED, envFrom=[{"configMapRef": {"name": "proxy"}, "prefix": "APP_"}])
    assert found(work, SITE, config, app) == [("variable-ignored", "shop/app")]


@pytest.mark.parametrize(
    ("name", "arguments", "is_unread"),
    [("PROXY_URL", [], True), ("PROXY_URL", ["--via=$(PROXY_URL)"], False), ("SHOP_PROXY_URL", [], False)],
)
def test_a_plain_look_alike_is_reported_unless_the_program_is_handed_it(work, name, arguments, is_unread):
    app = deployment(FEED | {name: PROXY}, args=arguments)
    assert found(work, SITE, app) == [("variable-ignored", "shop/app")] * is_unread
