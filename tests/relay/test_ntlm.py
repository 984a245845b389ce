"""NTLM with a proxy that is not Squid: pyspnego's own server, which wants credentials for every request."""

import base64
import re

import spnego

from tests.relay.harness import CLOUD, RelayProcess, Server, cloud_policy, read_head

ASK = b"HTTP/1.1 407 No\r\nProxy-Authenticate: NTLM%s\r\nTransfer-Encoding: chunked\r\n\r\n"


def forgetful_proxy(sock):
    server = None
    while head := read_head(sock):
        page = b"" if head.startswith(b"HEAD") else b"2\r\nno\r\n0\r\n\r\n"
        if not (token := re.search(rb"Proxy-Authorization: NTLM (\S+)", head)):
            sock.sendall(ASK % b"" + page)
            continue
        server = server or spnego.server(protocol="ntlm", options=spnego.NegotiateOptions.use_ntlm)
        if challenge := server.step(base64.b64decode(token[1])):
            sock.sendall(ASK % (b" " + base64.b64encode(challenge)) + page)
        else:
            server = None
            sock.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")


def test_it_is_authenticated_anew_with_either_form_of_the_name(tmp_path, monkeypatch):
    (tmp_path / "users").write_text("CORP:alice:pässword\n:alice@corp.example:pässword\n")
    monkeypatch.setenv("NTLM_USER_FILE", str(tmp_path / "users"))
    with Server(forgetful_proxy) as proxy:
        for user in ("CORP\\alice", "alice@corp.example"):
            (tmp_path / "windows").write_text(f"{user}:pässword\n")
            policy = cloud_policy(proxy.url, credentials={"scheme": "ntlm", "file": "windows"})
            with RelayProcess(tmp_path, policy) as relay, relay.http() as client:
                assert relay.status(f"{CLOUD}:443").startswith("200")
                for method in ("GET", "GET", "DELETE"):
                    client.request(method, f"http://{CLOUD}/")
                    assert client.getresponse().read() == b"ok"
