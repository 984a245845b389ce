"""Real systemd, apt, dnf and sh read the node target's files as meant."""

import pytest

from tests.lab.node import ADDRESS, OUTSIDE_ADDRESS
from tests.lab.programs import need
from tests.lab.squid import Request, Squid
from tests.lab.systemd import service, unit_environment
from tests.support import PASSWORD, PROXY, files_in

pytestmark = pytest.mark.lab

MIRROR = "mirror.outside.example"
OWN_VARIABLES = {
    "/usr/lib/systemd/system/containerd.service": service("Environment=S3_ENDPOINT=https://s3.corp.example"),
    "/etc/systemd/system/containerd.service.d/old.conf": "[Service]\nEnvironment=HTTP_PROXY=old:1 HTTPS_PROXY=old:1\n",
}


def test_a_unit_keeps_its_own_variables_and_loses_stray_proxies(work):
    root = work.tree(OWN_VARIABLES | files_in(work.render("node", work.policy("containerd"))))
    assert unit_environment(root, "containerd") == {
        "S3_ENDPOINT": "https://s3.corp.example",
        "HTTPS_PROXY": PROXY,
        "https_proxy": PROXY,
    }


def test_control_a_drop_in_that_resets_the_strays_loses_them_all(work):
    text = f"[Service]\nEnvironment=\nEnvironment=HTTPS_PROXY={PROXY}\n"
    reset = {"/etc/systemd/system/containerd.service.d/proxy.conf": text}
    assert unit_environment(work.tree(OWN_VARIABLES | reset), "containerd") == {"HTTPS_PROXY": PROXY}


def test_an_unscoped_unit_does_not_inherit_the_default_environment(work):
    policy = work.policy("systemd")
    inherited = work.json("plan", policy)["components"]["systemd"]["env"]
    root = work.tree({"/usr/lib/systemd/system/kubelet.service": service()})
    assert unit_environment(root, "kubelet", inherited)["HTTPS_PROXY"] == PROXY

    work.tree(files_in(work.render("node", policy, "--root", root)))
    assert unit_environment(root, "kubelet", inherited) == {}


def test_sh_reads_dockers_defaults(node, work):
    out = work.render("node", work.policy("docker", credentials={"file": "proxy-login"}, noProxy=["*.a.example"]))
    node.run("cp", "-r", out / "etc", "/")
    shown = node.run(need("dash"), "-c", ". /etc/default/docker; env", env={"ALL_PROXY": "old:1"}).stdout
    env = dict(line.split("=", 1) for line in shown.splitlines() if "_proxy=" in line.lower())
    assert env == unit_environment(
        work.tree({"/lib/systemd/system/docker.service": service(), **files_in(out)}), "docker"
    )
    assert env["https_proxy"] == "http://alice:p%40ss%20w%2541%23%24%22%C3%A9@proxy.corp.example:3128"


def package_lab(node, work, component, password):
    node.serve("backend", OUTSIDE_ADDRESS, 80, outside=True)
    squid = Squid(node, [MIRROR], password)
    policy = work.policy(component, httpProxy=PROXY, credentials={"file": "proxy-login"}, noProxy=["cp1"])
    work.write("proxy-login", f"alice:{password}\n")
    return squid, work.render("node", policy)


@pytest.mark.parametrize("password", [PASSWORD, 'p@ss%41#$"é'], ids=["with a space", "without"])
def test_apt_uses_the_proxy_its_credentials_and_the_direct_hosts(node, work, password):
    squid, out = package_lab(node, work, "apt", password)
    node.serve("backend", ADDRESS, 80)

    def fetches(host):
        helper = need("/usr/lib/apt/apt-helper")
        options = ("-o", "APT::Sandbox::User=root", "-o", "Acquire::Retries=0")
        return (
            node.run(helper, *options, "download-file", f"http://{host}/file", f"/run/{host}", check=False).returncode
            == 0
        )

    node.run("rm", "-rf", "/etc/apt/apt.conf.d", "/etc/apt/apt.conf")
    assert not fetches(MIRROR)

    node.run("cp", "-r", out / "etc", "/")
    assert fetches(MIRROR)
    assert fetches("cp1")
    assert squid.requests() == {Request("GET", f"http://{MIRROR}/file", "200", "alice")}


def test_dnf_uses_the_proxy_and_its_credentials(node, work):
    squid, out = package_lab(node, work, "dnf", PASSWORD)

    def admitted(config):
        options = (f"--repofrompath=r,http://{MIRROR}/", "--repo=r", "--releasever=9", "--setopt=cachedir=/run/dnf")
        node.run(need("dnf"), "-c", config, *options, "--setopt=retries=1", "makecache", check=False)
        return {request for request in squid.requests() if request.status == "200"}

    assert admitted(work.write("plain.conf", "[main]\n")) == set()
    assert admitted(out / "etc/dnf/dnf.conf") == {
        Request("GET", f"http://{MIRROR}/repodata/repomd.xml", "200", "alice")
    }
