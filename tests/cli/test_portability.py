"""The offline commands use nothing that Windows or macOS lacks, and none of the extras."""

import os
import subprocess
import sys

import pytest

from tests.support import REPOSITORY

WITHOUT_LINUX = """
import os, select, shutil, signal, socket, subprocess, sys, tarfile, tempfile  # These choose by the real system.
for module in "fcntl pwd grp resource termios uvloop spnego aiohttp cryptography requests httpx".split():
    sys.modules[module] = None
for owner, names in (
    (os, "geteuid getuid chown fchown fchmod splice pipe2 listxattr fork O_DIRECTORY O_NOFOLLOW"),
    (signal, "SIGPIPE SIGHUP SIGXFSZ"),
    (select, "epoll"),
    (socket, "AF_UNIX"),
):
    for name in names.split():
        delattr(owner, name)
from outroute.cli.main import main
main()
"""
POLICY = "quickstart/policy.yaml -f quickstart/cluster"


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        (f"plan {POLICY}", "registry.k8s.io"),
        (f"render {POLICY} --target node --out OUT", "containerd.env"),
        ("inject kapp-controller/policy.yaml", "httpsProxy"),
        ("audit --root node/root --fail-on never -o html", "containerd"),
        ("init --root node/root", "ProxyPolicy"),
        ("explain https://a.example", "direct"),
        (f"probe {POLICY} -o squid", "acl"),
        ("collect", "containerd"),
        ("schema --crd", "proxypolicies"),
    ],
)
def test_an_offline_command_runs(tmp_path, line, shown):
    examples = REPOSITORY / "examples"
    result = subprocess.run(
        [sys.executable, "-c", WITHOUT_LINUX, *(tmp_path if word == "OUT" else word for word in line.split())],
        cwd=examples,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        input=(examples / "kapp-controller/manifests.yaml").read_text(),
        capture_output=True,
        encoding="cp1252",
    )
    assert result.returncode == 0, result.stderr
    assert shown in result.stdout
