"""JAVA_TOOL_OPTIONS and its like, as HotSpot splits them (arguments.cpp, parse_options_buffer)."""

import re

# Quotes may open anywhere in a word, and nothing escapes them. One that never closes takes the rest.
_WORD = re.compile(r"""(?:[^\s"']+|"[^"]*"|'[^']*'|["'].*)+""", re.ASCII | re.DOTALL)
_QUOTED = re.compile(r""""([^"]*)"|'([^']*)'""")
_PROXY_PROPERTY = re.compile(
    r"-D(?:(?:(?:https?|ftp)\.)?proxy(?:Host|Port|User|Password|Set)|(?:https?|ftp)\.nonProxyHosts"
    r"|(?:socks|ftp)Proxy(?:Host|Port|Version)|socksNonProxyHosts|java\.net\.useSystemProxies)(?:=|$)"
)


def split_options(text: str) -> list[str]:
    """The options, without their quotes. Raises ValueError where the JVM says "Unmatched quote"."""
    words = _WORD.findall(text)
    if words and _is_open(words[-1]):
        raise ValueError("has a quote that is never closed")
    return [_unquoted(word) for word in words]


def without_proxy_options(text: str) -> str:
    """The other options, each as it was written."""
    words = _WORD.findall(text)
    kept = [word for word in words if not _PROXY_PROPERTY.match(_unquoted(word))]
    return text if kept == words else " ".join(kept)


def merge_java_options(existing: str, ours: str) -> str:
    """Replace the proxy properties. Ours come last, so they also beat any behind a `$(VARIABLE)`."""
    return f"{without_proxy_options(existing).strip()} {ours}".strip()


def _unquoted(word: str) -> str:
    return _QUOTED.sub(lambda match: match[1] or match[2] or "", word)


def _is_open(word: str) -> bool:
    return bool(re.search("[\"']", _QUOTED.sub("", word)))
