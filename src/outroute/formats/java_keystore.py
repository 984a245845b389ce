"""Java's trust store, in the JKS format. Every JVM reads that one without being told its type or password."""

import struct
from collections.abc import Sequence
from hashlib import sha1

from outroute.formats.certificates import der_of

_MAGIC, _VERSION, _TRUSTED_CERTIFICATE = 0xFEEDFEED, 2, 2
# The checksum is salted with the password, here that of the JDK's own cacerts, and with the format's fixed phrase.
_SALT = "changeit".encode("utf-16-be") + b"Mighty Aphrodite"


def write_trust_store(certificates: Sequence[str]) -> bytes:
    """The same PEM certificates give the same bytes."""
    body = struct.pack(">III", _MAGIC, _VERSION, len(certificates))
    for number, der in enumerate(map(der_of, certificates), 1):
        body += struct.pack(">I", _TRUSTED_CERTIFICATE) + _text(f"ca-{number}") + struct.pack(">Q", 0)
        body += _text("X.509") + struct.pack(">I", len(der)) + der
    return body + sha1(_SALT + body, usedforsecurity=False).digest()


def _text(text: str) -> bytes:
    return struct.pack(">H", len(text)) + text.encode()
