"""Real containerd pulls through a real Squid, with the environment that real systemd gives it."""

from urllib.parse import quote

import pytest

from tests.lab.control_plane import kubeadm_config
from tests.lab.node import OUTSIDE_ADDRESS
from tests.lab.programs import need
from tests.lab.squid import Request, Squid
from tests.lab.systemd import service, unit_environment
from tests.support import PASSWORD, files_in

pytestmark = pytest.mark.lab

REGISTRY = "registry.outside.example"
UNIT = "/usr/lib/systemd/system/containerd.service"
HAND_MADE = "/etc/systemd/system/containerd.service.d/http-proxy.conf"
CONTAINERD_CONFIG = """
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
containerd.snapshotter = "native"
"""


@pytest.fixture(scope="module")
def squid(shared_node):
    certificate = shared_node.certificate("registry", f"DNS:{REGISTRY}")
    shared_node.serve("registry", OUTSIDE_ADDRESS, 443, certificate, outside=True)
    return Squid(shared_node, [REGISTRY], PASSWORD)


def pull(node, work, root, *, trusts_registry=True):
    """Pull through the CRI, as the kubelet does. `ctr` would use the caller's variables."""
    node.run("rm", "-rf", "/var/lib/containerd")
    env = unit_environment(root, "containerd")
    env |= {"SSL_CERT_FILE": str(node.folder / "registry.crt")} if trusts_registry else {}
    config = work.write("containerd.toml", CONTAINERD_CONFIG)
    containerd = node.start("containerd", need("containerd"), "--config", config, env=env)
    containerd.wait_for(lambda: "successfully booted" in containerd.log and "Start streaming server" in containerd.log)
    config = work.write("kubeadm.yaml", *kubeadm_config(node, imageRepository=REGISTRY))
    result = node.run("kubeadm", "config", "images", "pull", "--config", config, check=False)
    containerd.stop()
    return result


def test_rendered_files_pull_with_an_awkward_password(shared_node, squid, work):
    out = work.render("node", work.policy("containerd", credentials={"file": "proxy-login"}))
    root = work.tree({UNIT: service(), HAND_MADE: '[Service]\nEnvironment="NO_PROXY=*"\n', **files_in(out)})

    assert pull(shared_node, work, root).returncode == 0
    assert squid.requests() == {Request("CONNECT", f"{REGISTRY}:443", "200", "alice")}


@pytest.mark.parametrize("password", [None, quote(PASSWORD, safe="")], ids=["no drop-in", "the usual drop-in"])
def test_control_cannot_pull(shared_node, squid, work, password):
    line = f'Environment="HTTPS_PROXY=http://alice:{password}@proxy.corp.example:3128"' if password else ""
    result = pull(shared_node, work, work.tree({UNIT: service(), HAND_MADE: f"[Service]\n{line}\n"}))

    assert result.returncode != 0
    assert f"lookup {REGISTRY}" in result.stderr
    assert squid.requests() == set()


def test_the_trusted_ca_lets_containerd_pull_from_behind_an_inspecting_proxy(node, work):
    ca = node.signed_certificate("inspected", f"DNS:{REGISTRY}")
    node.serve("registry", OUTSIDE_ADDRESS, 443, node.folder / "inspected.crt", outside=True)
    Squid(node, [REGISTRY])
    # The real tool takes seconds over all the public roots, so one stands for them.
    node.path("/etc/ca-certificates.conf").write_text("mozilla/ISRG_Root_X1.crt\n")
    for folder in ("/etc/ssl/certs", "/etc/ca-certificates", "/usr/local/share/ca-certificates"):
        node.run("mount", "-t", "tmpfs", "lab", folder)
    update = need("update-ca-certificates")
    node.run(update)
    public = node.path("/etc/ssl/certs/ca-certificates.crt").read_text()
    debian = work.tree({"/etc/os-release": "ID=debian\n", UNIT: service()})
    files = files_in(work.render("node", work.policy("containerd", trustedCA={"file": str(ca)}), "--root", debian))
    root = work.tree(files)
    assert "unknown authority" in pull(node, work, root, trusts_registry=False).stderr

    for path in (path for path in files if path.endswith(".crt")):
        node.path(path).write_text(files[path])
    node.run(update)
    assert pull(node, work, root, trusts_registry=False).returncode == 0
    assert public and public in node.path("/etc/ssl/certs/ca-certificates.crt").read_text()
