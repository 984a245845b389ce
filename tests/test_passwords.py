"""A password is planted wherever one can be, and every output of every command is searched for it."""

import base64
import json
import os
import random
import re
import socket
import subprocess
from urllib.parse import quote

import pytest
import yaml

from outroute.cli.main import COMMANDS
from outroute.operator.core.admission import admit_pod
from outroute.targets import TARGETS
from tests.audit.clusters import BASICS, DROP_IN, FACTS, deployment, kubernetes, service_text, static_pod, unit
from tests.lab.control_plane import KUBECONFIG
from tests.operator.states import CREDENTIALS, State
from tests.support import EXAMPLES, OUTROUTE, policy_document

# Any one of these gives a password away, whatever is done to the characters between them.
PARTS = ("Zq8xKw", "Vy3nRt", "48213")
PLANTED = f'{PARTS[0]}@ %41#$"/é{PARTS[1]}'
SEPARATORS = [*" @#/?:;,&|'\"\\$%=<>()[]{}*`	é", "%41", "%%", "$(", "${", "://", " #", '" "', " a=", ", "]


def url_with(password):
    return f"http://alice:{password}@127.0.0.1:1"


SECRET_URLS = [url_with(quote(PLANTED, safe="")), url_with(PLANTED)]


def generated_password(seed):
    """Over a run of seeds, each separator comes first after the number, which could pass for a port."""
    chance = random.Random(seed)
    first, *others = [PARTS[2], *PARTS[:2]] if seed % 3 else PARTS
    separators = [SEPARATORS[seed % len(SEPARATORS)], chance.choice(SEPARATORS)]
    return first + "".join(map("".join, zip(separators, others, strict=True)))


