"""For every client: a spelled list does what the policy means, or the difference is reported."""

from ipaddress import ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outroute.routing.clients import CLIENTS, DEFAULT, MEASURED, client_named
from outroute.routing.clients.node import OPT_IN
from outroute.routing.destination import Destination
from outroute.routing.entries import Entry, EntrySet, Kind, parse_entry
from outroute.routing.proxies import Proxies, Proxy
from outroute.routing.spelling import spell

PROXY = Proxy.parse("http://proxy.corp.example:3128")
EVERY_CLIENT = {name: client for name, client in CLIENTS.items() if name != "curl"}
EVERY_CLIENT["apt without its file"] = CLIENTS["apt"].without_file

names = st.lists(st.sampled_from(["a", "corp", "notcorp", "svc", "localhost"]), min_size=1, max_size=3).map(".".join)
ipv4 = st.tuples(st.sampled_from([1, 10, 110, 192]), *[st.sampled_from([0, 1, 96, 255])] * 3).map(
    lambda octets: ".".join(map(str, octets))
)
ipv6 = st.sampled_from(["fd00:10:96::1", "fd00:10:96::a", "fd00::7:1", "2001:db8::96", "::1"])
hosts = st.one_of(
    names,
    names.map(".{}".format),
    names.map("{}.".format),
    ipv4,
    ipv6.map("[{}]".format),
    st.builds("{}/{}".format, ipv4, st.sampled_from([0, 1, 7, 8, 12, 16, 23, 24, 29, 31])),
    st.builds("{}/{}".format, ipv6, st.sampled_from([0, 8, 112, 126])),
)
entries = st.builds("{}{}".format, hosts, st.sampled_from(["", "", "", ":80", ":443", ":6443"])).map(parse_entry)


