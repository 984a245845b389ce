"""The single-file build, on a node that has no Python and no way out."""

import os
import subprocess
import sys

import pytest

from tests.lab.node import OUTSIDE_ADDRESS
from tests.lab.programs import need
from tests.lab.squid import Squid
from tests.lab.systemd import service
from tests.support import PASSWORD, PROXY, REPOSITORY

pytestmark = pytest.mark.lab

HOST = "registry.outside.example"
# A root with the bundle and the C library, and nothing else: no Python, no shell, no other library.
FURNISH = """
set -eu
mkdir -p "$0/tmp" "$0/proc" "$0/etc"
for library in $(ldd "$0/outroute" | grep -o '/[^ ]*'); do
  install -D "$library" "$0$library"
  for part in libm.so.6 librt.so.1 libutil.so.1 libresolv.so.2; do
    [ ! -e "${library%/*}/$part" ] || install -D "${library%/*}/$part" "$0${library%/*}/$part"
  done
done
cp /etc/hosts "$0/etc"
mount -t proc proc "$0/proc"
"""


def test_it_applies_a_policy_and_runs_the_relay(node, work):
    bare = work.tree({"/image/usr/lib/systemd/system/containerd.service": service()}, "bare")
    build = [REPOSITORY / "scripts/build-bundle", bare]
    built = subprocess.run(build, env=os.environ | {"PYTHON": sys.executable}, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    node.run("sh", "-c", FURNISH, bare)
    scope = {"name": "pulls", "components": ["containerd"], "only": [HOST]}
    work.policy(scopes=[scope], httpProxy=PROXY, credentials={"file": "proxy-login"}).rename(bare / "policy.yaml")
    (work.folder / "proxy-login").rename(bare / "proxy-login")
    outroute = ("env", "-i", need("chroot"), bare, "/outroute")

    node.run(*outroute, "apply", "/policy.yaml", "--root", "/image")

    assert "HTTPS_PROXY=http://127.0.0.1:" in (bare / "image/etc/outroute/containerd.env").read_text()
    node.serve("backend", OUTSIDE_ADDRESS, 80, outside=True)
    squid = Squid(node, [HOST], PASSWORD)
    arguments = ("relay", "/image/etc/outroute/relay-pulls.yaml", "--scope", "pulls", "--listen", "127.0.0.1:23200")
    node.start("relay", *outroute, *arguments).wait_for(lambda: node.is_listening(23200))
    node.run(need("curl"), "-qsf", "--proxy", "127.0.0.1:23200", f"http://{HOST}/")
    assert ("GET", f"http://{HOST}/", "200", "alice") in squid.requests()
    assert node.run(*outroute, "collect").stdout.startswith("#!/bin/sh")
    assert f"{HOST}:443" in node.run(*outroute, "probe", "/policy.yaml", "-o", "hosts").stdout
    assert "needs its extra" in node.run(*outroute, "operator", check=False).stderr
