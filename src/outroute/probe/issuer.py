"""The issuer of a certificate. Python's `ssl` describes only those that it trusts."""

from collections.abc import Iterator

_VERSION_TAG, _BMP_STRING = 0xA0, 0x1E
_LABELS = {b"\x55\x04\x03": "CN", b"\x55\x04\x0a": "O", b"\x55\x04\x0b": "OU", b"\x55\x04\x06": "C"}


def issuer_of(der: bytes) -> str:
    """RFC 5280, 4.1: after an optional version come the serial number, the algorithm and the issuer."""
    try:
        certificate = next(_elements(der))[1]
        fields = [value for tag, value in _elements(next(_elements(certificate))[1]) if tag != _VERSION_TAG]
        parts = []
        for _, group in _elements(fields[2]):
            for _, pair in _elements(group):
                (_, kind), (tag, value) = _elements(pair)
                if kind in _LABELS:
                    text = value.decode("utf-16-be" if tag == _BMP_STRING else "utf-8", errors="replace")
                    parts.append(f"{_LABELS[kind]}={text}")
    except (IndexError, StopIteration, ValueError):
        parts = []
    return ", ".join(parts)[:300] or "an issuer without a name"


def _elements(data: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position + 2 <= len(data):
        tag, size, position = data[position], data[position + 1], position + 2
        if size & 0x80:
            end = position + (size & 0x7F)
            size, position = int.from_bytes(data[position:end], "big"), end
        yield tag, data[position : position + size]
        position += size
