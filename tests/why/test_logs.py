# ruff: noqa: E501 (a log's lines are shown whole)
import gzip
import json
import tracemalloc

import pytest
import yaml

from outroute.cluster.inventory import Inventory
from outroute.cluster.log_clients import LogClients
from outroute.cluster.traffic import Traffic
from tests.support import FACTS, findings, routes
from tests.why.cluster import LATER, NODE, POD, STARTED, cluster, pod, squid, thing

DENIED, CHALLENGE = "TCP_DENIED/403", "TCP_DENIED/407"
RELAY = (
    'client={} method=CONNECT status={} destination={} route={} reason="a b" scope=main time=2026-01-01T01:00:00Z{}\n'
)
# In each, a.example is admitted and b.example is denied.
FORMATS = {
    "squid": squid("a.example:443") + squid("b.example:443", DENIED),
    "syslog": "".join(f"Jan  1 01:00:00 gw squid[7]: {squid(*r)}" for r in [["a.example:443"], ["b.example:443", DENIED]]),
    "combined": f'{POD} - - [01/Jan/2026:02:00:00 +0100] "GET https://a.example/?t=1 HTTP/1.1" 403 5 "-" "a b" TCP_MISS:HIER_DIRECT\n'
    f'{POD} - bob [01/Jan/2026:02:00:00 +0100] "CONNECT b.example:443 HTTP/1.1" 403 5 "-" "a b" TCP_DENIED:HIER_NONE\n',
    "wsa": f"{LATER}.000 3.1 - {POD} TCP_MISS/200 8 CONNECT tunnel://a.example:443/ - - X\n"
    f"{LATER}.000 3 - {POD} TCP_DENIED/403 8 CONNECT tunnel://b.example:443/ - - X\n",
    "tinyproxy": "".join(
        f"{level:9} Jan 01 01:00:00.1 [9]: {text}\n"
        for level, text in [
            ("CONNECT", f"Connect (file descriptor 8): {POD}"),
            ("CONNECT", f"Connect (file descriptor 9): billing [{POD}]"),
            ("CONNECT", "Request (file descriptor 9): CONNECT b.example:443 HTTP/1.1"),
            ("CONNECT", "Request (file descriptor 8): CONNECT a.example:443 HTTP/1.1"),
            ("NOTICE", 'Proxying refused on filtered domain "b.example"'),
        ]
    ),
    "fields": "#Version: 1.0\n#Fields: date time cs-categories c-ip s-action cs-host cs-uri-port cs-uri-scheme\n"
    f'2026-01-01 01:00:00 "A, b" {POD} TCP_TUNNELED a.example 443 tcp\n'
    f"#Fields: cs-host c-ip sc-filter-result\nb.example {POD} DENIED\n",
    "proxysg": f'2026-01-01 01:00:00 5 {POD} - - - OBSERVED "A b" -  200 TCP_TUNNELED CONNECT - tcp a.example 443 / -\n'
    f"2026-01-01 01:00:00 5 {POD} 403 TCP_DENIED 3 2 CONNECT tcp b.example 443 / -\n",
    "csv": f'\ufeffClient IP,Category,URL,Action\r\n{POD},"A, b",a.example:443,Allowed\r\n{POD},,b.example/x,Blocked\r\n',
    "tsv": f"src_ip\tuser\thost\taction\n{POD}\t\ta.example\tallow\n{POD}\tBob B\tb.example\tdeny\n",
    "zscaler": "".join(
        f'2026-01-01 01:00:00\treason=Not so\tprotocol=HTTPS\taction={action}\tClientIP={POD}\turl="{host}/a b"\tx=1\tx=1\n'
        for action, host in [("Allowed", "a.example"), ("Blocked", "b.example")]
    ),
    "cef": f"CEF:0|V|P|1|2|N|3|act=allowed src={POD} dhost=a.example dpt=443\nCEF:0|V|P|1|2|N|3|src={POD} act=blocked dhost=b.example\n",
    "json": "".join(
        json.dumps({"client_ip": POD, "method": "CONNECT", "url": f"{host}:443", "status": status}) + "\n"
        for host, status in [("a.example", 200), ("b.example", 403)]
    ),
    "relay": "[pod/billing-5d8f7-x2x/outroute-relay] " + RELAY.format("127.0.0.1", 200, "a.example:443", "proxy", "")
    + "[pod/billing-5d8f7-x2x/outroute-relay] " + RELAY.format("127.0.0.1", 403, "b.example:443", "proxy", ' error="No"'),
}  # fmt: skip


def audit(work, log, *options, objects=None):
    log = work.write("access.log", log.encode() if isinstance(log, str) else log)
    return work.json("audit", "-f", work.write("cluster.yaml", *(objects or cluster())), "--log", log, *options)


def observed(report):
    return {(f["component"], f["destination"]): f["route"] for f in report["flows"] if f["source"] == "observed"}


