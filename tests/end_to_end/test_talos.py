"""The Talos patches, before real talosctl."""

import pytest
import yaml

from tests.lab.programs import need
from tests.support import FACTS, PROXY

pytestmark = pytest.mark.lab


def test_talosctl_applies_the_patches_and_finds_the_result_valid(node, work):
    talosctl = need("talosctl", "talos")
    ca = {"file": str(node.certificate("proxy-ca", "DNS:proxy.corp.example"))}
    policy = work.policy("containerd", "kube-apiserver", noProxy=["auto:cluster"], cluster=FACTS, trustedCA=ca)
    out = work.folder / "out"
    step = work.run("render", policy, "--target", "talos", "--out", out).stdout.splitlines()[-1]
    arguments = step.replace("CLUSTER ENDPOINT", "shop https://api.corp.example:6443 --force").split()[1:]
    node.run(talosctl, *arguments, cwd=out)
    for role in ("controlplane", "worker"):
        node.run(talosctl, "validate", "--mode", "metal", "--strict", "--config", out / f"{role}.yaml")
        config, *others = yaml.safe_load_all((out / f"{role}.yaml").read_text())
        assert config["machine"]["env"]["https_proxy"] == PROXY
        assert ("apiServer" in config["cluster"]) is (role == "controlplane")
        assert "TrustedRootsConfig" in [document["kind"] for document in others]

    (out / "machine.yaml").write_text((out / "machine.yaml").read_text().replace("env:", "environment:"))
    assert node.run(talosctl, *arguments, cwd=out, check=False).returncode != 0
