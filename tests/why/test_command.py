import gzip
import json

import pytest

from tests.support import PROXY, REPOSITORY

BROKEN = ("-f", REPOSITORY / "examples/broken-cluster/cluster.yaml")
BROKEN += ("--root", REPOSITORY / "examples/broken-cluster/node")
WEBHOOK = 'failed calling webhook "a.example": Post "https://webhook.certs.svc:443/v?timeout=10s": '
SECRET = "s3cr3t"


def why(work, text, *options):
    result = work.run("why", "-", "-o", "json", *options, input=text)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_one_line_says_the_way_the_refuser_and_the_fix(work):
    [found] = work.json("why", WEBHOOK + "Forbidden", "--proxy", PROXY)["diagnoses"]
    assert (found["verdict"], found["route"], found["certain"]) == ("destination-denied", "proxy", True)
    assert (found["destination"], found["proxy"]) == ("webhook.certs.svc:443", PROXY)
    assert found["component"] == "kube-apiserver" and "`.svc`" in found["fix"] and found["command"] is None


def test_a_text_that_fits_several_causes_says_so_and_names_one_command(work):
    text = work.run("why", 'Get "https://a.example/x": context deadline exceeded', "--proxy", PROXY).stdout
    assert "fits 3 causes" in text
    assert text.splitlines()[-1].endswith(f"--proxy {PROXY} https://a.example")


def test_a_log_has_its_repeats_counted_and_its_errors_kept_apart(work):
    lines = []
    for second in range(30):
        stamp = f"Jan 05 10:00:{second:02} cp1 containerd[7]: "
        lines.append(f'{stamp}time="2026-01-05T10:00:{second:02}Z" level=info msg="pulled https://fine.example/a"')
        lines.append(f'{stamp}time="t{second}" level=error error="Head \\"https://a.example/v2/{second}\\": Forbidden"')
        lines.append(f'E0105 10:00:{second:02}.1 1 a.go:1] pods is forbidden: User "ci" cannot list resource')
    lines += ['Get "https://b.example/": Proxy Authentication Required'] * 2
    lines += ['Get "https://b.example/": Bad Gateway', "curl: (6) Could not resolve host: c.example"]
    report = why(work, gzip.compress("\r\n".join(lines).encode()))
    assert [(d["verdict"], d["destination"], d["count"]) for d in report["diagnoses"]] == [
        ("destination-denied", "a.example:443", 30),
        ("password-refused", "b.example:443", 2),
        ("destination-unreachable", "b.example:443", 1),
        ("dns-failure", "c.example:443", 1),
    ]
    assert [(other["unrelated"], other["count"]) for other in report["others"]] == [(True, 30)]


def test_an_error_that_is_no_proxys_hides_no_other(work):
    text = 'Liveness probe failed: Get "http://10.244.1.7/": EOF\nnpm error 403 Forbidden - GET https://a.example/b'
    assert [found["destination"] for found in why(work, text, "--proxy", PROXY)["diagnoses"]] == ["a.example:443"]


def test_a_key_with_an_at_sign_is_no_password(work):
    line = '{"url":"https://a.example:8443/x","@timestamp":"1","error":"CONNECT tunnel failed, response 403"}'
    assert why(work, line)["diagnoses"][0]["destination"] == "a.example:8443"


def test_a_chained_traceback_is_one_error(work):
    text = """Traceback (most recent call last):
  File "connection.py", line 1, in _new_conn
socket.gaierror: [Errno -2] Name or service not known

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "connectionpool.py", line 2, in urlopen
urllib3.exceptions.NameResolutionError: Failed to resolve 'gw.corp.example' ([Errno -2] Name or service not known)

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "app.py", line 3, in main
requests.exceptions.ProxyError: HTTPSConnectionPool(host='a.example', port=443): Max retries exceeded with url: /
"""
    [found] = why(work, text.encode("utf-16"))["diagnoses"]
    assert (found["verdict"], found["destination"]) == ("proxy-unreachable", "a.example:443")


@pytest.mark.parametrize(
    "text",
    [
        f'Get "https://a.example/v2/?token={SECRET}&b={SECRET}": Forbidden',
        f'Get "https://a.example/{"p" * 90}?sig={SECRET * 60}": Forbidden ?x={SECRET}',
        f"HTTPSConnectionPool(host='a.example', port=443): url: /v1?key={SECRET} (Caused by ProxyError('x'))",
        f"The proxy tunnel request to proxy 'http://bob:{SECRET}@gw:8080/' failed with status code '407'.",
        f'invalid proxy address "http://bob:a {SECRET}#b@gw:8080": parse: invalid port ":a {SECRET}" after host',
        f'parse "http://bob:{SECRET}": invalid port ":{SECRET}" after host, invalid proxy address',
        f'Failed to connect to proxy URL: "http://bob:12/{SECRET}@gw:8080"',
        f"curl: (5) Could not resolve proxy: {SECRET}.x#y@gw.corp.example",
        f"Proxy-Authorization: Basic {SECRET} got HTTP/1.1 407 Proxy Authentication Required",
        f"HTTPS proxies https://{SECRET}@gw:8080 are not supported, ignoring",
    ],
)
def test_passwords_and_queries_never_reach_the_output(work, text):
    for output in ("text", "json"):
        result = work.run("why", f"{text}\n{text}", "-o", output, "--proxy", f"http://bob:p/@{SECRET}#@gw:8080")
        assert "fix" in result.stdout and SECRET not in result.output


@pytest.mark.parametrize(
    "piece", ['Get "https://', "dial tcp lookup a", "://a:", "403 ", "\\", "a@", "proxy tunnel connect to ", "\0\x1b["]
)
def test_a_line_of_a_megabyte_is_read_to_its_end(work, piece):
    line = piece * (2**20 // len(piece)) + ' Get "https://last.example/": Forbidden'
    assert "last.example:443" in [found["destination"] for found in why(work, line)["diagnoses"]]


def test_sources_add_the_setting_its_line_and_the_fix(work):
    [found] = why(work, WEBHOOK + "Forbidden", *BROKEN)["diagnoses"]
    assert "kube-apiserver.yaml:18" in found["location"] and found["proxy"] == PROXY
    assert 'NO_PROXY: "10.0.0.0/8,.cluster.local,.svc"' in found["fix"]


def test_sources_decide_what_the_text_does_not(work):
    line = 'Jan 05 10:00:00 cp1 containerd[7]: Head "https://quay.example/v2/": context deadline exceeded'
    assert len(why(work, line)["diagnoses"]) == 3
    [found] = why(work, line, *BROKEN)["diagnoses"]
    assert (found["component"], found["route"]) == ("containerd", "direct")
    assert "HTTPS_PROXY" in found["fix"] and "http-proxy.conf:2" in found["location"]


def test_an_error_against_the_settings_says_that_they_are_not_in_effect(work):
    text = 'Get "https://db.shop.svc/": Forbidden'
    named = ("--component", "containerd")
    [found] = why(work, text, *BROKEN, *named)["diagnoses"]
    assert found["route"] == "proxy" and "restart it" in found["setting"]
    assert "did you mean `containerd`" in work.run("why", text, *BROKEN, "--component", "containrd").stderr


def test_no_error_is_an_answer_and_a_bad_proxy_is_bad_input(work):
    assert why(work, b"\xff\x00 all is well") == {"diagnoses": [], "others": []}
    result = work.run("why", "x", "--proxy", f"http://bob:{SECRET}@")
    assert result.exit_code == 2 and SECRET not in result.output
