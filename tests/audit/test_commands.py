"""Silencing, the exit status, `explain --component` and `init`."""

import pytest
import yaml

from tests.audit.clusters import LIST, Cluster, audit, containerd, deployment, environment_lines, sources, variables
from tests.audit.faults import CREDENTIALS_URL, FAULTS, GOOD, NO_SERVICES, SECRET
from tests.support import PROXY, findings

FAILING = Cluster([deployment(variables(NO_SERVICES))])
WARNED = Cluster([deployment(variables(f"{LIST},10.30.0.0/33"))])
UNREADABLE = Cluster(
    [deployment({"HTTPS_PROXY": {"secretKeyRef": {"name": "unseen", "key": "url"}}})], has_basics=False
)
HEALTHY = Cluster(nodes=[containerd(*GOOD)], has_basics=False)


@pytest.mark.parametrize(
    ("cluster", "options", "status"),
    [
        (FAILING, [], 1),
        (FAILING, ["--fail-on", "never"], 0),
        (WARNED, [], 0),
        (WARNED, ["--fail-on", "warning"], 1),
        (WARNED, ["--fail-on", "info"], 1),
        (FAILING, ["--ignore", "inside-call-proxied"], 0),
        (FAILING, ["--ignore", "inside-call-proxied:shop/*"], 0),
        (FAILING, ["--ignore", "inside-call-proxied:other/*"], 1),
        (FAILING, ["--ignore", "list-syntax"], 1),
        (FAILING, ["--ignore", "no-such-rule"], 2),
        (UNREADABLE, [], 0),
        (UNREADABLE, ["--strict"], 1),
        (HEALTHY, ["--strict"], 0),
    ],
)
def test_the_exit_status(work, cluster, options, status):
    assert work.run("audit", *sources(work, cluster), *options).exit_code == status


def test_empty_input_fails_only_when_strict(work):
    empty = work.write("empty.yaml", "")
    assert work.run("audit", "-f", empty).exit_code == 0
    assert work.run("audit", "-f", empty, "--strict").exit_code == 1


@pytest.mark.parametrize("place", ["workload", "template"])
def test_an_annotation_silences_its_own_workload_alone(work, place):
    quiet = deployment(variables(NO_SERVICES), name="quiet")
    holder = quiet if place == "workload" else quiet["spec"]["template"]
    holder["metadata"]["annotations"] = {"outroute.dev/ignore": "list-syntax, inside-call-proxied"}

    report = audit(work, Cluster([quiet, *FAILING.objects]))

    assert [finding["component"] for finding in report["findings"]] == ["shop/app"]
    assert [finding["component"] for finding in report["silenced"]] == ["shop/quiet"]


@pytest.mark.parametrize(
    ("url", "component", "route"),
    [
        ("https://registry.k8s.io", "containerd", "proxy"),
        ("registry.k8s.io", "containerd", "proxy"),
        ("wss://10.96.0.1", "containerd", "direct"),
        ("10.96.0.1:443", "shop/app", "proxy"),
        ("billing.finance.svc", "app", "direct"),
        ("github.com", "kube-dns", "proxy"),
    ],
)
def test_explain_answers_for_one_component(work, url, component, route):
    dns = deployment(variables(), "registry.k8s.io/coredns/coredns:v1.11.1", name="coredns")
    given = sources(work, Cluster([dns, *FAILING.objects], HEALTHY.nodes))
    assert work.json("explain", url, "--component", component, *given)["route"] == route


@pytest.mark.parametrize(("component", "route"), [("kube-dns", "proxy"), ("kubelet", "direct")])
def test_explain_answers_by_a_policy(work, component, route):
    policy = work.policy("coredns")
    assert work.json("explain", "github.com", "--component", component, "--policy", policy)["route"] == route


def test_explain_suggests_a_component_that_was_seen(work):
    result = work.run("explain", "github.com", "--component", "containerdd", *sources(work, HEALTHY))
    assert result.exit_code == 2
    assert "containerd`" in result.stderr


def assert_a_sound_draft(work, cluster):
    # Beside Cluster API's objects, the nodes are the management cluster's.
    given = [*sources(work, cluster), *(["--cluster", "kubernetes"] * ("x-k8s.io" in str(cluster.objects)))]
    draft = work.run("init", *given).stdout
    assert SECRET not in draft
    plan = work.json("plan", work.write("draft.yaml", draft.encode()), *given, "--replace")
    # What the draft leaves out stays as it is, and BusyBox's wget reads no list at all.
    errors = [f for f in findings(plan) if f["component"] in plan["components"] and "BusyBox" not in f["fix"]]
    assert errors == []
    return yaml.safe_load(draft)["spec"]


# No policy can mend a mistyped client, or a stray word among the user's own JVM options.
MENDABLE = [f for f in FAULTS if "unknown-client" not in f.found and f.name != "a space stops the JVM"]


@pytest.mark.parametrize("fault", MENDABLE, ids=lambda fault: fault.name)
def test_the_draft_for_a_broken_cluster_can_be_planned(work, fault):
    assert_a_sound_draft(work, fault.build(fault.broken))


def test_a_draft_derives_the_clusters_entries_and_names_a_file_for_the_credentials(work):
    env = variables(f"{LIST},git.test", CREDENTIALS_URL % "")
    spec = assert_a_sound_draft(work, Cluster(nodes=[containerd(*environment_lines(env))]))
    assert spec["httpsProxy"] == PROXY
    assert spec["noProxy"] == ["auto:cluster", ".k8s.corp.example", "git.test"]
    assert spec["credentials"] == {"file": "proxy-login"}


def test_a_draft_keeps_a_misrouted_add_on_in_a_scope(work):
    dns = deployment(variables(NO_SERVICES), "registry.k8s.io/coredns/coredns:v1.11.1")
    assert ["coredns"] in [scope["components"] for scope in assert_a_sound_draft(work, Cluster([dns]))["scopes"]]


def test_a_draft_gives_rke2s_runtime_its_credentials_through_the_relay(work):
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"}}
    node["status"] = {"nodeInfo": {"kubeletVersion": "v1.31.0+rke2r1"}}
    spec = assert_a_sound_draft(work, Cluster([node, deployment(variables(proxy=CREDENTIALS_URL % ""))]))
    assert [scope.get("relay") for scope in spec["scopes"] if "components" in scope] == [True]


@pytest.mark.parametrize("command", ["audit", "init"])
@pytest.mark.parametrize("credentials", ["http://alice:{0} {0},{0};{0}", "alice:{0} {0};{0}"])
def test_credentials_pasted_into_a_list_shows_nowhere(work, command, credentials):
    env = variables(f"{LIST},{credentials.format(SECRET)}@proxy.corp.example:3128")
    cluster = Cluster([deployment(env), deployment({"FEED": "https://github.com"}, name="other")])
    output = work.run(command, *sources(work, cluster)).output
    assert "proxy.corp.example" in output
    assert SECRET not in output
