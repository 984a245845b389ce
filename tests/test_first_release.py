"""What release 0.1.0 stored still opens. Its own commands made the samples, at commit 1ccee41."""

import tarfile

import yaml

from tests.support import REPOSITORY, files_in, findings, routes

SAMPLES = REPOSITORY / "tests/fixtures/release-0.1.0"
POLICY = SAMPLES / "policy.yaml"


def unpacked(work, name):
    with tarfile.open(SAMPLES / f"{name}.tar.gz") as archive:
        archive.extractall(work.folder / name, filter="tar")
    return work.folder / name


def settings_in(root):
    return {path: text for path, text in files_in(root).items() if not path.startswith("/var/lib/outroute")}


def test_its_policy_plans(work):
    plan = work.json("plan", POLICY, "-f", SAMPLES / "manifests.yaml")
    assert findings(plan) == []
    assert {name: part["scope"] for name, part in plan["components"].items() if "/" in name} == {
        "shop/billing": "java",
        "shop/feed": "relayed",
        "shop/web": "rest",
    }


def test_its_apply_is_rolled_back_byte_for_byte(work):
    root, before = unpacked(work, "node-applied"), settings_in(unpacked(work, "node-before"))
    assert settings_in(root) != before
    assert work.run("rollback", "--root", root).exit_code == 0
    assert settings_in(root) == before


def test_a_new_apply_goes_on_top_of_its_state(work):
    root = unpacked(work, "node-applied")
    applied = settings_in(root)
    assert work.run("apply", work.policy("containerd"), "--root", root).exit_code == 0
    assert settings_in(root) != applied
    assert work.run("rollback", "--root", root).exit_code == 0
    assert settings_in(root) == applied


def test_its_archive_is_audited(work):
    report = work.json("audit", "--root", SAMPLES / "collected.tar.gz")
    assert set(routes(report, "containerd").values()) == {"proxy"}
    assert routes(report, "kube-apiserver")["*.svc"] == "direct"


def test_its_injected_manifests_are_audited_updated_and_undone(work):
    injected, original = ((SAMPLES / name).read_text() for name in ("injected.yaml", "manifests.yaml"))

    def objects(policy, text):
        result = work.run("inject", policy, "--image", "registry.corp.example/outroute:0.1.0", input=text)
        assert result.exit_code == 0, result.stderr
        return sorted(filter(None, yaml.safe_load_all(result.stdout)), key=lambda each: each["metadata"]["name"])

    assert findings(work.json("audit", "-f", SAMPLES / "injected.yaml", "--policy", POLICY)) == []
    assert objects(POLICY, injected) == objects(POLICY, original)
    assert objects(work.policy("containerd"), injected) == list(yaml.safe_load_all(original))
