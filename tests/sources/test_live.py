"""--live against a real API server, whose audit log shows what was asked of it."""

import json

import pytest
import yaml

from tests.lab.control_plane import KUBECONFIG
from tests.lab.node import ADDRESS
from tests.support import OUTROUTE, PROXY, routes

pytestmark = pytest.mark.lab

API = "10.96.0.1:443"
PASSWORD = "planted-Passw0rd"


def thing(kind, name, namespace="shop", api_version="v1", **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}, **fields}


def deployment(name, namespace="shop", **container):
    labels = {"app": name}
    metadata = {"labels": labels, "annotations": {"outroute.dev/client": "go"}}
    template = {"metadata": metadata, "spec": {"containers": [{"name": "app", "image": "app", **container}]}}
    return thing(
        "Deployment", name, namespace, "apps/v1", spec={"selector": {"matchLabels": labels}, "template": template}
    )


def from_secret(variable, secret):
    return {"name": variable, "valueFrom": {"secretKeyRef": {"name": secret, "key": "value"}}}


class Lab:
    def __init__(self, control_plane):
        self.control_plane, self.node = control_plane, control_plane.node
        self.config = yaml.safe_load(self.node.path(KUBECONFIG).read_text())
        self._log = self.node.folder / "audit.log"
        policy = self.node.folder / "audit-policy.yaml"
        rules = [{"level": "None", "users": ["system:apiserver"]}, {"level": "Metadata"}]
        policy.write_text(yaml.safe_dump({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules}))
        control_plane.start_api_server(f"--audit-policy-file={policy}", f"--audit-log-path={self._log}")

    def add_context(self, name, user=None, namespace="default", **cluster):
        self.config["clusters"].append({"name": name, "cluster": self.config["clusters"][0]["cluster"] | cluster})
        self.config["users"].append({"name": name, "user": user or self.config["users"][0]["user"]})
        context = {"cluster": name, "user": name, "namespace": namespace}
        self.config["contexts"].append({"name": name, "context": context})

    def token(self, account):
        return self.control_plane.kubectl("create", "token", "-n", "shop", account).stdout.strip()

    def run(self, *arguments, prefix=(), env=None):
        path = self.node.folder / "kubeconfig"
        path.write_text(yaml.safe_dump(self.config))
        self._seen = self._log.stat().st_size
        env = {"KUBECONFIG": str(path), **(env or {})}
        return self.node.run(*prefix, *OUTROUTE, *arguments, env=env, check=False)

    def audit(self, *arguments):
        result = self.run("audit", "-o", "json", *arguments)
        assert result.returncode in (0, 1) and not result.stderr, result.stderr
        assert PASSWORD not in result.stdout
        return json.loads(result.stdout)

    def requests(self):
        events = map(json.loads, self._log.read_bytes()[self._seen :].splitlines())
        return [event for event in events if event["stage"] == "RequestReceived"]


@pytest.fixture(scope="module")
def lab(control_plane):
    lab = Lab(control_plane)
    rule = {"apiGroups": ["", "apps"], "resources": ["pods", "deployments"], "verbs": ["list"]}
    rbac = "rbac.authorization.k8s.io/v1"
    credentials = [from_secret("LOGIN", "egress-login"), from_secret("DATABASE_PASSWORD", "database")]
    control_plane.apply(
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}},
        thing("ServiceAccount", "viewer"),
        thing("Role", "viewer", api_version=rbac, rules=[rule]),
        thing(
            *("RoleBinding", "viewer", "shop", rbac),
            roleRef={"kind": "Role", "name": "viewer"},
            subjects=[{"kind": "ServiceAccount", "name": "viewer", "namespace": "shop"}],
        ),
        thing("Secret", "egress", stringData={"value": f"http://alice:{PASSWORD}@proxy.corp.example:3128"}),
        *(thing("Secret", name, stringData={"value": PASSWORD}) for name in ("database", "egress-login", "keys")),
        deployment("plain", env=[{"name": "HTTPS_PROXY", "value": PROXY}]),
        deployment("secretive", env=[from_secret("HTTPS_PROXY", "egress")]),
        deployment(
            "joined", env=[*credentials, {"name": "HTTPS_PROXY", "value": "http://a:$(LOGIN)@proxy.corp.example"}]
        ),
        deployment("opaque", envFrom=[{"secretRef": {"name": "keys"}}]),
        deployment("elsewhere", "default", env=[{"name": "HTTPS_PROXY", "value": PROXY}]),
    )
    return lab


