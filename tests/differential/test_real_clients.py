"""The models against the real clients. OUTROUTE_CASES=2000 makes a long run, and OUTROUTE_SEED picks other cases."""

import json
import os
import subprocess
import sys
from ipaddress import ip_address
from pathlib import Path

import pytest

import outroute
from outroute.redaction import Password
from outroute.routing.clients import DEFAULT, MEASURED, client_named
from outroute.routing.clients.node import OPT_IN
from outroute.routing.destination import Destination
from outroute.routing.entries import parse_entry
from outroute.routing.proxies import Credentials, Proxies, Proxy
from outroute.routing.spelling import spell
from tests.differential.cases import PORTS, PROXY_NAME, PROXY_V4, PROXY_V6, make_cases
from tests.lab.programs import PATH, need, need_namespaces
from tests.support import PASSWORD

pytestmark = pytest.mark.lab

HERE = Path(__file__).parent
SEED = os.environ.get("OUTROUTE_SEED", "1")
CASES = int(os.environ.get("OUTROUTE_CASES", "40"))
SLOW_TO_START = ("java", "node", "node-http", "ruby", "apt", "dotnet", "grpc-core")  # They get a quarter of the cases.
OF_ADD_ONS = ("grpc-go", "grpc-core", "reqwest", "dotnet")
_CURL = ["-qksS", "--globoff", "URL"]
_NODE_HTTP = "const url = process.argv[1]; require(url.split(':')[0]).get(url)"
_GRPC_CORE = "import grpc, sys; grpc.insecure_channel(sys.argv[1]).unary_unary('/a/b')(b'', timeout=5)"
_JAVA = "/usr/lib/jvm/java-17-openjdk-*/bin"


def go_command(folder):
    env = {"PATH": PATH, "HOME": str(folder), "CGO_ENABLED": "0", "GOTOOLCHAIN": "local", "GOPROXY": "off"}
    env["GOCACHE"] = str(Path(need("go", "go")).parent.parent / "build-cache")
    subprocess.run([need("go", "go"), "build", "-o", folder / "get", HERE / "programs/get.go"], env=env, check=True)
    return [str(folder / "get"), "URL"]


def java_command(folder):
    javac = Path(need(str(next(Path("/").glob(f"{_JAVA[1:]}/javac"), "javac-17"))))
    subprocess.run([javac, "-d", folder, HERE / "programs/Get.java"], check=True)
    return [
        str(javac.with_name("java")),
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-cp",
        str(folder),
        "Get",
        "URL",
    ]


def apt_command(folder):
    (folder / "apt.conf").write_text('Dir::Etc::parts "/dev/null"; APT::Sandbox::User root; Acquire::Retries 0;')
    helper = ["env", f"APT_CONFIG={folder / 'apt.conf'}", need("/usr/lib/apt/apt-helper")]
    return [need("env"), *helper[1:], "download-file", "URL", str(folder / "download")]


def uv_command(folder):
    """uv downloads with reqwest."""
    (folder / "requirements.in").write_text("anything\n")
    options = ["--no-config", "--no-cache", "--python", sys.executable, str(folder / "requirements.in")]
    return [need("uv", "add-on-clients"), "pip", "compile", *options, "--index-url", "URL"]


def dotnet_command(folder):
    (folder / "get.ps1").write_text("[Net.Http.HttpClient]::new().GetAsync($args[0]).Wait()")
    quiet = ["POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"]
    shell = [need("pwsh", "add-on-clients"), "-NoProfile", "-File", str(folder / "get.ps1")]
    return [need("env"), f"HOME={folder}", f"PATH={PATH}", *quiet, *shell, "URL"]


