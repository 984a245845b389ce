"""The DER of an X.509 certificate, as far as its names."""

from collections.abc import Iterator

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