def test_it_only_reads_and_asks_for_no_secret_beyond_the_settings(lab):
    report = lab.audit("--live")
    for name in ("shop/plain", "shop/secretive", "shop/joined", "default/elsewhere"):
        assert routes(report, name)[API] == "proxy"
    assert any("Deployment shop/plain" in (finding["location"] or "") for finding in report["findings"])
    assert any("shop/keys" in sentence for sentence in report["unseen"])

    requests = lab.requests()
    assert {request["verb"] for request in requests} == {"get", "list"}
    assert all("limit=" in request["requestURI"] for request in requests if request["verb"] == "list")
    secrets = {r["objectRef"].get("name") for r in requests if r.get("objectRef", {}).get("resource") == "secrets"}
    assert secrets == {"egress", "egress-login"}


def test_a_long_list_is_read_in_pages_with_progress_on_a_terminal(lab):
    small_pages = "import outroute.sources.kubectl as k, outroute.cli.main as m; k.PAGE_SIZE = 4; m.main()"
    on_terminal = "import pty, sys; pty.spawn([sys.argv[2], '-c', sys.argv[1], *sys.argv[5:]])"
    result = lab.run("audit", "--live", "-o", "json", prefix=(OUTROUTE[0], "-c", on_terminal, small_pages))
    assert "Reading deployments: 4 " in result.stdout and "Reading deployments: 5 " in result.stdout
    report = json.loads(result.stdout[result.stdout.index("{") :])
    assert routes(report, "shop/secretive") and routes(report, "default/elsewhere")


def test_a_restricted_account_sees_its_namespace_and_is_told_the_rest(lab):
    """Its token comes from an exec plugin."""
    status = {"token": lab.token("viewer")}
    api_version = "client.authentication.k8s.io/v1"
    answer = json.dumps({"apiVersion": api_version, "kind": "ExecCredential", "status": status})
    plugin = {"apiVersion": api_version, "command": "echo", "args": [answer], "interactiveMode": "Never"}
    lab.add_context("viewer", {"exec": plugin}, "shop")

    report = lab.audit("--context", "viewer")
    assert {request["user"]["username"] for request in lab.requests()} == {"system:serviceaccount:shop:viewer"}
    assert routes(report, "shop/plain") and not routes(report, "default/elsewhere")
    assert set(routes(report, "shop/secretive").values()) == {"unknown"}
    unseen = "\n".join(report["unseen"])
    assert "deployments, pods: seen in namespace shop only" in unseen
    assert "nodes, services" in unseen and "may not list them" in unseen
    assert "Secret shop/egress, shop/egress-login: this account may not read it" in unseen


def definition(kind, plural, version):
    group = "source.toolkit.fluxcd.io"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": version, "served": True, "storage": True, "schema": schema}]
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": versions}
    return thing("CustomResourceDefinition", f"{plural}.{group}", None, "apiextensions.k8s.io/v1", spec=spec)


def test_a_kind_that_its_groups_preferred_version_lacks_is_listed_too(lab):
    flux = "source.toolkit.fluxcd.io"
    lab.control_plane.apply(
        definition("GitRepository", "gitrepositories", "v1"), definition("OCIRepository", "ocirepositories", "v1beta2")
    )
    lab.control_plane.wait_for_crds()
    proxied = [{"name": "HTTPS_PROXY", "value": PROXY}]
    lab.control_plane.apply(
        thing("GitRepository", "code", api_version=f"{flux}/v1", spec={"url": "https://10.30.0.5/code.git"}),
        thing("OCIRepository", "charts", api_version=f"{flux}/v1beta2", spec={"url": "oci://10.30.0.6/charts"}),
        deployment("flux", image="ghcr.io/fluxcd/source-controller:v1.3.0", env=proxied),
    )

    report = lab.audit("--live")

    assert routes(report, "shop/flux") == dict.fromkeys((API, "10.30.0.5:443", "10.30.0.6:443"), "proxy")
    assert not [request for request in lab.requests() if "velero" in request["requestURI"]]
    assert not [sentence for sentence in report["unseen"] if "repositories" in sentence]


_TUNNEL = """
import socket, socketserver, threading
class Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        target = self.rfile.readline().split()[1].decode()
        while self.rfile.readline().strip(): pass
        print(target, flush=True)
        if not target.startswith("kubernetes:"):
            return self.wfile.write(b"HTTP/1.1 403 Forbidden\\r\\n\\r\\n")
        server = socket.create_connection(("%s", 6443))
        self.wfile.write(b"HTTP/1.1 200 OK\\r\\n\\r\\n")
        def pump(source, sink):
            while data := source.recv(65536): sink.sendall(data)
        threading.Thread(target=pump, args=(server, self.connection)).start()
        pump(self.connection, server)
        server.shutdown(socket.SHUT_RDWR)
socketserver.ThreadingTCPServer(("127.0.0.1", 3128), Tunnel).serve_forever()
"""


