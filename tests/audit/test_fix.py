"""`audit --fix` and `--diff`: what they change, what they keep, and what they refuse."""

import base64
import json
import random
import subprocess
import tarfile

import pytest
import yaml

from outroute.errors import InputError
from outroute.node.disk import Disk
from tests.audit.clusters import (
    DROP_IN,
    LIST,
    Cluster,
    audit,
    containerd,
    deployment,
    environment_lines,
    kubernetes,
    sources,
    static_pod,
    unit,
    variables,
)
from tests.audit.faults import FAULTS, NO_SERVICES, SECRET, cluster_api, from_config_map, pod
from tests.support import EXAMPLES, PROXY, files_in, findings

WITH_PASSWORD = f"http://alice:{SECRET}@proxy.corp.example:3128"
SEMICOLONS = LIST.replace(",", ";")
APP = """\
# The shop.
apiVersion: apps/v1
kind: Deployment
metadata: {name: app, namespace: shop}
spec:
  template:
    spec:
      serviceAccountName: app
      containers:
      - name: main
        image: registry.k8s.io/some/controller:v1
        env:
        - {name: HTTPS_PROXY, value: "PROXY"}
        - name: NO_PROXY
          # Ask the network team first.
          value: 'localhost,.svc'  # Kept by hand.
        - name: no_proxy
          value: $(NO_PROXY)
        - name: LEVEL
          value: "3"
""".replace('"PROXY"', f'"{PROXY}"')
MENDED = APP.replace("localhost,.svc'", "localhost,.svc,10.96.0.0/12'")


def errors(report):
    return {(finding["rule"], name) for finding in findings(report) for name in finding["components"]}


def beside_basics(work, path):
    return [*sources(work, Cluster()), "-f", path]


def leak(proxy=PROXY):
    names = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
    pods = {f"/etc/kubernetes/manifests/{name}.yaml": static_pod(name, {"HTTPS_PROXY": proxy}) for name in names}
    return Cluster(nodes=[pods])


def mixed(generator):
    """Several faults in one cluster, so that their fixes meet."""
    chosen = [fault.build(fault.broken) for fault in generator.sample(FAULTS, 3)]
    objects = {(each["kind"], str(each.get("metadata"))): each for cluster in chosen for each in cluster.objects}
    files = {path: text for cluster in chosen for node in cluster.nodes[:1] for path, text in node.items()}
    return Cluster(list(objects.values()), [files] if files else [])


@pytest.mark.parametrize("seed", range(EXAMPLES // 3))
def test_fixing_never_adds_an_error_and_a_second_run_changes_nothing(work, seed):
    options = sources(work, mixed(random.Random(seed)))
    first = work.run("audit", *options, "-o", "json")
    if first.exit_code == 2:
        pytest.skip("these faults describe different clusters")
    result = work.run("audit", *options, "--fix", "-o", "json")
    fixed = files_in(work.folder)

    after = work.json("audit", *options, "--fix")

    assert {error for error in errors(after) if error[0] != "not-restarted"} <= errors(json.loads(first.stdout))
    assert after["findings"] == json.loads(result.stdout)["findings"]
    assert (after["fixed"], files_in(work.folder)) == ([], fixed)
    assert SECRET not in result.output


def test_a_fix_that_would_break_another_call_is_taken_back(work):
    """The drop-in would give containerd a proxy that is no URL."""
    lines = environment_lines(variables(proxy="http://a:b:c"))
    cluster = Cluster(nodes=[unit("containerd") | {DROP_IN.replace(".conf", ".cfg"): "\n".join(["[Service]", *lines])}])
    options = sources(work, cluster)
    before = files_in(work.folder)

    report = work.json("audit", *options, "--fix")

    assert files_in(work.folder) == before
    assert [each["reason"] for each in report["notFixed"] if each["rule"] == "file-not-read"] == [
        "with the fix made, containerd would have the error malformed-proxy"
    ]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.rstrip().encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
    ],
    ids=["plain", "CRLF", "BOM and no last line end", "UTF-16"],
)
def test_only_the_value_changes(work, saved):
    path = work.write("app.yaml", saved(APP))
    path.chmod(0o640)
    link = work.folder / "link.yaml"
    link.symlink_to(path)

    result = work.run("audit", *beside_basics(work, link), "--fix")

    assert result.exit_code == 0
    assert (path.read_bytes(), path.stat().st_mode & 0o777, link.is_symlink()) == (saved(MENDED), 0o640, True)
    assert "Apply Deployment shop/app, which replaces its pods." in result.stdout


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        (f"[Service]\r\n# Ours.\r\nEnvironment=A=1 \\\r\n 'NO_PROXY={SEMICOLONS}' HTTPS_PROXY={PROXY}\r\n", None),
        (f'[Service]\nEnvironment=NO_PROXY="{SEMICOLONS}"\nEnvironment=HTTPS_PROXY={PROXY}', None),
        (
            f'[service]\nEnvironment="HTTPS_PROXY={PROXY}"\nEnvironment="NO_PROXY={LIST}"\n',
            f'[Service]\nEnvironment="HTTPS_PROXY={PROXY}"\nEnvironment="NO_PROXY={LIST}"\n',
        ),
        (
            f'[Service]\nEnvironment="A=1" "HTTPS_PROXY=http://a:b%40c@proxy:3128" "NO_PROXY={LIST}"\n',
            f'[Service]\nEnvironment="A=1" "HTTPS_PROXY=http://a:b%%40c@proxy:3128" "NO_PROXY={LIST}"\n',
        ),
    ],
)
def test_a_unit_file_keeps_its_layout(work, broken, mended):
    options = sources(work, Cluster(nodes=[unit("containerd") | {DROP_IN: broken.encode()}]))
    report = work.json("audit", *options, "--fix")
    assert (work.folder / f"cluster-0{DROP_IN}").read_bytes().decode() == (mended or broken.replace(";", ","))
    assert "`systemctl restart containerd`" in report["toRestart"][0]


