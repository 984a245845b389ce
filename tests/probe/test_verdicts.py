"""Each verdict, from a real Squid or a real TLS server. All of it stays inside the lab's namespaces."""

import json
import sys
from urllib.parse import quote

import pytest

from tests.lab.node import ADDRESS, OUTSIDE_ADDRESS, PROXY_ADDRESS, wait_for
from tests.lab.programs import need
from tests.lab.squid import Squid
from tests.lab.systemd import service
from tests.support import OUTROUTE, PASSWORD

pytestmark = pytest.mark.lab

GOOD, INSPECTED, DENIED = "good.outside.example", "inspected.outside.example", "denied.outside.example"
NOWHERE = "nowhere.unknown.example"
CREDENTIALS = {"credentials": {"file": "proxy-login"}}
AS_USER = ("unshare", "--map-user=1000", "--map-group=1000")
SILENT_SERVER = f"import socket, time; s = socket.create_server(('{OUTSIDE_ADDRESS}', 7443)); time.sleep(600)"
TERSE_PROXY = r"""
import socket
server = socket.create_server(("127.0.0.1", 3132))
client = server.accept()[0]
client.recv(4096)
client.sendall(b"HTTP/1.0 407 Who\nProxy-Authenticate: NTLM\nServer: basic\n\n")
server.accept()
"""
NO_SUCH_NAME = """
import socket
server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
server.bind(("127.0.0.1", 53))
while True:
    query, client = server.recvfrom(512)
    server.sendto(query[:2] + bytes([0x81, 0x83]) + query[4:], client)
"""


@pytest.fixture(scope="module")
def squid(shared_node):
    node = shared_node
    node.serve("backend", OUTSIDE_ADDRESS, 443, node.certificate("good", f"DNS:{GOOD}"), outside=True)
    node.serve("backend", OUTSIDE_ADDRESS, 80, outside=True)
    # What an inspecting proxy shows: a certificate for the host, from the company's own CA.
    ca = node.certificate("Corp Inspection CA", "DNS:ca.corp.example")
    leaf = node.certificate("leaf", f"DNS:{INSPECTED}")
    signed = ("-CA", ca, "-CAkey", ca.with_suffix(".key"), "-addext", f"subjectAltName=DNS:{INSPECTED}")
    node.run("openssl", "req", "-x509", "-key", leaf.with_suffix(".key"), "-subj", "/CN=leaf", *signed, "-out", leaf)
    node.serve("backend", OUTSIDE_ADDRESS, 8443, leaf, outside=True)
    node.start("silent", sys.executable, "-c", SILENT_SERVER, outside=True).wait_for(
        lambda: node.is_listening(7443, outside=True)
    )
    node.start("dns", sys.executable, "-c", NO_SUCH_NAME, outside=True)
    # Squid admits all under this domain, and its hosts file has no name there.
    return Squid(node, [GOOD, INSPECTED, ".unknown.example"], PASSWORD)


def probe(node, *arguments):
    result = node.run(*OUTROUTE, "probe", *arguments, "--ca-file", node.folder / "good.crt", "-o", "json", check=False)
    assert result.returncode in (0, 1), result.stderr
    assert "p@ss" not in result.stdout + result.stderr and "p%40ss" not in result.stdout + result.stderr
    report = json.loads(result.stdout)
    assert result.returncode == any(finding["severity"] == "error" for finding in report["findings"])
    return report


def calling(work, *hosts, **spec):
    """A policy under which the cloud provider calls just these hosts."""
    return work.policy("cloud-provider", cluster={"cloudAPI": list(hosts)}, **spec)


def verdicts(report):
    return {flow["destination"]: flow["verdict"] for flow in report["flows"] if flow["verdict"] != "skipped"}


