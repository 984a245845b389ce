"""An audit on a terminal, as SARIF, and as a page in real Chromium."""

import json
from dataclasses import replace
from io import StringIO

import pytest
from rich.console import Console
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

from outroute.analysis.audit import Audit
from outroute.analysis.findings import Finding
from outroute.analysis.flows import Expectation, Flow
from outroute.cluster.calls.call import Call, Side
from outroute.location import Location
from outroute.report.audit import print_audit, render_audit
from outroute.routing.decision import Decision
from tests.lab.programs import need
from tests.support import PROXY

MARKUP = "</script><img src=x onerror=alert(1)><!-- [bold]$data [a](b)"
HOSTILE = f"{MARKUP}\x1b[2J\u202e\ud800 http://alice:hunter2@proxy"


def flow(component, destination, route, expected="direct", side=Side.CLUSTER, purpose="webhook"):
    decision = Decision(route, "a reason", PROXY if route == "proxy" else None)
    return Flow(component, Call(purpose, side, (), destination), Expectation(expected, "it is inside"), decision)


FINDING = Finding(
    *("inside-call-proxied", "error", "kube-apiserver", "The call to hook.shop.svc goes to the proxy."),
    *("Set `NO_PROXY=.svc`.", "hook.shop.svc:443", Location("my files/pod.yaml", 12, "Pod a", ("spec",)), "Forbidden"),
)
AUDIT = Audit(
    [
        flow("containerd", "registry.k8s.io", "proxy", "proxy", Side.OUTSIDE, "image pulls"),
        flow("kube-apiserver", "hook.shop.svc:443", "proxy"),
        *(flow("kube-apiserver", f"10.20.0.{n}:10250", "direct", purpose="logs") for n in range(150)),
        flow("shop/web", "10.96.0.1:443", "unknown", purpose="Kubernetes API"),
    ],
    [FINDING],
    ["Three workloads."],
    ["The kubelet's settings."],
)
EMPTY = Audit([], [], [], ["Everything."])
ATTACKED = Audit(
    [flow(HOSTILE, HOSTILE, "proxy", purpose=HOSTILE)],
    [replace(FINDING, component=HOSTILE, message=HOSTILE, fix=HOSTILE, location=Location(MARKUP, 1, HOSTILE))],
    [HOSTILE],
    [HOSTILE],
)


def on_terminal(audit):
    console = Console(file=StringIO(), width=120)
    print_audit(console, audit)
    return console.file.getvalue()


def test_the_terminal_shows_faults_first_and_what_was_not_seen():
    text = on_terminal(AUDIT)
    assert text.index("hook.shop.svc:443") < text.index("registry.k8s.io") and "10.20.0.7" not in text
    assert "at: my files/pod.yaml:12 (Pod a spec)" in text and "Not seen\n  The kubelet's settings." in text
    assert text.startswith("1 call will fail.\n")


def test_seeing_nothing_does_not_read_as_health():
    assert "says nothing about the cluster's health" in on_terminal(EMPTY)
    assert "No fault found" in on_terminal(replace(EMPTY, flows=AUDIT.flows[:1]))


@pytest.mark.parametrize("form", ["text", "json", "sarif", "html"])
def test_no_form_carries_a_control_code_or_a_password(form):
    text = on_terminal(ATTACKED) if form == "text" else render_audit(ATTACKED, form)
    assert not {"\x1b", "\u202e", "\ud800"} & set(text) and "hunter2" not in text


