import gzip
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import outroute
from outroute.routing.clients import CLIENTS, MEASURED
from outroute.routing.clients.java import OPTION_VARIABLES
from outroute.routing.variables import COMMON_VARIABLES
from tests.support import PROXY, REPOSITORY

PROXIED = {"http_proxy": PROXY, "https_proxy": PROXY, "NODE_USE_ENV_PROXY": "1"}


def test_the_models_predict_the_measurements():
    path = REPOSITORY.parent / "shared/reference/observed.jsonl.gz"
    if not path.exists():
        pytest.skip("the measurements are not beside this checkout")
    rows = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    assert {row["client"] for row in rows} == {client.id for client in MEASURED}
    predicted = [outroute.route(row["url"], row["env"], row["client"], row.get("resolves_to")).route for row in rows]
    misses = [row for row, route in zip(rows, predicted, strict=True) if route != row["route"]]
    # docs/clients.md says why.
    assert {(row["client"], row["env"]["http_proxy"]) for row in misses} <= {("apt", "http://127.0.0.1:port")}


def test_a_decision_names_its_variable_and_entry():
    decision = outroute.route("https://a.corp.example", PROXIED | {"NO_PROXY": "x.test, .Corp.example"}, "curl")
    assert (decision.route, decision.variable, decision.entry) == ("direct", "NO_PROXY", ".Corp.example")
    assert outroute.route("https://b.example", PROXIED).proxy == PROXY


def test_curl_alone_is_the_newest():
    env = PROXIED | {"no_proxy": "fd00::/8"}
    assert [outroute.route("https://[fd00::1]", env, name).route for name in ("curl", "curl-7.88")] == [
        "direct",
        "proxy",
    ]


@pytest.mark.parametrize(
    ("client", "env", "route"),
    [
        ("python-httpx", {"no_proxy": "*.example:80|https://example"}, "proxy"),
        ("python-requests", {"no_proxy": "10.96.0.0\n10.20.0.0/24"}, "direct"),
        ("apt", {"https_proxy": ":pw@proxy.corp.example:3128"}, "direct"),
    ],
)
def test_rare_faults_are_read_as_the_real_clients_read_them(client, env, route):
    assert outroute.route("https://10.96.0.1", PROXIED | env, client).route == route


def test_only_ruby_looks_at_what_a_name_resolves_to():
    env = PROXIED | {"no_proxy": "10.96.0.0/12"}
    routes = {name: outroute.route("https://a.test", env, name, "10.96.0.1").route for name in ("ruby", "go")}
    assert routes == {"ruby": "direct", "go": "proxy"}
    assert "unless the name resolves" in outroute.route("https://a.test", env, "ruby").reason


@pytest.mark.parametrize(
    "url",
    [
        "wss://a.example/socket",
        "HTTPS://user:p%40ss@A.Example:443/x?y=http://z#w",
        "a.example/?next=http://b.example",
        "https://-odd-.a.example",
        "https://_srv._tcp.a.example",
        f"https://{'x' * 70}.a.example",
        "https://bücher.a.example",
        "https://x%2Ea.example",
        "https://a.example:/",
        "//a.example",
    ],
)
def test_odd_but_real_urls_are_routed(url):
    assert outroute.route(url, PROXIED | {"no_proxy": "a.example"}).route == "direct"
    assert outroute.route(url, PROXIED).route == "proxy"


@pytest.mark.parametrize("url", ["https://[fd00::1%25eth0]/", "http://10.1/", "http://node.1/", "fd00::1"])
def test_odd_addresses_are_routed(url):
    assert outroute.route(url, PROXIED).route == "proxy"


@pytest.mark.parametrize("url", ["", "ftp://a.example", "https://u:secret@", "https://u:secret@a.example:x"])
def test_a_url_without_a_host_is_refused_and_not_quoted(url):
    with pytest.raises(ValueError, match="URL") as raised:
        outroute.route(url, PROXIED)
    assert "secret" not in str(raised.value)


def test_an_unknown_client_gets_a_suggestion():
    with pytest.raises(ValueError, match="python-requests"):
        outroute.route("https://a.example", {}, "requests")


pieces = st.sampled_from(
    [*":/@[]%#?*.,|'\" \n\\-é²", "http://", "a", "1", "::1", "10.0.0.0", "9" * 5000, "-DproxyHost="]
)
junk = st.lists(pieces, max_size=8).map("".join)


@given(st.dictionaries(st.sampled_from([*COMMON_VARIABLES[:8], *OPTION_VARIABLES]), junk))
def test_no_value_makes_a_model_raise(env):
    for name in CLIENTS:
        for url in ("http://10.0.0.1", "https://a.example", "https://[fd00::1]"):
            assert outroute.route(url, PROXIED | env, name).reason


@given(junk, junk, st.sampled_from(["http://", "", "socks5://"]))
def test_no_decision_shows_a_password(before, after, scheme):
    proxy = f"{scheme}alice:{before}hunter2{after}@proxy.corp.example:3128"
    env = PROXIED | {"http_proxy": proxy, "https_proxy": proxy}
    for name in CLIENTS:
        assert "hunter2" not in repr(outroute.route("https://a.example", env, name))


def test_the_tables_in_the_docs_are_those_of_the_models():
    tables = subprocess.check_output([sys.executable, REPOSITORY / "scripts/client-tables"], text=True).split("\n\n")
    page = (REPOSITORY / "docs/clients.md").read_text()
    assert len(tables) == 3
    assert all(table in page for table in tables), "run scripts/client-tables --write"
