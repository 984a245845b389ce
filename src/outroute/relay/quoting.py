"""Notice a response that quotes the relay's credentials, as some proxies' error pages do. No I/O."""

import re
import zlib

from outroute.relay.messages import Head
from outroute.routing.proxies import Credentials

_TELLING_LENGTH = 8
_MOST_INFLATED_BYTES = 2**20


class QuoteFinder:
    def __init__(self, authorization: bytes, credentials: Credentials) -> None:
        token = authorization.partition(b" ")[2]
        # No escaping changes letters and digits.
        longest = max(re.findall(rb"[A-Za-z0-9]+", token), key=len, default=b"")
        self._token = longest[-64:] if len(longest) >= _TELLING_LENGTH else token
        # A proxy may also show them decoded. Pages alone are searched for that.
        self._pair = credentials.pair.encode(errors="replace") if credentials.scheme == "basic" else self._token
        self._tail = b""

    def in_head(self, head: Head) -> bool:
        return any(self._token in text or self._pair in text for text in (head.target, *head.values.values()))

    def in_page(self, head: Head, content: bytes) -> bool:
        """`content` is the start of a page. An error page that cannot be read counts as a quote."""
        codings = [word for word in (*head.words(b"content-encoding"), head.codings) if word not in (b"", b"identity")]
        if codings and content:
            try:
                content = zlib.decompressobj(32 + zlib.MAX_WBITS).decompress(content, _MOST_INFLATED_BYTES)
            except zlib.error:
                return head.status >= 400
        # Neither wrapped lines nor UTF-16 hide it.
        return self._pair in content or self._token in content.translate(None, b"\0\r\n\t ")

    def in_stream(self, piece: bytes) -> bool:
        size = len(self._token)
        is_found = self._token in piece or self._token in self._tail + piece[:size]
        self._tail = (self._tail + piece[-size:])[-size:]
        return is_found
