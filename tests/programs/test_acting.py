"""What inject does for programs with settings of their own, and for the pods that operators make."""

import pytest
import yaml

from tests.audit.clusters import BASICS, deployment, kubernetes, variables
from tests.programs.clusters import audit, pod_objects
from tests.programs.test_catalog import program
from tests.support import FACTS, PROXY, routes

REMOTE = [{"url": "https://metrics.vendor.example/push"}, {"url": "http://mimir.shop.svc/push"}]


def prometheus(**spec):
    return kubernetes("Prometheus", "main", "shop", "monitoring.coreos.com/v1", spec={"remoteWrite": REMOTE, **spec})


def policy(work, namespace="shop", **scope):
    scopes = [{"name": "pods", "workloads": {"namespaces": [namespace]}, **scope}]
    return work.policy(scopes=scopes, noProxy=["auto:cluster"], cluster=FACTS | {"directEgress": "none"})


def inject(work, given, *objects, more=()):
    result = work.run("inject", given, *more, input=yaml.dump_all(objects))
    assert result.exit_code == 0, result.stderr
    return list(yaml.safe_load_all(result.stdout)), " ".join(result.stderr.split())


def env_of(container):
    return {variable["name"]: variable.get("value") for variable in container["env"]}


@pytest.mark.parametrize("containers", [[], [{"name": "side", "image": "a"}, {"name": "prometheus", "args": ["-v"]}]])
def test_a_custom_resource_gets_the_variables_and_the_switch(work, containers):
    before = prometheus(containers=containers) if containers else prometheus()
    planned = routes(work.json("plan", policy(work), "-f", work.write("before.yaml", before, *BASICS)), "shop/main")
    [after], said = inject(work, policy(work), before)
    assert [item.get("proxyFromEnvironment") for item in after["spec"]["remoteWrite"]] == [True, None]
    assert env_of(after["spec"]["containers"][-1])["HTTPS_PROXY"] == PROXY
    assert after["spec"]["containers"][:-1] == containers[:-1]
    assert "own-setting" not in said
    assert inject(work, policy(work), after)[0] == [after]
    assert routes(work.json("audit", "-f", work.write("after.yaml", after, *BASICS)), "shop/main") == planned
    assert planned["metrics.vendor.example:443"] == "proxy"

    [undone], _ = inject(work, policy(work, "other"), after)
    assert undone["spec"].get("containers", []) == containers
    assert undone["metadata"] == before["metadata"]


def test_a_field_that_holds_variables_itself(work):
    collector = kubernetes("Tenant", "store", "shop", "minio.min.io/v2", spec={"env": [{"name": "A", "value": "b"}]})
    [after], _ = inject(work, policy(work), collector)
    assert env_of(after["spec"]).items() >= {"A": "b", "HTTPS_PROXY": PROXY}.items()


def test_a_resource_that_cannot_take_the_relay_is_left_to_the_webhook(work):
    objects, said = inject(work, policy(work, relay=True), prometheus())
    assert objects == [prometheus()]
    assert "pods-not-reached" in said and "webhook" in said


def test_an_operator_without_such_a_field_says_what_reaches_its_pods(work):
    _, said = inject(work, policy(work), deployment({}, "gcr.io/knative-releases/knative.dev/serving/cmd/controller"))
    assert "pods of a Service" in said and "only its webhook" in said


def test_a_switch_in_a_configuration_file_is_named(work):
    config = {"receivers": [{"pagerduty_configs": [{"routing_key": "a"}]}]}
    objects = pod_objects({"image": "quay.io/prometheus/alertmanager", "files": {"a.yml": config}}, has_proxy=False)
    after, said = inject(work, policy(work), *objects)
    assert after[1] == objects[1]
    assert "`proxy_from_environment: true`" in said and "events.pagerduty.com" in said
    # The webhook, too, gets the pod without its configuration.
    assert "`proxy_from_environment: true`" in inject(work, policy(work), objects[0])[1]