def test_sarif_names_the_rule_the_file_and_the_line():
    live = replace(FINDING, severity="info", location=Location("<context prod>", subject="Pod a"))
    (run,) = json.loads(render_audit(replace(AUDIT, findings=[FINDING, live], silenced=[FINDING]), "sarif"))["runs"]
    in_file, in_cluster, silenced = run["results"]
    assert run["tool"]["driver"]["rules"][in_file["ruleIndex"]]["id"] == in_file["ruleId"] == FINDING.rule
    place = {"artifactLocation": {"uri": "my%20files/pod.yaml"}, "region": {"startLine": 12}}
    assert in_file["locations"][0]["physicalLocation"] == place and "NO_PROXY=.svc" in in_file["message"]["text"]
    assert in_cluster["level"] == "note"
    assert in_cluster["locations"] == [{"logicalLocations": [{"fullyQualifiedName": "Pod a"}]}]
    assert silenced["suppressions"] and silenced["partialFingerprints"] != in_file["partialFingerprints"]
    assert "kubelet" in run["invocations"][0]["toolExecutionNotifications"][-1]["message"]["text"]


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = need("chromium")
    # No name resolves, so the browser itself can call nobody.
    flags = (
        "headless",
        "no-sandbox",
        "disable-dev-shm-usage",
        "no-proxy-server",
        "host-resolver-rules=MAP * ~NOTFOUND",
    )
    for flag in (*flags, "disable-background-networking", "window-size=1280,900"):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(need("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def show(browser, work):
    """Opens an audit's page, and returns a function that finds its elements."""

    def show(audit):
        browser.get(work.write("report.html", render_audit(audit, "html").encode()).as_uri())
        return lambda selector: browser.find_elements("css selector", selector)

    yield show
    # A script's error, or anything that the page's own security policy blocked, would stand here.
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def texts(elements):
    return [element.get_attribute("textContent") for element in elements]


@pytest.mark.lab
def test_the_map_sets_the_misrouted_call_apart(show):
    find = show(AUDIT)
    assert texts(find("h1")) == ["1 call will fail."]
    (wrong,), (right,), (direct,) = find(".edge.error"), find(".edge.proxy"), find(".edge.direct")
    assert texts([wrong])[0].startswith("kube-apiserver to hook.shop.svc:443")
    for style in ("stroke", "stroke-width"):
        assert wrong.value_of_css_property(style) != right.value_of_css_property(style)
    assert "through" in wrong.get_attribute("class") and "through" not in direct.get_attribute("class")
    assert texts(find(".hub text")) == ["proxy.corp.example:3128"]
    assert "10.20.0.0:10250 +149" in texts(find(".node text"))
    assert texts(find(".finding code")) == ["NO_PROXY=.svc"] and texts(find("#unseen li")) == AUDIT.unseen


@pytest.mark.lab
def test_the_filter_narrows_the_map_the_findings_and_the_calls(show):
    find = show(AUDIT)
    assert len(find("tbody tr")) == 100
    find("#calls .more")[0].click()
    assert len(find("tbody tr")) == 153 and not find(".more")

    find("#filter")[0].send_keys("REGISTRY")
    assert texts(find("tbody td:first-child")) == ["containerd"] and len(find(".edge")) == 1 and not find(".finding")
    find("#filter")[0].send_keys(Keys.BACKSPACE * 8)
    find("button[name=Misrouted]")[0].click()
    assert texts(find("tbody td:nth-child(2)")) == ["hook.shop.svc:443"] and find(".finding")

    find("button[name=All]")[0].click()
    next(node for node in find(".node") if "shop/web" in texts([node])[0]).click()
    assert texts(find("tbody td:first-child")) == ["shop/web"]


@pytest.mark.lab
def test_names_from_the_cluster_stay_text(show):
    find = show(ATTACKED)
    assert not find("img") and len(find("script")) == 2
    for selector in ("tbody td:first-child", ".finding p", "#covered li"):
        assert texts(find(selector))[0].startswith(MARKUP + r"\x1b[2J\u202e")


@pytest.mark.lab
def test_an_empty_and_a_huge_audit_both_say_what_the_page_leaves_out(show):
    assert "says nothing" in texts(show(EMPTY)("h1"))[0]
    flows = [flow(f"team/app-{n}", "10.96.0.1:443", "proxy" if n == 4321 else "direct") for n in range(5000)]
    find = show(replace(AUDIT, flows=flows))
    assert "team/app-4321" in texts(find(".node.error"))[0]
    assert "16 of 5,000 calls" in texts(find("#map-note"))[0]
