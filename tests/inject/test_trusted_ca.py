"""Real clients, with the variables and files that inject gives a pod, against servers signed by different CAs."""

import base64
import json
import subprocess
import sys

import certifi
import pytest

from outroute.formats.certificates import parse_certificates
from outroute.targets.pods import trust_stores
from tests.inject.streams import (
    container,
    env_of,
    first_env,
    injected,
    make_ca,
    objects_in,
    pod_policy,
    pod_spec,
    text_of,
    workload,
)
from tests.lab.node import ADDRESS
from tests.lab.programs import need
from tests.support import findings

CA = {"file": "ca.pem"}
PORTS = {"public": 8441, "corporate": 8442, "stranger": 8443}
JAVA = """
public class Fetch {
    public static void main(String[] urls) {
        for (String url : urls) {
            try {
                new java.net.URL(url).openStream().close();
                System.out.println(url);
            } catch (java.io.IOException refused) {
                System.err.println(refused);
            }
        }
    }
}
"""
PYTHON = """
import sys, {module}
for url in sys.argv[1:]:
    try:
        {call}
        print(url)
    except Exception as refused:
        print(refused, file=sys.stderr)
"""
# The session's own client, which is where botocore reads the environment.
BOTOCORE = (
    "botocore.session.Session().create_client('sqs', 'eu-west-1', endpoint_url=url, config=botocore.config.Config("
    "signature_version=botocore.UNSIGNED))._endpoint.http_session.send("
    "botocore.awsrequest.AWSRequest('GET', url).prepare())"
)
NODE = "for (const url of process.argv.slice(1)) fetch(url).then(() => console.log(url), e => console.error(e.cause))"


def python(module, call):
    return [sys.executable, "-c", PYTHON.format(module=module, call=call)]


def for_each_url(command):
    return ["sh", "-c", f'for url; do {command} >&2 && echo "$url"; done', "-"]


# Each command prints the URLs that it could fetch.
CLIENTS = {
    "go": lambda: for_each_url(f"{need('kubectl')} --server $url --token none get --raw /"),
    "curl": lambda: for_each_url(f"{need('curl')} -qfsS $url"),
    "curl-8": lambda: for_each_url(f"{need('curl', 'curl-8')} -qfsS $url"),
    "git": lambda: for_each_url(f"{need('git')} ls-remote $url/repository"),
    "python-urllib": lambda: python("urllib.request", "urllib.request.urlopen(url)"),
    "python-requests": lambda: python("requests", "requests.get(url)"),
    "python-httpx": lambda: python("httpx", "httpx.get(url)"),
    "python-botocore": lambda: python("botocore.session", BOTOCORE),
    "ruby": lambda: for_each_url(f"{need('ruby')} -rnet/http -e 'Net::HTTP.get(URI(ARGV[0]))' $url"),
    "node": lambda: [need("node", "node"), "-e", NODE],
    "java": lambda: [need("java"), "-XX:TieredStopAtLevel=1", "Fetch"],
}
# These read the machine's bundle, to which the lab can add its "public" CA. The others have roots built in.
USE_THE_SYSTEM = {"go", "curl", "git", "ruby"}
GET_A_BUNDLE = {"python-requests", "python-httpx", "python-botocore", "java"}


@pytest.fixture(scope="module")
def authorities(shared_node):
    """A server for each CA, with a certificate that the CA signed. Returns the CAs' files."""
    node, files = shared_node, {}
    for name, port in PORTS.items():
        files[name] = node.signed_certificate(name, f"IP:{ADDRESS}")
        node.serve("backend", ADDRESS, port, node.folder / f"{name}.crt")
    bundle = node.path("/etc/ssl/certs/ca-certificates.crt")
    bundle.write_text(bundle.read_text() + files["public"].read_text())
    (node.folder / "Fetch.java").write_text(JAVA)
    node.run(need("javac"), "Fetch.java")
    return files


@pytest.fixture
def public_roots(authorities, monkeypatch):
    """No real root signs for a lab, so the "public" CA joins Mozilla's."""
    roots = certifi.contents() + authorities["public"].read_text()
    monkeypatch.setattr(certifi, "contents", lambda: roots)
    trust_stores._content.cache_clear()
    yield
    trust_stores._content.cache_clear()


def start_pod(node, text):
    """Lay out the first container's ConfigMaps as the kubelet would, and return its variables."""
    pod, *config_maps = objects_in(text)
    spec, by_name = pod_spec(pod), {item["metadata"]["name"]: item for item in config_maps}
    volumes = {volume["name"]: by_name[volume["configMap"]["name"]] for volume in spec["volumes"]}
    node.run("rm", "-rf", "/etc/outroute")
    for mount in spec["containers"][0]["volumeMounts"]:
        folder, source = node.path(mount["mountPath"]), volumes[mount["name"]]
        folder.mkdir(parents=True)
        for key, content in source.get("data", {}).items():
            (folder / key).write_text(content)
        for key, content in source.get("binaryData", {}).items():
            (folder / key).write_bytes(base64.b64decode(content))
    return env_of(spec["containers"][0])


