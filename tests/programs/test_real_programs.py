"""Real add-ons behind a real Squid: what reaches the proxy is what the audit of the same configuration says."""

import json
from urllib.parse import urlsplit

import pytest
import yaml

from tests.audit.clusters import variables
from tests.lab.node import Node
from tests.lab.programs import need
from tests.lab.squid import Squid
from tests.programs.clusters import audit, pod_objects
from tests.support import PROXY

ENV = variables("localhost,127.0.0.1,listed.vendor.example")


@pytest.fixture
def node(tmp_path):
    node = Node(tmp_path)
    yield node
    node.close()


def routes_by_audit(image, config):
    flows = audit(pod_objects({"image": image, "env": ENV, "files": {"config.yml": config}})).flows
    return {flow.call.label.partition(".")[0]: flow.decision.route for flow in flows if ".vendor." in flow.call.label}


def routes_by_squid(squid, names):
    proxied = {urlsplit(request.target).hostname.partition(".")[0] for request in squid.requests()}
    return {name: "proxy" if name in proxied else "direct" for name in names}


def test_prometheus_ignores_the_variables(node):
    """Debian's is older than `proxy_from_environment`."""
    jobs = {"plain": {}, "own": {"proxy_url": PROXY}, "listed": {"proxy_url": PROXY}}
    config = {
        "global": {"scrape_interval": "1s"},
        "scrape_configs": [
            {"job_name": name, "static_configs": [{"targets": [f"{name}.vendor.example:80"]}], **settings}
            for name, settings in jobs.items()
        ],
    }
    (node.folder / "config.yml").write_text(yaml.dump(config))
    squid = Squid(node, ["none.example"])
    options = ("--config.file=config.yml", "--web.listen-address=127.0.0.1:9090", "--storage.tsdb.path=data")
    server = node.start("prometheus", need("prometheus"), *options, env=ENV)

    def has_tried_all():
        targets = node.run(need("curl"), "-qs", "http://127.0.0.1:9090/api/v1/targets", check=False).stdout
        return targets.count('"health":"down"') == len(jobs)

    server.wait_for(has_tried_all)
    seen = routes_by_squid(squid, jobs)
    assert seen == routes_by_audit("quay.io/prometheus/prometheus", config)
    assert set(seen.values()) == {"proxy", "direct"}


@pytest.mark.parametrize("overall", [{}, {"http_config": {"proxy_url": PROXY}}], ids=["variables", "global"])
def test_alertmanager_takes_the_proxy_from_one_http_config(node, overall):
    hooks = {
        "plain": {},
        "other": {"http_config": {"follow_redirects": False}},
        "own": {"http_config": {"proxy_url": PROXY}},
    }
    receiver = {
        "name": "all",
        "webhook_configs": [{"url": f"http://{n}.vendor.example", **s} for n, s in hooks.items()],
    }
    config = {"global": overall, "route": {"receiver": "all", "group_wait": "0s"}, "receivers": [receiver]}
    (node.folder / "config.yml").write_text(yaml.dump(config))
    squid = Squid(node, ["none.example"])
    options = ("--config.file=config.yml", "--web.listen-address=127.0.0.1:9093", "--cluster.listen-address=")
    server = node.start("alertmanager", need("prometheus-alertmanager"), *options, "--storage.path=data", env=ENV)
    server.wait_for(lambda: node.is_listening(9093))
    alert = json.dumps([{"labels": {"alertname": "test"}}])
    node.run(need("curl"), "-qsf", "--json", alert, "http://127.0.0.1:9093/api/v2/alerts")

    def has_tried_all():
        metrics = node.run(need("curl"), "-qs", "http://127.0.0.1:9093/metrics").stdout
        failed = metrics.partition('alertmanager_notification_requests_failed_total{integration="webhook"} ')[2]
        return int(failed.split()[0]) >= len(hooks)

    server.wait_for(has_tried_all)
    seen = routes_by_squid(squid, hooks)
    assert seen == routes_by_audit("quay.io/prometheus/alertmanager", config)
    assert set(seen.values()) == {"proxy", "direct"}
