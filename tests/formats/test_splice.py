import json
from copy import deepcopy
from textwrap import dedent

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from outroute.formats.splice import splice
from outroute.formats.yaml_documents import load_documents

X = {"name": "X", "value": "1"}


def values_of(text):
    # Through JSON, so that an alias is a copy and changes on its own.
    return [json.loads(json.dumps(document.data)) for document in load_documents(text, "in")]


def edited(text, change):
    values = values_of(text)
    change(values[0])
    result = splice(text, values, file="in")
    assert not result.rewritten
    assert values_of(result.text) == values
    return result.text


CASES = {
    "odd indentation and comments": (
        "# top\na:\n     env:   # why\n        -   name: A  # first\n\n     # about z\n     z: 'é☃😀'\n",
        lambda d: d["a"]["env"].append(X),
        "# top\na:\n     env:   # why\n        -   name: A  # first\n"
        "        - name: X\n          value: \"1\"\n\n     # about z\n     z: 'é☃😀'\n",
    ),
    "after wide characters": ("a: é☃😀\nb: 1 # c\n", lambda d: d.update(b=2), "a: é☃😀\nb: 2 # c\n"),
    "empty value": ("env: # none\nz: 1\n", lambda d: d.update(env=["a"]), "env: # none\n- a\nz: 1\n"),
    "empty flow list": ("env: []  # none\n", lambda d: d.update(env=["a"]), "env:  # none\n- a\n"),
    "flow": (
        "c: [{name: a,   image: b}]\n",
        lambda d: d["c"][0].update(env=[X]),
        'c: [{name: a,   image: b, env: [{name: X, value: "1"}]}]\n',
    ),
    "flow with a trailing comma": ("c: [a, b, ]\n", lambda d: d["c"].append("z"), "c: [a, b, z, ]\n"),
    "first item, above its comment": (
        "l:\n  # about a\n  - a\n",
        lambda d: d["l"].insert(0, "z"),
        "l:\n  - z\n  # about a\n  - a\n",
    ),
    "the key beside the dash goes": ("- a: 1\n  b: 2 # b\n", lambda d: d[0].pop("a"), "- b: 2 # b\n"),
    "after a literal": ("a: |\n  x\n\n# c\nb: 1\n", lambda d: d.update(a="y\nz\n"), "a: |\n  y\n  z\n\n# c\nb: 1\n"),
    "after a literal that keeps its empty lines": ("a: |+\n  x\n\n", lambda d: d.update(b=1), "a: |+\n  x\n\nb: 1\n"),
    "above a deep comment": ("a: 1\n      # c\n", lambda d: d.update(b="x\ny\n"), 'a: 1\nb: "x\\ny\\n"\n      # c\n'),
    "placeholders": ("r: ${N:=3}\ns: '${S}'\n", lambda d: d.update(t="no"), "r: ${N:=3}\ns: '${S}'\nt: \"no\"\n"),
    "crlf": ("a:\r\n  b: 1\r\n", lambda d: d["a"].update(c=["x"]), "a:\r\n  b: 1\r\n  c:\r\n  - x\r\n"),
    "no last newline": ("a: 1", lambda d: d.update(b=2), "a: 1\nb: 2\n"),
    "an anchor and its alias change alike": (
        "a: &e\n- x\nb: *e\n",
        lambda d: (d["a"].append("z"), d["b"].append("z")),
        "a: &e\n- x\n- z\nb: *e\n",
    ),
    "only the anchor changes": ("a: &e\n- x\nb: *e\n", lambda d: d["a"].append("z"), "a: &e\n- x\n- z\nb:\n- x\n"),
    "only the alias changes": ("a: &e [x]\nb: *e\n", lambda d: d["b"].append("z"), "a: &e [x]\nb:\n- x\n- z\n"),
    "the anchor goes": ("a: &e x\nb: *e\n", lambda d: d.pop("a"), "b: x\n"),
    "a merged key is overridden": (
        "a: &m {k: 1}\nb:\n  <<: *m\n  j: 2\n",
        lambda d: d["b"].update(k=3),
        "a: &m {k: 1}\nb:\n  <<: *m\n  j: 2\n  k: 3\n",
    ),
    "what is merged gains a key": (
        "a: &m {k: 1}\nb:\n  <<: *m\n  j: 2\n",
        lambda d: d["a"].update(z=1),
        "a: &m {k: 1, z: 1}\nb:\n  k: 1\n  j: 2\n",
    ),
    "directive and end marker": (
        "%YAML 1.1\n---\na: 1\n...\n",
        lambda d: d.update(b=2),
        "%YAML 1.1\n---\na: 1\nb: 2\n...\n",
    ),
    "json": (
        '{\n    "a": {\n        "b": "\\ud83d\\ude00"\n    }\n}',
        lambda d: d["a"].update(c=[X]),
        dedent("""\
        {
            "a": {
                "b": "\\ud83d\\ude00",
                "c": [
                    {
                        "name": "X",
                        "value": "1"
                    }
                ]
            }
        }"""),
    ),
    "compact json": ('{"a":[1,2],"b":true}', lambda d: d["a"].remove(1), '{"a":[2],"b":true}'),
}


