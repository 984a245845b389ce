"""vSphere's own Go client, with a simulated vCenter that only Squid can reach, and a host that Squid refuses."""

import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.lab.node import ADDRESS, OUTSIDE_ADDRESS, wait_for
from tests.lab.programs import PATH, need
from tests.lab.squid import Request, Squid
from tests.lab.systemd import service, unit_environment
from tests.support import FACTS, OUTROUTE, PASSWORD, REPOSITORY

pytestmark = pytest.mark.lab

VCENTER = "vcenter.corp.example"
UNLISTED = "https://unlisted.corp.example/"


@pytest.fixture(scope="module")
def list_machines(shared_node):
    """Starts the servers. Returns a function that runs the client with given variables."""
    node, go = shared_node, need("go", "go")
    program = node.folder / "vsphere"
    env = {"PATH": PATH, "CGO_ENABLED": "0", "GO111MODULE": "off", "GOPATH": "/usr/share/gocode", "GOPROXY": "off"}
    env |= {"HOME": str(node.folder), "GOTOOLCHAIN": "local", "GOCACHE": str(Path(go).parent.parent / "build-cache")}
    quickly = ["-gcflags=github.com/vmware/...=-N -l -dwarf=false", "-ldflags=-w"]
    subprocess.run([go, "build", *quickly, "-o", program, Path(__file__).with_name("vsphere.go")], env=env, check=True)

    certificate = node.certificate("corp", f"DNS:{VCENTER}", "DNS:unlisted.corp.example")
    with node.path("/etc/hosts").open("a") as hosts:
        hosts.write(f"{ADDRESS} unlisted.corp.example\n{OUTSIDE_ADDRESS} {VCENTER}\n")
    node.serve("backend", ADDRESS, 443, certificate)
    arguments = ("serve", f"{OUTSIDE_ADDRESS}:443", certificate, certificate.with_suffix(".key"))
    vcenter = node.start("vcenter", program, *arguments, outside=True)
    vcenter.wait_for(lambda: "listening" in vcenter.log)
    trust = {"SSL_CERT_FILE": str(certificate)}
    return lambda env: node.run(program, "list", VCENTER, certificate, UNLISTED, env=env | trust, check=False)


@pytest.fixture(scope="module")
def squid(shared_node):
    return Squid(shared_node, [VCENTER], PASSWORD)


def test_only_the_cloud_api_goes_through_squid(shared_node, list_machines, squid, work):
    scope = {"name": "cloud", "components": ["cloud-provider"], "only": ["auto:cloudAPI"], "relayPort": 23300}
    policy = work.policy(scopes=[scope], cluster=FACTS, credentials={"file": "proxy-login"})
    sources = ("-f", REPOSITORY / "examples/relay/cluster.yaml", "-f", REPOSITORY / "examples/relay/vsphere.conf")
    root = work.render("node", policy, *sources)
    work.write("out/lib/systemd/system/kubelet.service", service())
    relay = shared_node.start("relay", *OUTROUTE, "relay", policy, "--scope", "cloud", *sources)
    relay.wait_for(lambda: shared_node.is_listening(23300))

    result = list_machines(unit_environment(root, "kubelet"))

    assert "DC0_H0_VM0\n" in result.stdout, result.stderr
    assert result.stdout.endswith("200 OK\n"), result.stderr
    assert wait_for(squid.requests, "Squid's log") == {Request("CONNECT", f"{VCENTER}:443", "200", "alice")}


def test_control_without_a_proxy_vcenter_is_out_of_reach(list_machines):
    assert "network is unreachable" in list_machines({}).stderr


def test_control_a_proxy_variable_also_catches_the_host_that_nobody_listed(list_machines, squid):
    result = list_machines({"HTTPS_PROXY": squid.url.replace("//", f"//alice:{quote(PASSWORD, safe='')}@")})

    assert "DC0_H0_VM0\n" in result.stdout
    assert f'Get "{UNLISTED}": Forbidden' in result.stderr
    assert Request("CONNECT", "unlisted.corp.example:443", "403", "alice") in squid.requests()
