"""Calls that files, scripts and custom resources name, in programs that outroute does not know."""

import pytest

from tests.audit.clusters import LIST, Cluster, audit, deployment, env_list, kubeconfig, kubernetes, unit, variables
from tests.support import PROXY, findings, routes

FEED = "feed.vendor.test:443"


def mounting(files, env=None, **container):
    app = deployment(variables() if env is None else env, token=False, **container)
    spec = app["spec"]["template"]["spec"]
    spec["containers"][0].setdefault("volumeMounts", [{"name": "config", "mountPath": "/etc/app"}])
    spec["volumes"] = [{"name": "config", "configMap": {"name": "config"}}]
    return [app, kubernetes("ConfigMap", "config", "shop", data=files)]


def calls(work, *objects, component="shop/app"):
    found = routes(audit(work, Cluster(list(objects))), component)
    return {destination: route for destination, route in found.items() if destination != "10.96.0.1:443"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("app.yaml", "upstream:\n  url: https://feed.vendor.test/v1"),
        ("app.yaml", "endpoint: feed.vendor.test:443"),
        ("app.yaml", "mode: {{ .Mode }}\nsinks:\n  - url: https://feed.vendor.test/\n\t"),
        ("app.json", '{"feeds": [{"apiUrl": "https://feed.vendor.test"}]}'),
        ("app.toml", '[feed]\nendpoint = "https://feed.vendor.test"'),
        ("app.ini", "[feed]\nurl = https://feed.vendor.test ; the vendor's"),
        ("app.properties", "feed.url=https://feed.vendor.test"),
        ("app.xml", "<feed>\n  <url>https://feed.vendor.test</url>\n</feed>"),
        ("app.hcl", 'sink "main" {\n  endpoint {\n    url = "https://feed.vendor.test"\n  }\n}'),
        ("url", "https://feed.vendor.test\n"),
    ],
)
def test_a_mounted_file_names_a_call_in_any_syntax(work, name, text):
    assert calls(work, *mounting({name: text})) == {FEED: "proxy"}


@pytest.mark.parametrize(
    "text",
    [
        "# url: https://feed.vendor.test",
        "listen_address: orders:8080",
        "external_url: https://feed.vendor.test",
        "annotations: {runbook_url: 'https://feed.vendor.test'}",
        "links: [{url: 'https://feed.vendor.test'}]",
        "note: see https://feed.vendor.test",
        "redis: {address: 'orders:6379'}",
        "url: https://example.com",
    ],
)
def test_a_comment_a_link_or_a_listen_address_is_no_call(work, text):
    assert calls(work, *mounting({"app.yaml": text})) == {}


def test_a_call_in_a_file_is_never_an_error(work):
    report = audit(work, Cluster(mounting({"app.yaml": "tracing: {endpoint: 'tempo:4317'}"})))
    assert [(f["severity"], f["destination"]) for f in report["findings"]] == [("warning", "tempo:4317")]


def test_only_the_key_of_a_sub_path_is_read(work):
    files = {"a.yaml": "url: https://feed.vendor.test", "b.yaml": "url: https://other.vendor.test"}
    mounts = [{"name": "config", "mountPath": "/etc/a.yaml", "subPath": "a.yaml"}]
    assert calls(work, *mounting(files, volumeMounts=mounts)) == {FEED: "proxy"}


def test_a_config_map_that_a_flag_names_is_read(work):
    config = kubernetes("ConfigMap", "config", "shop", data={"feed-url": "https://feed.vendor.test"})
    app = deployment(variables(), args=["--configmap=$(POD_NAMESPACE)/config"])
    assert calls(work, app, config) == {FEED: "proxy"}