def leaks(text):
    """Also inside base64, at any alignment."""
    encoded = [word[start:] for word in re.findall(r"[A-Za-z0-9+/]{12,}", text) for start in range(4)]
    decoded = [base64.b64decode(word[: len(word) // 4 * 4]).decode("latin-1") for word in encoded]
    return any(part in each for each in (text, *decoded) for part in PARTS)


def write_sources(work, url, password=PLANTED):
    env = {"HTTPS_PROXY": url, "http_proxy": url.removeprefix("http://"), "NO_PROXY": f"a b;{url}"}
    java = {"JAVA_TOOL_OPTIONS": f"-Dhttps.proxyHost={url} -Dhttps.proxyPassword={quote(password, safe='')}"}
    objects = [
        deployment(env, args=[f"--proxy={url}", f"--feed={url}/feed"]),
        deployment(java, name="java"),
        deployment({}, name="from-secret", envFrom=[{"secretRef": {"name": "proxy"}}]),
        kubernetes("Secret", "proxy", "shop", stringData=env),
        kubernetes("Proxy", "cluster", api="config.openshift.io/v1", spec={"httpsProxy": url}),
    ]
    work.write("cluster.yaml", *BASICS, *objects)
    request = f"1700000000.000 5 10.0.0.1 TCP_DENIED/403 9 GET {url}/ - HIER_NONE/- text/html\n"
    work.write("access.log", request.replace(url, "http://a.example") * 3 + request)
    work.write("clean.yaml", deployment({}))
    work.write("broken.yaml", f"kind: Pod\nproxy: [{url}\n: {url}")
    work.tree(
        unit("containerd")
        | unit("docker")
        | {
            DROP_IN: service_text(f'Environment="HTTPS_PROXY={url}"', f"Environment=HTTP_PROXY={url}"),
            "/etc/systemd/system/docker.service.d/proxy.conf": service_text("EnvironmentFile=/etc/default/docker"),
            "/etc/default/docker": f"HTTPS_PROXY={url}\nexport HTTP_PROXY={url}\n",
            "/etc/profile.d/proxy.sh": f"export http_proxy={url}\n",
            "/etc/environment": f"https_proxy={url}\n",
            "/etc/apt/apt.conf.d/90proxy": f'Acquire::http::Proxy "{url}";\n',
            "/etc/dnf/dnf.conf": f"[main]\nproxy={url}\nproxy_password={password}\n",
            "/etc/docker/daemon.json": yaml.safe_dump({"proxies": {"https-proxy": url}}, default_style='"'),
            "/etc/kubernetes/manifests/kube-apiserver.yaml": static_pod("kube-apiserver", env),
        }
    )


def write_policies(work, url, password=PLANTED):
    work.write("login", f"alice:{password}\n")
    work.write("bad-login", f"{password}\n{password}\n")
    scopes = [
        {"name": "nodes", "components": ["containerd", "docker", "apt", "dnf"]},
        {"name": "pods", "workloads": {"namespaces": ["shop"]}},
    ]
    spec = {"httpsProxy": "http://127.0.0.1:1", "noProxy": ["auto:cluster"], "cluster": FACTS, "scopes": scopes}
    work.write("policy.yaml", policy_document(**spec, credentials={"file": "login"}))
    work.write("bad-login.yaml", policy_document(**spec, credentials={"file": "bad-login"}))
    pasted = {"httpsProxy": url, "noProxy": [url], "credentials": {"password": password}, url: url}
    work.write("pasted.yaml", policy_document(**spec | pasted))


def command_lines(url):
    """None of these contacts anything but a closed port on loopback."""
    sources = ["-f", "cluster.yaml", "--root", "root"]
    for policy in ("policy.yaml", "pasted.yaml", "bad-login.yaml"):
        for form in ("text", "json"):
            yield ["plan", policy, *sources, "-o", form]
            yield ["probe", policy, *sources, "--dry-run", "-o", form]
            yield ["apply", policy, "--root", "root", "--dry-run", "--force", "-o", form]
        for target in TARGETS:
            for embeds in ([], ["--embed-credentials"]):
                yield ["render", policy, "--target", target, "--out", f"out/{target}", "--force", *embeds]
        yield ["inject", policy, "--secrets-out", "out/secrets.yaml", "--force"]
        yield ["audit", *sources, "--policy", policy]
        yield ["explain", "https://a.example", "--component", "containerd", "--policy", policy]
        yield ["exec", policy, "--component", "apt", "--root", "root", "--", "no-such-program"]
        yield ["relay", policy, "--scope", "no-such-scope"]
    for form in ("text", "json", "sarif", "html"):
        yield ["audit", *sources, "-o", form]
    for form in ("text", "json", "hosts", "squid"):
        yield ["probe", *sources, "--dry-run", "-o", form]
    for form in ("text", "json"):
        yield ["explain", url, "--env", f"https_proxy={url}", "--env", f"no_proxy={url}", "-o", form]
        yield ["explain", "https://a.example", "--env", f"HTTPS_PROXY={url}", "-o", form]
        yield ["explain", "https://a.example", "--component", "containerd", *sources, "-o", form]
    yield ["explain", "https://a.example", "--env", url]
    yield ["audit", "-f", "broken.yaml"]
    yield ["audit", *sources, "--diff"]
    yield ["audit", "--log", "access.log", "--log-component", "app", "-o", "json"]
    for given in ([], sources):
        yield ["why", f'Get "https://a.example": proxyconnect tcp: dial {url}: connection refused', *given]
    yield ["why", f"curl: (5) Unsupported proxy syntax in '{url}'", "--proxy", url, "-o", "json"]
    yield ["programs", "-f", "cluster.yaml"]
    yield ["programs", url]
    yield from ([url], ["audit", url], ["audit", f"--{url}"], ["plan", url], ["plan", "policy.yaml", url])
    for option in ("-o", "-f", "-n", "--root", "--ignore", "--cluster", "--policy"):
        yield ["audit", "-f", "clean.yaml", option, url]
    yield ["init", *sources]
    yield ["audit", *sources, "--fix"]
    yield ["apply", "policy.yaml", "--root", "root", "--force"]
    yield ["rollback", "--root", "root", "--dry-run"]
    yield ["rollback", "--root", "root", "-o", "json"]
    yield ["operator", "--webhook-url", url]
    yield from (["schema"], ["collect"], ["completion", "bash"])


def test_the_search_finds_a_password_in_each_form():
    forms = [*SECRET_URLS, *(base64.b64encode(f"{user}:{PLANTED}".encode()).decode() for user in ("a", "ab", "abc"))]
    assert all(map(leaks, forms))
    assert not leaks("http://alice:***@127.0.0.1:1")


@pytest.mark.parametrize("url", SECRET_URLS, ids=["escaped", "as typed"])
def test_no_command_shows_it(work, monkeypatch, url):
    monkeypatch.chdir(work.folder)
    monkeypatch.setenv("HTTPS_PROXY", url)
    write_sources(work, url)
    write_policies(work, url)
    lines = list(command_lines(url))
    assert {line[0] for line in lines} >= set(COMMANDS)

    results = [(line, work.run(*line, input=(work.folder / "clean.yaml").read_text())) for line in lines]

    shown = [(line, text) for line, result in results for text in result.output.splitlines() if leaks(text)]
    assert shown == []
    holders = [path for path in (work.folder / "out").rglob("*") if path.is_file() and leaks(path.read_text())]
    assert {path.relative_to(work.folder).parts[1] for path in holders} >= {"node", "cloud-init", "secrets.yaml"}
    assert [path for path in holders if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize("seed", range(EXAMPLES // 12))
def test_no_command_shows_a_generated_password(work, monkeypatch, seed):
    monkeypatch.chdir(work.folder)
    password = generated_password(seed)
    write_sources(work, url_with(password), password)
    write_policies(work, url_with(password), password)
    lines = (
        line for line in command_lines(url_with(password)) if not {"bad-login.yaml", "--embed-credentials"} & set(line)
    )
    pods = (work.folder / "clean.yaml").read_text()

    shown = [
        (line[:2], text) for line in lines for text in work.run(*line, input=pods).output.splitlines() if leaks(text)
    ]

    assert shown == [], password


@pytest.mark.parametrize("url", SECRET_URLS, ids=["escaped", "as typed"])
def test_a_collected_archive_lacks_it(work, url):
    write_sources(work, url)
    script = work.run("collect").stdout.encode()
    archive = subprocess.run(["sh", "-s", work.folder / "root"], input=script, capture_output=True, check=True).stdout
    assert b"127.0.0.1:1" in archive
    assert not leaks(archive.decode("latin-1"))


def test_a_relay_whose_upstream_is_down_shows_it_in_no_answer_and_no_log(work):
    write_policies(work, SECRET_URLS[0])
    command = [*OUTROUTE, "relay", "policy.yaml", "--scope", "nodes", "--listen", "127.0.0.1:0"]
    env = os.environ | {"HTTPS_PROXY": SECRET_URLS[0]}
    with subprocess.Popen(command, cwd=work.folder, env=env, stderr=subprocess.PIPE, text=True) as relay:
        try:
            port, answers = int(relay.stderr.readline().rpartition(":")[2]), ""
            for start in ("CONNECT a.example:443", f"GET {SECRET_URLS[0]}/", "GET /metrics"):
                with socket.create_connection(("127.0.0.1", port), 30) as client:
                    client.sendall(f"{start} HTTP/1.1\r\n\r\n".encode())
                    answers += client.makefile().read()
        finally:
            relay.terminate()
        log = relay.stderr.read()
    assert "Is Unreachable" in answers and "Is Unreachable" in log
    assert not leaks(answers + log)


@pytest.mark.parametrize("seed", range(EXAMPLES // 3))
def test_the_operator_shows_it_in_no_status_and_no_answer(seed):
    password = generated_password(seed).replace("\t", " ")  # A Secret with a control character is refused.
    url, state = url_with(password), State("shop")
    scope = {"name": "pods", "workloads": {"namespaces": ["shop"]}}
    state.secret("outroute-system/proxy-login", username="alice", password=password)
    state.put("Pod", "kube-system/kube-apiserver-a", spec=static_pod("kube-apiserver", {"HTTPS_PROXY": url})["spec"])
    pods = [
        deployment(env)["spec"]["template"] | {"kind": "Pod"} for env in ({}, {"HTTPS_PROXY": url, "NO_PROXY": url})
    ]
    said = []

    for spec in ({}, {"httpsProxy": url, "noProxy": [url]}):
        state.policy(scope, credentials=CREDENTIALS, **spec)
        status = state.settle()
        requests = ({"operation": "CREATE", "namespace": "shop", "object": pod} for pod in pods)
        answers = [admit_pod(request, state.policies, state.settings) for request in requests]
        said += [status, *(answer.review("uid") for answer in answers)]

    assert answers[0].patch and status["conditions"]
    assert not leaks(json.dumps(said)), password


@pytest.mark.lab
def test_a_live_audit_shows_none(control_plane):
    control_plane.start_api_server()
    objects = [kubernetes("Namespace", "shop")]
    for seed in range(len(SEPARATORS)):
        env = dict.fromkeys(("HTTPS_PROXY", "NO_PROXY"), url_with(generated_password(seed)))
        for pod in (
            deployment(env, name=f"a{seed}"),
            deployment({}, name=f"b{seed}", envFrom=[{"secretRef": {"name": f"proxy-{seed}"}}]),
        ):
            labels = {"app": pod["metadata"]["name"]}
            pod["spec"]["selector"], pod["spec"]["template"]["metadata"] = {"matchLabels": labels}, {"labels": labels}
            objects.append(pod)
        objects.append(kubernetes("Secret", f"proxy-{seed}", "shop", stringData=env))
    control_plane.apply(*objects)
    env = {"KUBECONFIG": KUBECONFIG}

    for line in (["init"], *(["audit", "-o", form] for form in ("text", "json", "sarif", "html"))):
        result = control_plane.node.run(*OUTROUTE, *line, "--live", env=env, check=False)
        assert "shop" in result.stdout
        assert [text for text in (result.stdout + result.stderr).splitlines() if leaks(text)] == []
