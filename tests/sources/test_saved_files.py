"""Files as people save them give the same result as clean ones, or a message that names the cause."""

import gzip
import json
import re

import pytest
import yaml

from outroute.cluster.manifest import manifests_of
from outroute.formats.text import decode_chunks
from outroute.formats.yaml_documents import stream_documents
from tests.support import FACTS, PROXY, policy_document, routes

SERVICE = {
    "apiVersion": "v1",
    "kind": "Service",
    "metadata": {"name": "kubernetes", "annotations": {"note": "é 😀"}},
    "spec": {"clusterIP": "10.96.0.1", "ports": [{"port": 443}]},
}
CONTAINER = {"name": "app", "image": "app", "env": [{"name": "HTTPS_PROXY", "value": PROXY}]}
METADATA = {"name": "web", "annotations": {"outroute.dev/client": "go"}}
POD = {"apiVersion": "v1", "kind": "Pod", "metadata": METADATA, "spec": {"containers": [CONTAINER]}}
OBJECTS = [SERVICE, POD]
CLEAN = yaml.safe_dump_all(OBJECTS, allow_unicode=True)
AS_LIST = {"apiVersion": "v1", "items": OBJECTS, "kind": "List", "metadata": {"resourceVersion": ""}, "total": 12345}


def typed_list(item, **order):
    bare = {key: value for key, value in item.items() if key not in ("kind", "apiVersion")}
    return json.dumps({"kind": f"{item['kind']}List", "apiVersion": "v1", "items": [bare]}, indent=1, **order)


SHAPES = {
    "documents": CLEAN,
    "empty documents": "---\n# nothing\n---\n" + CLEAN + "---\n...\n---\n",
    "joined with cat": "---\n".join("\ufeff" + yaml.safe_dump(item) for item in OBJECTS),
    "YAML list": yaml.safe_dump(AS_LIST, allow_unicode=True),
    "YAML sequence": yaml.safe_dump(OBJECTS),
    "JSON list": json.dumps(AS_LIST, indent=4, ensure_ascii=False),
    "JSON with tabs": json.dumps(AS_LIST, indent="\t", ensure_ascii=False),
    "JSON array": json.dumps(OBJECTS, indent=2),
    "JSON lines": "\n".join(map(json.dumps, OBJECTS)),
    "typed lists": "".join(map(typed_list, OBJECTS)),
    "typed lists, kind last": "".join(typed_list(item, sort_keys=True) for item in OBJECTS),
    "list in a list": json.dumps({"kind": "List", "items": [AS_LIST]}, indent=2),
}
# YAML that starts like JSON is told apart only in a file that fits one chunk.
SMALL_SHAPES = {
    "JSON documents": "\n---\n".join(json.dumps(item, ensure_ascii=False) for item in OBJECTS),
    "trailing comma": json.dumps(OBJECTS, ensure_ascii=False)[:-1] + ",]",
}
SAVED = {
    "plain": lambda text: text.encode(),
    "CRLF and BOM": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.removeprefix("\ufeff").encode("utf-16-be"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("shape", [*SHAPES, *SMALL_SHAPES])
def test_every_shape_gives_the_same_objects_and_true_lines(shape, saved):
    text = (SHAPES | SMALL_SHAPES)[shape]
    if shape == "joined with cat" and saved != "plain":
        text = text.removeprefix("\ufeff")
    data = SAVED[saved](text)
    # Small chunks put a boundary inside every kind of token.
    for size in (len(data), *((37, 41, 53, 64) if shape in SHAPES else ())):
        chunks = [data[start : start + size] for start in range(0, len(data), size)]
        found = list(manifests_of(stream_documents(decode_chunks(chunks, "f"), "f")))
        assert [manifest.data for manifest in found] == OBJECTS
        line = found[1].location.at("spec", "containers", 0, "env", 0, "value").line
        assert shape == "list in a list" or PROXY in text.split("\n")[line - 1]


def test_half_of_an_escaped_pair_is_replaced_as_kubectl_does():
    (document,) = stream_documents(['{"a": "\\ud83d\\ude00 \\ud83d",\n"b": 1}'], "f")
    assert document.data["a"] == "😀 \ufffd" and document.location.at("b").line == 2


def test_a_merged_field_is_found_where_it_is_written(work):
    text = f"""\
        kind: Pod
        apiVersion: v1
        metadata: {{name: web, annotations: {{outroute.dev/client: go}}}}
        common: &common
          env:
            - {{name: HTTPS_PROXY, value: "{PROXY}"}}
        spec:
          containers:
            - {{<<: *common, name: app, image: app}}
    """
    (pod,) = manifests_of(stream_documents([work.write("pod.yaml", text).read_text()], "f"))
    assert pod.data["spec"]["containers"] == [CONTAINER]
    assert pod.location.at("spec", "containers", 0, "env", 0).line == 6


@pytest.mark.parametrize("saved", SAVED)
def test_a_policy_and_a_cloud_config_may_be_saved_so_too(work, saved):
    policy = policy_document("containerd", noProxy="auto:cloudAPI, .corp.example\n  10.0.0.0/8,", cluster=FACTS)
    policy_path = work.write("policy.yaml", SAVED[saved]("---\n" + yaml.safe_dump(policy) + "---\n"))
    config = work.write("vsphere.conf", SAVED[saved]('[Global]\nport = "443"\n[VirtualCenter "vc.example.org"]\n'))
    env = work.json("plan", policy_path, "-f", config)["components"]["containerd"]["env"]
    assert set(env["NO_PROXY"].split(",")) == {"vc.example.org", ".corp.example", "10.0.0.0/8"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"kind: Pod\nmetadata: {name: caf\xe9}\n", ":2: is not UTF-8"),
        (gzip.compress(CLEAN.encode()), ": is compressed"),
        (json.dumps(AS_LIST, indent=2)[:300], "is not valid JSON: it ends in the middle"),
        ('{"kind": "Pod"\n "spec": {}}', ":2: is not valid JSON: expecting ','"),
        ("kind: Pod\n{{- if .Values.on }}\nspec: {}\n{{- end }}\n", "looks like a template"),
        ("kind: Pod\n<<<<<<< HEAD\nspec: {}\n=======\n", "merge conflict"),
        (CLEAN.replace("---\n", ""), "put a `---` line between objects"),
        ("kind:\xa0Pod\nmetadata: {}\n", "no-break spaces"),
        (f"```yaml\n{CLEAN}```\n", "Markdown"),
        ('// note\n{\n "kind": "Pod"\n}', "starts no comment"),
        ("\x1b[36mkind\x1b[0m: Pod\n", "without colours"),
        ("kind: Pod\nmetadata:\n\xa0\xa0name: web\n", ":3: .*no-break spaces"),
    ],
)
def test_a_broken_file_names_its_cause(work, content, cause):
    result = work.run("audit", "-f", work.write("bad.yaml", content))
    assert (result.exit_code, result.stdout) == (2, "")
    assert re.search(f"bad.yaml.*{cause}", result.stderr), result.stderr


