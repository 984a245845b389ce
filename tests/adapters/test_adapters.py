"""The adapters against an origin and a proxy on loopback."""

import asyncio
import os
import re
import select
import socket
import ssl
import subprocess
import sys
import threading
import urllib.request
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, urlsplit

import pytest
import requests

from outroute.adapters import load_scope
from tests.lab.programs import need
from tests.support import FACTS, PASSWORD, REPOSITORY

BASIC = "Basic " + b64encode(f"alice:{PASSWORD}".encode()).decode()
DIRECT_HOST, PROXIED_HOST = "127.0.1.5", "127.0.2.5"


class Recorder(BaseHTTPRequestHandler):
    """Answers as an origin or as a proxy, and redirects to its `to` parameter."""

    def note(self):
        host = self.path if self.command == "CONNECT" else self.headers["Host"]
        self.server.seen.append((self.server.role, host.partition(":")[0], self.headers["Proxy-Authorization"]))

    def do_GET(self):
        self.note()
        target = parse_qs(urlsplit(self.path).query).get("to")
        self.send_response(302 if target else 200)
        for name, value in [("Content-Length", "0"), *([("Location", target[0])] if target else [])]:
            self.send_header(name, value)
        self.end_headers()

    def do_CONNECT(self):
        self.note()
        with socket.create_connection((PROXIED_HOST, int(self.path.partition(":")[2]))) as far:
            self.send_response(200)
            self.end_headers()
            ends = {far: self.connection, self.connection: far}
            while data := (source := select.select(list(ends), [], [])[0][0]).recv(65536):
                ends[source].sendall(data)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("tls") / "ca.pem"
    argv = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=corp"]
    argv += ["-addext", f"subjectAltName=IP:{PROXIED_HOST},IP:127.0.0.1", "-out", path, "-keyout", f"{path}.key"]
    subprocess.run([need("openssl"), *argv], check=True, capture_output=True)
    return path


@pytest.fixture
def serve(certificate):
    servers, seen = [], []

    def start(role, host, tls=False):
        server = ThreadingHTTPServer((host, 0), Recorder)
        server.role, server.seen = role, seen
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, f"{certificate}.key")
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return f"http{'s' * tls}://{host}:{server.server_port}"

    start.seen = seen
    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def get_with_requests(scope, url):
    with scope.requests_session() as session:
        session.get(url).raise_for_status()


def get_with_httpx(scope, url):
    with scope.httpx_client(follow_redirects=True) as client:
        client.get(url).raise_for_status()


def get_with_async_httpx(scope, url):
    async def get():
        async with scope.httpx_async_client(follow_redirects=True) as client:
            (await client.get(url)).raise_for_status()

    asyncio.run(get())


def get_with_urllib(scope, url):
    scope.urllib_opener().open(url).close()


each_adapter = pytest.mark.parametrize(
    "get", [get_with_requests, get_with_httpx, get_with_async_httpx, get_with_urllib]
)


def scope_of(work, proxy, scope=(), **spec):
    scopes = [{"name": "main", "components": ["bootstrap"], **dict(scope)}]
    return load_scope(
        work.policy(httpProxy=proxy, httpsProxy=proxy, credentials={"file": "proxy-login"}, scopes=scopes, **spec)
    )


def redirects(*urls):
    return urls[0] + (f"/?to={quote(redirects(*urls[1:]), safe='')}" if urls[1:] else "/")


@each_adapter
@pytest.mark.parametrize(
    "rule", [{"noProxy": ["127.0.1.0/24"]}, {"noProxy": ["127.0.0.0/8"], "only": ["127.0.2.0/24"]}]
)
def test_each_hop_of_a_redirect_is_routed_and_only_the_proxy_sees_the_credentials(work, serve, get, rule):
    direct, proxied = serve("origin", DIRECT_HOST), serve("origin", PROXIED_HOST)
    get(scope_of(work, serve("proxy", "127.0.0.1"), rule), redirects(proxied, direct, proxied, direct))
    assert serve.seen == [("proxy", PROXIED_HOST, BASIC), ("origin", DIRECT_HOST, None)] * 2