def test_one_leak_is_one_finding_and_its_removal_keeps_the_comments(work):
    options = sources(work, leak())
    manifest = work.folder / "cluster-0/etc/kubernetes/manifests/kube-apiserver.yaml"
    manifest.write_text(manifest.read_text().replace("    env:\n", "    env:\n    # From the installer.\n"))
    (finding,) = work.json("audit", *options)["findings"]
    assert (finding["rule"], finding["component"], len(finding["components"])) == (
        "inherited-proxy",
        "kube-apiserver",
        3,
    )

    assert work.json("audit", *options, "--fix")["findings"] == []
    assert "# From the installer." in manifest.read_text() and "env:" not in manifest.read_text()


def test_a_shared_list_is_one_finding_and_one_edit(work):
    cluster = from_config_map(NO_SERVICES)
    taken = [{"configMapRef": {"name": "proxy"}}]
    cluster.objects += [
        deployment({}, name=f"app-{n}", envFrom=taken, args=[f"--to=http://10.9.0.{n}"]) for n in (1, 2)
    ]
    options = sources(work, cluster)
    (finding,) = work.json("audit", *options)["findings"]
    assert len(finding["components"]) == 3 and len(finding["affects"]) == 5

    report = work.json("audit", *options, "--fix")

    assert (report["findings"], len(report["fixed"])) == ([], 1)
    assert "kubectl -n shop rollout restart deployment/app-2" in " ".join(report["toRestart"])


def test_the_same_file_on_many_nodes_is_one_finding_and_all_are_fixed(work):
    nodes = [containerd(*environment_lines(variables(f"{SEMICOLONS};10.20.0.{n}"))) for n in (11, 12, 13)]
    options = sources(work, Cluster(nodes=nodes))
    assert [each["rule"] for each in work.json("audit", *options)["findings"]].count("list-syntax") == 1
    assert len(work.json("audit", *options, "--fix")["changedFiles"]) == 3


def test_a_file_inside_an_object_and_a_key_of_a_secret_are_fixed(work):
    machines = cluster_api(["systemctl daemon-reload", "systemctl restart containerd"])
    (entry,) = machines.objects[0]["spec"]["kubeadmConfigSpec"]["files"]
    entry["content"] = entry["content"].replace(LIST, SEMICOLONS)
    data = {
        name: base64.b64encode(value.encode()).decode() for name, value in variables(NO_SERVICES, WITH_PASSWORD).items()
    }
    pods = Cluster(
        [kubernetes("Secret", "p", "shop", data=data), deployment({}, envFrom=[{"secretRef": {"name": "p"}}])]
    )
    for name, cluster in (("machines", machines), ("pods", pods)):
        assert data["HTTP_PROXY"] not in work.run("audit", *sources(work, cluster, name), "--diff").output
        report = audit(work, cluster, "--fix", name=name)
        assert (len(report["fixed"]), report["findings"]) == (1, [])


def test_git_applies_the_patch_and_the_result_is_that_of_fix(work, monkeypatch):
    monkeypatch.chdir(work.folder)
    moved = unit("docker") | {
        "/etc/systemd/system/docker.service.d/my proxy.cfg": containerd(*environment_lines(variables()))[DROP_IN]
    }
    options = sources(work, Cluster(nodes=[moved | unit("containerd")]))
    # The password is two lines above the change, and must be neither shown nor in the way.
    options += ["-f", work.write("app.yaml", APP.replace(PROXY, WITH_PASSWORD).replace("\n", "\r\n").encode())]
    before = files_in(work.folder)

    patch = work.run("audit", *options, "--diff")

    assert (patch.exit_code, files_in(work.folder)) == (1, before)
    assert SECRET not in patch.output
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch.stdout_bytes, check=True)
    patched = files_in(work.folder)
    subprocess.run(["git", "apply", "--whitespace=nowarn", "-R"], input=patch.stdout_bytes, check=True)
    work.run("audit", *options, "--fix")
    assert before != files_in(work.folder) == patched


