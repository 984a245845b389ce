"""A lab node on whose own `/` apply may run."""

import json
import shlex
import sys
from pathlib import Path

from tests.lab.programs import PATH
from tests.support import OUTROUTE, REPOSITORY

STAND_INS = Path(__file__).with_name("stand_ins.py")
# All that apply writes lies under /etc, /var/lib and /usr/local. The lab has made the first two private.
_SET_UP = """
set -eu
mkdir -p /run/local/up /run/local/work /run/stand-in
mount -n -t overlay overlay -o lowerdir=/usr/local,upperdir=/run/local/up,workdir=/run/local/work,userxattr /usr/local
mount -n -t tmpfs lab /etc/systemd/system
for folder in /etc /var/lib /usr/local; do findmnt -no FSTYPE $folder | grep -qE 'overlay|tmpfs'; done
"""


class LiveNode:
    def __init__(self, node):
        self.node = node
        node.run("sh", "-c", _SET_UP)
        self.env = {"PATH": f"/run/bin:{PATH}", "PYTHONPATH": str(REPOSITORY)}
        self.write("/run/bin/systemctl", f'#!/bin/sh\nexec {sys.executable} -P {STAND_INS} systemctl "$@"\n', 0o755)

    def write(self, path, text, mode=0o644):
        self.node.run("sh", "-c", f'mkdir -p "${{0%/*}}"; cat >"$0"; chmod {mode:o} "$0"', path, input=text)

    def read(self, path):
        return self.node.path(path).read_text() if self.node.path(path).exists() else None

    def systemctl(self, *arguments):
        return self.node.run("systemctl", *arguments, env=self.env, check=False)

    def start_service(self, unit, *command):
        self.write(f"/etc/systemd/system/{unit}.service", f"[Service]\nExecStart={shlex.join(map(str, command))}\n")
        self.systemctl("daemon-reload")
        assert self.systemctl("restart", unit).returncode == 0
        self.calls()

    def running_environment(self, unit):
        pid = json.loads(self.read(f"/run/stand-in/{unit}.pid"))
        return dict(word.split("=", 1) for word in self.read(f"/proc/{pid}/environ").split("\0") if word)

    def calls(self):
        """What systemctl and the kubelet have done since the last look."""
        text = self.read("/run/stand-in/calls") or ""
        self.write("/run/stand-in/calls", "")
        return text.splitlines()

    def outroute(self, *arguments, status=0):
        quickly = () if arguments[0] == "audit" else ("--settle", 0.3)
        result = self.node.run(*OUTROUTE, *arguments, *quickly, env=self.env, check=False)
        assert result.returncode == status, result.stdout + result.stderr
        return result
