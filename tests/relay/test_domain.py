"""NTLM and Kerberos against real Squids, winbind and a KDC."""

import base64
import contextlib
import json
import os
import re
import signal
import time
from collections import Counter

import pytest
import yaml

from tests.end_to_end.test_image_pulls import UNIT, pull
from tests.lab.domain import DENIED, OPEN, ORIGIN, PASSWORD, REALM, REGISTRY, TRIES, Domain, need_kerberos_extra
from tests.lab.node import OUTSIDE_ADDRESS, wait_for
from tests.lab.programs import need
from tests.lab.servers import digest
from tests.lab.systemd import service
from tests.support import OUTROUTE, files_in, policy_document

pytestmark = pytest.mark.lab

RELAY = "127.0.0.1:23200"
EMPTY = f"GET {digest(b'')}\n"
FROM_KEYTAB = {"scheme": "kerberos", "principal": f"alice@{REALM}", "keytab": "alice.keytab"}


@pytest.fixture(scope="module")
def shared_domain(shared_node):
    need_kerberos_extra()
    domain = Domain(shared_node)
    domain.squids = {scheme: domain.squid(scheme, 3128 + n) for n, scheme in enumerate(("ntlm", "kerberos", "basic"))}
    domain.origin = shared_node.serve("mirror", OUTSIDE_ADDRESS, 80, outside=True)
    certificate = shared_node.certificate("registry", f"DNS:{REGISTRY}")
    shared_node.serve("registry", OUTSIDE_ADDRESS, 443, certificate, outside=True)
    return domain


@pytest.fixture
def domain(shared_domain):
    yield shared_domain
    shared_domain.unlock()


def write_policy(domain, work, scheme, password=PASSWORD, *, credentials=None, proxy=None, relay=True, **spec):
    work.write("alice.keytab", domain.keytab.read_bytes())
    work.write("login", f"CORP\\alice:{password}\n" if scheme == "ntlm" else f"alice:{password}\n")
    scope = {"name": "pulls", "components": ["containerd"]}
    scope |= {"relay": True, "relayPort": 23200, "shareCredentialsWithNode": True} if relay else {}
    proxy, credentials = proxy or domain.squids[scheme].url, credentials or {"scheme": scheme, "file": "login"}
    document = policy_document(scopes=[scope], httpProxy=proxy, httpsProxy=proxy, credentials=credentials, **spec)
    return work.write("policy.yaml", document)


@contextlib.contextmanager
def relay_of(domain, policy, *options):
    relay = domain.node.start("relay", *OUTROUTE, "relay", policy, "--scope", "pulls", *options)
    try:
        yield relay.wait_for(lambda: "listening on" in relay.log)
    finally:
        relay.stop()
    assert PASSWORD not in relay.log
    assert "internal error" not in relay.log


def curl(domain, *arguments, proxy=RELAY):
    return domain.node.run(need("curl"), "-qs", "--proxy", proxy, *arguments, check=False).stdout


def statuses_of_a_crowd(domain, *options, proxy=RELAY, size=200):
    at_once = ("--parallel", "--parallel-immediate", "--parallel-max", size, "--proxytunnel", "-o", "/dev/null")
    urls = f"http://{ORIGIN}/[1-{size}]"
    return Counter(curl(domain, *at_once, *options, "-w", "%{http_connect}\n", urls, proxy=proxy).split())


