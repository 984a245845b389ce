"""Real dockerd pulls through a real Squid. It must not run as root, so `make pods` runs this."""

import os
from urllib.parse import quote

import pytest

from tests.lab.images import REGISTRY, Registry
from tests.lab.node import Node
from tests.lab.programs import LAB, missing, need
from tests.lab.squid import Request, Squid
from tests.lab.systemd import service, unit_environment
from tests.support import PASSWORD

pytestmark = pytest.mark.lab

DOCKERD = LAB / "docker/usr/sbin/dockerd"
UNIT = "/usr/lib/systemd/system/docker.service"
HAND_MADE = "/etc/systemd/system/docker.service.d/http-proxy.conf"
# The usual drop-in. systemd drops this line, for the `%` in its password.
USUAL = f'[Service]\nEnvironment="HTTPS_PROXY=http://alice:{quote(PASSWORD, safe="")}@proxy.corp.example:3128"\n'


@pytest.fixture
def node(tmp_path_factory):
    assert os.getuid() != 0, "as root, dockerd would change this machine's kernel settings; use `make pods`"
    if not DOCKERD.exists():
        missing("dockerd is missing")
    node = Node(tmp_path_factory.mktemp("node"), all_users=True)
    yield node
    node.close()


def pull(node, registry, root):
    """Returns what the daemon answers."""
    env = unit_environment(root, "docker") | {"SSL_CERT_FILE": str(registry.certificate)}
    flags = ("--iptables=false", "--bridge=none", "--storage-driver=vfs", "--group=0", "--config-file=/run/daemon.json")
    node.path("/run/daemon.json").write_text('{"deprecated-key-path": "/run/key.json"}')
    dockerd = node.start("dockerd", DOCKERD, *flags, env=env)
    dockerd.wait_for(lambda: "API listen on" in dockerd.log)
    url = f"http://localhost/images/create?fromImage={REGISTRY}/pause&tag=1"
    answer = node.run(need("curl"), "-qsS", "--unix-socket", "/run/docker.sock", "-X", "POST", url).stdout
    dockerd.signal("TERM")
    dockerd.process.wait(60)
    return answer


def test_dockerd_pulls_after_apply_and_not_before(node, work):
    registry, squid = Registry(node), Squid(node, [REGISTRY], PASSWORD)
    root = work.tree({UNIT: service(), HAND_MADE: USUAL})
    assert f"lookup {REGISTRY}" in pull(node, registry, root)
    assert squid.requests() == set()

    result = work.run("apply", work.policy("docker", credentials={"file": "proxy-login"}), "--root", root)

    assert result.exit_code == 0, result.stderr
    assert "Downloaded newer image" in pull(node, registry, root)
    assert squid.requests() == {Request("CONNECT", f"{REGISTRY}:443", "200", "alice")}
