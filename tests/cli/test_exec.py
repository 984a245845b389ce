import os
import subprocess

from tests.support import OUTROUTE, PROXY

SHELL = {"PATH": os.environ["PATH"], "Odd_Proxy": "x", "http_proxy": "x", "NO_PROXY": "x", "GOPROXY": "kept"}


def run(policy, component, *command):
    arguments = [*OUTROUTE, "exec", policy, "--component", component, "--", *command]
    return subprocess.run(arguments, env=SHELL, capture_output=True, text=True)


def proxy_variables(result):
    return dict(line.split("=", 1) for line in result.stdout.splitlines() if "proxy=" in line.lower())


def test_a_component_gets_its_own_settings_and_no_inherited_ones(work):
    policy = work.policy("containerd")
    own = {"HTTPS_PROXY": PROXY, "https_proxy": PROXY}
    assert proxy_variables(run(policy, "containerd", "env")) == {"GOPROXY": "kept", **own}
    assert proxy_variables(run(policy, "kubeadm", "env")) == {"GOPROXY": "kept"}


def test_the_credentials_reaches_the_command_but_never_kubeadm(work):
    policy = work.policy("bootstrap", "kubeadm", credentials={"file": "proxy-login"})
    assert proxy_variables(run(policy, "bootstrap", "env"))["https_proxy"].startswith("http://alice:p%40ss%20")
    refused = run(policy, "kubeadm", "env")
    assert (refused.returncode, refused.stdout) == (1, "")


def test_exit_statuses(work):
    policy = work.policy("containerd")
    assert run(policy, "kubeadm", "sh", "-c", "exit 7").returncode == 7
    assert run(policy, "kubeadm", "no-such-program").returncode == 127
    misspelt = run(policy, "kubadm", "true")
    assert misspelt.returncode == 2
    assert "did you mean `kubeadm`?" in misspelt.stderr
