"""PEM certificate bundles."""

import base64
import re
import textwrap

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
