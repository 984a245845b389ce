"""Every program's file, and programs that a user adds."""

import json
import re
import subprocess
import sys
import tarfile

import jsonschema
import pytest
import yaml

from outroute.cluster.hooks import hook_of
from outroute.programs.catalog import BUILT_IN
from tests.audit.clusters import BASICS, deployment, unit, variables
from tests.support import FACTS, PROXY, REPOSITORY, files_in, findings, routes

FILES = sorted((REPOSITORY / "src/outroute/programs").glob("*/*.yaml"))
PROGRAMS = {program.name: program for program in BUILT_IN}
BACKUP_CALL = {"url": "https://backup.vendor.example", "purpose": "backups"}


def program(name, **spec):
    return {"apiVersion": "outroute.dev/v1alpha1", "kind": "Program", "metadata": {"name": name}, "spec": spec}


def test_each_file_fits_the_schema_and_names_its_source(work):
    validator = jsonschema.Draft202012Validator(json.loads(work.run("schema", "--program").stdout))
    for path in FILES:
        document = yaml.safe_load(path.read_text())
        validator.validate(document)
        assert document["metadata"]["name"] == path.stem
        assert document["spec"]["description"].endswith(".") and document["spec"]["upstream"]
        assert document["spec"].get("component", False) == (path.parent.name == "components")
        assert hook_of(PROGRAMS[path.stem])
    assert not validator.is_valid(program("a", image=["*/a"]))


@pytest.mark.parametrize("name", [name for name, each in PROGRAMS.items() if each.images or each.commands])
def test_a_program_is_recognised_by_each_of_its_images(name):
    known = PROGRAMS[name]
    for glob in known.images or ["*/anything"]:
        image = re.sub(r"^\*/", "mirror.corp.example:5000/team/", glob).replace("*", "any")
        assert BUILT_IN.of_container(f"{image}:v1@sha256:00", known.commands[:1]) is known


@pytest.mark.parametrize("name", BUILT_IN.components)
def test_every_component_has_a_call_to_judge(work, name):
    assert routes(work.json("plan", work.policy(name)), name)


def test_a_shown_program_can_be_given_back_as_an_override(work):
    shown = work.run("programs", "fluent-bit").stdout
    own = work.write("own.yaml", shown.replace("client: fluent-bit", "client: go"))
    clients = {row["name"]: row["client"] for row in work.json("programs", "-f", own)}
    assert clients == {name: each.client for name, each in PROGRAMS.items()} | {"fluent-bit": "go"}
    pods = work.write("pods.yaml", *BASICS, deployment(variables(), "fluent/fluent-bit:4.0"))
    assert routes(work.json("audit", "-f", pods), "shop/app") == {"kubernetes.default.svc:443": "proxy"}
    assert routes(work.json("audit", "-f", pods, "-f", own), "shop/app")["kubernetes.default.svc:443"] == "direct"


def test_a_taught_program_has_its_client_and_calls_and_is_no_longer_unseen(work):
    pods = ["-f", work.write("pods.yaml", deployment({}, "registry.corp.example/shop/billing:1"))]
    own = work.write(
        "own.yaml", program("billing", images=["*/billing"], client="python-requests", calls=[BACKUP_CALL])
    )
    policy = work.policy(scopes=[{"name": "shop", "workloads": {}}], noProxy=["auto:cluster"], cluster=FACTS)
    before, after = work.json("plan", policy, *pods), work.json("plan", policy, *pods, "-f", own)
    assert [text for text in before["unseen"] if "built-in calls" in text and "shop/app" in text]
    assert not [text for text in after["unseen"] if "shop/app" in text]
    assert after["components"]["shop/app"]["client"] == "python-requests"
    assert routes(after, "shop/app")["backup.vendor.example:443"] == "proxy"


def test_a_node_service_is_one_file_for_every_command(work):
    own = ["-f", work.write("own.yaml", program("backup-agent", units=["backupd"], client="go", calls=[BACKUP_CALL]))]
    policy, root = work.policy("backup-agent"), work.tree(unit("backupd"))
    wanted = {"backup.vendor.example:443": "proxy"}
    assert work.run("plan", policy).exit_code == 2
    assert routes(work.json("plan", policy, *own), "backup-agent") == wanted
    assert f"HTTPS_PROXY={PROXY}" in files_in(work.render("node", policy, *own))["/etc/outroute/backupd.env"]
    assert routes(work.json("audit", *own, "--root", root), "backup-agent") == {"backup.vendor.example:443": "direct"}

    assert work.run("apply", policy, *own, "--root", root).exit_code == 0

    script = work.run("collect", *own).stdout_bytes
    archive = work.write("node.tar", subprocess.run(["sh", "-s", root], input=script, capture_output=True).stdout)
    with tarfile.open(archive) as members:
        assert "etc/systemd/system/backupd.service.d/zz-outroute.conf" in members.getnames()
    assert routes(work.json("audit", *own, "--root", archive), "backup-agent") == wanted
    # Its files go with its scope, even where its own file is no longer given.
    assert work.run("apply", work.policy("containerd"), "--root", root).exit_code == 0
    assert [path for path in files_in(root) if path.startswith("/etc")] == []


def test_a_scope_that_no_target_can_write_is_an_error(work):
    own = work.write("own.yaml", program("agent", calls=[BACKUP_CALL]))
    result = work.run("render", work.policy("agent"), "-f", own, "--target", "node", "--out", work.folder / "out")
    assert (result.exit_code, "scope-not-writable" in result.stderr) == (1, True)
    plan = work.json("plan", work.policy("kubelet", noProxy=["auto:cluster"]), "--root", work.tree(unit("k3s server")))
    assert [(f["rule"], f["fix"].split("`")[1]) for f in findings(plan)] == [("scope-not-writable", "k3s")]


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"image": ["*/a"]}, "unknown field `image`"),
        ({"client": "requests"}, "did you mean `python-requests`"),
        ({"calls": [{"url": "ftp://a.example"}]}, "calls[0]"),
        ({"units": ["a'; reboot"]}, "units[0]"),
        ({"units": ["a.service"]}, "without .service"),
        ({"hook": "os"}, "names no hook"),
    ],
)
def test_a_mistake_in_a_program_names_the_file_and_the_cause(work, spec, words):
    result = work.run("audit", "-f", work.write("own.yaml", program("a", **spec)))
    assert (result.exit_code, "own.yaml" in result.stderr, words in result.stderr) == (2, True, True)


def test_the_page_lists_every_add_on():
    table = subprocess.check_output([sys.executable, REPOSITORY / "scripts/program-table"], text=True)
    assert table in (REPOSITORY / "docs/known-programs.md").read_text(), "run scripts/program-table --write"


@pytest.mark.parametrize("name", [name for name, each in PROGRAMS.items() if not each.component])
def test_an_add_on_cites_files_and_is_found_by_its_charts_and_kinds(name):
    known = PROGRAMS[name]
    assert known.language
    if known.calls or known.resources or known.charts:
        assert all(re.fullmatch(r"[\w.-]+/[\w.-]+ \S+", source) for source in known.upstream)
    assert all((known, chart) in BUILT_IN.of_chart(chart.name) for chart in known.charts)
    for pods in (pods for pods in known.pods if pods.group):
        assert (known, pods) in BUILT_IN.pods_made_for(pods.group, pods.kind)
        assert not pods.program or BUILT_IN.named(pods.program)