def test_the_kubeconfigs_proxy_is_used_and_its_refusal_explained(lab):
    proxy = lab.node.start("tunnel", OUTROUTE[0], "-c", _TUNNEL % ADDRESS)
    proxy.wait_for(lambda: lab.node.is_listening(3128))
    through = {"proxy-url": f"http://alice:{PASSWORD}@127.0.0.1:3128"}
    # Only the proxy knows this name.
    lab.add_context("tunnelled", server="https://kubernetes:6443", **through)
    lab.add_context("refused", **through)

    assert routes(lab.audit("--context", "tunnelled"), "shop/plain")[API] == "proxy"
    result = lab.run("audit", "--context", "refused")
    assert result.returncode == 2 and "came from a proxy" in result.stderr and PASSWORD not in result.stderr


def test_a_silent_server_times_out(lab):
    listen = "import socket, time; server = socket.create_server(('127.0.0.1', 7443)); time.sleep(600)"
    lab.node.start("silent", OUTROUTE[0], "-c", listen).wait_for(lambda: lab.node.is_listening(7443))
    lab.add_context("silent", server="https://127.0.0.1:7443")
    result = lab.run("audit", "--context", "silent", "--request-timeout", "2")
    assert (result.returncode, result.stdout) == (2, "")
    assert "gave no answer in 2 s" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["--context", "nowhere"], {}, "has no context `nowhere`; pass --context with one of"),
        (["--live"], {"KUBECONFIG": "/nonexistent"}, "has no current context; set KUBECONFIG"),
        (["--context", "expired"], {}, "You must be logged in"),
    ],
)
def test_no_way_in_is_bad_input(lab, arguments, env, cause):
    if "expired" in arguments:
        lab.add_context("expired", {"token": "old"})
    result = lab.run("audit", *arguments, env=env)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


def test_without_kubectl(work, monkeypatch):
    monkeypatch.setenv("PATH", str(work.folder))
    result = work.run("audit", "--live")
    assert result.exit_code == 2 and "needs kubectl" in result.stderr


def test_it_reads_the_objects_that_tell_an_add_on_what_to_call(lab):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {"group": "velero.io", "scope": "Namespaced"}
    spec["names"] = {"kind": "BackupStorageLocation", "plural": "backupstoragelocations"}
    spec["versions"] = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    name = "backupstoragelocations.velero.io"
    lab.control_plane.apply(thing("CustomResourceDefinition", name, None, "apiextensions.k8s.io/v1", spec=spec))
    lab.control_plane.wait_for_crds()
    config = {"config": {"s3Url": "https://10.30.0.9:9000"}}
    lab.control_plane.apply(
        thing("BackupStorageLocation", "default", api_version="velero.io/v1", spec=config),
        deployment("velero", image="velero/velero:v1.13.2", env=[{"name": "HTTPS_PROXY", "value": PROXY}]),
    )
    assert routes(lab.audit("--live"), "shop/velero")["10.30.0.9:9000"] == "proxy"


def test_a_warning_event_confirms_a_finding(lab):
    event = thing("Event", "refused", type="Warning", source={"component": "plain"}, count=4)
    event |= {"involvedObject": {"namespace": "shop"}, "message": f'Get "https://{API}/api?timeout=32s": Forbidden'}
    lab.control_plane.apply(event)
    first = lab.audit("--live")["findings"][0]
    assert first["component"] == "shop/plain" and "Event shop/refused" in first["evidence"][0]
    assert not any(request["requestURI"].partition("?")[0].endswith("/log") for request in lab.requests())


def test_diff_prints_commands_that_work_and_fix_changes_nothing(lab):
    def broken(name, **metadata):
        env = [{"name": "HTTPS_PROXY", "value": PROXY}, {"name": "NO_PROXY", "value": "localhost;10.96.0.1"}]
        made = deployment(name, env=env)
        return made | {"metadata": made["metadata"] | metadata}

    flux = {"helm.toolkit.fluxcd.io/name": "shop", "helm.toolkit.fluxcd.io/namespace": "flux"}
    lab.control_plane.apply(broken("by-hand"), broken("by-flux", labels=flux))

    assert "never changes a live cluster" in lab.run("audit", "--live", "--fix").stdout
    assert {event["verb"] for event in lab.requests()} <= {"get", "list"}
    script = lab.run("audit", "--live", "--diff").stdout

    assert "HelmRelease flux/shop" in script and "patch deployment.apps by-flux" not in script
    assert PASSWORD not in script
    lab.node.run("sh", "-ec", script, env={"KUBECONFIG": str(lab.node.folder / "kubeconfig")})
    left = {finding["component"] for finding in lab.audit("--live")["findings"] if finding["rule"] == "list-syntax"}
    assert left == {"shop/by-flux"}
