"""Running the command line in a test."""

import json
import os
import sys
import textwrap
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from outroute.cli.main import outroute

REPOSITORY = Path(__file__).parent.parent
OUTROUTE = [sys.executable, "-m", "outroute"]
# Property tests are seeded, so that a run can be repeated. OUTROUTE_EXAMPLES=5000 makes a long one.
EXAMPLES = int(os.environ.get("OUTROUTE_EXAMPLES", "100"))
PROXY = "http://proxy.corp.example:3128"
PASSWORD = 'p@ss w%41#$"é'
FACTS = {
    "serviceCIDRs": ["10.96.0.0/12"],
    "podCIDRs": ["10.244.0.0/16"],
    "nodeCIDRs": ["10.20.0.0/24"],
    "controlPlaneEndpoint": "api.corp.example:6443",
}


def policy_document(*components, **spec):
    """A policy with one https proxy, and one scope for these components unless `scopes` is given."""
    spec = {"httpsProxy": PROXY, "scopes": [{"name": "main", "components": list(components)}], **spec}
    return {"apiVersion": "outroute.dev/v1alpha1", "kind": "ProxyPolicy", "metadata": {"name": "cluster"}, "spec": spec}


class Workspace:
    """A scratch folder in which outroute runs."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, *contents):
        """Write text (dedented), bytes, or objects as YAML. Returns the path."""
        path = self.folder / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(contents[0], bytes):
            path.write_bytes(contents[0])
        else:
            is_text = isinstance(contents[0], str)
            path.write_text(textwrap.dedent(contents[0]) if is_text else yaml.safe_dump_all(contents, sort_keys=False))
        return path

    def tree(self, files, name="root"):
        (self.folder / name).mkdir(exist_ok=True)
        for path, content in files.items():
            self.write(name + path, content)
        return self.folder / name

    def policy(self, *components, **spec):
        if "credentials" in spec:
            self.write("proxy-login", f"alice:{PASSWORD}\n")
        return self.write("policy.yaml", policy_document(*components, **spec))

    def run(self, *arguments, input=None):
        return CliRunner().invoke(outroute, list(map(str, arguments)), input=input, catch_exceptions=False)

    def json(self, *arguments):
        result = self.run(*arguments, "-o", "json")
        assert result.exit_code in (0, 1), result.stderr
        return json.loads(result.stdout)

    def render(self, target, policy, *arguments):
        """Render into `out`, which must succeed. Returns the folder."""
        result = self.run("render", policy, "--target", target, "--out", self.folder / "out", *arguments)
        assert result.exit_code == 0, result.stderr
        return self.folder / "out"


@pytest.fixture
def work(tmp_path):
    return Workspace(tmp_path)


def routes(report, component):
    return {flow["destination"]: flow["route"] for flow in report["flows"] if flow["component"] == component}


def findings(report, *severities):
    return [finding for finding in report["findings"] if finding["severity"] in (severities or ("error",))]


def files_in(folder):
    return {f"/{path.relative_to(folder)}": path.read_text() for path in sorted(folder.rglob("*")) if path.is_file()}
