import json

import jsonschema
import pytest
import yaml

from tests.support import PROXY, REPOSITORY, policy_document

HEAD = "apiVersion: outroute.dev/v1alpha1\nkind: ProxyPolicy\n"


def test_all_mistakes_come_at_once_with_file_line_and_likely_meaning(work):
    policy = work.write(
        "p.yaml",
        HEAD + "spec:\n"
        "  httpsProxy: http://alice:hunter2@proxy.corp.example:3128\n"
        "  noproxy: [.corp.example]\n"
        "  scopes:\n"
        "    - name: a\n"
        "      components: [contained, kubelet]\n"
        "      noProxy: [auto:service, $NODE_IP]\n"
        "    - name: b\n"
        "      components: [kubelet]\n",
    )
    result = work.run("plan", policy)

    assert (result.exit_code, result.stdout) == (2, "")
    expected = [
        (4, "Write `http://proxy.corp.example:3128`"),
        (5, "did you mean `noProxy`?"),
        (8, "did you mean `containerd`?"),
        (9, "did you mean `auto:services`?"),
        (9, "variables are never expanded"),
        (11, "`kubelet` is also in spec.scopes[0]"),
    ]
    for line, (number, words) in zip(result.stderr.splitlines(), expected, strict=True):
        assert f"p.yaml:{number} " in line
        assert words in line
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"httpsProxy": ""}, "has no proxy"),
        ({"httpsProxy": "socks5://p:1080"}, "http:// or https://"),
        ({"httpsProxy": "http://p:3128/pac"}, "just a host and a port"),
        ({"httpsProxy": "http://p:port"}, "malformed"),
        ({"noProxy": [{"auto": "cluster"}]}, "space after `auto:`"),
        ({"serviceCIDRs": ["10.96.0.0/12"]}, "belongs under `spec.cluster`"),
        ({"cluster": {"podCIDRs": ["10.244.0.0/33"]}}, "address range"),
        ({"cluster": {"directEgress": False}}, "'none' or 'allowed'"),
        ({"credentials": {}}, "needs `file`"),
        ({"scopes": [{"name": "a"}]}, "reaches nothing"),
        ({"scopes": [{"name": "a\nb", "components": ["apt"]}]}, "lower-case letters"),
        ({"scopes": [{"name": "a", "components": ["apt"], "only": []}]}, "is empty"),
        (
            {"scopes": [{"name": "a", "components": ["kube-dns"]}, {"name": "b", "components": ["coredns"]}]},
            "one scope",
        ),
        ({"credentials": {"file": "f"}, "scopes": [{"name": "a", "workloads": {}}]}, "must list its `namespaces`"),
    ],
)
def test_a_mistake_names_its_cause(work, spec, words):
    result = work.run("plan", work.write("p.yaml", policy_document("containerd", **spec)))
    assert result.exit_code == 2
    assert words in result.stderr


@pytest.mark.parametrize(
    "spec",
    [
        "httpProxy: alice:hunter2@p:1",
        "httpProxy: 'http://alice:hun ter2/#@p:1'",
        "httpProxy: http://alice:hunter2",
        "httpProxy: [http://alice:hunter2@p:1]",
        "httpProxy: 'http://alice:hunter2@p:1",
        "credentials: alice:hunter2",
        "credentials: {username: alice, password: hunter2}",
        "credentials: {alice:hunter2}",
        "noProxy: [http://alice:hunter2@p:1]",
        "http://alice:hunter2@p: 1",
    ],
)
def test_a_misplaced_password_is_never_shown(work, spec):
    result = work.run("plan", work.write("p.yaml", f"{HEAD}spec:\n  {spec}\n"))
    assert result.exit_code == 2
    assert "ter2" not in result.output


def test_a_repeated_key_is_a_mistake(work):
    result = work.run("plan", work.write("p.yaml", f"{HEAD}spec:\n  noProxy: [a]\n  noProxy: [b]\n"))
    assert "p.yaml:5 (noProxy): is given twice" in result.stderr


def test_loose_forms_mean_the_same_as_strict_ones(work):
    def env(**spec):
        return work.json("plan", work.policy("containerd", **spec))["components"]["containerd"]["env"]

    loose = env(httpsProxy="proxy.corp.example:3128", httpProxy="", noProxy=" a.example,\n10.1.* ,", expect=None)
    assert loose == env(httpsProxy=PROXY, noProxy=["a.example", "10.1.0.0/16"])


def test_the_schema_accepts_the_examples_and_refuses_a_typo(work):
    validator = jsonschema.Draft202012Validator(json.loads(work.run("schema").stdout))
    examples = list(REPOSITORY.glob("examples/*/policy.yaml"))
    assert examples
    for example in examples:
        validator.validate(yaml.safe_load(example.read_text()))
    validator.validate(policy_document("apt", noProxy="a.example,b.example", httpProxy=None))
    assert not validator.is_valid(policy_document("apt", noproxy=[]))
    assert not validator.is_valid(policy_document("contained"))