@pytest.mark.parametrize("line", ["kind: deployment", "kind: Deployment.", "kind:", "# no kind"])
def test_an_object_without_a_valid_kind_is_named(work, line):
    path = work.write("some.yaml", f"apiVersion: apps/v1\n{line}\nmetadata: {{name: a}}\n---\n{CLEAN}")
    report = work.json("audit", "-f", path)
    assert report["unseen"][0] == f"{path}:1: has no valid `kind`; write one like Deployment"
    assert routes(report, "default/web")["10.96.0.1:443"] == "proxy"


def test_a_repository_is_audited_with_a_line_on_what_was_skipped(work):
    work.write("repo/deploy/web.yaml", CLEAN)
    work.write("repo/chart/Chart.yaml", "apiVersion: v2\nname: chart\n")
    work.write("repo/chart/values.yaml", "proxy: {}\n")
    # This one parses, and would be judged as if its braces were a proxy.
    work.write("repo/chart/templates/pod.yaml", CLEAN.replace("web", "chart").replace(PROXY, '"{{ .Values.proxy }}"'))
    work.write("repo/half.yaml", CLEAN.replace("web", "half") + "---\nname: {{ name }}\n")
    work.write("repo/.github/ci.yml", "on: push\n")
    work.write("repo/none.yaml", "apiVersion: v1\nitems: []\nkind: List\n")
    work.write("repo/README.md", "# Read me\n")

    report = work.json("audit", "-f", work.folder / "repo")
    assert {flow["component"] for flow in report["flows"]} == {"default/web"}
    assert routes(report, "default/web")["10.96.0.1:443"] == "proxy"
    unseen = "\n".join(report["unseen"]).replace(f"{work.folder}/repo/", "")
    assert "chart/templates: holds Helm templates" in unseen
    assert "chart/Chart.yaml, chart/values.yaml: hold no Kubernetes object" in unseen
    assert "half.yaml:" in unseen and "ci.yml" not in unseen and "none.yaml" not in unseen
