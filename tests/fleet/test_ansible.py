"""Real Ansible runs the playbooks over several node trees, and probes through a real Squid."""

import re
import shutil
import sys
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.lab.node import OUTSIDE_ADDRESS
from tests.lab.squid import Squid
from tests.lab.systemd import service, unit_environment
from tests.support import PASSWORD, REPOSITORY, files_in, policy_document

pytestmark = pytest.mark.lab

BIN = Path(sys.executable).parent
UNIT = "/usr/lib/systemd/system/containerd.service"
API_SERVER = "/etc/kubernetes/manifests/kube-apiserver.yaml"
REGISTRY = "registry.k8s.io"  # In the lab, this name is the lab's own server.


@pytest.fixture(scope="module")
def squid(shared_node):
    certificate = shared_node.certificate("registry", f"DNS:{REGISTRY}")
    shared_node.serve("registry", OUTSIDE_ADDRESS, 443, certificate, outside=True)
    return Squid(shared_node, [REGISTRY], PASSWORD)


class Fleet:
    def __init__(self, node, work):
        self.node, self.work = node, work
        self.hosts = {}
        self.temporary = work.tree({}, "temporary")
        work.write("secrets/proxy login", f"alice:{PASSWORD}\n")
        shutil.copy(node.folder / "registry.crt", work.tree({}, "my policies"))
        self.set_policy()

    def set_policy(self, **spec):
        files = {"credentials": {"file": "../secrets/proxy login"}, "trustedCA": {"file": "registry.crt"}}
        self.policy = self.work.write("my policies/policy.yaml", policy_document("containerd", **files | spec))

    def add(self, name, files=None, **variables):
        root = self.work.tree({UNIT: service(), "/etc/os-release": "ID=debian\n", **(files or {})}, name)
        self.hosts[name] = {"outroute_root": str(root), **variables}

    def settings(self, name):
        return files_in(self.work.folder / name / "etc")

    def has_proxy(self, name):
        return "HTTPS_PROXY" in unit_environment(self.work.folder / name, "containerd")

    def play(self, playbook, *options):
        """Returns the exit status, and all that Ansible printed at its most verbose."""
        variables = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
        variables |= {"outroute_policy": str(self.policy.relative_to(self.work.folder))}
        variables |= {"outroute_program": str(BIN / "outroute")}
        inventory = self.work.write("inventory.yaml", {"all": {"hosts": self.hosts, "vars": variables}})
        result = self.node.run(
            *(BIN / "ansible-playbook", "-vvv", "-i", inventory, REPOSITORY / "integrations/ansible" / playbook),
            *options,
            env={"ANSIBLE_PIPELINING": "1", "ANSIBLE_REMOTE_TMP": str(self.temporary)},
            cwd=self.work.folder,
            check=False,
            timeout=900,
        )
        output = result.stdout + result.stderr
        assert not any(form in output for form in ("p@ss w", quote(PASSWORD, safe="")))
        assert list(self.temporary.iterdir()) == []
        return result.returncode, output


@pytest.fixture
def fleet(shared_node, squid, work):
    return Fleet(shared_node, work)


def batches(output):
    """The nodes of each batch, in order."""
    plays = re.split(r"^PLAY \[", output, flags=re.MULTILINE)
    found = [
        set(re.findall(r"^(?:ok|changed|fatal): \[(\w+)\]", play, re.MULTILINE))
        for play in plays
        if "Change" in play[:6]
    ]
    return [hosts for hosts in found if hosts]


def changed(output):
    return set(re.findall(r"^(\w+) +: ok=\d+ +changed=[1-9]", output, re.MULTILINE))