@pytest.mark.parametrize("scheme", ["ntlm", "kerberos"])
def test_containerd_pulls_with_the_rendered_files_and_not_without_the_relay(domain, work, scheme):
    squid, credentials = domain.squids[scheme], FROM_KEYTAB if scheme == "kerberos" else None
    out = work.render("node", write_policy(domain, work, scheme, credentials=credentials))
    with relay_of(domain, out / "etc/outroute/relay-pulls.yaml"):
        assert pull(domain.node, work, work.tree({UNIT: service(), **files_in(out)})).returncode == 0
    wait_for(lambda: re.search(rf"CONNECT {REGISTRY}:443 200 \S*alice", squid.access_log.read_text()), "Squid's log")

    basic = write_policy(domain, work, "basic", proxy=squid.url, relay=False)
    assert work.run("render", basic, "--target", "node", "--out", work.folder / "control").exit_code == 0
    control = work.tree({UNIT: service(), **files_in(work.folder / "control")}, "control-root")
    assert "Proxy Authentication Required" in pull(domain.node, work, control).stderr


@pytest.mark.parametrize("scheme", ["ntlm", "kerberos"])
def test_tunnels_plain_requests_and_bodies(domain, work, scheme):
    body = work.write("body", os.urandom(3_000_000))
    posted, url = f"POST {digest(body.read_bytes())}\n", f"http://{ORIGIN}/"
    with relay_of(domain, write_policy(domain, work, scheme)):
        assert curl(domain, "--proxytunnel", url) == EMPTY
        assert curl(domain, url, url) == EMPTY * 2
        posts = domain.origin.log.count('"POST ')
        assert curl(domain, "--data-binary", f"@{body}", url, url, f"http://{OPEN}/") == posted * 3
        assert domain.origin.log.count('"POST ') == posts + 3
        assert curl(domain, "--proxytunnel", f"http://{OPEN}/") == EMPTY
        assert curl(domain, "-w", "%{http_connect}", f"https://{DENIED}/") == "403"
        assert statuses_of_a_crowd(domain, size=20) == {"200": 20}


@pytest.mark.parametrize("scheme", ["ntlm", "kerberos", "basic"])
def test_200_clients_with_a_wrong_password_cost_one_try_and_a_new_password_ends_the_pause(domain, work, scheme):
    with relay_of(domain, write_policy(domain, work, scheme, "last year's")) as relay:
        assert statuses_of_a_crowd(domain) == {"407": 200}
        work.write("policy.yaml", (work.folder / "policy.yaml").read_text() + "# The credentials are the same.\n")
        relay.wait_for(lambda: "reloaded" in relay.log)
        assert "Requires Authentication" in curl(domain, f"http://{ORIGIN}/")
        assert domain.wrong_passwords(scheme) == 1
        write_policy(domain, work, scheme)
        relay.wait_for(lambda: curl(domain, f"http://{ORIGIN}/") == EMPTY)


def test_control_clients_with_the_wrong_password_themselves_lock_the_account(domain):
    proxy = domain.squids["ntlm"].url
    statuses_of_a_crowd(domain, "--proxy-ntlm", "-U", "CORP\\alice:wrong", proxy=proxy, size=2 * TRIES)
    right = ("--proxy-ntlm", "-U", f"CORP\\alice:{PASSWORD}")
    assert statuses_of_a_crowd(domain, *right, proxy=proxy, size=1) == {"407": 1}


def test_the_first_of_two_real_proxies_is_killed(domain, work):
    first = domain.squid("ntlm", 3140)
    with relay_of(
        domain, write_policy(domain, work, "ntlm", proxy=first.url, fallbackProxies=[domain.squids["ntlm"].url])
    ) as relay:
        assert statuses_of_a_crowd(domain, size=10) == {"200": 10}
        assert "upstream=proxy.corp.example:3128" not in relay.log
        first.stop()
        assert statuses_of_a_crowd(domain, size=20) == {"200": 20}
    assert "route=direct" not in relay.log


def wake(daemon):
    """nsenter stops itself when its child is stopped, and wakes that when it is woken."""
    daemon.process.send_signal(signal.SIGCONT)


