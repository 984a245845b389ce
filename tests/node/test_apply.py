"""`apply` and `rollback` on a file tree."""

import json
import os
import subprocess
from urllib.parse import quote

import pytest

from outroute.node.disk import Disk
from outroute.node.state import State
from tests.lab.programs import need
from tests.lab.systemd import service, unit_environment
from tests.node.trees import API_SERVER, MANIFESTS, NODE, OLD_PROXY, picture
from tests.support import FACTS, PASSWORD, PROXY

CREDENTIALS = {"credentials": {"file": "proxy-login"}}
DROP_INS = "/etc/systemd/system/containerd.service.d"
MANIFEST = f"{MANIFESTS}/kube-apiserver.yaml"


@pytest.fixture
def root(work):
    return work.tree(NODE)


def apply(work, root, *components, options=(), status=0, **spec):
    result = work.run("apply", work.policy(*components, **spec), "--root", root, *options)
    assert result.exit_code == status, result.output
    return result


def rollback(work, root, *options, status=0):
    result = work.run("rollback", "--root", root, *options)
    assert result.exit_code == status, result.output
    return result


def at(root, path):
    return root / path.lstrip("/")


def new_ca(work):
    arguments = "req -x509 -newkey ed25519 -nodes -subj /CN=ca -out ca.pem -keyout ca.key"
    subprocess.run([need("openssl"), *arguments.split()], cwd=work.folder, check=True, capture_output=True)
    return {"file": "ca.pem"}


def test_shared_files_keep_all_else_with_their_modes_owners_and_attributes(work, root):
    environment = at(root, "/etc/environment")
    environment.chmod(0o664)
    if os.geteuid() == 0:
        os.chown(environment, 12, 34)
    os.setxattr(environment, "user.origin", b"golden image")
    before = picture(root)

    apply(work, root, "shell", "docker", "dnf")

    assert environment.read_bytes().startswith(b'PATH="/usr/bin"\r\nGREETING=caf\xe9\n# outroute: begin')
    assert picture(root)["/etc/environment"][:3] == before["/etc/environment"][:3]
    assert os.getxattr(environment, "user.origin") == b"golden image"
    assert json.loads(at(root, "/etc/docker/daemon.json").read_text()) == {"debug": True}
    assert "gpgcheck=1\n" in at(root, "/etc/dnf/dnf.conf").read_text()
    rollback(work, root)
    assert picture(root) == before
    assert os.getxattr(environment, "user.origin") == b"golden image"


@pytest.mark.lab
def test_systemd_reads_the_password_that_was_applied(work, root):
    apply(work, root, "containerd", **CREDENTIALS)
    expected = f"http://alice:{quote(PASSWORD, safe='')}@proxy.corp.example:3128"
    assert unit_environment(root, "containerd")["HTTPS_PROXY"] == expected


def test_every_file_with_a_password_is_private_whatever_the_umask(work, root):
    umask = os.umask(0o077)
    try:
        apply(work, root, "containerd", "dnf", **CREDENTIALS)
    finally:
        os.umask(umask)
    files = picture(root)
    holders = {name: mode & 0o777 for name, (mode, *_, data) in files.items() if data and b"alice" in data}
    assert set(holders.values()) == {0o600}
    assert {"/etc/outroute/containerd.env", "/etc/dnf/dnf.conf"} < set(holders)
    assert (files["/etc/outroute"][0] & 0o777, files["/var/lib/outroute"][0] & 0o777) == (0o755, 0o700)

    apply(work, root, "containerd", "dnf")
    assert picture(root)["/etc/dnf/dnf.conf"][0] & 0o777 == 0o644


def test_a_second_run_changes_nothing_and_check_sees_drift(work, root):
    components = ("containerd", "shell", "docker", "dnf", "systemd")
    apply(work, root, *components, options=["--check"], status=1)
    apply(work, root, *components)
    applied = picture(root)

    assert apply(work, root, *components).stdout == ""
    apply(work, root, *components, options=["--check"])
    assert picture(root) == applied
    at(root, "/etc/outroute/containerd.env").chmod(0o644)
    drift = apply(work, root, *components, options=["--check"], status=1)
    assert drift.stdout == "would change /etc/outroute/containerd.env\n"


