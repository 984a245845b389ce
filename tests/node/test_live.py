"""`apply` on `/`, inside a lab node's private mounts. stand_ins.py says what is real here."""

import shlex
import sys

import pytest

from tests.lab.node import OUTSIDE_ADDRESS, wait_for
from tests.lab.programs import need
from tests.lab.squid import Squid
from tests.node.live_node import STAND_INS, LiveNode
from tests.support import FACTS, OUTROUTE, PASSWORD, PROXY

pytestmark = pytest.mark.lab

ENV_FILE, MANIFESTS = "/etc/outroute/containerd.env", "/etc/kubernetes/manifests"
BAD = "http://bad.corp.example:3128"
# A daemon that cannot start with one particular proxy.
FUSSY = f'[ "$HTTPS_PROXY" != {BAD} ] && exec /bin/sleep 600'
RELOAD = "daemon-reload"


@pytest.fixture
def live(node):
    live = LiveNode(node)
    live.write("/run/fussy.sh", FUSSY)
    live.start_service("containerd", "/bin/sh", "/run/fussy.sh")
    return live


def test_without_restart_the_commands_are_printed_and_stay_owed(live, work):
    policy = work.policy("containerd")
    printed = live.outroute("apply", policy, "--no-probe").stdout
    assert printed.endswith("  systemctl daemon-reload\n  systemctl restart containerd\n")
    assert live.calls() == []
    live.outroute("apply", policy, "--check", status=1)

    live.outroute("apply", policy, "--restart")
    assert live.calls() == [RELOAD, "restart containerd"]
    assert live.running_environment("containerd")["HTTPS_PROXY"] == PROXY

    # systemd must forget the file before it goes, or the service could not start again after a crash.
    assert "systemctl restart containerd" in live.outroute("rollback").stdout
    assert live.calls() == [RELOAD]
    assert live.systemctl("restart", "containerd").returncode == 0
    assert "HTTPS_PROXY" not in live.running_environment("containerd")


def test_a_hand_edit_before_the_owed_restart_does_not_cost_the_way_back(live, work):
    live.write("/etc/environment", "https_proxy=http://old:80\n")
    policy = work.policy("containerd", "shell")
    live.outroute("apply", policy, "--no-probe")
    live.write("/etc/environment", "MINE=1\n" + live.read("/etc/environment"))
    live.outroute("apply", policy, "--restart")

    assert "/etc/environment was edited" in live.outroute("rollback", status=1).stderr
    live.outroute("rollback", "--force")
    assert live.read("/etc/environment") == "https_proxy=http://old:80\n"


def test_only_services_whose_settings_change_restart(live, work):
    live.start_service("kubelet", "/bin/sleep", "600")

    def scopes(bypassed):
        kubelet = {"name": "b", "components": ["kubelet"], "noProxy": ["auto:cluster"]}
        return work.policy(
            scopes=[{"name": "a", "components": ["containerd"], "noProxy": [bypassed]}, kubelet], cluster=FACTS
        )

    live.outroute("apply", scopes("a.example"), "--restart", "--no-probe")
    assert live.calls() == [RELOAD, "restart containerd", "restart kubelet"]
    # The proxy is the same, so it is not tried.
    live.outroute("apply", scopes("b.example"), "--restart")
    assert live.calls() == ["restart containerd"]
    live.outroute("apply", scopes("b.example"), "--restart")
    assert live.calls() == []


@pytest.mark.parametrize("in_two_runs", [False, True])
def test_a_service_that_does_not_come_back_is_rolled_back(live, work, in_two_runs):
    policy = work.policy("containerd", httpsProxy=BAD)
    if in_two_runs:
        live.outroute("apply", policy, "--no-probe")

    result = live.outroute("apply", policy, "--restart", "--no-probe", "--timeout", 1, status=1)

    assert "containerd did not stay up" in result.stderr and "Every file is as it was." in result.stderr
    assert live.calls() == [RELOAD, "restart containerd"] * 2
    assert (live.read(ENV_FILE), live.running_environment("containerd").get("HTTPS_PROXY")) == (None, None)


def test_rollback_revives_a_service_that_a_restart_by_hand_brought_down(live, work):
    live.outroute("apply", work.policy("containerd", httpsProxy=BAD), "--no-probe")
    live.systemctl("daemon-reload")
    live.systemctl("restart", "containerd")
    wait_for(lambda: live.systemctl("is-active", "containerd").returncode, "the crash")

    assert "restarted containerd" in live.outroute("rollback", "--restart").stdout
    assert live.systemctl("is-active", "containerd").returncode == 0


