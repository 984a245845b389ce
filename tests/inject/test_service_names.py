"""A pod's list covers the names of Services, and catches no public name."""

import pytest
import yaml

import outroute
from outroute.routing.clients import DEFAULT
from tests.audit.clusters import deployment, kubernetes, variables
from tests.support import FACTS, PROXY, findings, routes


def service(name, namespace="shop", port=8080, **spec):
    return kubernetes("Service", name, namespace, spec={"ports": [{"port": port}], **spec})


def inject(work, *objects, **scope):
    scopes = [{"name": "all", "workloads": {}, **scope}]
    policy = work.policy(httpProxy=PROXY, noProxy=["auto:cluster"], cluster=FACTS, scopes=scopes)
    return work.run("inject", policy, input=yaml.safe_dump_all(objects))


def env_after(work, *objects, **scope):
    result = inject(work, *objects, **scope)
    assert result.exit_code == 0, result.stderr
    [container, *_] = next(yaml.safe_load_all(result.stdout))["spec"]["template"]["spec"]["containers"]
    return {each["name"]: each["value"] for each in container["env"]}


def ways(url, env):
    return {outroute.route(url, env | {"NODE_USE_ENV_PROXY": "1"}, c.id).route for c in DEFAULT.members}


def mounting(text, image="shop:1"):
    pod = deployment({}, image, volumeMounts=[{"name": "config", "mountPath": "/etc/app"}])
    pod["spec"]["template"]["spec"]["volumes"] = [{"name": "config", "configMap": {"name": "config"}}]
    return pod, kubernetes("ConfigMap", "config", "shop", data={"app.conf": text})


@pytest.mark.parametrize("host", ["orders", "orders.shop", "db-0.db", "billing.accounts", "later.accounts"])
def test_the_services_among_the_sources_go_direct(work, host):
    services = service("orders"), service("db", clusterIP="None"), service("billing", "accounts")
    assert ways(f"http://{host}:8080", env_after(work, deployment({}, "shop:1"))) == {"proxy"}
    assert ways(f"http://{host}:8080", env_after(work, deployment({}, "shop:1"), *services)) == {"direct"}


@pytest.mark.parametrize(
    "objects",
    [
        [deployment({"STOCK": "http://stock.warehouse:8080/api"}, "shop:1")],
        [deployment({"STOCK_HOST": "stock.warehouse"}, "shop:1")],
        [deployment({}, "shop:1", args=["--stock", "stock.warehouse:8080"])],
        mounting("upstream:\n  url: http://user:pw@stock.warehouse/api"),
        mounting("[OUTPUT]\n    Host stock.warehouse\n"),
        mounting('{"endpoints": ["stock.warehouse:8080"]}'),
    ],
)
def test_a_name_in_the_pods_configuration_goes_direct_without_its_service(work, objects):
    env = env_after(work, *objects)
    assert ways("http://stock.warehouse:8080", env) == {"direct"}
    assert ways("http://other.warehouse:8080", env) == {"proxy"}


@pytest.mark.parametrize("client", [None, "go", "java", "fluent-bit"])
def test_no_entry_catches_a_public_name(work, client):
    services = service("app"), service("cloud", port=443), service("api", "dev"), service("db", "internal")
    env = env_after(work, deployment({"A": "https://web.app"}, "shop:1"), *services, client=client)
    for host in ("web.app", "a.cloud", "web.dev", "other.shop", "git.corp.internal"):
        url = f"https://{host}"
        assert ({outroute.route(url, env, client).route} if client else ways(url, env)) == {"proxy"}
    for url in ("http://app:8080", *(["http://api.dev:8080"] if client != "fluent-bit" else [])):
        assert outroute.route(url, env, client or "go").route == "direct"


