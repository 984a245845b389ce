"""`init --pac`, judged by pacparser, which shares no code with it."""

import random
import re
from ipaddress import IPv4Address

import pytest
import yaml

from outroute.formats import pac
from outroute.routing.destination import Destination
from outroute.routing.entries import EntrySet, parse_entry
from tests.lab.programs import need
from tests.provisioners import upstream
from tests.support import REPOSITORY, findings

CLIENT = "10.0.0.10"
PROXY = '"PROXY a.corp.example:3128"'
UPSTREAM = ("by-client-subnet", "failover", "m365", "regional-government", "small-site", "url-hash", "zscaler-template")


def pac_file(work, body):
    return work.write("proxy.pac", f"function FindProxyForURL(url, host) {{\n{body}\nreturn {PROXY};\n}}\n")


def drafted(work, path, *options):
    """The draft's `spec`, and its notes. The draft must be a policy that can be planned."""
    result = work.run("init", "--pac", path, *options)
    assert result.exit_code == 0, result.stderr
    assert not findings(work.json("plan", work.write("draft.yaml", result.stdout_bytes)))
    notes = re.findall(r"^  # - (.*)", result.stdout, re.MULTILINE)
    assert all(note in result.stderr for note in notes)
    return yaml.safe_load(result.stdout)["spec"], notes


def disagreements(node, path, spec, urls):
    (node.folder / "urls").write_text("\n".join(urls) + "\n")
    # pacparser has no `alert`, and unlike a browser it keeps a /g expression's position from one URL to the next.
    (node.folder / "tested.pac").write_bytes(path.read_bytes().replace(b"/g;", b"/;") + b"\nfunction alert() {}\n")
    output = node.run(need("pactester"), "-p", "tested.pac", "-c", CLIENT, "-f", "urls").stdout
    answers = dict(line.split(" : ", 1) for line in output.splitlines())
    assert answers.keys() == set(urls)
    only = spec["scopes"][0].get("only")
    entries = EntrySet(parse_entry(word) for word in only or spec["noProxy"] if not word.startswith("auto:"))
    is_proxied = {url: bool(entries.match(Destination.parse(url))) == bool(only) for url in urls}
    assert len(set(is_proxied.values())) == 2
    return [url for url in urls if is_proxied[url] == answers[url].startswith("DIRECT")]


def urls_near(text, chance):
    names = sorted(set(re.findall(r"[a-z0-9][a-z0-9-]*(?:\.[a-z0-9-]+)*\.[a-z]{2,}", text.lower())))
    hosts = [form for name in names for form in (name, f"a.{name}", f"b.c.{name}", f"not{name}", f"{name}.example")]
    for octets in re.findall(r"(?<![\d.])(\d{1,3})\.(\d{1,3})\.(\d{1,3})", text):
        start = sum(int(octet) << shift for octet, shift in zip(octets, (24, 16, 8), strict=True))
        near = (start + chance.randrange(-(2**bits), 2**bits) for bits in range(2, 25, 2))
        hosts += [str(IPv4Address(number % 2**32)) for number in near]
    hosts += [str(IPv4Address(chance.getrandbits(32))) for _ in range(200)]
    return [f"{chance.choice(('http', 'https'))}://{host}/" for host in dict.fromkeys(hosts)]


def generated_rules(chance, exception, usual):
    """Only such as a policy can say."""
    for number in range(12):
        name = f"{chance.choice(('corp', 'lab.corp', 'shop'))}{number}.example"
        first, second = chance.choice((10, 100, 172)), chance.randrange(256)
        mask = IPv4Address(2**32 - 2 ** chance.randrange(4, 22))
        condition = chance.choice(
            (
                f'dnsDomainIs(host, ".{name}")',
                f'host == "{name}" || shExpMatch(host, "*.{name}")',
                f'shExpMatch(host, "*." + "{name[:3]}" + "{name[3:]}")',
                f"/\\.(eu|us)\\.{re.escape(name)}$/.test(host)",
                f'isInNet(host, "{first}.{second}.{chance.randrange(256)}.0", "{mask}")',
                f"/^{first}\\.{second}\\.\\d+\\.\\d+$/.test(host) "
                f'&& !isInNet(host, "{first}.{second}.8.0", "255.255.252.0")',
            )
        )
        yield f"if ({condition}) return {exception}; // {first}.{second}.8 eu.{name} us.{name}"
    yield f"return {usual};"


@pytest.mark.lab
@pytest.mark.parametrize("seed", range(4))
def test_the_draft_routes_as_a_real_evaluator_does(work, shared_node, seed):
    chance = random.Random(seed)
    ways = ('"DIRECT"', PROXY) if seed % 2 else (PROXY, '"DIRECT"')
    path = pac_file(work, "\n".join(generated_rules(chance, *ways)))
    spec, notes = drafted(work, path)
    assert ("only" in spec["scopes"][0]) == (seed % 2 == 0) and spec["httpsProxy"] == "http://a.corp.example:3128"
    assert disagreements(shared_node, path, spec, urls_near(path.read_text(), chance)) == []
    assert not [note for note in notes if "in the draft." in note]


@pytest.mark.lab
@pytest.mark.parametrize("name", UPSTREAM)
def test_a_public_file_differs_from_its_draft_only_by_rules_that_are_named(work, shared_node, name):
    path = upstream(f"pac/{name}.pac")
    spec, notes = drafted(work, path, "--pac-address", CLIENT)
    urls = urls_near(path.read_text(errors="replace"), random.Random(0))
    named = [word.strip("*.").lower() for word in re.findall(r"`([^`]+)`: http", "\n".join(notes))]
    assert [url for url in disagreements(shared_node, path, spec, urls) if not any(n in url for n in named)] == []