def test_what_a_sidecar_fetches_by_label_is_called_by_its_neighbour(work):
    app, config = mounting({"source.yaml": "url: http://billing.finance:9090"})
    config["metadata"]["labels"] = {"source": "1"}
    spec = app["spec"]["template"]["spec"]
    spec["volumes"] = [{"name": "config", "emptyDir": {}}]
    env, mounts = env_list({"LABEL": "source", "FOLDER": "/out"}), [{"name": "config", "mountPath": "/out"}]
    spec["containers"].append({"name": "fetch", "image": "k8s-sidecar:1", "env": env, "volumeMounts": mounts})
    assert calls(work, app, config) == {"billing.finance:9090": "proxy"}


def test_a_mounted_script_counts_only_if_it_is_run(work):
    files = {"get.sh": "set -e\ncurl -fsS https://feed.vendor.test/a"}
    assert calls(work, *mounting(files, command=["sh", "/etc/app/get.sh"])) == {FEED: "proxy"}
    assert calls(work, *mounting(files, command=["serve"])) == {}


def test_a_programs_own_proxy_setting_makes_the_route_unknown_and_is_named(work):
    text = f"url: https://feed.vendor.test\nclient: {{proxy_url: '{PROXY}'}}"
    report = audit(work, Cluster([*mounting({"app.yaml": text}, {}), deployment(variables(), name="other")]))
    assert routes(report, "shop/app") == {FEED: "unknown"}
    assert report["findings"] == []
    assert any("ConfigMap shop/config (proxy_url)" in text for text in report["unseen"])


@pytest.mark.parametrize(
    ("command", "is_call"),
    [
        ("curl -X POST URL", True),
        ("curl -sSX PUT URL", True),
        ("curl -Y 100 URL", True),
        ("wget -x URL", True),
        ("curl -x other:3128 URL", False),
        ("curl -sx other:3128 URL", False),
        ("wget -Y off URL", False),
        ("git -c http.proxy=other:3128 clone URL", False),
    ],
)
def test_only_a_proxy_option_takes_a_command_off_the_variables(work, command, is_call):
    script = command.replace("URL", "https://feed.vendor.test")
    app = deployment(variables(), "tools:1", token=False, command=["sh", "-c", script])
    assert calls(work, app) == ({FEED: "proxy"} if is_call else {})


def test_a_package_manager_calls_its_index_unless_another_is_named(work):
    def installing(options):
        return calls(work, deployment(variables(), "python:3", command=["sh", "-c", f"pip install {options} six"]))

    assert installing("") == {"pypi.org:443": "proxy", "files.pythonhosted.org:443": "proxy"}
    assert installing("-i https://feed.vendor.test/simple") == {FEED: "proxy"}


def test_a_key_of_a_shared_config_map_is_an_error_only_for_its_user(work):
    config = kubernetes("ConfigMap", "all", "shop", data={"ORDERS_URL": "http://orders:8080"})
    takes = {"envFrom": [{"configMapRef": {"name": "all"}}]}
    user = deployment(variables(), args=["--orders=$(ORDERS_URL)"], **takes)
    other = deployment(variables(), "registry.k8s.io/mailer:1", name="mailer", **takes)
    report = audit(work, Cluster([config, user, other]))
    assert {f["component"]: f["severity"] for f in report["findings"]} == {
        "shop/app": "error",
        "shop/mailer": "warning",
    }


def test_a_custom_resources_url_is_called_by_the_controller_that_bears_its_name(work):
    feed = kubernetes("Feed", "news", "shop", "feeder.vendor.test/v1", spec={"url": "https://feed.vendor.test"})
    controller = deployment(variables(), "vendor.test/feeder-controller:1")
    assert calls(work, feed, controller) == {FEED: "proxy"}
    assert calls(work, feed, deployment(variables())) == {}


def task(**spec):
    step = {"name": "get", "image": "tools:1", "script": "#!/bin/sh\ncurl https://feed.vendor.test"}
    return kubernetes("Chore", "app", "shop", "chores.vendor.test/v1", spec={"steps": [step], **spec})


def test_a_container_in_a_custom_resource_is_a_workload(work):
    site = deployment(variables(), name="other")
    report = audit(work, Cluster([site, task()]))
    assert [(f["severity"], f["component"], f["destination"]) for f in report["findings"]] == [
        ("warning", "shop/app", FEED)
    ]
    assert calls(work, site, task(stepTemplate={"env": env_list(variables())})) == {FEED: "proxy"}


