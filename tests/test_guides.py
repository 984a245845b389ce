"""The guides' `sh` blocks run as written. A `console` block needs a real node or cluster."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import REPOSITORY, files_in, findings

PAGES = [*sorted(REPOSITORY.glob("docs/guides/*.md")), REPOSITORY / "docs/provisioners.md"]


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("cluster-api", {"inherited-proxy", "inside-call-proxied"}),
        ("kops", {"inside-call-proxied", "outside-call-direct"}),
    ],
)
def test_an_example_shows_its_failure_and_inject_cures_it(work, name, rules):
    folder = REPOSITORY / "examples" / name
    assert rules <= {finding["rule"] for finding in work.json("audit", "-f", folder / "cluster.yaml")["findings"]}
    edited = work.run("inject", folder / "policy.yaml", input=(folder / "cluster.yaml").read_text()).stdout
    assert findings(work.json("audit", "-f", work.write("edited.yaml", edited)), "error", "warning") == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_guide_runs_and_writes_only_under_build(page, tmp_path):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    before = files_in(tmp_path)
    script = "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL))
    assert "outroute" in script
    env = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath])}
    result = subprocess.run(["sh", "-exc", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert {path: text for path, text in files_in(tmp_path).items() if not path.startswith("/build/")} == before
