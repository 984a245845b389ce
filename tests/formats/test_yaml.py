import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outroute.errors import InputError
from outroute.formats.yaml_documents import dump_documents, load_documents
from tests.lab.programs import need

TRICKY = ["y", "n", "Off", "~", "0o644", "0644", "08", "1e3", "0x1F", "1_000", "12:30", "2024-01-01", "1.10", ".5"]
TRICKY += ["1:2:3:4:5:6:7:8", "10.96.0.1", "+1", "-", "=", "0b11", "1e", "Null"]
TEXT = st.text(" \n\t\r\x85\x00é😀a1:#-'\"<{[*&!|>%@,")


def load(text):
    return [document.data for document in load_documents(text, "f.yaml")]


def kubectl_reads(node, text):
    arguments = ("label", "--local", "-f", "-", "a=b", "-o", "json")
    return json.loads(node.run(need("kubectl"), *arguments, input=text).stdout)["spec"]


@pytest.mark.lab
def test_scalars_are_read_and_written_as_kubectl_does(node):
    head = "apiVersion: a.example/v1\nkind: Thing\nmetadata: {name: x}\n"
    text = head + "spec:\n" + "".join(f"  k{i}: {word}\n" for i, word in enumerate(TRICKY) if word != "-")
    assert load(text)[0]["spec"] == kubectl_reads(node, text)
    assert kubectl_reads(node, head + dump_documents({"spec": TRICKY})) == TRICKY


@given(st.dictionaries(TEXT, st.lists(TEXT | st.sampled_from(TRICKY)), min_size=1))
def test_what_is_written_reads_back(data):
    assert load(dump_documents(data)) == [data]


def test_anchors_merge_keys_and_empty_documents():
    assert load("---\n---\na: &x {p: 1, q: 2}\nb: {q: 3, <<: *x}\n---\n") == [
        {"a": {"p": 1, "q": 2}, "b": {"p": 1, "q": 3}}
    ]


def test_a_field_knows_its_line():
    second = load_documents("a: 1\n---\nb:\n  - x\n  - c: 2\n", "f.yaml")[1]
    assert second.location.at("b", 1, "c").place == "f.yaml:5"
    assert second.location.at("b", 7).place == "f.yaml:3"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: [*.corp.example]", "needs quotes"),
        ("a:\n\tb: 1", "indent with spaces"),
        ("a: {{ .Values.x }}", "template"),
        ("a: " + "[" * 5000, "nests deeper"),
        ("a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(9)), "aliases"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_yaml_names_the_cause(text, cause):
    with pytest.raises(InputError, match=rf"f\.yaml:\d+: .*{cause}"):
        load(text)