def around(entry):
    """Destinations in and near an entry. A trailing dot is only promised where the entry has one."""
    if entry.network is None:
        near = [entry.name, f"x.{entry.name}", f"y.x.{entry.name}", f"x{entry.name}", f"{entry.name}.x"]
        near += [f"{entry.name}.", f"x.{entry.name}."] * entry.rooted
    else:
        network = entry.network
        inside = [network[0], network[network.num_addresses // 3], network[-1]]
        beside = network.supernet() if network.prefixlen else network
        near = [*map(str, (*inside, beside[0], beside[-1])), "110.96.0.1", "203.0.113.96", "10.96.0.1.example"]
    return [Destination(scheme, host, port) for host in near for scheme, port in SERVICES]


SERVICES = [("https", None), ("http", None), ("https", 443), ("https", 6443)]


def routes_of(client, words, destination):
    env = client.variables(Proxies(PROXY, PROXY), words, None) | OPT_IN
    return {member.id: member.decide(destination, env, None).route for member in client.members or [client]}


@pytest.mark.parametrize("name", EVERY_CLIENT)
@given(listed=st.lists(entries, min_size=1, max_size=3), room=st.sampled_from([None, None, 20, 200]), data=st.data())
def test_a_spelling_does_what_the_entries_mean_or_reports_the_gap(name, listed, room, data):
    client, meaning = EVERY_CLIENT[name].spelled_as or EVERY_CLIENT[name], EntrySet(listed)
    nearby = [destination for entry in listed for destination in around(entry)]
    known = data.draw(st.lists(st.sampled_from(nearby), max_size=2))
    spelling = spell(listed, client, known, room=room)
    for destination in nearby:
        is_meant = meaning.match(destination) is not None
        if destination.host.endswith(".") and is_meant and not any(e.rooted and e.matches(destination) for e in listed):
            continue
        for member, route in routes_of(client, spelling.words, destination).items():
            assert route != "error"
            gaps = [gap for gap in spelling.gaps if member in gap.clients]
            if is_meant and route != "direct":
                assert any(gap.effect == "narrower" and gap.entry.matches(destination) for gap in gaps), destination
            # Go, Java and Ruby send loopback direct under any list.
            elif not is_meant and route == "direct" and routes_of(client, (), destination)[member] != "direct":
                blamed = spell([gap.entry for gap in gaps if gap.effect == "wider"], client, known).words
                assert routes_of(client, blamed, destination)[member] == "direct", (destination, member, spelling)
                assert not any(gap.what == "its other ports" for gap in gaps)


@given(st.lists(entries, max_size=5), ipv4, st.sampled_from([12, 16, 24, 32]), st.sampled_from([None, 10]))
def test_the_default_keeps_an_ipv4_api_direct_in_every_client_that_reads_variables(others, address, length, room):
    api = Destination("https", address, 443)
    services = Entry.for_network(ip_network(f"{address}/{length}", strict=False))
    words = spell([*others, services], DEFAULT, [api], room=room).words
    routes = routes_of(DEFAULT, words, api)
    assert routes == {client.id: "direct" for client in MEASURED if client.id != "java"}


@pytest.mark.parametrize("name", [name for name in EVERY_CLIENT if name != "dnf"])
def test_a_star_sends_everything_direct(name):
    client = EVERY_CLIENT[name]
    spelling = spell(map(parse_entry, ["a.example", "*"]), client)
    assert spelling.gaps == ()
    for host in ("b.example", "10.96.0.1", "fd00::1"):
        assert set(routes_of(client, spelling.words, Destination("https", host)).values()) == {"direct"}


@pytest.mark.parametrize(
    ("client", "written", "words"),
    [
        ("go", "a.com *.b.com 10.1.* [fd00::1]:443", "a.com .b.com 10.1.0.0/16 [fd00::1]:443"),
        ("go", "10.0.0.0/31:443", "10.0.0.0:443 10.0.0.1:443"),
        ("curl", "0.0.0.0/0 a.com:8443", "0.0.0.0/1 128.0.0.0/1"),
        ("wget", "10.0.0.0/31 10.1.0.0/16", "10.0.0.0 10.0.0.1"),
        ("node-http", "a.com .b.com 10.96.0.0/12", "a.com *.a.com *.b.com 10.96.0.0-10.111.255.255"),
        (
            "java",
            "a.com .b.com 10.2.0.0/15 10.0.0.0/31 fd00::1",
            "a.com *.a.com *.b.com 10.2.* 10.3.* 10.0.0.0 10.0.0.1 [fd00::1]",
        ),
        ("ruby", "::1 fd00::1 10.96.0.0/12", "10.96.0.0/12"),
        ("python-urllib", "fd00::1", "[fd00::1]"),
        ("python-httpx", "fd00::/8 fd00::1 [fd00::2]:6443", "fd00::1"),
        ("default", "a.com 10.96.0.0/12 fd00::/8", "a.com .a.com 10.96.0.0/12"),
        ("default", "x.a.com .a.com", "x.a.com .a.com"),
    ],
)
def test_each_client_gets_its_own_form(client, written, words):
    assert spell(map(parse_entry, written.split()), client_named(client)).words == tuple(words.split())


def test_small_ranges_are_written_out_first_and_only_while_there_is_room():
    large, small = parse_entry("10.1.0.0/24"), parse_entry("10.2.0.0/30")
    assert len(spell([large, small], DEFAULT).words) == 2 + 256 + 4
    tight = spell([large, small], DEFAULT, room=1000)
    assert len(tight.words) == 2 + 4
    assert [gap.entry for gap in tight.gaps if gap.effect == "narrower"] == [large]


def test_the_ranges_of_many_nodes_are_not_all_written_out():
    ranges = [parse_entry(f"10.244.{node}.0/24") for node in range(200)]
    spelling = spell(ranges, DEFAULT)
    assert spelling.size < 20_000
    assert {str(entry) for entry in ranges if entry.kind is Kind.RANGE} <= set(spelling.words)
