"""The guides' `sh` blocks run as written. A `console` block needs a real node or cluster."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import REPOSITORY, files_in

PAGES = [*sorted(REPOSITORY.glob("docs/guides/*.md")), REPOSITORY / "docs/provisioners.md"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_guide_runs_and_writes_only_under_build(page, tmp_path):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    before = files_in(tmp_path)
    script = "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL))
    # `|| true` marks a command that is meant to find an error, so anything but exit status 1 fails here.
    script = re.sub(r"(?m)^(.*) \|\| true$", r'status=0; \1 || status=$?; [ "$status" = 1 ]', script)
    assert "outroute" in script
    env = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath])}
    result = subprocess.run(["sh", "-exc", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert {path: text for path, text in files_in(tmp_path).items() if not path.startswith("/build/")} == before
