"""`apply` mends nodes that are broken as in public bug reports. Runs only beside the folder that holds them."""

import json
import shutil

import pytest

from tests.node.trees import BROKEN_NODES, picture
from tests.support import FACTS, findings


@pytest.mark.parametrize("original", BROKEN_NODES, ids=lambda root: root.parent.name)
def test_apply_mends_it_and_rollback_restores_each_byte(work, original):
    root = shutil.copytree(original, work.folder / "root", symlinks=True)
    before = picture(root)
    manifests = ["-f", folder] if (folder := original.parent / "manifests").exists() else []
    spec = {"httpProxy": "http://proxy.corp.example:3128", "noProxy": ["auto:cluster", "192.168.40.15"]}
    components = ["containerd", "crio", "docker", "kubelet"]
    broken = json.loads((original.parent / "case.json").read_text())["component"] if manifests else "kube-apiserver"
    spec["cluster"] = {} if manifests else FACTS
    components = ["k3s"] if broken == "k3s" else components

    def complaints():
        found = findings(work.json("audit", "--root", root, *manifests), "error", "warning")
        # The cases do not give the nodes' range, so this policy has to list the nodes one by one.
        found = [each for each in found if each["rule"] != "stale-node-list"]
        return [each for each in found if each["severity"] == "error" or each["component"] == broken]

    assert complaints()

    result = work.run("apply", work.policy(*components, **spec), "--root", root, *manifests)

    assert result.exit_code == 0, result.stderr
    assert complaints() == []
    assert work.run("rollback", "--root", root).exit_code == 0
    assert picture(root) == before