def test_a_changed_line_is_masked_in_the_patch_and_whole_in_the_file(work):
    options = sources(work, pod(variables(proxy=f"{WITH_PASSWORD} ")))
    result = work.run("audit", *options, "--diff")
    assert "alice:***@" in result.stdout and SECRET not in result.output and "only for reading" in result.stderr
    assert "fixes" not in json.dumps(
        json.loads(work.run("audit", *options, "-o", "sarif").stdout)["runs"][0]["results"]
    )
    work.run("audit", *options, "--fix")
    assert (work.folder / "cluster.yaml").read_text().count(f"{WITH_PASSWORD}'") == 4


def test_sarif_and_html_carry_the_same_change(work):
    options = beside_basics(work, work.write("app.yaml", APP))
    (result,) = json.loads(work.run("audit", *options, "-o", "sarif").stdout)["runs"][0]["results"]
    (step,) = result["fixes"][0]["artifactChanges"][0]["replacements"]
    lines, region = APP.splitlines(keepends=True), step["deletedRegion"]
    lines[region["startLine"] - 1 : region["endLine"] - 1] = [step["insertedContent"]["text"]]
    assert "".join(lines) == MENDED
    assert "+          value: 'localhost,.svc,10.96.0.0/12'" in work.run("audit", *options, "-o", "html").stdout


def test_standard_input_and_archives_get_a_patch_and_no_change(work):
    options = beside_basics(work, "-")
    assert "cannot change standard input" in work.run("audit", *options, "--fix", input=APP).stdout
    assert "+          value: 'localhost,.svc,10.96.0.0/12'" in work.run("audit", *options, "--diff", input=APP).stdout

    with tarfile.open(archive := work.folder / "node.tar", "w") as tar:
        tar.add(work.tree(containerd(*environment_lines(variables(SEMICOLONS)))), ".")
    before = archive.read_bytes()
    assert "never changes an archive" in work.run("audit", "--root", archive, "--fix").stdout
    assert f"+++ b{DROP_IN}" in work.run("audit", "--root", archive, "--diff").stdout
    assert archive.read_bytes() == before


def test_a_file_that_cannot_be_written_leaves_all_as_it_was(work, monkeypatch):
    options, put = sources(work, leak()), Disk.put
    before = files_in(work.folder)

    def fail_on_the_last(disk, place, snapshot):
        if "scheduler" in place and "PROXY" not in snapshot.content:
            raise InputError("cannot be written")
        put(disk, place, snapshot)

    monkeypatch.setattr(Disk, "put", fail_on_the_last)
    assert work.run("audit", *options, "--fix").exit_code == 2
    assert files_in(work.folder) == before


def test_silenced_findings_and_outroutes_own_settings_are_left(work):
    options = sources(work, pod(variables(NO_SERVICES)))
    assert work.json("audit", *options, "--fix", "--ignore", "inside-call-proxied")["changedFiles"] == []

    root = work.tree(unit("containerd"))
    work.run("apply", work.policy("containerd", noProxy=["*"]), "--root", root, "--force")
    own = root / "etc/outroute/containerd.env"
    own.write_text(own.read_text().replace("NO_PROXY=*", "NO_PROXY=a;b"))
    assert "belongs in its policy" in work.run("audit", "--root", root, "--fix").stdout


def test_init_names_the_routes_that_change_and_apply_removes_what_it_replaces(work):
    shared = {"/etc/default/proxy": f"HTTPS_PROXY={PROXY}\nA=1\n"}
    files = containerd(*environment_lines(variables(proxy=PROXY.replace("http:", "https:")) | {"HTTP_PROXY": PROXY}))
    root = work.tree(files | shared | unit("docker", "EnvironmentFile=/etc/default/proxy"))
    draft = work.run("init", "--root", root).stdout
    assert f"containerd to registry.k8s.io:443: via {PROXY.replace('http:', 'https:')} now, then via {PROXY}" in draft
    policy, before = work.write("policy.yaml", yaml.safe_load(draft)), files_in(root)

    assert "hand-made-overridden" in work.run("apply", policy, "--root", root, "--dry-run").stderr
    done = work.run("apply", policy, "--root", root, "--remove-hand-made")

    assert done.exit_code == 0 and "hand-made" not in done.stderr
    assert DROP_IN not in files_in(root) and files_in(root)["/etc/default/proxy"] == "A=1\n"
    work.run("rollback", "--root", root)
    assert files_in(root) == before


def test_a_hand_made_file_that_an_unscoped_service_reads_too_stays(work):
    line = "EnvironmentFile=/etc/default/proxy"
    root = work.tree({"/etc/default/proxy": f"HTTPS_PROXY={PROXY}\n"} | unit("docker", line) | unit("containerd", line))
    done = work.run("apply", work.policy("containerd"), "--root", root, "--remove-hand-made")
    assert "since docker, which is in no scope, reads them too" in done.stderr
    assert PROXY in files_in(root)["/etc/default/proxy"]


def test_a_password_that_apply_has_overridden_is_still_reported(work):
    root = work.tree(containerd(*environment_lines(variables(proxy=WITH_PASSWORD))))
    assert "credentials-exposed" in work.run("apply", work.policy("containerd"), "--root", root).stderr
    assert [each["rule"] for each in work.json("audit", "--root", root)["findings"]] == ["credentials-exposed"]