def test_a_run_that_was_killed_with_the_service_down_is_undone_by_the_next(live, work):
    arguments = ["apply", work.policy("containerd", httpsProxy=BAD), "--restart", "--no-probe"]
    killed = live.node.start("apply", *OUTROUTE, *arguments, env=live.env)
    killed.wait_for(lambda: "restart containerd" in killed.log and live.systemctl("is-active", "containerd").returncode)
    killed.stop()

    assert "interrupted" in live.outroute(*arguments, "--timeout", 1, status=1).stderr
    assert (live.read(ENV_FILE), live.systemctl("is-active", "containerd").returncode) == (None, 0)


def test_a_lost_connection_does_not_stop_a_run(live, work):
    arguments = ["apply", work.policy("containerd"), "--restart", "--no-probe", "--settle", 1.5]
    run = live.node.start("apply", *OUTROUTE, *arguments, env=live.env)
    run.wait_for(lambda: RELOAD in run.log).signal("HUP")
    assert (run.process.wait(120), live.read("/var/lib/outroute/unfinished.json")) == (0, None)


def test_a_new_ca_is_in_the_nodes_bundle_before_the_service_restarts(live, work):
    need("update-ca-certificates")
    certificate = live.node.certificate("Corp CA", "DNS:ca.corp.example")
    witness = certificate.read_text().splitlines()[1]
    # The real tool takes seconds over the public roots.
    live.write("/etc/ca-certificates.conf", "")
    for folder in ("/etc/ssl/certs", "/etc/ca-certificates", "/usr/local/share/ca-certificates"):
        live.node.run("mount", "-t", "tmpfs", "lab", folder)
    # With no certificate at all, it would leave the old bundle in place.
    live.write("/usr/local/share/ca-certificates/other.crt", live.node.certificate("other", "DNS:other").read_text())
    live.write("/etc/os-release.new", "ID=debian\n")
    live.node.run("mv", "/etc/os-release.new", "/etc/os-release")
    live.write("/run/fussy.sh", "cat /etc/ssl/certs/ca-certificates.crt >/run/seen; exec /bin/sleep 600")

    live.outroute("apply", work.policy("containerd", trustedCA={"file": str(certificate)}), "--restart", "--no-probe")
    assert witness in live.read("/run/seen")
    live.outroute("rollback", "--restart")
    assert witness not in live.read("/run/seen")


def test_a_changed_proxy_is_tried_first(live, work):
    host = "registry.outside.example"
    certificate = live.node.certificate("registry", f"DNS:{host}")
    live.node.serve("registry", OUTSIDE_ADDRESS, 443, certificate, outside=True)
    live.env["SSL_CERT_FILE"] = str(certificate)
    # The node pulls only from this mirror, so the registry itself need not be admitted.
    live.write("/etc/containerd/config.toml", '[plugins.cri.registry]\nconfig_path = "/etc/containerd/certs.d"\n')
    live.write("/etc/containerd/certs.d/registry.k8s.io/hosts.toml", f'[host."https://{host}"]\n')
    good, strict = Squid(live.node, [host], PASSWORD), Squid(live.node, ["nothing.example"], port=3129)

    # The node cannot pull today either, so this change breaks nothing.
    assert "destination-denied" in live.outroute("apply", work.policy("containerd", httpsProxy=strict.url)).stderr

    policy = work.policy("containerd", httpsProxy=good.url, credentials={"file": "proxy-login"})
    work.write("proxy-login", "alice:wrong")
    assert "password-refused" in live.outroute("apply", policy, status=1).stderr
    assert strict.url in live.read(ENV_FILE)

    work.write("proxy-login", f"alice:{PASSWORD}")
    live.outroute("apply", policy)
    assert ("CONNECT", f"{host}:443", "200", "alice") in good.requests()

    refusal = live.outroute("apply", work.policy("containerd", httpsProxy=strict.url), status=1).stderr
    assert "destination-denied" in refusal and "--no-probe" in refusal
    assert strict.url not in live.read(ENV_FILE)

    # Without its proxy the node has no way to the mirror.
    assert "dns-failure" in live.outroute("apply", work.policy("crio"), status=1).stderr
    assert good.url.partition("//")[2] in live.read(ENV_FILE)


