"""What plan and exec make of each client's spelling."""

import subprocess
import sys

import pytest

import outroute
from outroute.routing.clients import DEFAULT
from tests.support import FACTS, OUTROUTE, PROXY, findings, routes


def plan_for_pods(work, client=None, sources=(), **spec):
    scope = {"name": "main", "workloads": {"namespaces": ["ci"]}} | ({"client": client} if client else {})
    spec = {"httpProxy": PROXY, "noProxy": ["auto:cluster"], "cluster": FACTS, "scopes": [scope]} | spec
    return work.json("plan", work.policy(**spec), *sources)


def env_of(report):
    return next(iter(report["components"].values()))["env"]


def route_in_each(url, env):
    return {c.id: outroute.route(url, env | {"NODE_USE_ENV_PROXY": "1"}, c.id).route for c in DEFAULT.members}


def test_the_usual_policy_warns_of_nothing_and_opens_no_outside_address(work):
    report = plan_for_pods(work)
    assert findings(report, "error", "warning") == []
    assert len(report["findings"]) <= 2
    assert set(route_in_each("https://10.96.0.1", env_of(report)).values()) == {"direct"}
    assert set(route_in_each("https://203.0.113.1", env_of(report)).values()) == {"proxy"}


def test_the_users_own_ipv6_loopback_is_written_and_rubys_reading_of_it_reported(work):
    report = plan_for_pods(work, noProxy=["auto:cluster", "::1"])
    assert route_in_each("https://203.0.113.1", env_of(report))["ruby"] == "direct"
    assert any(f["rule"] == "entry-wider" and "ruby" in f["message"] for f in findings(report, "warning"))


def test_an_ipv6_cluster_crashes_no_client_and_asks_for_the_client_or_the_relay(work):
    cluster = FACTS | {"serviceCIDRs": ["fd00:10:96::/112"]}
    report = plan_for_pods(work, cluster=cluster)
    assert "error" not in route_in_each("https://a.example", env_of(report)).values()
    assert routes(report, "ci/*") == {"[fd00:10:96::1]:443": "unknown"}
    warning = next(f for f in findings(report, "warning") if "fd00:10:96::/112" in f["message"])
    assert "`client`" in warning["fix"] and "relay" in warning["fix"]
    assert routes(plan_for_pods(work, "go", cluster=cluster), "ci/*") == {"[fd00:10:96::1]:443": "direct"}


@pytest.mark.parametrize("client", ["java", "node", "node-http", "ruby", "apt", "dnf", "python-httpx"])
def test_a_named_client_gets_variables_that_it_reads(work, client):
    env = env_of(plan_for_pods(work, client, httpProxy=""))
    assert all(name.isidentifier() for name in env)
    assert outroute.route("https://a.example", env, client).proxy == PROXY
    assert outroute.route("https://10.96.0.1", env, client).route == "direct"


def test_a_client_that_cannot_reach_an_https_proxy_is_refused(work):
    report = plan_for_pods(work, "java", httpsProxy="https://proxy.corp.example:3129")
    assert [finding["rule"] for finding in findings(report)] == ["proxy-unspellable"]


def test_many_workloads_share_their_findings(work):
    pods = [
        {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": f"p{n}", "namespace": "ci"},
            "spec": {"containers": [{"name": "app", "image": "app"}]},
        }
        for n in range(20)
    ]
    report = plan_for_pods(work, "wget", ["-f", work.write("pods.yaml", *pods)], noProxy=["auto:cluster", "10.0.0.0/9"])
    assert len(report["components"]) == 20
    assert [f["rule"] for f in findings(report, "warning")] == ["entry-unspellable"]


def test_etc_environment_keeps_to_the_line_that_old_pam_reads(work):
    report = work.json("plan", work.policy("shell", "systemd", noProxy=["auto:cluster"], cluster=FACTS))
    shell, systemd = (report["components"][name]["env"]["no_proxy"].split(",") for name in ("shell", "systemd"))
    assert "10.20.0.77" in systemd and "10.20.0.77" not in shell and "10.20.0.0/24" in shell
    assert "list-too-long" not in [finding["rule"] for finding in report["findings"]]


@pytest.mark.parametrize(
    ("component", "expected"),
    [
        ("bootstrap", "-Xmx1g -Dhttps.proxyHost=proxy.corp.example -Dhttps.proxyPort=3128|unset"),
        ("etcd", "-Xmx1g|unset"),
    ],
)
def test_exec_replaces_javas_proxy_properties(work, component, expected):
    policy = work.policy(scopes=[{"name": "main", "components": ["bootstrap"], "client": "java"}])
    inherited = {"JAVA_TOOL_OPTIONS": "-Dhttp.proxyHost=old -Xmx1g", "_JAVA_OPTIONS": "-DproxyHost=old"}
    show = ["/bin/sh", "-c", 'printf %s "$JAVA_TOOL_OPTIONS|${_JAVA_OPTIONS-unset}"']
    argv = [*OUTROUTE, "exec", policy, "--component", component, "--", *show]
    result = subprocess.run(argv, env=inherited | {"PYTHONPATH": ":".join(sys.path)}, capture_output=True, text=True)
    assert result.stdout == expected, result.stderr