def test_a_controllers_own_defaults_may_give_an_embedded_container_the_proxy(work):
    text = f"env:\n- name: HTTPS_PROXY\n  value: {PROXY}\n"
    defaults = kubernetes("ConfigMap", "defaults", "chores-system", data={"pod-template": text})
    assert calls(work, defaults, task()) == {FEED: "unknown"}


def test_a_kubeconfigs_proxy_url_beats_the_bypass_list(work):
    config = kubeconfig("https://10.20.0.10:6443")
    config["clusters"][0]["cluster"]["proxy-url"] = "http://alice:s3cr3t@proxy.corp.example:3128"
    files = unit("kubelet", f"Environment=NO_PROXY={LIST}") | {"/etc/kubernetes/kubelet.conf": config}
    report = audit(work, Cluster(nodes=[files]))
    assert routes(report, "kubelet")["10.20.0.10:6443"] == "proxy"
    assert "proxy-url" in findings(report, "warning")[0]["fix"]
    assert "s3cr3t" not in str(report)


@pytest.mark.parametrize(
    ("text", "hosts"),
    [
        ("s3: {bucket: logs, region: eu-west-1}", ["logs.s3.eu-west-1.amazonaws.com:443"]),
        ("s3: {bucket: logs, region: eu-west-1, endpoint: store.vendor.test}", ["store.vendor.test:443"]),
        ("chart: {url: 'oci://feed.vendor.test/charts'}", [FEED]),
    ],
)
def test_a_bucket_or_an_endpoint_without_a_scheme_is_a_call(work, text, hosts):
    assert list(calls(work, *mounting({"app.yaml": text}))) == hosts


def test_a_proxy_in_the_block_of_a_services_url_sends_that_call_to_it(work):
    text = f"sinks:\n- {{url: 'http://billing.finance.svc', proxy_url: '{PROXY}'}}"
    [finding] = audit(work, Cluster(mounting({"app.yaml": text})))["findings"]
    assert (finding["severity"], finding["destination"]) == ("warning", "billing.finance.svc:80")
    assert "proxy_url" in finding["fix"]


def test_git_over_ssh_takes_no_http_proxy(work):
    [finding] = audit(work, Cluster([deployment(variables(), args=["--repo=git@github.com:a/b"])]))["findings"]
    assert (finding["rule"], finding["destination"]) == ("outside-call-direct", "github.com:22")


def test_a_host_with_an_http_port_beside_it_is_a_call(work):
    text = "<match **>\n  host search\n  port 9200\n</match>\n<match a>\n  host queue\n  port 24224\n</match>"
    assert calls(work, *mounting({"app.conf": text})) == {"search:9200": "proxy"}


def test_a_step_takes_the_parameters_of_its_own_object(work):
    chore = task(params=[{"name": "url", "default": "https://feed.vendor.test"}])
    chore["spec"]["steps"][0]["script"] = "git clone $(params.url) /work"
    assert calls(work, chore) == {FEED: "direct"}


def test_a_node_program_with_a_proxy_agent_needs_no_switch(work):
    env = variables() | {"FEED_URL": "https://feed.vendor.test"}
    assert audit(work, Cluster([deployment(env, "node:22")]))["findings"]
    assert calls(work, deployment(env | {"GLOBAL_AGENT_HTTP_PROXY": PROXY}, "node:22")) == {FEED: "proxy"}


def test_a_secret_that_looks_like_an_address_is_not_shown(work):
    report = audit(
        work, Cluster(mounting({"app.yaml": "api: {key: 'hunter:4821'}"}, variables() | {"API_TOKEN": "hunter:4821"}))
    )
    assert "hunter" not in str(report)


def test_a_custom_resources_own_proxy_field_makes_its_calls_unknown(work):
    assert calls(work, task(proxySecretRef={"name": "proxy"})) == {FEED: "unknown"}