def test_nothing_points_at_a_relay_before_it_is_healthy(live, work):
    host = "registry.outside.example"
    live.node.serve("backend", OUTSIDE_ADDRESS, 80, outside=True)
    squid = Squid(live.node, [host])
    scope = {"name": "pulls", "components": ["containerd"], "only": [host], "relayPort": 23200}
    policy, relay = work.policy(scopes=[scope], httpProxy=PROXY), "outroute-relay-pulls"

    refusal = live.outroute("apply", policy, status=1).stderr
    assert "/usr/local/bin/outroute, which is missing" in refusal and "Pass --restart" in refusal

    live.write("/usr/local/bin/outroute", "#!/bin/sh\nexec /bin/sleep 600\n", 0o755)
    assert "does not answer" in live.outroute("apply", policy, "--restart", "--timeout", 1, status=1).stderr
    assert "restart containerd" not in live.calls()
    assert (live.read(ENV_FILE), live.systemctl("is-active", relay).returncode) == (None, 3)

    live.write("/usr/local/bin/outroute", f'#!/bin/sh\nexec {shlex.join(OUTROUTE)} "$@"\n', 0o755)
    live.outroute("apply", policy, "--restart")
    assert [call for call in live.calls() if call != RELOAD] == [f"restart {relay}", "restart containerd"]
    live.node.run(need("curl"), "-qsf", f"http://{host}/", env=live.running_environment("containerd"))
    assert f"http://{host}/" in squid.targets()

    live.outroute("rollback", "--restart")
    assert [call for call in live.calls() if call != RELOAD] == ["restart containerd", f"stop {relay}"]


def static_pod(name, port, needs_proxy=False):
    """A server that takes a moment to be ready, and notes when it is."""
    program = f"""
import http.server as h, os, time
assert not {needs_proxy} or "HTTPS_PROXY" in os.environ
time.sleep(0.5)
print("ready {name}", file=open("/run/stand-in/calls", "a"), flush=True)
h.test(h.SimpleHTTPRequestHandler, port={port}, bind="127.0.0.1")
"""
    container = {
        "name": name,
        "image": f"registry.k8s.io/{name}:v1.34.3",
        "command": [sys.executable, "-c", program, f"--secure-port={port}"],
        "env": [{"name": "HTTPS_PROXY", "value": BAD}],
        "ports": [{"name": "probe-port", "containerPort": port}],
        "readinessProbe": {"httpGet": {"host": "127.0.0.1", "port": "probe-port", "path": "/"}},
    }
    metadata = {"name": name, "namespace": "kube-system"}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [container]}}


@pytest.mark.parametrize("first_fails", [False, True])
def test_static_pods_go_one_at_a_time(node, work, first_fails):
    live, texts = LiveNode(node), {}
    first, second = "kube-controller-manager", "kube-scheduler"
    for name, pod in ((first, static_pod(first, 10257, first_fails)), (second, static_pod(second, 10259))):
        texts[name] = work.write(name, pod).read_text()
        live.write(f"{MANIFESTS}/{name}.yaml", texts[name])
    node.start("kubelet", sys.executable, "-P", STAND_INS, "kubelet", MANIFESTS)
    wait_for(lambda: node.is_listening(10257) and node.is_listening(10259), "the pods")
    live.calls()
    policy = work.policy("crio")

    assert "Pass --restart" in live.outroute("apply", policy, status=1).stderr
    assert live.calls() == []

    live.outroute("apply", policy, "--restart", "--timeout", 1 if first_fails else 120, status=int(first_fails))
    wait_for(lambda: node.is_listening(10257), "the first pod")
    calls, now = live.calls(), {name: live.read(f"{MANIFESTS}/{name}.yaml") for name in texts}
    if first_fails:
        assert now == texts
        assert not any(second in call for call in calls)
    else:
        assert calls == [f"pod {first}.yaml", f"ready {first}", f"pod {second}.yaml", f"ready {second}"]
        assert BAD not in str(now)
        assert "Pass --restart" in live.outroute("rollback", status=1).stderr
        live.outroute("rollback", "--restart")
        assert live.calls() == calls
        assert {name: live.read(f"{MANIFESTS}/{name}.yaml") for name in texts} == texts


def test_without_systemd_files_are_written_but_restart_is_refused(node, work):
    """The real systemctl, which finds no manager here, as in a container."""
    live = LiveNode(node)
    live.write("/etc/systemd/system/containerd.service", "[Service]\nExecStart=/bin/true\n")
    node.run("rm", "/run/bin/systemctl")
    policy = work.policy("containerd")
    assert "systemd does not answer" in live.outroute("apply", policy, "--no-probe", "--restart", status=1).stderr
    assert "systemctl restart containerd" in live.outroute("apply", policy, "--no-probe").stdout


def test_audit_fixes_through_the_journal_and_rollback_undoes_it(live):
    path = "/etc/systemd/system/containerd.service.d/proxy.conf"
    broken = f'[Service]\nEnvironment="HTTPS_PROXY={PROXY}" "NO_PROXY=localhost;.svc"\n'
    live.write(path, broken)

    assert "Restarted\n  containerd" in live.outroute("audit", "--root", "/", "--fix", "--restart").stdout
    assert live.running_environment("containerd")["NO_PROXY"] == "localhost,.svc"

    live.outroute("rollback")
    assert live.read(path) == broken
