"""Seeded fuzzing: no input gives a traceback. OUTROUTE_EXAMPLES=5000 makes a long run."""

import copy
import json
import random
from contextlib import suppress

import pytest
import yaml

from outroute.cluster.manifest import manifests_of
from outroute.errors import InputError
from outroute.formats.multipart import parse_parts
from outroute.formats.text import decode_chunks
from outroute.formats.yaml_documents import load_documents, stream_documents
from tests.support import EXAMPLES, FACTS, PROXY, REPOSITORY, policy_document

SEEDS = REPOSITORY / "tests/sources/seeds"
OBJECTS = list(yaml.safe_load_all((SEEDS / "objects.yaml").read_text()))
PROVISIONED = list(yaml.safe_load_all((SEEDS / "provisioned.yaml").read_text()))
NODE_FILES = yaml.safe_load((SEEDS / "node.yaml").read_text())
POLICY = policy_document(
    httpProxy=PROXY,
    noProxy=["auto:cluster", ".corp.example"],
    cluster=FACTS,
    expect=[{"destination": "sso.corp.example", "route": "direct"}],
    scopes=[
        {"name": "node", "components": ["containerd", "docker", "kubelet", "apt", "dnf", "kapp-controller"]},
        {"name": "cloud", "components": ["cloud-provider"], "only": ["auto:cloudAPI", ".esx.corp.example"]},
        {"name": "apps", "workloads": {"namespaces": ["shop"], "selector": {"matchLabels": {"app": "web"}}}},
    ],
)
TOKENS = [
    *"\n\r\t \"'\\#;:,=@%$*&![]{}<>|-/.\0\x1b\x85é²😀",
    "\\\n",
    "$(",
    "${",
    "%%",
    "\\u",
    "\\x",
    "://",
    "::",
    "---\n",
    "9" * 5000,
]
WRONG_VALUES = [
    *(None, True, 0, -1, 2**70, 1.5, [], {}, [None], [[]], [{}], [1, "a"], {"a": None}, {"name": []}),
    *("", " ", "*", "x", "a" * 300, "::", "[::1", "http://", "http://[", "http://a:b", "http://a:99999", "a:²"),
    *("0.0.0.0/0", "::/0", "10.0.0.1/32", "10.0.0.0/33", "${VAR}", "$(", "'", "a\nb", "\0", "é😀", "\ud800", "{a: [}"),
]


def damaged(text, dice):
    for _ in range(dice.randint(1, 4)):
        start = dice.randrange(len(text) + 1)
        end = start + dice.choice((0, 0, 1, 3, 20))
        text = text[:start] + dice.choice([*TOKENS, "", text[start:end] * 2]) + text[end:]
    return text


def slots(data):
    for key, value in data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ():
        yield data, key
        yield from slots(value)


def with_wrong_values(objects, dice):
    """Each object gets a wrong value or two, anywhere in it."""
    objects = copy.deepcopy(objects)
    for item in objects:
        for holder, key in dice.choices(list(slots(item)), k=dice.randint(0, 2)):
            is_text = isinstance(holder[key], str) and dice.random() < 0.3
            holder[key] = damaged(holder[key], dice) if is_text else copy.deepcopy(dice.choice(WRONG_VALUES))
    return objects


def survives(work, *arguments, input=None):
    result = work.run(*arguments, input=input)
    assert result.exit_code in (0, 1, 2), result.stderr
    return result.exit_code != 2


@pytest.mark.parametrize("dump", [yaml.safe_dump, lambda data: json.dumps(data, indent=1)], ids=["yaml", "json"])
def test_damaged_text_is_read_or_refused(dump):
    clean = dump({"items": OBJECTS[:4], "kind": "List"})
    for seed in range(EXAMPLES * 3):
        dice = random.Random(seed)
        data, size = damaged(clean, dice).encode(), dice.randint(30, 400)
        chunks = decode_chunks([data[start : start + size] for start in range(0, len(data), size)], "f")
        with suppress(InputError):
            for manifest in manifests_of(stream_documents(chunks, "f")):
                assert manifest.location.at("spec", "clusterIP").line >= 1
        with suppress(InputError):
            load_documents(data.decode(), "f")


def test_streamed_json_agrees_with_the_standard_library():
    clean, compared = json.dumps(OBJECTS[:4], indent=1), 0
    for seed in range(EXAMPLES * 10):
        dice = random.Random(seed)
        text, size = clean[:20] + damaged(clean[20:], dice), dice.randint(30, 400)
        with suppress(ValueError):
            expected = json.loads(text)
            compared += 1
            streamed = []
            with suppress(InputError):
                streamed += stream_documents([text[at : at + size] for at in range(0, len(text), size)], "f")
            assert [document.data for document in streamed] == expected
    assert compared > EXAMPLES / 5


@pytest.mark.parametrize("command", ["plan", "audit", "init", "inject"])
def test_wrong_types_anywhere_in_manifests(work, command):
    policy = work.write("policy.yaml", POLICY)
    accepted = 0
    for seed in range(EXAMPLES // 3):
        dice = random.Random(f"{command} {seed}")
        # One provisioner's objects at a time, since two would be two clusters.
        objects = with_wrong_values(dice.choice([OBJECTS, OBJECTS, *PROVISIONED]), dice)
        text = json.dumps({"kind": "List", "items": objects}) if seed % 2 else yaml.safe_dump_all(objects)
        arguments = {
            "plan": [policy, "-f", "-", "-o", dice.choice(["text", "json"])],
            "audit": [
                "-f",
                "-",
                "-o",
                dice.choice(["text", "json", "sarif", "html"]),
                *["--policy", policy] * (seed % 3 == 0),
            ],
            "init": ["-f", "-"],
            "inject": [policy, "--force"],
        }
        accepted += survives(work, command, *arguments[command], input=text)
    assert accepted > EXAMPLES // 12


def test_wrong_types_anywhere_in_a_policy(work):
    for seed in range(EXAMPLES):
        (policy,) = with_wrong_values([POLICY], random.Random(seed))
        survives(work, "plan", "-", "-o", "json", input=json.dumps(policy))


def test_damaged_node_files(work):
    """This reaches each parser of a node's files: units, variables, apt, dnf, JSON, TOML, INI and Java options."""
    policy = work.write("policy.yaml", POLICY)
    accepted = 0
    for seed in range(EXAMPLES // 2):
        dice = random.Random(seed)
        root = work.tree({path: damaged(text, dice).encode() for path, text in NODE_FILES.items()})
        arguments = dice.choice([["audit"], ["audit", "--policy", policy], ["init"], ["plan", policy]])
        accepted += survives(work, *arguments, "--root", root)
    assert accepted > EXAMPLES // 4


def test_an_archive_that_ends_inside_its_gzip_header(work):
    result = work.run("audit", "--root", work.write("node.tgz", b"\x1f\x8b\x08f"))
    assert result.exit_code == 2 and "nor a whole tar archive" in result.stderr


def test_mime_with_a_form_feed_in_a_header_is_refused():
    with pytest.raises(ValueError, match="damaged MIME"):
        parse_parts("MIME-Version: 1.0\nX-Note: a\fb:c\n\nbody\n")