def seen(report):
    return [(f["severity"], f["rule"], f["component"], f["destination"]) for f in report["findings"] if f["evidence"]]


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_puts_its_requests_on_the_workload(work, name):
    report = audit(work, FORMATS[name])
    assert observed(report) == {("shop/billing", f"{host}.example:443"): "proxy" for host in "ab"}
    assert seen(report) == [("error", "proxy-denies", "shop/billing", "b.example:443")]
    assert "access.log: 2 requests." in " ".join(report["covered"])
    assert not any("not understood" in sentence for sentence in report["unseen"])


def test_a_log_reads_the_same_however_it_is_saved(work):
    text = FORMATS["squid"]
    reports = [
        audit(work, saved) for saved in (gzip.compress(text.encode()), text.encode("utf-16"), "\0" * 9 + text.strip())
    ]
    assert reports == [audit(work, text)] * 3
    piped = work.run("audit", "-f", work.folder / "cluster.yaml", "--log", "-", "-o", "json", input=text)
    assert observed(json.loads(piped.stdout)) == observed(reports[0])


@pytest.mark.parametrize("piece", ["client=a method=b status=c ", "a - - [", "2026-01-01 01:00:00 5 a ", '",'])
def test_a_line_of_a_megabyte_is_passed_over(work, piece):
    first, last = FORMATS["relay"].splitlines()
    report = audit(work, f"{first}\n{piece * (2**20 // len(piece))}\n{last}")
    assert len(observed(report)) == 2 and "1 line not understood" in " ".join(report["unseen"])


def test_repeats_are_counted_with_their_last_line_and_outcome(work):
    page = {"target": "https://c.example/x", "result": "TCP_MISS/502", "method": "GET"}
    block = squid("a.example:443", DENIED) + squid("a.example:443") + squid("a.example:443", client="10.50.0.1")
    log = block * 5 + squid(**page) * 2 + squid(**page).replace("HIER_DIRECT", "HIER_NONE") + FORMATS["combined"]
    report = audit(work, log)
    assert "15 requests, and 5 of other machines" in " ".join(report["covered"])
    assert [(rule, to) for _, rule, _, to in seen(report)] == [
        ("proxy-denies", "b.example:443"),
        ("call-not-delivered", "c.example:443"),
    ]


def test_a_flag_names_the_columns(work):
    report = audit(work, f'x "a b" {POD} http://a.example/p 200\n', "--log-fields", "-,-,client,url,status")
    assert observed(report) == {("shop/billing", "a.example:80"): "proxy"}


def test_lines_that_are_not_understood_are_counted_and_shown_without_secrets(work):
    report = audit(work, squid("a.example:443") + "\nlogin of bob:s3cr3t@gw failed\n" + "\x00\x01\n")
    [sentence] = [sentence for sentence in report["unseen"] if "not understood" in sentence]
    assert "2 lines" in sentence and "line 3: login of" in sentence and "s3cr3t" not in sentence


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"# A title\nsome text\nand more\n", "tinyproxy"), (gzip.compress(b"a\n" * 99, mtime=0)[:-9], "cut short")],
)
def test_a_file_that_is_no_log_is_an_error(work, content, cause):
    result = work.run("audit", "--log", work.write("notes.txt", content))
    assert result.exit_code == 2 and "notes.txt" in result.stderr and cause in result.stderr


def test_an_address_that_is_shared_reused_or_foreign_is_not_guessed(work):
    ended = {"containerStatuses": [{"state": {"terminated": {"finishedAt": STARTED}}}], "phase": "Succeeded"}
    objects = cluster(pod("job", POD, **ended), pod("agent", NODE, host_network=True))
    clients = {"node": NODE, "gone": "10.244.1.99", "desk": "10.50.0.1", "nat": "192.0.2.8", "now": f"::ffff:{POD}"}
    log = "".join(squid(f"{name}.example:443", client=client) for name, client in clients.items())
    report = audit(
        work, log + squid("early.example:443", time=LATER - 9000), "--log-client", "192.0.2.0/24", objects=objects
    )
    assert {destination.partition(".")[0]: name for name, destination in observed(report)} == {
        "node": "node cp1",
        "gone": "pod 10.244.1.99",
        "nat": "client 192.0.2.8",
        "now": "shop/billing",
        "early": f"pod {POD}",
    }
    assert "1 of other machines" in " ".join(report["covered"])
    assert "reused" in " ".join(report["unseen"]) and "translates" in " ".join(report["unseen"])


def test_what_many_nodes_show_of_one_destination_is_one_finding(work):
    log = "".join(squid("a.example:443", DENIED, client=f"192.0.2.{n}") for n in range(9))
    [finding] = findings(audit(work, log, "--log-client", "192.0.2.0/24"))
    assert len(finding["affects"]) == 9 and len(finding["evidence"]) == 3