@pytest.mark.parametrize("output", ["text", "json"])
def test_dry_run_writes_nothing_and_shows_no_password_old_or_new(work, root, output):
    work.tree({"/etc/apt/sources.list": "", "/etc/environment": 'TOKEN=t0ken\nHTTP_PROXY="bob:old secret@old:80"\n'})
    before = picture(root)
    scopes = [
        {"name": "main", "components": ["containerd", "docker", "dnf", "apt"]},
        {"name": "relayed", "components": ["shell"], "only": ["github.com"]},
    ]
    result = apply(work, root, scopes=scopes, options=["--dry-run", "-o", output], **CREDENTIALS)

    assert picture(root) == before
    assert "+HTTPS_PROXY=http://alice:***@proxy.corp.example:3128" in result.stdout
    assert "/etc/outroute/relay-relayed.login" in result.stdout
    for secret in ("p@ss", "p%40ss", "w%41", "secret", "t0ken"):
        assert secret not in result.output


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (MANIFEST, API_SERVER.replace(OLD_PROXY, "http://bob:LEAK\n        LEAK @old:80")),
        (MANIFEST, API_SERVER.replace(OLD_PROXY, "LEAK@old:80")),
        ("/etc/environment", "https_proxy=LEAK@old:80\n"),
        ("/etc/docker/daemon.json", '{"log-opts": {"splunk-token": "LEAK\\"LEAK"}, "proxies": {"no-proxy": "a"}}'),
    ],
    ids=["folded", "token in a pod", "token in a file", "another program's"],
)
def test_the_diff_hides_secrets_of_other_shapes(work, path, text):
    shown = apply(work, work.tree(NODE | {path: text}), "shell", "docker", options=["--dry-run"]).stdout
    assert f"--- {path}" in shown and "LEAK" not in shown
    assert f'+HTTPS_PROXY="{PROXY}"' in shown


def test_a_leak_leaves_the_control_plane_and_nothing_else_does(work, root):
    apply(work, root, "containerd")
    assert at(root, MANIFEST).read_text() == API_SERVER.replace(
        f"    - name: HTTPS_PROXY\n      value: {OLD_PROXY}\n", ""
    )
    assert [path.name for path in at(root, MANIFESTS).iterdir()] == ["kube-apiserver.yaml"]


def test_a_scoped_static_pod_gets_entries_from_the_nodes_own_files(work, root):
    stated = {"podCIDRs": FACTS["podCIDRs"], "nodeCIDRs": FACTS["nodeCIDRs"]}
    apply(work, root, "kube-apiserver", noProxy=["auto:cluster"], cluster=stated)
    text = at(root, MANIFEST).read_text()
    assert all(part in text for part in ("10.96.0.0/12", PROXY, "GOMAXPROCS  # Keep this."))
    assert "old.corp.example" not in text


def test_a_pending_entry_that_a_call_needs_stops_everything_until_a_source_settles_it(work, root):
    before = picture(root)
    result = apply(work, root, "containerd", "kube-apiserver", noProxy=["auto:cluster"], status=1)
    assert "auto:pods is pending" in result.stderr
    assert (result.stdout, picture(root)) == ("", before)

    networking = {"podSubnet": "10.244.0.0/16"}
    config = {"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": "ClusterConfiguration", "networking": networking}
    options, stated = ["-f", work.write("kubeadm.yaml", config)], {"nodeCIDRs": FACTS["nodeCIDRs"]}
    apply(work, root, "kube-apiserver", noProxy=["auto:cluster"], cluster=stated, options=options)
    assert "10.244.0.0/16" in at(root, MANIFEST).read_text()


def with_flag(work, flag):
    hook = {"clusters": [{"name": "a", "cluster": {"server": "https://sso.example.com/review"}}]}
    hook["jwt"] = [{"issuer": {"url": "https://sso.example.com"}}]
    return work.tree(NODE | {MANIFEST: API_SERVER.replace("    env:", f"    - {flag}\n    env:"), "/etc/hook": hook})


SSO_FLAGS = [
    "--oidc-issuer-url=https://sso.example.com",
    "--authentication-token-webhook-config-file=/etc/hook",
    "--authentication-config=/etc/hook",
]


@pytest.mark.parametrize("flag", [*SSO_FLAGS, "--cloud-provider=aws"])
def test_a_leak_that_an_outside_call_uses_stays(work, flag):
    root = with_flag(work, flag)
    before = picture(root)

    result = apply(work, root, "containerd", status=1)

    assert result.stderr.count("leak-in-use") == 1
    assert ("sso.example.com" if flag in SSO_FLAGS else "cloud") in result.stderr
    assert picture(root) == before


