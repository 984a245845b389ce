"""Bytes to text, as editors and shells save them."""

import codecs
import json
from collections.abc import Iterable, Iterator

from outroute.errors import InputError
from outroute.location import Location

_BOM = "\ufeff"
_PACKED = (b"\x1f\x8b", b"PK\x03\x04", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")


def decode(data: bytes, file: str) -> str:
    """UTF-8, or UTF-16 as PowerShell redirects it, with or without a byte order mark."""
    return "".join(decode_chunks([data], file))


def decode_chunks(chunks: Iterable[bytes], file: str) -> Iterator[str]:
    """As `decode`, a piece at a time. No piece is empty."""
    decoder = None
    at_line_start = True
    line = 1
    try:
        for chunk in chunks:
            if decoder is None and chunk.startswith(_PACKED):
                raise InputError("is compressed; unpack it first (a node's archive goes with --root)", Location(file))
            decoder = decoder or codecs.getincrementaldecoder(json.detect_encoding(chunk))()
            text = decoder.decode(chunk)
            # Files joined with `cat` keep a mark at the start of each.
            if _BOM in text:
                text = (text.removeprefix(_BOM) if at_line_start else text).replace("\n" + _BOM, "\n")
            if text:
                at_line_start = text.endswith("\n")
                line += text.count("\n")
                yield text
        if decoder:
            decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise InputError("is not UTF-8 or UTF-16 text; save it as UTF-8", Location(file, line)) from None
