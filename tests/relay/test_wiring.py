"""The relay's service, as real systemd reads it, and in the lab behind a real Squid."""

import re
import shlex
import subprocess

import pytest
import yaml

from tests.lab.control_plane import KUBECONFIG
from tests.lab.node import ADDRESS, OUTSIDE_ADDRESS, wait_for
from tests.lab.programs import need
from tests.lab.squid import Squid
from tests.lab.systemd import service, unit_directives, unit_environment
from tests.support import FACTS, OUTROUTE, PASSWORD, REPOSITORY, Workspace, files_in, findings

UNIT = "outroute-relay-cloud"
SOURCES = ("-f", REPOSITORY / "examples/relay/cluster.yaml", "-f", REPOSITORY / "examples/relay/vsphere.conf")
ONLY = {"name": "cloud", "components": ["cloud-provider"], "only": ["auto:cloudAPI"]}
CREDENTIALS = {"file": "proxy-login"}


def rendered(work, scope=ONLY, sources=SOURCES, **spec):
    """The node's files, with enough around them for systemd to load the units."""
    policy = work.policy(scopes=[scope], cluster=FACTS, credentials=CREDENTIALS, **spec)
    root = work.render("node", policy, *sources)
    for program in ("usr/local/bin/outroute", "bin/sh", "bin/true", "bin/systemctl"):
        work.write(f"out/{program}", "").chmod(0o755)
    work.write("out/lib/systemd/system/kubelet.service", service())
    for target in ("sysinit", "multi-user"):
        work.write(f"out/lib/systemd/system/{target}.target", "[Unit]\nDescription=stand-in\n")
    return root


def named(directives, key):
    return [value.partition(" (")[0] for name, value in directives if name == key]


def analyze(root, *arguments):
    command = [need("systemd-analyze"), f"--root={root}", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_systemd_accepts_a_hardened_relay_that_starts_before_its_users(work):
    root = rendered(work)
    units = [f"{UNIT}.service", "outroute-login-cloud.path", "outroute-login-cloud.service", "multi-user.target"]
    verified = analyze(root, "verify", "--man=no", "--generators=no", *units)
    assert (verified.returncode, verified.stdout + verified.stderr) == (0, "")
    assert analyze(root, "security", "--offline=yes", "--threshold=20", units[0]).returncode == 0
    assert analyze(root, "security", "--offline=yes", "--threshold=20", "kubelet.service").returncode != 0
    kubelet, relay = unit_directives(root, "kubelet"), unit_directives(root, UNIT)
    assert units[0] in named(kubelet, "Wants")
    assert units[0] in named(kubelet, "After")
    assert (named(relay, "Type"), named(relay, "DynamicUser")) == (["notify"], ["yes"])
    assert units[1] in named(relay, "Wants")


def test_the_credentials_is_in_one_private_file_and_a_new_one_can_be_rendered(work):
    root = rendered(work)
    assert [path for path, text in files_in(root).items() if "alice" in text] == ["/etc/outroute/relay-cloud.login"]
    assert (root / "etc/outroute/relay-cloud.login").stat().st_mode & 0o777 == 0o600
    work.write("proxy-login", "bob:new")
    work.render("node", work.folder / "policy.yaml", *SOURCES)
    assert (root / "etc/outroute/relay-cloud.login").read_text() == "bob:new\n"


def test_the_kubelet_waits_for_a_static_pods_relay_and_gets_no_variable(work):
    root = rendered(work, ONLY | {"components": ["kube-controller-manager"]})
    assert f"{UNIT}.service" in named(unit_directives(root, "kubelet"), "After")
    assert unit_environment(root, "kubelet", {"HTTP_PROXY": "its own"}) == {"HTTP_PROXY": "its own"}


def test_a_static_pod_needs_the_cloud_api_known_and_the_nodes_network(work):
    policy = work.policy(scopes=[ONLY | {"components": ["kube-controller-manager"]}], cluster=FACTS)
    result = work.run("render", policy, "--target", "node", "--out", work.folder / "out", *SOURCES[:2])
    assert result.exit_code == 1
    assert "spec.cluster.cloudAPI" in result.stderr
    container = {"name": "kube-controller-manager", "image": "registry.k8s.io/kube-controller-manager:v1.28.0"}
    pod = {"kind": "Pod", "metadata": {"name": "m", "namespace": "kube-system"}, "spec": {"containers": [container]}}
    report = work.json("plan", policy, "-f", work.write("pod.yaml", pod))
    assert [finding["rule"] for finding in findings(report)] == ["relay-unreachable"]


class Site:
    """A Squid that admits vCenter alone and demands a password, a host that no list names, and the relay.

    The relay is started from its rendered unit, step by step as systemd would, and may not read the credentials.
    """

    def __init__(self, node):
        self.node, self.work = node, Workspace(node.folder)
        self.squid = Squid(node, ["vcenter.corp.example"], PASSWORD)
        self.certificate = node.certificate("site", "DNS:vcenter.corp.example", "DNS:unlisted.corp.example")
        with node.path("/etc/hosts").open("a") as hosts:
            hosts.write(f"{ADDRESS} unlisted.corp.example\n")
        for name, address, outside in (("vcenter", OUTSIDE_ADDRESS, True), ("unlisted", ADDRESS, False)):
            self.work.write(name, {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}})
            keys = ("-cert", self.certificate, "-key", self.certificate.with_suffix(".key"))
            server = node.start(
                name, "openssl", "s_server", "-WWW", "-accept", f"{address}:443", *keys, outside=outside
            )
            server.wait_for(lambda outside=outside: node.is_listening(443, outside))
        self.root = rendered(self.work, httpsProxy=self.squid.url)
        self.env = unit_environment(self.root, "kubelet")
        self.unit = (self.root / f"etc/systemd/system/{UNIT}.service").read_text()
        node.run("cp", "-a", self.root / "etc/outroute", "/etc")
        node.run("chmod", "0", "/etc/outroute/relay-cloud.login")
        node.run("mkdir", f"/run/{UNIT}")
        self.run_steps("ExecStartPre")
        unprivileged = ("unshare", "--map-user=1000", "--map-group=1000")
        arguments = shlex.split(self.directive("ExecStart")[0])[1:]
        self.relay = node.start("relay", *unprivileged, *OUTROUTE, *arguments, env=unit_environment(self.root, UNIT))
        self.relay.wait_for(lambda: "listening" in self.relay.log)

    def directive(self, name):
        return re.findall(rf"^{name}=(.*)$", self.unit, re.MULTILINE)

    def run_steps(self, name, **env):
        credentials = self.node.run("cat", self.directive("StandardInput")[0].removeprefix("file:")).stdout
        for step in self.directive(name):
            self.node.run(*shlex.split(step), input=credentials, env=env)

    def change_credentials(self, text):
        reloads = self.relay.log.count("reloaded")
        self.node.run("tee", "/etc/outroute/relay-cloud.login", input=text)
        self.run_steps("ExecReload", MAINPID=str(self.relay.pid))
        wait_for(lambda: self.relay.log.count("reloaded") > reloads, lambda: self.relay.log)

    def kubectl_apply(self, env, *hosts):
        """One unmodified Go process, which fetches from each host and then calls the API server."""
        files = [f"--filename=https://{host}.corp.example/{host}" for host in hosts]
        command = (need("kubectl"), "--kubeconfig", KUBECONFIG, "apply", "--validate=false", "-o", "name", *files)
        return self.node.run(*command, env=env | {"SSL_CERT_FILE": str(self.certificate)}, check=False)


