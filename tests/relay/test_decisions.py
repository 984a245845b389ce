"""What the relay decides. Nothing here opens a socket."""

import pytest

from outroute.redaction import Password
from outroute.relay.access import parse_access
from outroute.relay.account import Account
from outroute.relay.failures import Failure
from outroute.relay.rules import Rules
from outroute.routing.destination import Destination
from outroute.routing.entries import EntrySet, parse_entry
from outroute.routing.proxies import Credentials, Proxies, Proxy
from outroute.routing.router import Router

SHARED = parse_access("0.0.0.0:3128", ["10.20.0.0/24,fd12::/64"])
LOCAL = [
    *("127.0.0.1", "127.8.9.1", "::1", "::ffff:127.0.0.1", "0.0.0.0", "::"),
    *("169.254.169.254", "::ffff:a9fe:a9fe", "fe80::1", "fd00:ec2::254"),
]
ONLY = EntrySet(map(parse_entry, ["vcenter.corp.example", "2001:db8::/32"]))
PROXIES = Proxies(Proxy.parse("plain.corp.example:80"), Proxy.parse("secure.corp.example:3128"))
RULES = Rules(Router(PROXIES, only=ONLY), Account(Credentials("alice", Password("hush"))))


@pytest.mark.parametrize("address", LOCAL)
def test_a_shared_relay_refuses_local_addresses_written_or_resolved(address):
    innocent = Destination("https", "innocent.example")
    for destination, resolved in ((Destination("https", address), []), (innocent, ["192.0.2.1", address])):
        with pytest.raises(Failure, match="loopback or link-local"):
            SHARED.check_destination(destination, resolved)
        parse_access("[::1]:3128", []).check_destination(destination, resolved)
    SHARED.check_destination(innocent, ["192.0.2.1", "10.0.0.1"])


@pytest.mark.parametrize("name", ["localhost", "localhost.", "app.localhost"])
def test_it_refuses_local_names_before_an_upstream_could_resolve_them(name):
    with pytest.raises(Failure):
        SHARED.check_destination(Destination("https", name))


def test_it_admits_the_listed_clients_alone():
    clients = ["10.20.0.9", "::ffff:10.20.0.9", "fd12::1", "10.20.1.9", "127.0.0.1", "fe80::1%eth0"]
    assert list(map(SHARED.admits, clients)) == [True] * 3 + [False] * 3


@pytest.mark.parametrize(
    ("target", "next_hop"),
    [
        (b"vcenter.corp.example:443", "secure.corp.example:3128"),
        (b"VCenter.Corp.Example.:8443", "secure.corp.example:3128"),
        (b"vcenter.corp.example:80", "plain.corp.example:80"),
        (b"[2001:DB8::1]:443", "secure.corp.example:3128"),
        (b"vcenter.corp.example.other.example:443", "vcenter.corp.example.other.example:443"),
    ],
)
def test_a_tunnels_next_hop_and_who_gets_the_credentials(target, next_hop):
    route = RULES.for_tunnel(target)
    assert str(route.next_hop) == next_hop
    assert bool(route.account) == (next_hop.encode() != target)


@pytest.mark.parametrize(
    "target", [b"a", b"a:", b"a:0", b"a:65536", b"u:p@a:1", b"a:1/", b"127.1:1", b"2130706433:1", b"[a]:1", b"::1:1"]
)
def test_a_target_with_two_readings_is_refused(target):
    with pytest.raises(Failure, match="Bad Request"):
        RULES.for_tunnel(target)