def test_the_example_has_fallbacks_and_so_the_relay(work):
    spec, notes = drafted(work, REPOSITORY / "examples/pac/proxy.pac")
    assert spec["fallbackProxies"] == ["http://proxy2.corp.example:3128"] and spec["scopes"][0]["relay"]
    assert spec["noProxy"] == ["auto:cluster", ".corp.example", ".partner.example", "10.0.0.0/8"] and len(notes) == 2


@pytest.mark.parametrize(
    ("condition", "entries", "said"),
    [
        ('host == "a.example"', ["a.example"], "Line 2: `a.example`: https://x.a.example/ goes via the proxy"),
        ('dnsDomainIs(host, "a.example")', ["a.example"], "Line 2: `a.example`"),
        ('shExpMatch(host, "dev-*")', [], "`dev-*`: https://dev-x.example/ goes direct"),
        ('shExpMatch(host, "db*.a.example")', [], "`db*.a.example`"),
        ('shExpMatch(host, "192.168.*")', ["192.168.0.0/16"], None),
        ('shExpMatch(host, "10.*.5.*")', [], "`10.*.5.*`"),
        ('host.substring(0, 3) == "10."', ["10.0.0.0/8"], None),
        ('shExpMatch(url, "*://*.a.example:8443/*")', [".a.example:8443"], None),
        ('shExpMatch(url, "*://a.example/free/*")', [], "https://a.example/free/x goes direct"),
        ('shExpMatch(url, "http://*.a.example/*")', [], "http://x.a.example/ goes direct"),
        ('shExpMatch(url, "*/free/*")', [], "`*/free/*`"),
        ('shExpMatch(url, "*.iso")', [], "`*.iso`"),
        ('isInNetEx(host, "fd00::/8")', ["fd00::/8"], "Line 2: `isInNetEx(fd00::/8)` looks a name up"),
        ('isInNet(host, "10.0.0.1", "255.0.0.255")', None, "is not an address range"),
        ('dnsResolve(host).startsWith("10.")', ["10.0.0.0/8"], "`dnsResolve` looks a name up"),
        ("isResolvable(host)", [], "most addresses"),
        ("isPlainHostName(host)", [], "without a dot"),
        ('weekdayRange("SAT")', [], "Line 2: `weekdayRange` depends on the time"),
        ("new Date().getHours() > 24", [], "`Date` depends on the time"),
        ('myIpAddress() == "10.1.1.1"', [], "--pac-address"),
        ('dnsDomainIs(host, ".a.example") && missing()', [], "makes the file fail (ReferenceError"),
    ],
)
def test_a_rule_is_carried_over_or_named(work, condition, entries, said):
    spec, notes = drafted(work, pac_file(work, f'if ({condition}) return "DIRECT";'))
    assert entries in (None, spec["noProxy"][1:])
    assert said in "\n".join(notes) if said else not notes


@pytest.mark.parametrize(
    ("answer", "proxy", "said"),
    [
        ("proxy   a.example ;DIRECT; PROXY never.example:1", "http://a.example:80", "never does"),
        ("SOCKS5 s.example:1080; HTTPS a.example:8443", "https://a.example:8443", "`SOCKS5 s.example:1080`"),
        ("PROXY ${GATEWAY}:80", "http://proxy.example.invalid:3128", "${GATEWAY}"),
        ("PROXY al:hunter2@a.example:1; DIRECT", "http://a.example:1", "never does"),
    ],
)
def test_answers_are_read_as_browsers_read_them(work, answer, proxy, said):
    spec, notes = drafted(work, pac_file(work, f'return "{answer}";'))
    assert spec["httpsProxy"] == proxy and "fallbackProxies" not in spec
    assert said in "\n".join(notes) and "hunter2" not in (work.folder / "draft.yaml").read_text()


def test_the_nodes_address_chooses_the_proxy(work):
    path = pac_file(work, 'if (isInNet(myIpAddress(), "10.20.0.0", "255.255.0.0")) return "PROXY site.example:80";')
    status = {"addresses": [{"type": "InternalIP", "address": "10.20.0.5"}]}
    node = work.write("node.yaml", {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"}, "status": status})
    assert drafted(work, path, "-f", node)[0]["httpProxy"] == "http://site.example:80"
    assert drafted(work, path, "-f", node, "--pac-address", "10.9.0.1")[0]["httpProxy"] == "http://a.corp.example:3128"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(work, encoding):
    path = REPOSITORY / "examples/pac/proxy.pac"
    saved = path.read_text().replace("{\n", "{ // für alle\n", 1).replace("\n", "\r\n").encode(encoding)
    assert drafted(work, work.write("saved.pac", saved)) == drafted(work, path)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("while (true) {}", "endless loop"),
        ('/(a+)+$/.test("a".repeat(60) + "b");', "endless loop"),
        ('var all = []; for (;;) all.push("x".repeat(1e6) + all.length);', "endless loop"),
        ("return FindProxyForURL(url, host);", "fails for an ordinary URL"),
        ("if (host {", "proxy.pac:2: cannot be run (SyntaxError"),
        ('return "DIRECT";', "sends every URL direct"),
        ('return require("fs");', "require is not defined"),
        ("} FindProxyForURL = 1; function other() {", "defines no function"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused(work, monkeypatch, body, said):
    monkeypatch.setattr(pac, "CALL_SECONDS", 0.2)
    result = work.run("init", "--pac", pac_file(work, body))
    assert (result.exit_code, result.stdout) == (2, "") and said in result.stderr, result.stderr
