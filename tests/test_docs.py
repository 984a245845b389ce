"""The docs' `sh` blocks run as written, and print their `text` blocks. A `console` block needs a real cluster."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from outroute.cli.main import COMMANDS
from tests.support import REPOSITORY, files_in, findings

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def script_of(page):
    """CI itself runs the `make` commands, and tests/inject those that need Helm or kustomize."""
    return "".join(block for block in blocks(page, "sh") if not block.startswith(("make", "helm", "kustomize")))


def words(text):
    """A table's rule and padding depend on the rows that a page leaves out."""
    return " ".join(text.replace("─", "").split())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("cluster-api", {"inside-call-proxied"}),
        ("kops", {"inside-call-proxied", "outside-call-direct"}),
    ],
)
def test_an_example_shows_its_failure_and_inject_fixes_it(work, name, rules):
    folder = REPOSITORY / "examples" / name
    assert rules <= {finding["rule"] for finding in work.json("audit", "-f", folder / "cluster.yaml")["findings"]}
    edited = work.run("inject", folder / "policy.yaml", input=(folder / "cluster.yaml").read_text()).stdout
    assert findings(work.json("audit", "-f", work.write("edited.yaml", edited)), "error", "warning") == []


@pytest.mark.parametrize("page", list(filter(script_of, PAGES)), ids=lambda page: page.stem)
def test_a_page_runs_and_writes_only_under_build(page, tmp_path):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    before = files_in(tmp_path)
    env = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]), "LANG": "C.UTF-8"}
    result = subprocess.run(["sh", "-exc", script_of(page)], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert {path: text for path, text in files_in(tmp_path).items() if not path.startswith("/build/")} == before
    for shown in blocks(page, "text"):
        assert words(shown) in words(result.stdout)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_is_listed_and_its_links_lead_somewhere(page):
    assert page == PAGES[0] or f"({page.relative_to(REPOSITORY)})" in PAGES[0].read_text()
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_help_has_an_example(work, command):
    assert f"outroute {command}" in work.run(command, "--help").stdout.partition("Example")[2]