def test_a_log_with_nothing_of_this_cluster_is_no_all_clear(work):
    report = audit(work, squid("a.example:443", DENIED, client="192.0.2.8"))
    assert any("192.0.2.8" in sentence and "--log-client" in sentence for sentence in report["unseen"])


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ("407 200", None),
        ("407 407 200 407 407 200 407", None),
        ("407", "warning"),
        ("200 200 407", "warning"),
        ("407 407 407", "error"),
        ("407 200 407 200 407 407 407", "error"),
        ("407 407 407 407 200", None),
    ],
)
def test_a_407_counts_only_if_no_success_follows(work, results, expected):
    lines = (squid("a.example:443", CHALLENGE if r == "407" else "TCP_TUNNEL/200") for r in results.split())
    assert [found[:2] for found in seen(audit(work, "".join(lines)))] == (
        [(expected, "proxy-refuses-credentials")] if expected else []
    )


def test_a_denial_that_is_past_or_the_servers_own_is_no_finding(work):
    old = work.write("old.log", squid("a.example:443", DENIED, time=LATER - 60))
    log = squid("a.example:443") + squid("http://b.example/x", "TCP_MISS/403", method="GET")
    assert findings(audit(work, log, "--log", old)) == []


def test_an_in_cluster_call_at_the_proxy_gets_the_fix_for_its_setting(work):
    objects = cluster(thing("Service", "db", spec={"clusterIP": "10.96.3.3"}))
    report = audit(work, squid("db.shop.svc:443", DENIED), objects=objects)
    [finding] = findings(report)
    assert (finding["rule"], finding["component"]) == ("inside-call-proxied", "shop/billing")
    assert ".svc" in finding["fix"] and "access.log:1" in finding["evidence"][0]
    assert seen(audit(work, squid("db.shop:443", client=NODE), objects=objects)) == [
        ("error", "inside-call-proxied", "node cp1", "db.shop:443")
    ]


def test_a_fix_is_proved_although_the_log_still_shows_the_fault(work):
    deployment = thing("Deployment", "billing", spec={"template": pod("billing", POD) | {"kind": None}})
    path = work.write("cluster.yaml", deployment, *cluster()[:2])
    log = squid("db.shop.svc:443", DENIED) + squid("b.example:443", DENIED)
    result = work.run(
        "audit", "-f", path, "--log", "-", "--log-component", "shop/billing", "--fix", "-o", "json", input=log
    )
    assert ".corp.example,.svc" in path.read_text()
    assert [finding["rule"] for finding in findings(json.loads(result.stdout))] == ["proxy-denies"]


def test_a_call_that_was_predicted_direct_is_shown_as_it_went(work):
    report = audit(work, squid("git.corp.example:443"))
    assert seen(report) == [("warning", "proxied-against-settings", "shop/billing", "git.corp.example:443")]
    assert routes(report, "shop/billing")["git.corp.example:443"] == "proxy"


def test_a_plan_names_the_observed_calls_that_only_would_send_direct(work):
    log = work.write(
        "access.log", squid("a.example:443") + squid("b.example:443") + squid("c.example:443", client=NODE)
    )
    scope = {"name": "shop", "workloads": {"namespaces": ["shop"]}, "only": ["a.example"]}
    policy = work.policy(scopes=[scope], noProxy=["auto:cluster"], cluster=FACTS)
    report = work.json("plan", policy, "-f", work.write("cluster.yaml", *cluster()), "--log", log, "--replace")
    assert observed(report)["shop/billing", "a.example:443"] == "proxy"
    assert observed(report)["shop/billing", "b.example:443"] == "direct"
    rerouted = {f["destination"]: f for f in report["findings"] if f["rule"] == "observed-call-rerouted"}
    assert rerouted.keys() == {"b.example:443", "c.example:443"}
    assert "`b.example` to `only`" in rerouted["b.example:443"]["fix"]
    assert "From shop/billing," in rerouted["c.example:443"]["message"]
    assert observed(report)["node cp1", "c.example:443"] == "direct"


def test_the_host_list_and_the_draft_have_what_was_observed(work):
    log = squid("a.example:443") + squid("b.example:8443", DENIED, client=NODE) + squid("db.shop.svc:443")
    sources = ("-f", work.write("cluster.yaml", *cluster()), "--log", work.write("access.log", log))
    hosts = work.run("probe", "-o", "hosts", *sources).stdout
    assert "a.example:443" in hosts and "b.example:8443" in hosts and "svc" not in hosts
    tried = work.json("probe", "--dry-run", *sources)["flows"]
    assert {flow["verdict"] for flow in tried if flow["source"] == "observed"} == {"skipped"}
    draft = work.run("init", *sources).stdout
    assert '"a.example"  # shop/billing' in draft and '"b.example"  # node cp1' in draft
    assert work.run("plan", work.write("draft.yaml", draft.encode())).exit_code != 2
    assert yaml.safe_load(work.run("probe", "-o", "only", *sources).stdout) == {"only": ["a.example", "b.example"]}


def test_memory_does_not_grow_with_the_lines():
    def peak(count):
        lines = (squid(f"http://h{n % 20}.example/{n}", time=LATER + n, method="GET") for n in range(count))
        tracemalloc.start()
        Traffic(LogClients(Inventory())).read("log", lines)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(20_000) < 2 * peak(1_000)
