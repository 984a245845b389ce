"""The programs that installing the package puts on PATH."""

import sys
import tomllib

from tests.support import REPOSITORY


def entry_point(work, name):
    """Write the script that pip would, as pyproject.toml declares it. Returns its path."""
    declared = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["scripts"]
    module, _, function = declared[name].partition(":")
    path = work.write(f"bin/{name}", f"#!{sys.executable}\nfrom {module} import {function}\n{function}()\n")
    path.chmod(0o755)
    return path