def test_a_name_that_no_entry_can_cover_is_refused_and_the_relay_takes_it(work):
    objects = deployment({"BACKEND": "http://app/api"}), service("app", port=80)
    refused = inject(work, *objects)
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "app:80" in refused.stderr and "relay: true" in refused.stderr
    relayed = work.write("relayed.yaml", inject(work, *objects, relay=True).stdout)
    assert routes(work.json("audit", "-f", relayed), "shop/app")["app:80"] == "direct"


def test_fluent_bit_gets_each_host_letter_for_letter(work):
    env = env_after(work, *mounting("[OUTPUT]\n  Host loki.logs.svc.cluster.local\n", "fluent/fluent-bit:4.0"))
    assert {"loki.logs.svc.cluster.local", "kubernetes.default.svc"} <= set(env["NO_PROXY"].split(","))


@pytest.mark.parametrize("host", ["169.254.169.254", "169.254.170.23", "169.254.170.2", "metadata.google.internal"])
def test_the_clouds_credential_addresses_are_listed(work, host):
    assert ways(f"http://{host}", env_after(work, deployment({}, "shop:1"))) == {"direct"}


@pytest.mark.parametrize(
    ("image", "env", "scope", "is_written_out"),
    [
        ("registry.k8s.io/controller", {}, {}, False),
        ("shop:1", {}, {}, False),
        ("shop:1", {"NODE": {"fieldRef": {"fieldPath": "status.hostIP"}}}, {}, True),
        ("shop:1", {}, {"client": "wget"}, True),
        ("shop:1", {}, {"client": "wget", "relay": True}, False),
    ],
)
def test_the_nodes_range_is_written_out_only_where_it_is_needed(work, image, env, scope, is_written_out):
    assert ("10.20.0.77," in inject(work, deployment(env, image), **scope).stdout) == is_written_out


def test_each_container_gets_its_own_clients_settings(work):
    pod = deployment({}, "shop:1", command=["java", "-jar", "a.jar"])
    pod["spec"]["template"]["spec"]["containers"].append({"name": "agent", "image": "registry.k8s.io/agent"})
    java, go = next(yaml.safe_load_all(inject(work, pod).stdout))["spec"]["template"]["spec"]["containers"]
    assert [{each["name"] for each in c["env"]} >= {"JAVA_TOOL_OPTIONS"} for c in (java, go)] == [True, False]


def test_a_pod_without_a_role_only_may_call_the_api(work):
    pod = deployment(variables(".svc"), "shop:1")
    del pod["spec"]["template"]["spec"]["serviceAccountName"]
    api = kubernetes("Service", "kubernetes", "default", spec={"clusterIP": "10.96.0.1"})
    binding = kubernetes("RoleBinding", "b", "shop", subjects=[{"kind": "ServiceAccount", "name": "default"}])
    for objects, severity in (([], "warning"), ([binding], "error")):
        report = work.json("audit", "-f", work.write("pod.yaml", pod, api, *objects))
        assert [finding["severity"] for finding in report["findings"]] == [severity]


def test_a_list_of_names_cannot_match_the_api_at_any_address(work):
    for bypass, rules in ((".svc,localhost,127.0.0.1", ["inside-call-proxied"]), (".svc,10.96.0.0/12", [])):
        report = work.json("audit", "-f", work.write("pod.yaml", deployment(variables(bypass))))
        assert [finding["rule"] for finding in findings(report, "error", "warning")] == rules


def test_every_command_takes_the_namespace_of_objects_that_name_none(work):
    pod = deployment({"FEED": "https://feed.vendor.example"}) | {"metadata": {"name": "app"}}
    policy = work.policy(scopes=[{"name": "ci", "workloads": {"namespaces": ["ci"]}}], noProxy=["auto:cluster"])
    given = ["-f", work.write("pod.yaml", pod), "-n", "ci"]
    assert routes(work.json("plan", policy, *given), "ci/app")["feed.vendor.example:443"] == "proxy"
    assert routes(work.json("audit", *given), "ci/app")["feed.vendor.example:443"] == "direct"
    assert "feed.vendor.example:443" in work.run("probe", policy, *given, "-o", "hosts").stdout
