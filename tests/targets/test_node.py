import json

import pytest

from tests.lab.systemd import service
from tests.support import FACTS, PASSWORD, PROXY, files_in

EVERYTHING = ("containerd", "crio", "docker", "kubelet", "k3s", "apt", "dnf")
CREDENTIALS = {"file": "proxy-login"}


def test_a_password_lands_only_in_private_files(work):
    holders = [name for name in EVERYTHING if name != "k3s"]
    policy = work.policy(*holders, credentials=CREDENTIALS, noProxy=["auto:cluster"], cluster=FACTS)
    result = work.run("render", policy, "--target", "node", "--out", work.folder / "out")

    files = files_in(work.folder / "out")
    holders = [path for path, text in files.items() if PASSWORD in text or "p%40ss" in text]
    assert len(holders) == 6
    assert {(work.folder / f"out{path}").stat().st_mode & 0o777 for path in holders} == {0o600}
    assert "p@ss" not in result.output
    assert "p%40ss" not in result.output
    assert "systemctl daemon-reload" in result.stdout


def test_output_is_deterministic_and_leaves_unset_values_out(work):
    policy = work.policy(*EVERYTHING[:3], "shell", "systemd", "dnf")
    first = files_in(work.render("node", policy))
    assert first == files_in(work.render("node", policy))
    assert first["/etc/outroute/crio.env"].splitlines()[1:] == [f"HTTPS_PROXY={PROXY}", f"https_proxy={PROXY}"]
    assert not any(line.endswith(("=", '=""')) for text in first.values() for line in text.splitlines())


def test_a_second_render_removes_what_the_policy_dropped(work):
    work.render("node", work.policy("containerd", "crio", "shell"))
    assert list(files_in(work.render("node", work.policy("crio")))) == [
        "/etc/outroute/crio.env",
        "/etc/systemd/system/crio.service.d/zz-outroute.conf",
    ]


def test_somebody_elses_file_is_never_overwritten(work):
    work.write("out/etc/environment", "PATH=/bin\n")
    result = work.run("render", work.policy("containerd", "shell"), "--target", "node", "--out", work.folder / "out")
    assert result.exit_code == 2
    assert files_in(work.folder / "out") == {"/etc/environment": "PATH=/bin\n"}


def test_shared_files_keep_what_others_put_there(work):
    root = work.tree(
        {
            "/etc/environment": 'PATH="/bin"\nhttp_proxy=old:1\nLANG=C',
            "/etc/dnf/dnf.conf": "[main]\nproxy=old:1\ngpgcheck=1\n[repo]\nproxy=own:1\n",
            "/etc/docker/daemon.json": '{"debug": true, "proxies": {"https-proxy": "old:1"}}',
        }
    )
    files = files_in(work.render("node", work.policy("shell", "dnf", "docker"), "--root", root))

    def settings(path):
        return [line for line in files[path].splitlines() if not line.startswith("#")]

    assert settings("/etc/environment") == ['PATH="/bin"', "LANG=C", f'HTTPS_PROXY="{PROXY}"', f'https_proxy="{PROXY}"']
    assert settings("/etc/dnf/dnf.conf") == ["[main]", f"proxy={PROXY}", "gpgcheck=1", "[repo]", "proxy=own:1"]
    assert json.loads(files["/etc/docker/daemon.json"]) == {"debug": True}


def test_daemon_json_keeps_its_layout(work):
    before = '{\n\t"ratio": 1.50,\n\t"proxies": {"https-proxy": "old:1"},\n\t"dns": ["10.0.0.2"]\n}\n'
    root = work.tree({"/etc/docker/daemon.json": before})
    files = files_in(work.render("node", work.policy("docker"), "--root", root))
    assert files["/etc/docker/daemon.json"] == '{\n\t"ratio": 1.50,\n\t"dns": ["10.0.0.2"]\n}\n'


def test_on_k3s_containerd_is_reached_through_the_prefix(work):
    root = work.tree({"/etc/systemd/system/k3s-agent.service": service()})
    files = files_in(work.render("node", work.policy("containerd"), "--root", root))
    assert list(files) == ["/etc/outroute/k3s-agent.env", "/etc/systemd/system/k3s-agent.service.d/zz-outroute.conf"]
    assert f"\nCONTAINERD_HTTPS_PROXY={PROXY}\n" in files["/etc/outroute/k3s-agent.env"]
    assert "\nHTTPS_PROXY" not in files["/etc/outroute/k3s-agent.env"]


@pytest.mark.parametrize(
    ("component", "spec", "words", "forced_exit"),
    [
        ("kubelet", {"cluster": FACTS}, "auto:controlPlane", 0),
        ("kubelet", {"noProxy": ["auto:cluster"]}, "spec.cluster.controlPlaneEndpoint", 0),
        ("shell", {"credentials": CREDENTIALS}, "relay", 1),
    ],
    ids=["misrouted", "pending", "password"],
)
def test_a_refusal_writes_and_prints_nothing(work, component, spec, words, forced_exit):
    command = ("render", work.policy(component, **spec), "--target", "node", "--out", work.folder / "out")
    result = work.run(*command)
    assert (result.exit_code, result.stdout) == (1, "")
    assert words in result.stderr
    assert not (work.folder / "out").exists()
    assert work.run(*command, "--force").exit_code == forced_exit


def test_a_pending_entry_that_no_call_needs_stops_nothing(work):
    out = work.render("node", work.policy("containerd", noProxy=["auto:cluster"]))
    assert "auto:" not in files_in(out)["/etc/outroute/containerd.env"]


@pytest.mark.lab
def test_the_trusted_ca_joins_the_store_and_a_key_is_refused(node, work):
    certificate = node.certificate("corp", "DNS:ca.corp.example")
    policy = work.policy("containerd", trustedCA={"file": str(certificate)})
    verify = ("openssl", "verify", "-CAfile", "/etc/ssl/certs/ca-certificates.crt", certificate)
    assert node.run(*verify, check=False).returncode != 0

    out = work.render("node", policy, "--root", work.tree({"/etc/os-release": "ID=ubuntu\n"}))
    node.run(
        "update-ca-certificates", "--localcertsdir", out / "usr/local/share/ca-certificates", "--hooksdir", "/none"
    )
    node.run(*verify)

    certificate.write_text(certificate.read_text() + certificate.with_suffix(".key").read_text())
    assert "private key" in work.run("render", policy, "--target", "node", "--out", out).stderr
