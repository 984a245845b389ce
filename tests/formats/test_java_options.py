import pytest

from outroute.formats.java_options import merge_java_options, split_options, without_proxy_options

OURS = "-Dhttps.proxyHost=new -Dhttps.proxyPort=3128"


@pytest.mark.parametrize(
    ("existing", "kept"),
    [
        ("", ""),
        ("-Xmx1g -Dhttp.proxyHost=old -Dhttp.nonProxyHosts='a | b' -Dname=\"a b\"", '-Xmx1g -Dname="a b"'),
        ('"-DsocksProxyHost=old" $(JAVA_TOOL_OPTIONS) -Dhttps.proxyPassword=x', "$(JAVA_TOOL_OPTIONS)"),
        ("-Dapp.proxyHost=own -Dhttp.proxyHostile=1", "-Dapp.proxyHost=own -Dhttp.proxyHostile=1"),
        ("-Dnote='-Dhttp.proxyHost=x -DproxyHost=y'", "-Dnote='-Dhttp.proxyHost=x -DproxyHost=y'"),
    ],
)
def test_merging_replaces_the_proxy_properties_and_keeps_the_rest(existing, kept):
    merged = merge_java_options(existing, OURS)
    assert merged == f"{kept} {OURS}".strip()
    assert merge_java_options(merged, OURS) == merged
    assert without_proxy_options(merged) == kept


def test_quotes_may_open_anywhere_and_must_close():
    assert split_options("""-Da="b c"d  '-De=f"g'""") == ["-Da=b cd", '-De=f"g']
    with pytest.raises(ValueError, match="never closed"):
        split_options('-Da="b -Dc=d')