def test_destinations_are_told_apart_behind_a_proxy_that_works(shared_node, squid, work):
    hosts = [GOOD, f"http://{GOOD}", DENIED, f"http://{DENIED}", NOWHERE, f"{GOOD}:1", f"{INSPECTED}:8443", INSPECTED]
    hosts.append(f"http://{NOWHERE}")
    report = probe(shared_node, calling(work, *hosts, httpProxy=squid.url, **CREDENTIALS), "--timeout", 60)

    assert verdicts(report) == {
        f"{GOOD}:443": "ok",
        f"{GOOD}:80": "ok",
        f"{DENIED}:443": "destination-denied",
        f"{DENIED}:80": "destination-denied",
        f"{NOWHERE}:443": "dns-failure",
        f"{NOWHERE}:80": "dns-failure",
        f"{GOOD}:1": "destination-unreachable",
        f"{INSPECTED}:8443": "untrusted-ca",
        f"{INSPECTED}:443": "tls-failure",
    }
    found = {finding["rule"]: finding for finding in report["findings"]}
    assert "CN=Corp Inspection CA" in found["untrusted-ca"]["message"]
    assert "trustedCA" in found["untrusted-ca"]["fix"] and "admit" in found["destination-denied"]["fix"]
    assert ("CONNECT", f"{GOOD}:443", "200", "alice") in squid.requests()


def test_the_policys_ca_fixes_inspection(shared_node, squid, work):
    trusted = {"file": str(shared_node.folder / "Corp Inspection CA.crt")}
    report = probe(shared_node, calling(work, f"{INSPECTED}:8443", trustedCA=trusted, **CREDENTIALS))
    assert verdicts(report) == {f"{INSPECTED}:8443": "ok"}


def test_a_server_that_never_answers_times_out(shared_node, squid, work):
    report = probe(shared_node, calling(work, f"{GOOD}:7443", **CREDENTIALS), "--timeout", 1.5)
    assert verdicts(report) == {f"{GOOD}:7443": "timeout"}


@pytest.mark.parametrize(
    ("proxy", "verdict", "fix"),
    [
        ("http://proxy.corp.example:3129", "proxy-unreachable", "host and port"),
        ("http://misspelt.corp.example:3128", "dns-failure", "proxy's name"),
        ("https://proxy.corp.example:3128", "plain-http-proxy", "Write http://proxy.corp.example:3128"),
        ("http://proxy.corp.example:3128", "password-refused", "credentials"),
    ],
)
def test_a_fault_of_the_proxy_is_one_finding(shared_node, squid, work, proxy, verdict, fix):
    report = probe(shared_node, calling(work, GOOD, DENIED, httpsProxy=proxy))
    (finding,) = report["findings"]
    assert (finding["rule"], set(verdicts(report).values())) == (verdict, {verdict})
    assert fix in finding["fix"]


def test_a_proxy_that_ends_its_lines_without_a_carriage_return_is_understood(shared_node, squid, work):
    shared_node.start("terse", sys.executable, "-c", TERSE_PROXY).wait_for(lambda: shared_node.is_listening(3132))
    (finding,) = probe(shared_node, calling(work, GOOD, httpsProxy="http://127.0.0.1:3132"))["findings"]
    assert finding["rule"] == "password-refused" and "NTLM" in finding["message"]


def test_a_wrong_password_is_sent_only_once(shared_node, squid, work):
    policy = calling(work, GOOD, INSPECTED, DENIED, **CREDENTIALS)
    work.write("proxy-login", "alice:wrong")
    squid.requests()
    assert set(verdicts(probe(shared_node, policy)).values()) == {"password-refused"}
    assert [request.status for request in squid.requests()] == ["407"]


def test_a_wrong_password_is_sent_only_once_where_the_host_is_checked_first(shared_node, squid, work):
    rule, log = "http_access deny !known\n", work.folder / "access.log"
    text = (shared_node.folder / "squid-3128/squid.conf").read_text().replace(":3128\n", ":3131\n")
    text = text.replace(f"{shared_node.folder}/squid-3128/access.log", str(log)).replace(rule, "")
    text = text.replace("http_access allow allowed", f"http_access deny !allowed\n{rule}http_access allow allowed")
    command = (*AS_USER, need("squid"), "-N", "-n", "hostfirst", "-f", work.write("squid.conf", text))
    shared_node.start("host-first", *command, outside=True).wait_for(
        lambda: shared_node.is_listening(3131, outside=True)
    )
    policy = calling(work, DENIED, GOOD, INSPECTED, httpsProxy="http://proxy.corp.example:3131", **CREDENTIALS)
    work.write("proxy-login", "alice:wrong")

    assert list(verdicts(probe(shared_node, policy)).values()) == ["destination-denied", *["password-refused"] * 2]
    assert wait_for(lambda: log.read_text().count(" 407 "), "Squid's log") == 1