@pytest.mark.parametrize("flag", SSO_FLAGS)
def test_a_leak_goes_once_the_policy_says_that_the_call_is_direct(work, flag):
    root = with_flag(work, flag)
    apply(work, root, "containerd", noProxy=["sso.example.com"])
    assert "PROXY" not in at(root, MANIFEST).read_text()


def test_a_backup_or_a_broken_file_among_the_manifests_is_reported(work, root):
    work.tree({f"{MANIFEST}.bak": API_SERVER, f"{MANIFESTS}/broken.yaml": "HTTP_PROXY: ["})
    result = apply(work, root, "containerd")
    assert "second-manifest" in result.stderr and "manifest-unreadable" in result.stderr
    assert at(root, f"{MANIFEST}.bak").read_text() == at(root, MANIFEST).read_text() != API_SERVER


def test_a_static_pod_never_gets_a_password_even_by_force(work, root):
    before = picture(root)
    apply(
        work,
        root,
        "kube-apiserver",
        noProxy=["auto:cluster"],
        cluster=FACTS,
        options=["--force"],
        status=1,
        **CREDENTIALS,
    )
    assert picture(root) == before


def test_only_what_the_node_has_is_touched(work):
    root = work.tree({"/usr/lib/systemd/system/containerd.service": service()})
    components = ("containerd", "crio", "docker", "apt", "dnf", "control-plane")
    result = apply(work, root, *components, noProxy=["auto:cluster"], cluster=FACTS)
    assert result.stdout == f"created /etc/outroute/containerd.env\ncreated {DROP_INS}/zz-outroute.conf\n"
    assert "left out: crio, docker, apt, dnf, kube-apiserver" in result.stderr


@pytest.mark.parametrize(
    ("component", "sign"),
    [("containerd", "/etc/containerd/config.toml"), ("docker", "/etc/init.d/docker"), ("kubelet", "/usr/bin/kubelet")],
)
def test_a_service_is_known_without_its_unit_unless_that_is_masked(work, component, sign):
    root, everything = (
        work.tree({sign: "", "/etc/systemd/system/other.service": ""}),
        ("containerd", "docker", "kubelet"),
    )
    spec = {"noProxy": ["auto:cluster"], "cluster": FACTS}
    assert f"no {component}.service" in apply(work, root, *everything, **spec).stderr
    assert [path.name for path in at(root, "/etc/outroute").iterdir()] == [f"{component}.env"]
    apply(work, root, *everything, options=["--check"], **spec)

    at(root, f"/etc/systemd/system/{component}.service").symlink_to("/dev/null")
    apply(work, root, *everything, **spec)
    assert not at(root, "/etc/outroute").exists()


def test_an_image_is_told_what_a_boot_will_not_do(work):
    root = work.tree({"/etc/os-release": "ID=debian\n"})
    assert "the image" not in apply(work, root, "shell").stderr
    scope = {"name": "main", "components": ["shell"], "relay": True}
    said = apply(work, root, scopes=[scope], trustedCA=new_ca(work)).stderr
    assert "in the image: update-ca-certificates" in said and "/usr/local/bin/outroute, which the image lacks" in said


@pytest.mark.parametrize("mark", ["begin", "end"])
def test_a_block_that_lost_a_mark_does_not_swallow_other_lines(work, root, mark):
    apply(work, root, "shell")
    environment = at(root, "/etc/environment")
    environment.write_bytes(environment.read_bytes().replace(f"# outroute: {mark}".encode(), b"#") + b"MINE=1\n")
    before = picture(root)
    assert "/etc/environment: has lost a line" in apply(work, root, "shell", status=2).stderr
    assert picture(root) == before


def test_what_stays_in_place_is_read_from_the_outcome(work):
    hand_made = {f"{DROP_INS}/http-proxy.conf": "[Service]\nEnvironment=HTTPS_PROXY=http://old:80\n"}
    root = work.tree({"/usr/lib/systemd/system/containerd.service": service()} | hand_made)
    assert "unscoped-settings" not in apply(work, root, "containerd", "shell").stderr
    # The shell's block goes, and the drop-in that was overridden counts again.
    said = apply(work, root, "crio").stderr
    assert "containerd [unscoped-settings]" in said and "shell [" not in said

    at(root, f"{DROP_INS}/http-proxy.conf").unlink()
    assert (
        "warning containerd [outside-call-direct]" in apply(work, root, "crio", cluster={"directEgress": "none"}).stderr
    )