def test_a_rollout_goes_canary_first_and_control_plane_last_and_one_audit_covers_it(fleet, squid):
    fleet.add("cp1", {API_SERVER: (REPOSITORY / f"examples/node/root{API_SERVER}").read_text()})
    fleet.add("cp2", {"/var/lib/rancher/rke2/server/token": ""})
    fleet.add("worker1", outroute_probe=True)
    fleet.add("worker2")
    fleet.add("worker3")

    status, output = fleet.play("rollout.yml", "--diff")

    assert status == 0, output[-5000:]
    assert batches(output) == [{"worker1"}, {"worker2", "worker3"}, {"cp1"}, {"cp2"}]
    assert all(map(fleet.has_proxy, fleet.hosts))
    assert f"{REGISTRY}:443" in squid.targets()

    drop_in = '[Service]\nEnvironment="HTTPS_PROXY=http://alice:p%40ss@proxy.corp.example:3128"\n'
    fleet.add("stray", {"/etc/systemd/system/containerd.service.d/proxy.conf": drop_in})
    fleet.set_policy(cluster={"directEgress": "none"})
    status, output = fleet.play("collect.yml", "--limit", "worker1,stray")

    assert status != 0
    assert "The audit found errors" in output
    assert "stray.tar" in output.partition("Show the report")[2]
    assert {path.name for path in (fleet.work.folder / "outroute-nodes").iterdir()} == {"worker1.tar", "stray.tar"}


def test_check_shows_a_diff_and_a_second_run_changes_nothing(fleet):
    fleet.add("worker1")
    before = files_in(fleet.work.folder / "worker1")

    status, output = fleet.play("rollout.yml", "--check", "--diff")

    assert (status, changed(output)) == (0, {"worker1"}), output[-5000:]
    assert "\n+HTTPS_PROXY=" in output
    assert files_in(fleet.work.folder / "worker1") == before
    assert changed(fleet.play("rollout.yml")[1]) == {"worker1"}
    status, output = fleet.play("rollout.yml")
    assert (status, changed(output)) == (0, set())

    # This node fails its test although the run changed nothing, so the apply before must not be undone.
    status, output = fleet.play("rollout.yml", "--extra-vars", "outroute_verify='exit 1'")

    assert (status, changed(output)) == (2, set())
    assert "had changed none of its files" in output
    assert fleet.has_proxy("worker1")


def test_control_a_canary_that_fails_its_probe_rolls_back_and_stops_the_rest(fleet):
    fleet.work.write("secrets/proxy login", "alice:p@ss wrong\n")
    fleet.add("worker1", {"/usr/local/bin/outroute": "the version before"}, outroute_probe=True)
    fleet.add("worker2")
    fleet.add("cp1", {"/var/lib/rancher/rke2/server/token": ""})
    before = {name: fleet.settings(name) for name in fleet.hosts}

    status, output = fleet.play("rollout.yml")

    assert status != 0
    assert "password-refused" in output
    assert "The node failed its test, and was rolled back" in output
    assert batches(output) == [{"worker1"}]
    assert {name: fleet.settings(name) for name in fleet.hosts} == before
    assert (fleet.work.folder / "worker1/usr/local/bin/outroute").read_text() == "the version before"


def test_a_failure_in_a_batch_lets_that_batch_end_and_starts_no_other(fleet):
    fleet.add("worker1", outroute_verify="exit 1")
    fleet.add("worker2")
    fleet.add("worker3")
    fleet.add("cp1", {"/var/lib/rancher/rke2/server/token": ""})
    vault = ("--vault-password-file", fleet.work.write("vault", "key"))
    fleet.node.run(BIN / "ansible-vault", "encrypt", *vault, fleet.work.folder / "secrets/proxy login")

    status, output = fleet.play("rollout.yml", *vault, "--extra-vars", '{"outroute_batches": [2]}')

    assert status != 0
    assert "worker1 failed, so no further node is changed" in output
    assert [name for name in fleet.hosts if fleet.has_proxy(name)] == ["worker2"]
    assert quote(PASSWORD, safe="") in unit_environment(fleet.work.folder / "worker2", "containerd")["HTTPS_PROXY"]


def test_a_policy_that_is_not_valid_stops_at_the_canary_with_its_own_message(fleet):
    fleet.add("worker1")
    fleet.add("worker2")
    fleet.policy.write_text(f"kind: ProxyPolicy\nspec: {{httpsProxy: 'http://alice:{PASSWORD}@proxy\n")

    status, output = fleet.play("rollout.yml")

    assert (status, batches(output)) == (2, [{"worker1"}])
    assert f"error: {fleet.policy}:" in output
