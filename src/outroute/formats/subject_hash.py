"""The names under which OpenSSL looks for certificates in a folder, as `openssl rehash` gives them."""

import base64
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha1

_UTF8_STRING, _SEQUENCE, _SET, _VERSION = 0x0C, 0x30, 0x31, 0xA0
# The string types that OpenSSL folds before it compares names (crypto/x509/x_name.c).
_ENCODINGS = {_UTF8_STRING: "utf-8", 0x1C: "utf-32-be", 0x1E: "utf-16-be"} | dict.fromkeys(
    (0x13, 0x14, 0x16, 0x1A), "latin-1"
)


def hashed_files(certificates: Iterable[str]) -> dict[str, str]:
    """Each PEM certificate by its file name, such as `9d66eef0.0`. Raises ValueError."""
    files = {}
    seen: Counter[str] = Counter()
    for certificate in certificates:
        name = subject_hash(certificate)
        files[f"{name}.{seen[name]}"] = certificate
        seen[name] += 1
    return files


def subject_hash(certificate: str) -> str:
    der = base64.b64decode(re.sub(r"-----[A-Z ]+-----", "", certificate))
    try:
        signed = next(_elements(next(_elements(der))[1]))[1]
        # Serial number, algorithm, issuer, validity, subject.
        subject = [content for tag, content in _elements(signed) if tag != _VERSION][4]
        folded = b"".join(
            _encoded(_SET, b"".join(sorted(_folded(attribute) for _, attribute in _elements(part))))
            for _, part in _elements(subject)
        )
    except (IndexError, StopIteration, ValueError):
        raise ValueError("holds a certificate whose subject cannot be read; export it again") from None
    return sha1(folded, usedforsecurity=False).digest()[3::-1].hex()


def _folded(attribute: bytes) -> bytes:
    kind, (tag, value) = _elements(attribute)
    if tag in _ENCODINGS:
        tag, value = _UTF8_STRING, b" ".join(value.decode(_ENCODINGS[tag]).encode().split()).lower()
    return _encoded(_SEQUENCE, _encoded(*kind) + _encoded(tag, value))


def _elements(der: bytes) -> Iterator[tuple[int, bytes]]:
    while der:
        start, length = 2, der[1]
        if length & 0x80:
            start += length & 0x7F
            length = int.from_bytes(der[2:start])
        yield der[0], der[start : start + length]
        der = der[start + length :]


def _encoded(tag: int, content: bytes) -> bytes:
    if len(content) < 0x80:
        return bytes([tag, len(content)]) + content
    length = len(content).to_bytes((len(content).bit_length() + 7) // 8)
    return bytes([tag, 0x80 | len(length)]) + length + content
