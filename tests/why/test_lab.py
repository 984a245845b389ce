"""Calls that no file names, as real Squid and the real relay log them."""

import pytest
import yaml

from tests.lab.node import OUTSIDE_ADDRESS, wait_for
from tests.lab.programs import need
from tests.lab.squid import Squid
from tests.support import FACTS, OUTROUTE, findings, routes
from tests.why.cluster import POD, cluster, pod

pytestmark = pytest.mark.lab

HIDDEN, BLOCKED, OTHER_POD = "hidden.outside.example", "blocked.outside.example", "10.244.1.8"


@pytest.fixture(scope="module")
def node(shared_node):
    return shared_node


@pytest.fixture(scope="module")
def proxy(node):
    """The pods' addresses reach it untranslated."""
    for address in (POD, OTHER_POD):
        node.run("ip", "addr", "add", f"{address}/32", "dev", "eth0")
    node.run("ip", "route", "add", "10.244.1.0/24", "via", "10.0.0.10", outside=True)
    node.serve("backend", OUTSIDE_ADDRESS, 443, node.certificate("ca", f"DNS:{HIDDEN}"), outside=True)
    return Squid(node, [HIDDEN], also_logs=("squid", "combined"))


def call(node, proxy_url, host, *options):
    return node.run(need("curl"), "-qksS", "--proxy", proxy_url, *options, f"https://{host}/?key=s3cr3t", check=False)


def test_squids_log_puts_a_call_on_its_workload_and_in_the_host_list(node, proxy, work):
    assert call(node, proxy.url, HIDDEN, "--interface", POD).returncode == 0
    refused = call(node, proxy.url, BLOCKED, "--interface", OTHER_POD)
    assert work.json("why", refused.stderr)["diagnoses"][0]["verdict"] == "destination-denied"
    running = [pod("billing", POD, startTime="2020-01-01T00:00:00Z"), pod("web", OTHER_POD, startTime=None)]
    sources = ("-f", work.write("cluster.yaml", *cluster()[:2], *running))
    assert HIDDEN not in work.run("probe", "-o", "hosts", *sources).stdout

    for log in (proxy.folder / "squid.log", proxy.folder / "combined.log"):
        wait_for(lambda log=log: HIDDEN in log.read_text() and BLOCKED in log.read_text(), "Squid's log")
        report = work.json("audit", *sources, "--log", log)
        assert routes(report, "shop/billing")[f"{HIDDEN}:443"] == "proxy"
        assert f"{HIDDEN}:443" not in routes(report, "shop/web")
        assert [(f["rule"], f["component"]) for f in findings(report)] == [("proxy-denies", "shop/web")]
        hosts = work.run("probe", "-o", "hosts", *sources, "--log", log).stdout
        assert f"{HIDDEN}:443" in hosts and f"{BLOCKED}:443" in hosts


def test_the_relays_log_gives_an_only_list_that_keeps_the_calls_working(node, proxy, work):
    def run_relay(port, **scope):
        scope = {"name": "shop", "workloads": {"namespaces": ["shop"]}, **scope}
        policy = work.policy(scopes=[scope], noProxy=["auto:cluster", ".corp.example"], cluster=FACTS)
        command = (*OUTROUTE, "relay", policy, "--scope", "shop", "--listen", f"127.0.0.1:{port}")
        relay = node.start(f"relay-{port}", *command).wait_for(lambda: node.is_listening(port))
        return relay, policy, [call(node, f"http://127.0.0.1:{port}", host) for host in (HIDDEN, "git.corp.example")]

    learning, _, calls = run_relay(4001, relay=True)
    wait_for(lambda: "git.corp.example" in learning.log and HIDDEN in learning.log, "the relay's log")
    assert calls[0].returncode == 0
    log = ("--log", learning.log_path)
    learned = yaml.safe_load(work.run("probe", *log, "-o", "only").stdout)
    assert learned == {"only": [HIDDEN]}

    def rerouted(policy):
        return [f["destination"] for f in work.json("plan", policy, *log)["findings"] if "rerouted" in f["rule"]]

    _, policy, calls = run_relay(4002, **learned)
    assert calls[0].returncode == 0 and rerouted(policy) == []
    _, policy, calls = run_relay(4003, only=["other.example"])
    assert calls[0].returncode != 0 and rerouted(policy) == [f"{HIDDEN}:443"]
