"""The names under which OpenSSL looks for certificates in a folder, as `openssl rehash` gives them."""

import base64
import re
from collections import Counter
from collections.abc import Iterable
from hashlib import sha1

from outroute.formats.der import SUBJECT, elements, encoded, name_in

_UTF8_STRING, _SEQUENCE, _SET = 0x0C, 0x30, 0x31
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
        folded = b"".join(encoded(_SET, b"".join(sorted(map(_folded, part)))) for part in name_in(der, SUBJECT))
    except ValueError:
        raise ValueError("holds a certificate whose subject cannot be read; export it again") from None
    return sha1(folded, usedforsecurity=False).digest()[3::-1].hex()


def _folded(attribute: bytes) -> bytes:
    kind, (tag, value) = elements(attribute)
    if tag in _ENCODINGS:
        tag, value = _UTF8_STRING, b" ".join(value.decode(_ENCODINGS[tag]).encode().split()).lower()
    return encoded(_SEQUENCE, encoded(*kind) + encoded(tag, value))
