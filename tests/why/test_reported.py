"""What a cluster's own Events, statuses and logs add to an audit."""

import json

from outroute.cluster.manifest import manifests_in
from outroute.cluster.reduction import Reduction
from outroute.location import Location
from outroute.sources import pod_logs
from outroute.sources.kubectl import Connection, Refusal
from tests.support import REPOSITORY, findings
from tests.why.cluster import POD, cluster, pod, thing

EXAMPLE = REPOSITORY / "examples/broken-cluster"


def event(message, **fields):
    return thing("Event", "e", type="Warning", message=message, involvedObject={"kind": "Pod"}, **fields)


def quoted(report):
    return {(f["rule"], f["component"]): " ".join(f["evidence"]) for f in report["findings"] if f["evidence"]}


def test_a_confirmed_finding_quotes_its_evidence_and_comes_first(work):
    sources = ("-f", EXAMPLE / "cluster.yaml", "--root", EXAMPLE / "node")
    assert work.json("audit", *sources)["findings"][-1]["component"] == "containerd"
    pull = 'failed to resolve reference "a": Head "https://registry.k8s.io/v2/a?n=s3cr3t": '
    pull += "dial tcp 192.0.2.1:443: i/o timeout"
    webhook = 'failed calling webhook "a": Post "https://webhook.certs.svc:443/": context deadline exceeded'
    waiting = pod("web", POD, [], containerStatuses=[{"state": {"waiting": {"message": pull}}}])
    report = work.json("audit", *sources, "-f", work.write("more.yaml", waiting, event(webhook, count=7)))
    evidence = quoted(report)
    assert evidence.keys() == {("inside-call-proxied", "kube-apiserver"), ("variable-ignored", "containerd")}
    assert "deadline exceeded (7 times)" in evidence["inside-call-proxied", "kube-apiserver"]
    assert {finding["component"] for finding in findings(report)[:2]} == {"containerd", "kube-apiserver"}
    assert "s3cr3t" not in json.dumps(report)


def test_a_condition_tells_of_a_fault_in_a_component_that_is_not_seen(work):
    message = 'failing or missing response from https://10.96.4.4:443/apis: Get "https://10.96.4.4:443/apis": Forbidden'
    api = thing("APIService", "v1.metrics", "", status={"conditions": [{"message": message}]})
    rbac = event('Error creating: pods "a" is forbidden: exceeded quota')
    probe = event('Liveness probe failed: Get "http://10.244.1.7:80/": context deadline exceeded')
    report = work.json("audit", "-f", work.write("cluster.yaml", *cluster(api, rbac, probe)))
    assert list(quoted(report)) == [("reported-failure", "kube-apiserver")]
    assert "APIService" in quoted(report)["reported-failure", "kube-apiserver"]


def test_a_containers_last_words_are_its_own_call(work):
    said = {"terminated": {"message": 'Get "https://db.shop.svc:8443/": Service Unavailable'}}
    crashed = pod("web", "10.244.1.8", containerStatuses=[{"state": {"waiting": {}}, "lastState": said}])
    report = work.json("audit", "-f", work.write("cluster.yaml", *cluster(crashed)))
    assert list(quoted(report)) == [("inside-call-proxied", "shop/web")]


def test_a_direct_failure_in_a_cluster_with_no_proxy_is_no_finding(work):
    failed = event('Head "https://a.example/v2/": dial tcp: lookup a.example: no such host')
    assert quoted(work.json("audit", "-f", work.write("bare.yaml", pod("web", POD, []), failed))) == {}
    assert quoted(work.json("audit", "-f", work.write("proxied.yaml", pod("web", POD), failed)))


def test_pod_logs_are_bounded_and_what_is_left_unread_is_said(monkeypatch):
    class Api:
        origin, asked = Location("<context a>"), ()

        def text(self, path, **query):
            self.asked += (query,)
            if query["container"] == "metrics":
                raise Refusal("Forbidden")
            return "a line"

    monkeypatch.setattr(pod_logs, "MOST_LOGS", 3)
    found, api, skipped = Reduction(), Api(), []
    for manifest in manifests_in({"kind": "List", "items": [pod("a", POD), pod("b", POD)]}, api.origin):
        found.add(manifest)
    pod_logs.read_pod_logs(api, Connection(pod_logs=("shop", "shop/typo")), found, skipped, [])
    assert len(api.asked) == 3 and all(query["tailLines"] and query["limitBytes"] for query in api.asked)
    assert [message.printed_by for message in found.activity.messages] == [("shop", "a"), ("shop", "b")]
    assert all(word in " ".join(skipped) for word in ("shop/typo", "1 more", "Forbidden"))