def trusted(node, client, env):
    urls = {f"https://{ADDRESS}:{port}": name for name, port in PORTS.items()}
    result = node.run(*CLIENTS[client](), *urls, env=env | {"AWS_EC2_METADATA_DISABLED": "true"}, check=False)
    assert result.stderr.lower().count("cert") >= len(urls) - len(result.stdout.split())
    return {urls[url] for url in result.stdout.split()}


@pytest.mark.lab
@pytest.mark.parametrize("client", CLIENTS)
def test_a_real_client_trusts_the_ca_and_keeps_the_public_roots(work, shared_node, authorities, public_roots, client):
    before = trusted(shared_node, client, {})
    assert before <= {"public"} and (before or client not in USE_THE_SYSTEM)
    # Java needs the proxy's properties, and so is never left to the default.
    for scope in ({"client": client.replace("git", "curl")}, {})[: 1 if client == "java" else 2]:
        policy = pod_policy(work, scope, noProxy=[ADDRESS], trustedCA={"file": str(authorities["corporate"])})
        result = work.run("inject", policy, input=text_of(workload()))
        after = trusted(shared_node, client, start_pod(shared_node, result.stdout))
        assert after - {"public"} == {"corporate"} and "ca-not-trusted" not in result.stderr
        assert "public" in after or not (before or client in GET_A_BUNDLE)


@pytest.mark.lab
@pytest.mark.parametrize(
    ("client", "variable"), [("python-requests", "REQUESTS_CA_BUNDLE"), ("python-httpx", "SSL_CERT_FILE")]
)
def test_control_the_ca_alone_loses_the_public_roots(shared_node, authorities, client, variable):
    assert trusted(shared_node, client, {variable: str(authorities["corporate"])}) == {"corporate"}


def test_keytool_finds_every_root_and_every_ca_in_the_java_store(work):
    work.write("ca.pem", make_ca(work, name="one").read_text() + make_ca(work, "/CN=Two", "two").read_text())
    output = injected(work, pod_policy(work, {"client": "java"}, trustedCA=CA), text_of(workload())).stdout
    store = work.write("cacerts", base64.b64decode(objects_in(output)[-1]["binaryData"]["cacerts"]))
    command = [need("keytool"), "-list", "-rfc", "-keystore", store, "-storepass", "changeit"]
    listed = parse_certificates(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    assert set(listed) == set(parse_certificates(certifi.contents() + (work.folder / "ca.pem").read_text()))


def test_only_the_containers_that_read_a_store_mount_it_and_kubectl_can_apply_it(work):
    make_ca(work)
    commands = {"dotnet": ["dotnet", "app.dll"], "python": ["python3", "app.py"], "java": ["java", "-jar", "app.jar"]}
    text = text_of(workload(containers=[container(name, command=words) for name, words in commands.items()]))
    output = injected(work, pod_policy(work, trustedCA=CA), text).stdout
    pod, *config_maps = objects_in(output)
    assert [len(each["volumeMounts"]) for each in pod_spec(pod)["containers"]] == [1, 2, 3]
    assert len(config_maps) == 3 and all(len(json.dumps(item)) < 240 * 1024 for item in config_maps)
    without_ca = injected(work, pod_policy(work), output).stdout
    assert objects_in(without_ca) == objects_in(injected(work, pod_policy(work), text).stdout)


def test_java_keeps_its_options_and_gets_them_back(work):
    make_ca(work)
    text = text_of(workload(containers=[container(env={"JAVA_TOOL_OPTIONS": "-Xmx1g"})]))
    output = injected(work, pod_policy(work, trustedCA=CA), text).stdout
    options = first_env(output)["JAVA_TOOL_OPTIONS"].split()
    assert (options[0], options[-1]) == ("-Xmx1g", "-Djavax.net.ssl.trustStore=/etc/outroute/java/cacerts")
    assert objects_in(injected(work, work.policy("containerd"), output).stdout) == objects_in(text)


@pytest.mark.parametrize(
    "own",
    [
        {"env": {"JAVA_TOOL_OPTIONS": "-Djavax.net.ssl.trustStore=/own.jks"}},
        {"env": {"JAVA_OPTS": "-Djavax.net.ssl.trustStoreType=BCFKS"}},
        {"args": ["-Djavax.net.ssl.trustStore=/own.jks"]},
    ],
)
def test_javas_own_trust_store_stays_and_is_reported(work, own):
    make_ca(work)
    policy = pod_policy(work, {"client": "java"}, trustedCA=CA)
    result = injected(work, policy, text_of(workload(containers=[container(**own)])))
    assert "outroute-ca-java" not in result.stdout and "keytool" in result.stderr
    assert "proxyHost" in first_env(result.stdout)["JAVA_TOOL_OPTIONS"]


@pytest.mark.parametrize(
    "command", [[], ["/manager"], ["node", "a.js"], ["python3", "a.py"], ["java", "-jar", "a.jar"]]
)
def test_the_audit_finds_nothing_missing_in_what_inject_wrote(work, command):
    make_ca(work)
    policy = pod_policy(work, trustedCA=CA)
    app = container(command=command, env={"API_URL": "https://api.vendor.example"})
    output = work.run("inject", policy, input=text_of(workload(containers=[app]))).stdout
    assert (
        findings(work.json("audit", "--policy", policy, "-f", work.write("out.yaml", output)), "error", "warning") == []
    )