def test_k3s_is_told_whether_it_keeps_its_own_proxy(work):
    unit = service("EnvironmentFile=/etc/k3s.env")
    root = work.tree({"/etc/systemd/system/k3s.service": unit, "/etc/k3s.env": f"HTTPS_PROXY={OLD_PROXY}\n"})
    said = apply(work, root, "containerd").stderr
    assert "k3s [hand-made-overridden]" in said and "it loses the proxy" in said and "leaves in place" not in said


def test_a_file_that_a_hand_made_drop_in_needs_does_not_go(work, root):
    apply(work, root, "containerd")
    work.tree({f"{DROP_INS}/mine.conf": "[Service]\nEnvironmentFile=/etc/outroute/containerd.env\n"})
    assert "file-still-needed" in apply(work, root, "crio", status=1).stderr
    work.tree({f"{DROP_INS}/mine.conf": "[Service]\nEnvironmentFile=-/etc/outroute/containerd.env\n"})
    apply(work, root, "crio")


def test_apts_hand_made_file_is_reported_too(work):
    root = work.tree({"/etc/apt/apt.conf.d/90proxy": f'Acquire::https::Proxy "{OLD_PROXY}";\n'})
    said = apply(work, root, "apt").stderr
    assert "apt [hand-made-overridden]" in said and "90proxy:1" in said


def test_own_files_go_with_their_scope_and_nobody_elses(work):
    root = work.tree(
        {
            "/usr/lib/systemd/system/containerd.service": service(),
            "/usr/lib/systemd/system/docker.service": service(),
            "/etc/os-release": "ID=debian\n",
            "/etc/environment": "LANG=C\n",
            "/etc/apt/sources.list": "",
            "/etc/outroute/policy.env": "MINE=1\n",
        }
    )
    before = picture(root, with_state=False)
    scopes = [
        {"name": "main", "components": ["containerd", "docker", "apt"]},
        {"name": "relayed", "components": ["shell", "systemd"], "only": ["github.com"]},
    ]
    apply(work, root, scopes=scopes, trustedCA=new_ca(work), **CREDENTIALS)
    applied = picture(root)

    apply(work, root, "crio")

    assert picture(root, with_state=False) == before
    rollback(work, root)
    assert picture(root) == applied


def test_a_drop_in_that_loses_is_reported_and_one_that_wins_stops_the_run(work, root):
    work.tree({f"{DROP_INS}/http-proxy.conf": f'[Service]\nEnvironment="HTTPS_PROXY={OLD_PROXY}"\n'})
    result = apply(work, root, "containerd")
    assert "hand-made-overridden" in result.stderr and "http-proxy.conf:2" in result.stderr
    assert "secret" not in result.stderr

    work.tree(
        {f"{DROP_INS}/zzz.conf": "[Service]\nEnvironmentFile=/etc/mine\n", "/etc/mine": "HTTPS_PROXY=http://x:1\n"}
    )
    result = apply(work, root, "containerd", status=1)
    assert "hand-made-wins" in result.stderr and "/etc/mine:1" in result.stderr


def test_rollback_goes_back_one_apply_at_a_time(work, root):
    pictures = [picture(root)]
    for port in (1, 2):
        apply(work, root, "containerd", "shell", httpsProxy=f"http://proxy.corp.example:{port}")
        pictures.append(picture(root))
    assert "+HTTPS_PROXY=http://proxy.corp.example:1" in rollback(work, root, "--dry-run").stdout
    for expected in reversed(pictures):
        assert picture(root) == expected
        result = rollback(work, root, status=2 if expected is pictures[0] else 0)
    assert "no apply to roll back" in result.stderr
    assert picture(root) == pictures[0]


def test_the_history_is_bounded(work):
    root = work.tree({"/etc/environment": ""})
    for port in range(1, 13):
        apply(work, root, "shell", httpsProxy=f"http://proxy.corp.example:{port}")
    assert {path.name for path in at(root, "/var/lib/outroute").iterdir()} == {
        f"generation-{n}.json" for n in range(3, 13)
    }


def test_rollback_keeps_a_later_hand_edit_unless_forced(work, root):
    before = picture(root)
    apply(work, root, "containerd", "shell")
    with at(root, "/etc/environment").open("a") as stream:
        stream.write("EDITOR=vi\n")
    edited = picture(root)

    assert "/etc/environment was edited after the apply" in rollback(work, root, status=1).stderr
    assert picture(root) == edited
    rollback(work, root, "--force")
    assert picture(root) == before


