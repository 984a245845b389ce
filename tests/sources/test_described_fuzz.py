"""Wrong values anywhere in Helm values, custom resources, patches and installers' files."""

import json
import random

import yaml

from tests.sources.test_fuzz import POLICY, SEEDS, survives, with_wrong_values
from tests.support import EXAMPLES

OBJECTS = list(yaml.safe_load_all((SEEDS / "described.yaml").read_text()))


def test_wrong_types_anywhere_in_what_describes_pods_and_machines(work):
    policy = work.write("policy.yaml", POLICY)
    commands = [["audit"], ["audit", "--diff"], ["plan", policy], ["probe", "-o", "hosts"]]
    accepted = 0
    for seed in range(EXAMPLES // 3):
        objects = with_wrong_values(OBJECTS, random.Random(seed))
        file = work.write("described.yaml", "\n---\n".join(map(json.dumps, objects)))
        accepted += survives(work, *commands[seed % 4], "-f", file)
    assert accepted > EXAMPLES // 12
