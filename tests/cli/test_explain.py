import json
import subprocess
import sys

import pytest

import outroute
from outroute.routing.clients import MEASURED
from tests.support import FACTS, PROXY

CREDENTIALS_PROXY = "http://alice:hunter2@proxy.corp.example:3128"


def env_options(env):
    return [word for name, value in env.items() for word in ("--env", f"{name}={value}")]


def test_it_shows_every_client_under_the_current_environment(work, monkeypatch):
    for name, value in {"https_proxy": PROXY, "HTTPS_PROXY": PROXY, "no_proxy": "10.96.0.0/12", "NO_PROXY": ""}.items():
        monkeypatch.setenv(name, value)
    report = work.json("explain", "https://10.96.0.1")
    assert list(report["clients"]) == [client.id for client in MEASURED]
    go = report["clients"]["go"]
    assert (go["route"], go["variable"], go["entry"]) == ("direct", "no_proxy", "10.96.0.0/12")
    assert report["clients"]["wget"]["proxy"] == PROXY
    assert not report["agree"]
    assert work.json("explain", "https://10.96.0.1", "--env", "A=b")["agree"]


@pytest.mark.parametrize(
    ("url", "env", "route"),
    [
        (
            "https://10.96.0.1",
            {"HTTPS_PROXY": CREDENTIALS_PROXY, "NO_PROXY": "localhost, 10.96.0.0/12,fd00::/8"},
            "direct",
        ),
        ("https://a.corp.example.", {"https_proxy": "proxy:3128", "no_proxy": '"*.corp.example;x.test"'}, "direct"),
        ("https://a.example:8443", {"all_proxy": PROXY, "No_Proxy": "a.example:8443"}, "direct"),
        ("http://localhost:8080", {"http_proxy": PROXY + "\n"}, "direct"),
        ("https://203.0.113.1", {"https_proxy": PROXY, "no_proxy": "::1,.1,$(touch x)"}, "proxy"),
        ("https://a.example", {"JAVA_TOOL_OPTIONS": "-Xmx1g -Dhttps.proxyHost=proxy -Dhttps.proxyPort=8080"}, "proxy"),
    ],
)
def test_the_suggested_lines_make_the_clients_agree_in_a_real_shell(work, url, env, route):
    text = work.run("explain", url, *env_options(env)).stdout
    assert "They disagree" in text
    assert "hunter2" not in text + work.run("explain", url, *env_options(env), "-o", "json").stdout
    lines = [line for line in text.splitlines() if line.startswith(("  export ", "  unset "))]
    script = "\n".join([*lines, f"exec {sys.executable} -c 'import json, os; print(json.dumps(dict(os.environ)))'"])
    mended = json.loads(subprocess.check_output(["/bin/sh", "-c", script], env=env, cwd=work.folder))
    assert {outroute.route(url, mended, client.id).route for client in MEASURED} == {route}
    assert ("-Xmx1g" in mended["JAVA_TOOL_OPTIONS"]) == ("JAVA_TOOL_OPTIONS" in env)
    assert ("hunter2" in mended["https_proxy"]) == (CREDENTIALS_PROXY in env.values())


def test_it_names_the_clients_that_no_list_brings_round(work):
    report = work.json("explain", "https://[fd00::1]", "--env", f"https_proxy={PROXY}", "--env", "no_proxy=fd00::/8")
    assert list(report["suggestion"]["dissenters"]) == ["ruby", "python-urllib", "python-botocore"]
    assert report["suggestion"]["dropped"] == ["fd00::/8"]


def test_one_client_gets_one_row(work):
    result = work.run("explain", "a.example", "--client", "curl", "--env", f"https_proxy={CREDENTIALS_PROXY}")
    assert result.stdout.splitlines()[-1].split()[:2] == ["curl-8", "proxy"]
    assert "alice:***@" in result.stdout


def test_a_component_is_explained_from_the_policy(work):
    policy = work.policy("containerd", noProxy=["auto:cluster"], cluster=FACTS)
    result = work.run("explain", "https://10.96.7.7", "--component", "containerd", "--policy", policy)
    assert result.exit_code == 0
    assert "direct" in result.stdout and "10.96.0.0/12" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        (["ftp://a.example"], "must start with"),
        (["a.example", "--client", "crul"], "`curl`"),
        (["a.example", "--env", CREDENTIALS_PROXY], "NAME=value"),
        (["a.example", "--resolves-to", "b.example"], "IP address"),
        (["a.example", "--root", "."], "--component"),
        (["a.example", "--component", "etcd", "--client", "go"], "leave out"),
    ],
)
def test_bad_usage_names_the_fix(work, arguments, fix):
    result = work.run("explain", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert fix in result.stderr and "hunter2" not in result.stderr


def test_it_loads_nothing_heavy():
    argv = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "outroute",
        "explain",
        "a.example",
        "--env",
        f"https_proxy={PROXY}",
    ]
    result = subprocess.run(argv, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "outroute.routing.clients.go" in loaded
    assert not loaded & {"pydantic", "lightkube", "yaml", "rich", "httpx", "outroute.cluster"}
