"""Ask real systemd what a unit's environment is, without starting anything."""

import ctypes
import os
import re
import subprocess
from functools import cache
from pathlib import Path

from tests.lab.programs import missing, need


@cache
def _library():
    found = [
        *Path("/usr/lib").glob("*/systemd/libsystemd-shared-*.so"),
        *Path("/usr/lib").glob("systemd/libsystemd-shared-*.so"),
    ]
    return ctypes.CDLL(str(found[0])) if found else missing("systemd's shared library is missing")


def environment_file(path):
    """A file's variables, by the parser that systemd itself uses for EnvironmentFile=."""
    pairs = ctypes.POINTER(ctypes.c_char_p)()
    if _library().load_env_file(None, os.fsencode(path), ctypes.byref(pairs)) < 0:
        raise OSError(f"systemd cannot load {path}")
    env, index = {}, 0
    while pairs and pairs[index] is not None:
        if _library().env_assignment_is_valid(pairs[index]) & 0xFF:
            name, _, value = pairs[index].decode().partition("=")
            env[name] = value
        index += 1
    return env


def unit_directives(root, unit):
    """The `Name: value` lines of systemd's dump of a service under `root`."""
    command = [need("systemd-analyze"), "verify", "--man=no", "--generators=no", f"--root={root}", f"{unit}.service"]
    dump = subprocess.run(command, env={"SYSTEMD_LOG_LEVEL": "debug"}, capture_output=True, timeout=60)
    text = (dump.stdout + dump.stderr).decode(errors="replace")
    assert f"-> Unit {unit}.service:" in text, text[-2000:]
    own = text.split(f"-> Unit {unit}.service:")[1].split("-> Unit ")[0]
    return re.findall(r"^\t\t(\w+): (.*)$", own, re.MULTILINE)


def unit_environment(root, unit, inherited=None):
    """The variables that the service would start with. `inherited` stands for DefaultEnvironment=."""
    directives = unit_directives(root, unit)
    env = dict(inherited or {}) | dict(value.split("=", 1) for name, value in directives if name == "Environment")
    for path in (value for name, value in directives if name == "EnvironmentFile"):
        file = Path(root, path.lstrip("-/"))
        if file.exists() or not path.startswith("-"):
            env |= environment_file(file)
    unset = {value for name, value in directives if name == "UnsetEnvironment"}
    return {name: value for name, value in env.items() if name not in unset and f"{name}={value}" not in unset}


def service(*lines):
    """The text of a minimal unit file."""
    return "\n".join(["[Unit]", "DefaultDependencies=no", "[Service]", "ExecStart=/bin/true", *lines, ""])