@each_adapter
def test_the_environment_is_neither_read_nor_changed(work, serve, get, monkeypatch):
    direct, proxied = serve("origin", DIRECT_HOST), serve("origin", PROXIED_HOST)
    monkeypatch.setenv("http_proxy", serve("ambient proxy", "127.0.0.1"))
    monkeypatch.setenv("no_proxy", PROXIED_HOST)
    before = dict(os.environ)
    get(scope_of(work, serve("proxy", "127.0.0.1"), noProxy=["127.0.1.0/24"]), redirects(direct, proxied))
    # The control: other clients in the process still follow the variables.
    urllib.request.build_opener().open(redirects(direct, proxied)).close()
    assert [role for role, _, _ in serve.seen] == ["origin", "proxy", "ambient proxy", "origin"]
    assert dict(os.environ) == before


@each_adapter
def test_https_is_tunnelled_and_the_policys_ca_trusted(work, serve, get, certificate):
    proxy, origin = serve("proxy", "127.0.0.1"), serve("origin", PROXIED_HOST, tls=True)
    get(scope_of(work, proxy, trustedCA={"file": str(certificate)}), origin)
    assert serve.seen == [("proxy", PROXIED_HOST, BASIC), ("origin", PROXIED_HOST, None)]
    with pytest.raises(Exception, match="CERTIFICATE_VERIFY_FAILED") as raised:
        get(scope_of(work, proxy), origin)
    assert "w%" not in str(raised.value)


@each_adapter
def test_an_https_proxy_is_spoken_to_over_tls_or_not_at_all(work, serve, get, certificate):
    scope = scope_of(work, serve("proxy", "127.0.0.1", tls=True), trustedCA={"file": str(certificate)})
    get(scope, serve("origin", PROXIED_HOST))
    assert serve.seen == [("proxy", PROXIED_HOST, BASIC)]
    if get is get_with_urllib:
        with pytest.raises(OSError, match="cannot tunnel"):
            get(scope, serve("origin", PROXIED_HOST, tls=True))


def test_a_session_keeps_its_routes_under_the_users_own_adapter(work, serve):
    session = scope_of(work, serve("proxy", "127.0.0.1")).requests_session()
    session.mount("http://", requests.adapters.HTTPAdapter(max_retries=2))
    session.get(serve("origin", PROXIED_HOST), proxies={"http": ""})
    assert serve.seen == [("proxy", PROXIED_HOST, BASIC)]


def test_options_that_choose_a_route_are_refused(work):
    scope = load_scope(work.policy("bootstrap"))
    with pytest.raises(TypeError, match="`proxy`"):
        scope.httpx_client(proxy="http://127.0.0.1:1")
    with pytest.raises(TypeError, match="ProxyHandler"):
        scope.urllib_opener(urllib.request.ProxyHandler({}))


def test_a_pending_entry_is_refused_until_its_fact_is_known(work):
    policy = work.policy("bootstrap", noProxy=["auto:services"])
    with pytest.raises(ValueError, match=r"auto:services is pending.*serviceCIDRs"):
        load_scope(policy)
    assert load_scope(policy, allow_pending=True).pending == ("auto:services",)
    config = {"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": "ClusterConfiguration"}
    source = work.write("kubeadm.yaml", config | {"networking": {"serviceSubnet": FACTS["serviceCIDRs"][0]}})
    assert load_scope(policy, "main", files=[source]).route("https://10.100.0.1").route == "direct"


def test_a_misspelt_scope_and_a_missing_library_name_their_fix(work, monkeypatch):
    with pytest.raises(ValueError, match="did you mean `main`"):
        load_scope(work.policy("bootstrap"), "mian")
    monkeypatch.setitem(sys.modules, "httpx", None)
    with pytest.raises(ImportError, match=r"outroute\[httpx\]"):
        load_scope(work.policy("bootstrap")).httpx_client()


def test_the_examples_in_the_docs_run(monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    examples = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/library.md").read_text(), re.DOTALL)
    assert len(examples) == 2
    for example in examples:
        exec(example, {})
