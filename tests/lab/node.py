"""A pretend node: fresh user, network, mount, UTS and PID namespaces, with no link to the real network.

    the node     10.0.0.10/24, with private /etc, /run, /var/lib and /var/log; no route to 203.0.113.0/24
    "outside"    10.0.0.1 (the proxy's address) and 203.0.113.10 (outside hosts); no route to the cluster

The test itself stays where it is, and starts programs inside. Closing the node ends them all.
"""

import subprocess
import sys
import time
from pathlib import Path

from tests.lab.programs import PATH, need, need_namespaces

ADDRESS, PROXY_ADDRESS, OUTSIDE_ADDRESS = "10.0.0.10", "10.0.0.1", "203.0.113.10"

_SET_UP = f"""
set -eu
mount -n -t tmpfs lab "$1"
mkdir "$1/up" "$1/work"
printf '127.0.0.1 localhost\\n{ADDRESS} cp1 api.corp.example\\n{PROXY_ADDRESS} proxy.corp.example\\n' >"$1/up/hosts"
echo 'nameserver 127.0.0.1' >"$1/up/resolv.conf"
mount -n -t overlay overlay -o "lowerdir=/etc,upperdir=$1/up,workdir=$1/work,userxattr" /etc
for folder in /run /var/lib /var/log /dev/shm; do mount -n -t tmpfs lab $folder; done
hostname cp1
ip link set lo up
ip netns add outside
ip link add eth0 type veth peer name eth0 netns outside
ip addr add {ADDRESS}/24 dev eth0
ip link set eth0 up
ip -n outside addr add {PROXY_ADDRESS}/24 dev eth0
ip -n outside addr add {OUTSIDE_ADDRESS}/32 dev lo
ip -n outside link set lo up
ip -n outside link set eth0 up
echo ready
read -r _ || true  # Ends when the test's end of the pipe closes, even if the test is killed.
"""


def wait_for(condition, what, seconds=120):
    """Poll until `condition()` is true. `what` may be a function, to show a log when time runs out."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what() if callable(what) else what}"
        time.sleep(0.1)
    return result


class Daemon:
    def __init__(self, node, name, argv, env, outside):
        self.node = node
        self.log_path = node.folder / f"{name}.log"
        self._pid_path = node.folder / f"{name}.pid"
        self._pid_path.unlink(missing_ok=True)
        noting_pid = ["sh", "-c", 'echo $$ >"$0"; exec "$@"', self._pid_path, *argv]
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                node.command(noting_pid, outside), env=node.env(env), stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    @property
    def pid(self):
        """Its id inside the node."""
        return int(wait_for(lambda: self._pid_path.exists() and self._pid_path.read_text(), "a process id"))

    def wait_for(self, condition):
        def is_ready():
            assert self.process.poll() is None, f"{self.log_path.stem} exited:\n{self.log[-3000:]}"
            return condition()

        wait_for(is_ready, lambda: f"{self.log_path.stem}:\n{self.log[-3000:]}")
        return self

    def signal(self, name):
        self.node.run("sh", "-c", f"kill -{name} {self.pid}", check=False)

    def stop(self):
        if self.process.poll() is None:
            self.signal("KILL")
            self.process.wait(30)


class Node:
    def __init__(self, folder, all_users=False):
        """Root is the only user inside, unless `all_users` maps the others to the caller's subordinate ids."""
        need_namespaces()
        need("ip")
        self.folder = Path(folder)  # Seen from both sides.
        (self.folder / "overlay").mkdir()
        self._daemons = []
        self._holder = subprocess.Popen(
            [
                need("unshare"),
                "-rnmupf",
                *(["--map-auto"] if all_users else []),
                "--mount-proc",
                "--kill-child",
                "sh",
                "-c",
                _SET_UP,
                "-",
                self.folder / "overlay",
            ],
            env=self.env(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        assert self._holder.stdout.readline() == "ready\n", "the namespaces could not be set up"

    def close(self):
        self._holder.communicate("", timeout=60)
        for daemon in self._daemons:
            daemon.process.wait(60)

    def env(self, extra=None):
        return {"PATH": PATH, "HOME": str(self.folder), "LANG": "C.UTF-8", **(extra or {})}

    def command(self, argv, outside=False, cwd=None):
        """The command line that runs `argv` inside."""
        spaces = f"/proc/{self._holder.pid}/ns"
        enter = [need("nsenter"), "--preserve-credentials", f"--pid={spaces}/pid_for_children"]
        enter += [f"--user={spaces}/user", f"--mount={spaces}/mnt", f"--net={spaces}/net", f"--uts={spaces}/uts"]
        enter += ["ip", "netns", "exec", "outside"] if outside else []
        return [*enter, "env", f"--chdir={cwd or self.folder}", *map(str, argv)]

    def run(self, *argv, env=None, input=None, check=True, outside=False, cwd=None, timeout=180):
        result = subprocess.run(
            self.command(argv, outside, cwd),
            env=self.env(env),
            input=input or "",
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert not (check and result.returncode), f"{argv} failed:\n{result.stdout}\n{result.stderr}"
        return result

    def start(self, name, *argv, env=None, outside=False):
        self._daemons.append(Daemon(self, name, argv, env, outside))
        return self._daemons[-1]

    def path(self, inside):
        """A path of the node, as the test reaches it."""
        return Path(f"/proc/{self._holder.pid}/root{inside}")

    def is_listening(self, port, outside=False):
        return bool(self.run("ss", "-Hltn", f"sport = :{port}", outside=outside).stdout)

    def certificate(self, name, *alternative_names):
        """A self-signed certificate, which is its own CA. Returns its path; the key lies beside it."""
        path = self.folder / f"{name}.crt"
        self.run(
            *(need("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"),
            *("-days", "2", "-subj", f"/CN={name}", "-addext", f"subjectAltName={','.join(alternative_names)}"),
            *("-keyout", path.with_suffix(".key"), "-out", path),
        )
        return path

    def signed_certificate(self, name, *alternative_names):
        """Make NAME.crt, signed by a new CA as an inspecting proxy signs. Returns the path of that CA."""
        ca = self.folder / f"{name}-ca.crt"
        new = (need("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes")
        self.run(*new, "-subj", f"/CN={name} CA", "-addext", "keyUsage=keyCertSign", "-keyout", "ca.key", "-out", ca)
        self.run(
            *(*new, "-subj", f"/CN={name}", "-addext", f"subjectAltName={','.join(alternative_names)}"),
            *("-addext", "basicConstraints=CA:FALSE", "-CA", ca, "-CAkey", "ca.key"),
            *("-keyout", f"{name}.key", "-out", f"{name}.crt"),
        )
        return ca

    def serve(self, role, address, port, certificate=None, outside=False):
        """Start one of the stand-ins in servers.py. Its log has a line for each request."""
        script = Path(__file__).with_name("servers.py")
        arguments = [role, address, port, *([certificate] if certificate else [])]
        server = self.start(f"{role}-{address}-{port}", sys.executable, "-P", script, *arguments, outside=outside)
        return server.wait_for(lambda: "listening" in server.log)