def test_a_direct_call_is_made_direct(shared_node, squid, work):
    squid.requests()
    report = probe(shared_node, calling(work, GOOD, OUTSIDE_ADDRESS, noProxy=[GOOD, OUTSIDE_ADDRESS], **CREDENTIALS))
    assert verdicts(report) == {f"{GOOD}:443": "dns-failure", f"{OUTSIDE_ADDRESS}:443": "destination-unreachable"}
    assert squid.requests() == set()


def test_in_cluster_calls_are_made_on_a_node_and_skipped_elsewhere(shared_node, squid, work):
    shared_node.serve("backend", ADDRESS, 6443)
    facts = {"controlPlaneEndpoint": "api.corp.example:6443", "nodeCIDRs": [f"{ADDRESS}/32"]}
    policy = work.policy("kubelet", cluster=facts, noProxy=["auto:cluster"], **CREDENTIALS)
    assert verdicts(probe(shared_node, policy)) == {"api.corp.example:6443": "ok"}

    away = shared_node.run(*OUTROUTE, "probe", policy, outside=True).stdout
    assert "api.corp.example:6443: it is inside the cluster, and this machine is not" in away

    (finding,) = probe(shared_node, work.policy("kubelet", cluster=facts, **CREDENTIALS))["findings"]
    assert finding["rule"] == "destination-denied" and "add `auto:controlPlane` to noProxy" in finding["fix"]


def test_an_audit_is_tried_with_the_nodes_own_credentials(shared_node, squid, work):
    root = work.tree(
        {
            "/usr/lib/systemd/system/containerd.service": service("EnvironmentFile=/etc/proxy"),
            "/etc/proxy": f"HTTPS_PROXY=http://alice:{quote(PASSWORD, safe='')}@proxy.corp.example:3128\n",
            "/etc/containerd/config.toml": f'[plugins.cri]\nsandbox_image = "{GOOD}/pause:3.10"\n',
        }
    )
    assert verdicts(probe(shared_node, "--root", root)) == {f"{GOOD}:443": "ok"}

    # As an archive holds it.
    work.tree({"/etc/proxy": "HTTPS_PROXY=http://alice:***@proxy.corp.example:3128\n"})
    (finding,) = probe(shared_node, "--root", root)["findings"]
    assert (finding["rule"], finding["severity"]) == ("login-unseen", "warning")


def test_squid_takes_the_printed_acl_and_it_works_over_tls_too(shared_node, squid, work):
    only = [{"name": "cloud", "components": ["cloud-provider"], "only": ["auto:cloudAPI", "x.example", ".a.x.example"]}]
    listed = work.policy(scopes=only, cluster={"cloudAPI": [GOOD, "b.x.example", "203.0.113.77", f"{GOOD}:1"]})
    acl = work.run("probe", listed, "-o", "squid").stdout
    certificate = shared_node.certificate("proxy", "DNS:proxy.corp.example")
    tls = f"tls-cert={certificate} tls-key={certificate.with_suffix('.key')}"
    lines = [f"https_port {PROXY_ADDRESS}:3130 {tls}", "pid_filename none", "access_log none", "pinger_enable off"]
    lines += [f"hosts_file {shared_node.folder}/squid-3128/hosts", "cache_log /dev/null", "max_filedescriptors 1024"]
    configuration = work.write("squid.conf", "\n".join([*lines, acl, "http_access deny all\n"]))
    command = (*AS_USER, need("squid"), "-N", "-d1", "-n", "acl", "-f")
    daemon = shared_node.start("squid-acl", *command, configuration, outside=True)
    daemon.wait_for(lambda: shared_node.is_listening(3130, outside=True))
    assert "subdomain" not in daemon.log

    policy = calling(work, GOOD, f"{GOOD}:8443", INSPECTED, httpsProxy="https://proxy.corp.example:3130")
    assert verdicts(probe(shared_node, policy, "--ca-file", certificate)) == {
        f"{GOOD}:443": "ok",
        f"{GOOD}:8443": "destination-denied",
        f"{INSPECTED}:443": "destination-denied",
    }
    assert "CN=proxy" in probe(shared_node, policy)["findings"][0]["message"]
    plain = calling(work, GOOD, httpsProxy="http://proxy.corp.example:3130")
    assert verdicts(probe(shared_node, plain)) == {f"{GOOD}:443": "not-a-proxy"}
