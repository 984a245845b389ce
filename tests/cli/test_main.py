import os
import pty
import re
import signal
import subprocess
import sys

import pytest

from outroute.cli.main import COMMANDS
from tests.cli.entry_points import entry_point
from tests.lab.programs import need
from tests.support import OUTROUTE, PASSWORD

BROKEN = """
import sys, threading
import outroute.cli.schema
from outroute.cli.main import main

def fail(**_):
    raise KeyError(sys.stdin.read())

def in_a_thread(**_):
    (thread := threading.Thread(target=fail)).start()
    thread.join()

outroute.cli.schema.command.callback = globals()[sys.argv.pop()]
sys.argv[1:] = ["schema"]
main()
"""


def run(*argv, **options):
    return subprocess.run(argv, **{"capture_output": True, "text": True, "timeout": 120} | options)


@pytest.fixture
def path(work):
    scripts = [entry_point(work, name) for name in ("outroute", "kubectl-outroute", "kubectl_complete-outroute")]
    return {"PATH": f"{scripts[0].parent}{os.pathsep}{os.defpath}", "HOME": str(work.folder)}


@pytest.mark.parametrize("debug", ["", "1"])
@pytest.mark.parametrize(("place", "status"), [("fail", 70), ("in_a_thread", 0)])
def test_a_bug_shows_neither_a_traceback_nor_its_text(place, status, debug):
    result = run(sys.executable, "-c", BROKEN, place, input=PASSWORD, env=os.environ | {"OUTROUTE_DEBUG": debug})
    assert result.returncode == status and "failed with KeyError" in result.stderr
    assert "Traceback" not in result.stderr and "p@ss" not in result.stderr
    assert (" fail\n" in result.stderr) == bool(debug)


def test_in_a_test_a_bug_is_raised(work, monkeypatch):
    monkeypatch.setattr("outroute.cli.schema.command.callback", lambda **_: {}["missing"])
    with pytest.raises(KeyError):
        work.run("schema")


@pytest.mark.parametrize("words", ["schema", "--help", "plan policy.yaml", "inject policy.yaml"])
def test_a_closed_pipe_ends_it_quietly(work, words):
    work.policy("containerd")
    reading, writing = os.pipe()
    os.close(reading)
    streams = {"capture_output": False, "stdout": writing, "stderr": subprocess.PIPE}
    result = run(*OUTROUTE, *words.split(), input="kind: Service\n", cwd=work.folder, **streams)
    os.close(writing)
    assert result.returncode == -signal.SIGPIPE and "rror" not in result.stderr


def test_a_full_disk_is_named():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        result = run(*OUTROUTE, "schema", capture_output=False, stdout=full, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (2, "error: the system refused to go on: No space left on device\n")


def test_ctrl_c_ends_it_quietly(work):
    os.mkfifo(pipe := work.folder / "policy.yaml")

    def as_on_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    process = subprocess.Popen([*OUTROUTE, "plan", pipe], stderr=subprocess.PIPE, preexec_fn=as_on_a_terminal)
    with pipe.open("w"):  # Opens once the command is reading.
        process.send_signal(signal.SIGINT)
    assert (process.communicate(timeout=120)[1], process.returncode) == (b"", -signal.SIGINT)


@pytest.mark.parametrize("no_color", ["", "1"])
def test_no_color_is_honoured_on_a_terminal(work, no_color):
    ours, theirs = pty.openpty()
    env = {"TERM": "xterm-256color"} | ({"NO_COLOR": no_color} if no_color else {})
    run(*OUTROUTE, "plan", work.policy("containerd"), capture_output=False, stdout=theirs, env=env)
    shown = os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert shown and bool(re.search(rb"\x1b\[(\d+;)*3\d", shown)) != bool(no_color)


@pytest.mark.parametrize(
    ("line", "offered"), [("outroute in", "inject init"), ("outroute render --target kube", "kubeadm")]
)
def test_bash_completes_commands_and_choices(path, line, offered):
    script = f"""
        source <(outroute completion bash)
        COMP_WORDS=({line}); COMP_CWORD={len(line.split()) - 1}
        _outroute_completion outroute; echo "${{COMPREPLY[*]}}"
    """
    assert run(need("bash"), "-c", script, env=path).stdout.strip() == offered


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_a_script(work, shell):
    assert f"_OUTROUTE_COMPLETE={shell}_complete" in work.run("completion", shell).stdout


def test_kubectl_runs_and_completes_the_plugin(path):
    kubectl = need("kubectl")
    assert run(kubectl, "outroute", "--help", env=path).stdout.startswith("Usage: kubectl outroute [OPTIONS]")
    assert run(kubectl, "outroute", "plan", "absent.yaml", env=path).returncode == 2
    assert run(kubectl, "__complete", "outroute", "au", env=path).stdout == f"audit\t{COMMANDS['audit']}\n:4\n"
    assert run(kubectl, "__complete", "outroute", "plan", "", env=path).stdout == ":0\n"
