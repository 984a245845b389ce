"""Bytes to text, as editors and shells save them."""

import codecs

from outroute.errors import InputError
from outroute.location import Location


def decode(data: bytes, file: str) -> str:
    """UTF-8, or UTF-16 as PowerShell redirects it, with or without a byte order mark."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif len(data) >= 2 and (data[0] == 0) != (data[1] == 0):
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    else:
        encoding = "utf-8-sig"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError("is not UTF-8 or UTF-16 text; save it as UTF-8", Location(file, line)) from None
