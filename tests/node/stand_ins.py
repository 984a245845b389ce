"""Stand-ins for systemd's manager and the kubelet, run inside a lab node: stand_ins.py ROLE ARGUMENT...

Real systemd cannot run as a manager without cgroups of its own. This one starts real processes, with the variables
that systemd's real parser finds, and like systemd it sees a changed unit file only after a reload.
"""

# It starts for every call of systemctl, and pathlib would double the time that takes.
# ruff: noqa: PTH104, PTH110, PTH123, PTH208

import json
import os
import signal
import sys
import time

RUN, UNITS = "/run/stand-in", "/etc/systemd/system"


def load(name, default=None):
    try:
        with open(f"{RUN}/{name}") as stream:
            return json.load(stream)
    except FileNotFoundError:
        return default


def save(name, value):
    with open(f"{RUN}/{name}.new", "w") as stream:
        json.dump(value, stream)
    os.rename(f"{RUN}/{name}.new", f"{RUN}/{name}")


def main_pid(unit):
    pid = load(f"{unit}.pid", 0)
    try:
        with open(f"/proc/{pid}/cmdline") as stream:
            return pid if stream.read() else 0
    except OSError:
        return 0


def reload():
    from tests.lab.systemd import unit_directives

    for name in os.listdir(UNITS):
        unit = name.removesuffix(".service")
        if name.endswith(".service") and unit.startswith(("containerd", "kubelet", "outroute-relay-")):
            with open(f"{UNITS}/{name}") as stream:
                command = next(line[10:].strip() for line in stream if line.startswith("ExecStart="))
            save(f"{unit}.unit", [command, unit_directives("/", unit)])


def stop(unit):
    if pid := main_pid(unit):
        os.killpg(pid, signal.SIGKILL)
    while main_pid(unit):
        time.sleep(0.01)
    save(f"{unit}.pid", 0)


def start(unit):
    import shlex
    import subprocess

    from tests.lab.systemd import environment_file

    command, directives = load(f"{unit}.unit")
    env = dict(value.split("=", 1) for name, value in directives if name == "Environment")
    for path in (value for name, value in directives if name == "EnvironmentFile"):
        if os.path.exists(path.lstrip("-")) or not path.startswith("-"):
            env |= environment_file(path.lstrip("-"))
    env = {name: value for name, value in env.items() if ["UnsetEnvironment", name] not in directives}
    with open(f"{RUN}/{unit}.log", "w") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        process = subprocess.Popen(shlex.split(command), env=env, start_new_session=True, **streams)
    save(f"{unit}.pid", process.pid)


def systemctl(verb, *arguments):
    unit = arguments[-1] if arguments else ""
    pid = main_pid(unit)
    if verb == "is-active":
        print("active" if pid else "failed" if load(f"{unit}.pid") else "inactive")
        return 0 if pid else 3
    if verb == "show":
        state = "loaded" if load(f"{unit}.unit") else "not-found"
        values = {"MainPID": pid, "InvocationID": pid or "", "NeedDaemonReload": "no", "LoadState": state}
        print("\n".join(f"{name}={values[name]}" for name in arguments[0].partition("=")[2].split(",")))
        return 0
    if verb != "reset-failed":
        with open(f"{RUN}/calls", "a") as stream:
            print(verb, *arguments, file=stream)
    if verb in ("daemon-reload", "daemon-reexec"):
        reload()
    if verb in ("stop", "restart"):
        stop(unit)
    if verb == "restart":
        start(unit)
    return 0


def kubelet(folder):
    """Runs each manifest that is not hidden, and again when it changes. Notes each start beside systemctl's calls."""
    import subprocess

    import yaml

    running = {}
    while True:
        for name in sorted(name for name in os.listdir(folder) if not name.startswith(".")):
            with open(f"{folder}/{name}") as stream:
                text = stream.read()
            old_text, process = running.get(name, (None, None))
            if text != old_text:
                if process:
                    process.kill()
                    process.wait()
                with open(f"{RUN}/calls", "a") as stream:
                    print("pod", name, file=stream)
                container = yaml.safe_load(text)["spec"]["containers"][0]
                env = {variable["name"]: variable["value"] for variable in container.get("env", [])}
                running[name] = text, subprocess.Popen(container["command"], env=env)
        time.sleep(0.1)


if __name__ == "__main__":
    sys.exit({"systemctl": systemctl, "kubelet": kubelet}[sys.argv[1]](*sys.argv[2:]))