def test_a_program_s_own_variable_shows_that_the_site_has_a_proxy():
    agent = deployment({"DD_PROXY_HTTPS": PROXY, "DD_PROXY_NO_PROXY": "10.0.0.0/8"}, "gcr.io/datadoghq/agent:7.69.0")
    opted_in = prometheus(remoteWrite=[REMOTE[0] | {"proxyFromEnvironment": True}])
    assert not audit([opted_in]).findings
    [finding] = audit([opted_in, agent]).findings
    assert (finding.component, "`spec.containers`" in finding.fix) == ("shop/main", True)


def test_a_program_s_own_variables_are_set_where_the_usual_ones_do_nothing(work):
    own = {"url": "$BILLING_PROXY", "noProxy": "$BILLING_DIRECT", "ignoresVariables": True}
    taught = program("billing", images=["*/billing"], client="go", ownProxy=own, calls=[{"url": "https://pay.example"}])
    more = ["-f", work.write("own.yaml", taught)]
    for env, route in ((variables(), "direct"), ({"BILLING_PROXY": PROXY}, "proxy")):
        pods = work.write("pods.yaml", deployment(env, "shop/billing:1"))
        assert routes(work.json("audit", "-f", pods, *more), "shop/app")["pay.example:443"] == route
    [after], said = inject(work, policy(work), deployment({}, "shop/billing:1"), more=more)
    env = env_of(after["spec"]["template"]["spec"]["containers"][0])
    assert (env["BILLING_PROXY"], env["BILLING_DIRECT"]) == (PROXY, env["NO_PROXY"])
    assert "own-setting" not in said
    assert inject(work, policy(work), after, more=more)[0] == [after]


def test_a_collector_inherits_its_operator_s_list():
    config = {"exporters": {"otlphttp": {"endpoint": "http://tempo.tracing:4318"}}}
    collector = kubernetes(
        "OpenTelemetryCollector", "otel", "shop", "opentelemetry.io/v1beta1", spec={"config": config}
    )
    operator = deployment(variables(), "ghcr.io/open-telemetry/opentelemetry-operator/opentelemetry-operator:0.131.0")
    for objects, route in (([collector, operator], "proxy"), ([collector], "unknown")):
        assert [flow.decision.route for flow in audit(objects).flows if flow.component == "shop/otel"] == [route]


def test_the_password_in_a_program_s_own_proxy_stays_out_of_the_report(work):
    job = {
        "static_configs": [{"targets": ["db.shop.svc:9187"]}],
        "proxy_url": "http://u:hunter2@proxy.corp.example:3128",
    }
    pods = pod_objects({"image": "prom/prometheus", "files": {"prometheus.yml": {"scrape_configs": [job]}}})
    for form in ([], ["-o", "json"], ["--diff"]):
        result = work.run("audit", "-f", work.write("pods.yaml", *pods, *BASICS), *form)
        assert "hunter2" not in result.stdout + result.stderr
    assert "db.shop.svc" in work.run("audit", "-f", work.folder / "pods.yaml").stdout


def test_keycloak_gets_entries_without_the_dot_that_its_older_versions_stumble_on(work):
    [after], _ = inject(work, policy(work), deployment({}, "quay.io/keycloak/keycloak:26.3.2"))
    assert "svc" in env_of(after["spec"]["template"]["spec"]["containers"][0])["NO_PROXY"].split(",")


def test_a_call_to_an_unknown_region_is_listed_as_unknown():
    flows = audit([deployment(variables(), "public.ecr.aws/karpenter/controller:1.6.2")]).flows
    assert {flow.call.label: flow.decision.route for flow in flows}["ssm.REGION.amazonaws.com"] == "unknown"


def test_a_fix_never_replaces_the_file_that_holds_a_program_s_own_list(work):
    job = {"static_configs": [{"targets": ["db.shop.svc:9187"]}], "proxy_url": PROXY, "no_proxy": "localhost"}
    pods = pod_objects({"image": "prom/prometheus", "files": {"prometheus.yml": {"scrape_configs": [job]}}})
    path = work.write("pods.yaml", *pods, *BASICS)
    assert "own-setting" in work.run("audit", "-f", path).stdout
    work.run("audit", "-f", path, "--fix")
    config = yaml.safe_load(list(yaml.safe_load_all(path.read_text()))[1]["data"]["prometheus.yml"])
    assert config["scrape_configs"][0]["proxy_url"] == PROXY