def test_a_silent_kdc_stalls_no_other_call_and_tickets_are_renewed(domain, work):
    policy = write_policy(domain, work, "kerberos", credentials=FROM_KEYTAB, noProxy=["proxy.corp.example"])
    domain.kadmin('modprinc -maxlife "4 seconds" alice')
    domain.kdc.signal("STOP")
    try:
        with relay_of(domain, policy, "--connect-timeout=2") as relay:
            assert "the KDC gives no answer in time" in curl(domain, f"http://{ORIGIN}/")
            # The thread still waits for the KDC. Any answer of this Squid shows that a direct call goes on.
            assert "squid" in curl(domain, domain.squids["basic"].url)
            wake(domain.kdc)
            relay.wait_for(lambda: curl(domain, f"http://{ORIGIN}/") == EMPTY)
            time.sleep(5)
            assert curl(domain, f"http://{ORIGIN}/") == EMPTY
    finally:
        wake(domain.kdc)
        domain.kadmin('modprinc -maxlife "1 day" alice')


def probe(domain, policy):
    report = json.loads(domain.node.run(*OUTROUTE, "probe", policy, "-o", "json", check=False).stdout)
    return [f"{each['rule']}: {each['message']} {each['fix']}" for each in report["findings"]]


def test_probe_authenticates_names_the_schemes_and_tries_a_wrong_password_once(domain, work):
    squids = domain.squids
    for scheme in ("ntlm", "kerberos"):
        # The proxy is asked for a public registry, which it cannot resolve: that is past authentication.
        assert {text.partition(":")[0] for text in probe(domain, write_policy(domain, work, scheme))} <= {
            "dns-failure",
            "timeout",
        }
    (advice,) = probe(domain, write_policy(domain, work, "basic", proxy=squids["kerberos"].url))
    assert "It offers Negotiate." in advice
    assert "scheme: kerberos, principal:" in advice
    again = [squids["ntlm"].url.replace("proxy.corp.example", "10.0.0.1")]
    (refusal,) = probe(domain, write_policy(domain, work, "ntlm", "wrong", fallbackProxies=again))
    assert "refuses the password" in refusal
    assert domain.wrong_passwords("ntlm") == 1
    by_address = squids["kerberos"].url.replace("proxy.corp.example", "10.0.0.1")
    (unknown,) = probe(domain, write_policy(domain, work, "kerberos", proxy=by_address))
    assert "knows no service HTTP/10.0.0.1" in unknown


def test_a_sidecar_authenticates_with_the_keytab_of_a_secret(domain, work):
    keytab = base64.b64encode(domain.keytab.read_bytes()).decode()
    metadata = {"name": "proxy", "namespace": "outroute-system"}
    secret = work.write(
        "secret.yaml", {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"keytab": keytab}}
    )
    credentials = {"scheme": "kerberos", "principal": f"alice@{REALM}", "secretRef": metadata}
    scope = {"name": "pulls", "workloads": {"namespaces": ["ci"]}, "relay": True, "relayPort": 23200}
    spec = {"httpProxy": domain.squids["kerberos"].url, "credentials": credentials, "noProxy": ["auto:kubernetesAPI"]}
    policy = work.write("policy.yaml", policy_document(scopes=[scope], **spec))
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "job", "namespace": "ci"}}
    pod["spec"] = {"containers": [{"name": "main", "image": "job"}]}
    options = ("-f", secret, "--secrets-out", work.folder / "secrets.yaml", "--force")
    result = work.run("inject", policy, *options, input=yaml.safe_dump(pod))
    assert keytab not in result.output
    (config,) = (each for each in yaml.safe_load_all(result.stdout) if each and each["kind"] == "ConfigMap")
    copy = yaml.safe_load((work.folder / "secrets.yaml").read_text())
    domain.node.path("/etc/outroute/login").mkdir(parents=True)
    domain.node.path("/etc/outroute/login/login").write_bytes(base64.b64decode(copy["data"]["login"]))
    with relay_of(domain, work.write("mounted.yaml", config["data"]["policy.yaml"])):
        assert curl(domain, f"http://{ORIGIN}/") == EMPTY