@pytest.mark.parametrize(("text", "change", "expected"), CASES.values(), ids=CASES)
def test_only_the_change_shows(text, change, expected):
    assert edited(text, change) == expected


def test_documents_come_and_go_and_the_others_stay():
    text = "# head\na:   1\n---\n# empty\n---\n# second\nb: 2\n---   # third\nc: [ 3 ]\n"
    result = splice(text, [{"a": 1}, None, {"c": [3]}], [{"d": 4}], file="in")
    assert result.text == "# head\na:   1\n---\n# empty\n---   # third\nc: [ 3 ]\n---\nd: 4\n"


def test_a_layout_that_cannot_be_kept_is_written_afresh_and_reported():
    result = splice("z:  0\n---\n? a\n: 1\n", [{"z": 0}, {"a": 1, "b": 2}], file="in")
    assert (result.text, result.rewritten) == ("z:  0\n---\na: 1\nb: 2\n", (1,))


TEXTS = st.sampled_from(["a", "", "no", "1e3", "a: b", "#", "x\ny\n", " x\n\n", "${V}", "é\x85😀", "- ", "{{", "'\""])
KEYS = st.sampled_from(["name", "a", "b", "c", "y", "a b"])
VALUES = st.recursive(
    TEXTS | st.integers(0, 2) | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)
LAYOUTS = {
    "block": lambda data: yaml.safe_dump(data, sort_keys=False).replace("1e3", "'1e3'"),
    "wide": lambda data: yaml.safe_dump(data, indent=5, explicit_start=True, explicit_end=True),
    "mixed": lambda data: yaml.safe_dump(data, default_flow_style=None, width=30),
    "crlf": lambda data: yaml.safe_dump(data, line_break="\r\n"),
    "json": lambda data: json.dumps(data, indent="\t"),
    "compact": lambda data: json.dumps(data, separators=(",", ":")),
}


def change_somewhere(draw, value):
    keys = list(value) if isinstance(value, dict) else list(range(len(value)))
    inner = [value[key] for key in keys if isinstance(value[key], dict | list)]
    verb = draw(st.sampled_from(["add", *["set", "drop"] * bool(keys), *["descend"] * 3 * bool(inner)]))
    if verb == "descend":
        change_somewhere(draw, draw(st.sampled_from(inner)))
    elif verb == "drop":
        del value[draw(st.sampled_from(keys))]
    elif verb == "set":
        value[draw(st.sampled_from(keys))] = draw(VALUES)
    elif isinstance(value, dict):
        value[draw(KEYS)] = draw(VALUES)
    else:
        value.insert(draw(st.integers(0, len(value))), draw(VALUES))


@given(VALUES, VALUES, st.sampled_from(list(LAYOUTS)), st.data())
def test_any_change_to_any_layout_is_spliced(one, other, layout, data):
    # PyYAML writes a list or mapping that occurs twice as an anchor and an alias.
    text = LAYOUTS[layout]({"kind": "K", "spec": {"one": one, "other": other, "again": one}})

    def change(document):
        for _ in range(data.draw(st.integers(1, 4))):
            change_somewhere(data.draw, document["spec"])

    result = edited(text, change)
    assert splice(result, deepcopy(values_of(result)), file="in").text == result
    if layout in ("json", "compact"):
        json.loads(result)
    if layout == "crlf":
        assert "\n" not in result.replace("\r\n", "")
