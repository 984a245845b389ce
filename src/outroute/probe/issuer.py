"""The issuer of a certificate. Python's `ssl` describes only those that it trusts."""

from outroute.formats.der import ISSUER, elements, name_in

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
