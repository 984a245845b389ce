"""Finding the real programs. A missing one skips its tests, except in CI, where it fails them."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

LAB = Path(os.environ.get("OUTROUTE_LAB") or Path.home() / ".cache/outroute-lab")
PATH = os.pathsep.join([str(LAB / "kubernetes/bin"), os.environ["PATH"], "/usr/sbin", "/sbin", "/usr/lib/squid"])


def missing(what):
    message = f"{what}; `make lab` installs the lab (see docs/testing.md)"
    if os.environ.get("CI"):
        pytest.fail(message)
    pytest.skip(message)


def need(program, folder=None):
    """The program's path. `folder` names one of the lab's conda-forge environments."""
    return shutil.which(program, path=str(LAB / folder / "bin") if folder else PATH) or missing(f"{program} is missing")


@cache
def _has_user_namespaces():
    return subprocess.run([need("unshare"), "-rnm", "true"], capture_output=True).returncode == 0


def need_namespaces():
    if not _has_user_namespaces():
        missing("this machine allows no user namespaces")