@pytest.mark.parametrize(
    "link", ["/etc/environment", "/etc/outroute", "/etc/systemd", "/var", f"{DROP_INS}/zz-outroute.conf"]
)
@pytest.mark.parametrize("is_relative", [False, True])
def test_no_link_leads_a_write_out_of_the_root(work, root, link, is_relative):
    outside = work.tree({"/file": "theirs\n"}, "outside")
    target = outside / "file" if link.endswith(("environment", ".conf")) else outside
    path = at(root, link)
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent) if is_relative else target)
    before, theirs = picture(root), picture(outside)

    result = work.run("apply", work.policy("containerd", "shell"), "--root", root)

    assert picture(outside) == theirs
    if link.endswith(".conf"):
        rollback(work, root)
    else:
        assert (result.exit_code, "leads nowhere inside the root" in result.stderr) == (2, True)
    assert picture(root) == before


def test_a_link_inside_the_root_stays_a_link(work):
    root = work.tree({"/usr/share/defaults/environment": "LANG=C\n", "/etc/dnf/dnf.conf": "[main]\n"})
    at(root, "/etc/environment").symlink_to("/usr/share/defaults/environment")
    at(root, "/etc/yum.conf").symlink_to("dnf/dnf.conf")
    apply(work, root, "shell", "dnf")
    apply(work, root, "shell", "dnf", options=["--check"])
    assert at(root, "/etc/environment").is_symlink()
    assert PROXY in at(root, "/usr/share/defaults/environment").read_text()


# As the first release wrote it, and never to be changed: every later one must roll it back.
FORMAT_1 = r"""{"format": 1, "changes": [
  {"path": "/etc/environment", "place": "/etc/environment", "commands": [], "restarts": [], "passing": [],
   "before": {"content": "A=\udce9", "mode": 416, "owner": OWNER, "is_link": false, "attributes": {"user.a": "62"}},
   "after": {"content": "new\n", "mode": 420, "owner": OWNER, "is_link": false, "attributes": {}}},
  {"path": "/etc/outroute/crio.env", "place": "/etc/outroute/crio.env", "commands": ["systemctl daemon-reload"],
   "restarts": ["crio"], "before": null,
   "after": {"content": "later\n", "mode": 384, "owner": OWNER, "is_link": false, "attributes": {}},
   "passing": [{"content": "new\n", "mode": 420, "owner": OWNER, "is_link": false, "attributes": {}}]},
  {"path": "/etc/link", "place": "/etc/link", "commands": [], "restarts": [], "passing": [], "after": null,
   "before": {"content": "/dev/null", "mode": 511, "owner": OWNER, "is_link": true, "attributes": {}}}
], "folders": ["/etc/outroute", "/var", "/var/lib"]}"""


def stored(work, edit=lambda text: text, name="generation-1.json"):
    text = FORMAT_1.replace("OWNER", str([os.geteuid(), os.getegid()]))
    written = {"/etc/environment": "new\n", "/etc/outroute/crio.env": "new\n"}
    root = work.tree(written | {f"/var/lib/outroute/{name}": edit(text)})
    for path in written:
        at(root, path).chmod(0o644)
    return root


@pytest.mark.parametrize("name", ["generation-1.json", "unfinished.json"])
def test_state_of_format_1_rolls_back(work, name):
    root = stored(work, name=name)
    rollback(work, root)
    found = {path: entry[::3] for path, entry in picture(root).items() if path != "/etc"}
    assert found == {"/etc/environment": (0o100640, b"A=\xe9"), "/etc/link": (0o120777, "/dev/null")}
    assert os.getxattr(at(root, "/etc/environment"), "user.a") == b"b"


def test_restarts_owed_in_format_1_are_read(work):
    text = '{"format": 1, "commands": ["systemctl daemon-reload"], "units": {"crio": "3f2a"}, "is_for_apply": true}'
    owed = State(Disk(work.tree({"/var/lib/outroute/owed.json": text}))).owed()
    assert (owed.commands, owed.units, owed.is_for_apply) == (["systemctl daemon-reload"], {"crio": "3f2a"}, True)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"format": 1', '"format": 2', "a newer outroute"),
        ('lib"]}', "", "is damaged"),
        ('"place": "/etc', '"place": "/../etc', "is damaged"),
    ],
)
def test_state_that_cannot_be_trusted_stops_both_commands(work, old, new, said):
    root = stored(work, lambda text: text.replace(old, new))
    before = picture(root)
    assert said in rollback(work, root, status=2).stderr
    assert said in apply(work, root, "shell", status=2).stderr
    assert picture(root) == before