COMMANDS = {
    "go": go_command,
    "curl-7.85": lambda _: [need("curl", "curl-7.85"), *_CURL],
    "curl-7.88": lambda _: [need("/usr/bin/curl"), *_CURL],
    "curl-8": lambda _: [need("curl", "curl-8"), *_CURL],
    "wget": lambda _: [need("wget"), "--no-config", "--no-hsts", "--tries=1", "-O/dev/null", "URL"],
    "apt": apt_command,
    "node": lambda _: [need("node", "node"), "-e", "fetch(process.argv[1])", "URL"],
    "node-http": lambda _: [need("node", "node"), "-e", _NODE_HTTP, "URL"],
    "java": java_command,
    "ruby": lambda _: [need("ruby"), "--disable-gems", "-rnet/http", "-e", "Net::HTTP.get(URI(ARGV[0]))", "URL"],
    "grpc-go": lambda _: [need("grpcurl", "add-on-clients"), "-plaintext", "SERVER", "list"],
    "grpc-core": lambda _: [sys.executable, "-c", _GRPC_CORE, "SERVER"],
    "reqwest": uv_command,
    "dotnet": dotnet_command,
}


def observed_routes(client, cases, folder):
    need_namespaces()
    hosts = {case["host"].rstrip("."): case["resolves_to"] for case in cases if case["resolves_to"]}
    command = COMMANDS[client](folder) if client in COMMANDS else None
    job = {
        "client": client,
        "command": command,
        "cases": cases,
        "hosts": hosts | {PROXY_NAME: PROXY_V4},
        "ports": PORTS,
    }
    (folder / "job.json").write_text(json.dumps(job))
    argv = [need("unshare"), "-rnm", sys.executable, HERE / "observe.py", folder / "job.json"]
    result = subprocess.run(argv, env={"PATH": PATH}, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    observed = zip(cases, json.loads(result.stdout), strict=True)
    return [(route_of(case, seen["reached"]), seen["output"]) for case, seen in observed]


def route_of(case, reached):
    """A connection to neither the proxy nor the URL's host is as much an error as none."""
    origin = {case["resolves_to"] or str(ip_address(case["host"]))}
    # curl answers for localhost by itself.
    origin |= {"::1"} if case["host"] == "localhost" else set()
    return "proxy" if reached in (PROXY_V4, PROXY_V6) else "direct" if reached in origin else "error"


def with_a_valid_proxy(env):
    """The add-ons' clients are modelled on variables and lists, and not on how each reads a malformed URL."""
    is_proxy = {name for name in env if name.lower() in ("http_proxy", "https_proxy", "all_proxy") and env[name]}
    return env | dict.fromkeys(is_proxy, f"http://{PROXY_V4}:3128")


def spelled_cases(client_id):
    """A cluster's usual list, as outroute writes it. These are also the control: a broken rig would see one route."""
    client = client_named(client_id)
    proxy = Proxy.parse(f"{PROXY_NAME}:3128")
    entries = list(map(parse_entry, ("localhost", "10.96.0.0/12", "10.20.0.0/24", ".svc", "corp.invalid", "fd00::/8")))
    for speller in (client.without_file or client, *([DEFAULT] if client in DEFAULT.members else [])):
        words = spell(entries, speller, [Destination("https", "10.96.0.1")]).words
        env = (
            speller.variables(Proxies(proxy, proxy), words, Credentials("alice", Password(PASSWORD.removesuffix("é"))))
            | OPT_IN
        )
        for host, route in {"10.96.0.1": "direct", "a.corp.invalid": "direct", "203.0.113.1": "proxy"}.items():
            address = "203.0.113.7" if host.endswith("invalid") else None
            yield {"url": f"https://{host}/", "host": host, "resolves_to": address, "env": env, "route": route}


@pytest.mark.parametrize("client", [*(client.id for client in MEASURED), *OF_ADD_ONS])
def test_the_model_predicts_the_real_client(client, tmp_path):
    cases = list(make_cases(f"{SEED} {client}", CASES // 4 if client in SLOW_TO_START else CASES))
    if client in OF_ADD_ONS:
        cases = [case | {"env": with_a_valid_proxy(case["env"])} for case in cases]
    meant = list(spelled_cases(client))
    cases += meant
    observed = observed_routes(client, cases, tmp_path)
    misses = []
    for case, (route, output) in zip(cases, observed, strict=True):
        predicted = outroute.route(case["url"], case["env"], client, case["resolves_to"])
        if predicted.route != route:
            misses.append(f"{case['url']} went {route}, not {predicted}\n  {case['env']}\n  {output!r}")
    assert not misses, f"{len(misses)} of {len(cases)}:\n" + "\n".join(misses)
    assert [route for route, _ in observed[-len(meant) :]] == [case["route"] for case in meant]
