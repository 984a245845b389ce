"""The relay that serves has none of the libraries that read its policy."""

import re
from pathlib import Path

from tests.relay.harness import CLOUD, RelayProcess, cloud_policy


def test_neither_its_start_nor_a_reload_leaves_the_policy_model_in_it(tmp_path, upstream):
    with RelayProcess(tmp_path, cloud_policy(upstream.url, ["other.example"])) as relay:
        relay.write_policy(cloud_policy(upstream.url))
        relay.wait_for_log("reloaded")
        assert relay.status(f"{CLOUD}:443").startswith("200")
        loaded = Path(f"/proc/{relay.process.pid}/maps").read_text()
    assert "uvloop" in loaded
    assert not re.search("pydantic|msgspec|yaml", loaded)
