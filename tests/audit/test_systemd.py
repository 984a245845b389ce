"""Our reading of units, against systemd's own."""

import random

import pytest

from outroute.cluster.effective.units import read_unit
from outroute.sources.node_tree import DirectoryTree
from tests.lab.systemd import service, unit_environment
from tests.support import EXAMPLES

pytestmark = pytest.mark.lab

NAMES = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "no_proxy", "OTHER"]
PIECES = [
    "http://p:3128",
    "z,b",
    ".svc",
    " ",
    "%40",
    "%%40",
    "%n",
    "%C",
    "%",
    "\\\\",
    "\\u",
    "\\x41",
    "$A",
    "#",
    ";",
    "'",
    '"',
    "=",
]
FOLDERS = [
    f"{root}/systemd/system/{stem}.d"
    for root in ("/etc", "/run", "/usr/lib")
    for stem in ("k3s-agent.service", "k3s-agent.service", "k3s-.service", "service")
]


def assignment(chance):
    value = "".join(chance.choices(PIECES, [6, 6, 6] + [1] * (len(PIECES) - 3), k=chance.randint(0, 3)))
    return chance.choice(['"{}={}"', "{}={}", '{}="{}"', "'{}={}'"]).format(chance.choice(NAMES), value)


def line(chance):
    words = chance.choice([" ", " \\\n  "]).join(assignment(chance) for _ in range(chance.randint(1, 3)))
    rare = [
        "Environment=",
        "EnvironmentFile=",
        f"environment={words}",
        f"# Environment={words}",
        "[Install]",
        "[Service]",
    ]
    rare += [f"UnsetEnvironment={chance.choice(NAMES)}", *(f"EnvironmentFile=-/etc/env{n}" for n in range(3))]
    return chance.choice(rare) if chance.random() < 0.4 else f"Environment{chance.choice(['=', ' = '])}{words}"


@pytest.mark.parametrize("seed", range(EXAMPLES // 2))
def test_generated_drop_ins_read_as_in_systemd(work, seed):
    chance = random.Random(seed)
    files = {"/usr/lib/systemd/system/k3s-agent.service": service(line(chance))}
    for _ in range(5):
        name = chance.choice(["10-a.conf", "20-b.conf", "proxy.conf", "zz.conf", "proxy.cfg"])
        files[f"{chance.choice(FOLDERS)}/{name}"] = "\n".join(["[Service]", *(line(chance) for _ in range(3)), ""])
    for number in range(2):
        lines = (chance.choice(["", "", "export ", "#"]) + assignment(chance).strip("'") for _ in range(3))
        files[f"/etc/env{number}"] = "".join(
            f"{text}\n" for text in lines if text.count('"') % 2 == text.count("'") == 0
        )
    root = work.tree({path: text.encode() for path, text in files.items()})

    ours = read_unit(DirectoryTree(root), "k3s-agent").settings

    assert {name: setting.value for name, setting in ours.items()} == unit_environment(root, "k3s-agent")
