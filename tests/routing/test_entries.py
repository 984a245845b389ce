import pytest
from hypothesis import given
from hypothesis import strategies as st

from outroute.routing.destination import Destination
from outroute.routing.entries import EntrySet, parse_entry


@pytest.mark.parametrize(
    ("entry", "covered", "not_covered"),
    [
        ("a.com", ["a.com", "x.y.a.com", "A.COM.", "http://a.com:81"], ["nota.com", "a.com.b"]),
        (".a.com", ["x.a.com"], ["a.com"]),
        ("*.A.com.", ["x.a.com", "x.a.com."], ["a.com"]),
        ("a.com:443", ["a.com", "x.a.com:443"], ["http://a.com", "a.com:8443"]),
        ("10.1.*", ["10.1.200.3"], ["10.2.0.1", "110.1.0.1"]),
        ("10.96.0.10/12", ["10.111.255.255", "[::ffff:10.96.0.1]"], ["10.112.0.0", "a.com"]),
        ("10.0.0.0/8:6443", ["10.0.0.1:6443"], ["10.0.0.1"]),
        ("fd00::/112", ["[fd00:0::ffff]"], ["[fd00::1:0]", "10.0.0.1"]),
        ("[FD00::1]:8443", ["[fd00::1]:8443"], ["[fd00::1]"]),
        ("bücher.example", ["xn--bcher-kva.example"], ["bucher.example"]),
        ("*", ["a.com", "10.0.0.1", "[::1]"], []),
    ],
)
def test_an_entry_has_one_meaning(entry, covered, not_covered):
    parsed = parse_entry(entry)
    assert [url for url in covered + not_covered if parsed.matches(Destination.parse(url))] == covered
    assert parse_entry(str(parsed)) == parsed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("$NODE_IP", "variable"),
        ("https://a.com", "URL"),
        ("a.com;b.com", "separator"),
        ("a.*.com", "misplaced"),
        ("10.0.0.0/33", "range"),
        ("10.0.0.256", "not a host name"),
        (".1", "not a host name"),
        ("a.com:0", "port"),
        ('a"b.com', "not a host name"),
        ("fe80::1%eth0", "not a host name"),
    ],
)
def test_a_lookalike_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_entry(text)


@given(st.text("a1.:/*[]%-f0 ", max_size=14))
def test_any_text_is_an_entry_that_survives_writing_or_is_refused(text):
    try:
        entry = parse_entry(text)
    except ValueError:
        return
    assert parse_entry(str(entry)) == entry


def test_a_set_finds_the_entry_with_the_right_port():
    entries = EntrySet(map(parse_entry, ["a.com:80", "a.com:443", "10.0.0.0/8:80", "10.1.0.0/16"]))
    assert str(entries.match(Destination.parse("x.a.com"))) == "a.com:443"
    assert str(entries.match(Destination.parse("10.1.0.1"))) == "10.1.0.0/16"
    assert entries.match(Destination.parse("10.2.0.1")) is None