@pytest.fixture(scope="module")
def site(control_plane):
    return Site(control_plane.node)


@pytest.mark.lab
def test_only_vcenter_goes_through_squid(site):
    site.squid.requests()
    result = site.kubectl_apply(site.env, "vcenter", "unlisted")
    assert result.stdout.split() == ["configmap/vcenter", "configmap/unlisted"], result.stderr
    site.relay.wait_for(lambda: "destination=unlisted.corp.example:443 route=direct" in site.relay.log)
    seen = wait_for(site.squid.requests, "the tunnel in Squid's log")
    assert seen == {("CONNECT", "vcenter.corp.example:443", "200", "alice")}


@pytest.mark.lab
def test_control_plain_variables_fail_on_the_unlisted_host(site):
    scopes = [{"name": "plain", "components": ["kubelet"]}]
    spec = {"httpsProxy": site.squid.url, "noProxy": ["auto:cluster"], "cluster": FACTS, "credentials": CREDENTIALS}
    work = Workspace(site.work.folder / "control")
    root = work.render("node", work.policy(scopes=scopes, **spec))
    work.write("out/lib/systemd/system/kubelet.service", service())
    result = site.kubectl_apply(unit_environment(root, "kubelet"), "vcenter", "unlisted")
    assert result.stdout.split() == ["configmap/vcenter"]
    assert "Forbidden" in result.stderr
    assert "unlisted.corp.example:443" in site.squid.targets()


@pytest.mark.lab
def test_go_shows_each_cause_and_a_new_credentials_needs_no_restart(site):
    assert (
        "DNS Lookup Failed For Destination nowhere.corp.example:443" in site.kubectl_apply(site.env, "nowhere").stderr
    )
    path = site.node.path("/etc/outroute/relay-cloud.yaml")
    policy = yaml.safe_load(path.read_text())
    policy["spec"]["scopes"][0]["only"].append("esx.corp.example")
    path.write_text(yaml.safe_dump(policy))
    site.change_credentials("alice:outdated\n")
    assert "it rejected the relay's credentials" in site.kubectl_apply(site.env, "vcenter").stderr
    site.change_credentials(f"alice:{PASSWORD}\n")
    assert "does not admit esx.corp.example:443" in site.kubectl_apply(site.env, "esx").stderr
    assert site.kubectl_apply(site.env, "vcenter").returncode == 0
    assert PASSWORD not in site.relay.log


@pytest.mark.lab
def test_a_shared_relay_serves_its_clients_but_not_with_its_own_loopback(site):
    node, policy = site.node, site.root / "etc/outroute/relay-cloud.yaml"
    with node.path("/etc/hosts").open("a") as hosts:
        hosts.write("127.0.0.1 innocent.corp.example\n")
    relay = node.start(
        "shared", *OUTROUTE, "relay", policy, "--scope=cloud", "--listen=0.0.0.0:3129", "--allow=10.0.0.1"
    )
    relay.wait_for(lambda: "listening" in relay.log)

    def status(host, outside=True):
        options = ("-qsk", "-o/dev/null", "-w%{http_connect}", f"-x{ADDRESS}:3129")
        return node.run(need("curl"), *options, f"https://{host}/unlisted", outside=outside, check=False).stdout

    assert status("unlisted.corp.example") == "200"
    assert status("unlisted.corp.example", outside=False) == "403"
    assert status("innocent.corp.example:3129") == "403"
    assert status(f"{ADDRESS}:3129") == "508"
