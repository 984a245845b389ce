"""X.509 certificates: PEM bundles, the names in their DER, and the file names that `openssl rehash` gives them."""

import base64
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha1

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----")


def parse_certificates(text: str) -> list[str]:
    """Each certificate as clean PEM, without the text around it. Raises ValueError."""
    if "PRIVATE KEY-----" in text:
        raise ValueError("holds a private key; give only the CA's certificate")
    bodies = ["".join(body.split()) for body in _CERTIFICATE.findall(text)]
    if not bodies:
        raise ValueError("holds no PEM certificate; convert a DER file with `openssl x509 -inform der`")
    if len(bodies) != text.count("-----BEGIN CERTIFICATE-----") or not all(map(_is_whole, bodies)):
        raise ValueError("holds a certificate that is damaged or cut short; export it again")
    return [
        f"-----BEGIN CERTIFICATE-----\n{textwrap.fill(body, 64)}\n-----END CERTIFICATE-----\n"
        for body in dict.fromkeys(bodies)
    ]


def _is_whole(body: str) -> bool:
    """Whether this is one DER sequence whose stated length is its real one."""
    try:
        der = base64.b64decode(body, validate=True)
    except ValueError:
        return False
    if len(der) < 4 or der[0] != 0x30 or der[1] <= 0x80:
        return False
    header = 2 + (der[1] & 0x7F)
    return header + int.from_bytes(der[2:header]) == len(der)


_VERSION = 0xA0
ISSUER, SUBJECT = 2, 4  # RFC 5280, 4.1: serial number, algorithm, issuer, validity, subject.


def name_in(certificate: bytes, place: int) -> list[list[bytes]]:
    """The issuer or the subject: each of its parts, as a list of attributes. Raises ValueError."""
    try:
        signed = next(elements(next(elements(certificate))[1]))[1]
        name = [content for tag, content in elements(signed) if tag != _VERSION][place]
    except (IndexError, StopIteration):
        raise ValueError("the certificate is cut short") from None
    return [[attribute for _, attribute in elements(part)] for _, part in elements(name)]


def elements(der: bytes) -> Iterator[tuple[int, bytes]]:
    """Each element's tag and content. Raises ValueError."""
    while der:
        tag, length = der[:2]
        start = 2
        if length & 0x80:
            start += length & 0x7F
            length = int.from_bytes(der[2:start])
        yield tag, der[start : start + length]
        der = der[start + length :]


def encoded(tag: int, content: bytes) -> bytes:
    if len(content) < 0x80:
        return bytes([tag, len(content)]) + content
    length = len(content).to_bytes((len(content).bit_length() + 7) // 8)
    return bytes([tag, 0x80 | len(length)]) + length + content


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


def der_of(certificate: str) -> bytes:
    return base64.b64decode(re.sub(r"-----[A-Z ]+-----", "", certificate))


def subject_hash(certificate: str) -> str:
    der = der_of(certificate)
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


_BMP_STRING = 0x1E
_LABELS = {b"\x55\x04\x03": "CN", b"\x55\x04\x0a": "O", b"\x55\x04\x0b": "OU", b"\x55\x04\x06": "C"}


def issuer_of(der: bytes) -> str:
    parts = []
    try:
        for attribute in (attribute for part in name_in(der, ISSUER) for attribute in part):
            (_, kind), (tag, value) = elements(attribute)
            if kind in _LABELS:
                text = value.decode("utf-16-be" if tag == _BMP_STRING else "utf-8", errors="replace")
                parts.append(f"{_LABELS[kind]}={text}")
    except ValueError:
        parts = []
    return ", ".join(parts)[:300] or "an issuer without a name"
