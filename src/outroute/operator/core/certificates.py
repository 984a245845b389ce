"""The webhooks' certificate, kept in one Secret that all replicas serve from.

Each certificate signs itself and is its own trust anchor, so no CA key outlives it. A successor is
trusted for a while before it serves, and its predecessor for a while after, so no call ever fails.
"""

from collections.abc import Mapping
from datetime import datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

LIFETIME = timedelta(days=90)
RENEW_BEFORE_END = timedelta(days=30)
# Long enough for every API server to have read the bundle that holds the successor.
HANDOVER = timedelta(minutes=10)
CLOCK_SKEW = timedelta(hours=1)

_ROLES = ("tls", "next", "previous")


def rotated(stored: Mapping[str, str], host: str, registered_bundle: str, now: datetime) -> dict[str, str]:
    """The Secret's keys as they should be now: `stored` itself, unless a step of the rotation is due."""
    serving, successor = (_usable(stored, role, host, now) for role in ("tls", "next"))
    retired = {"previous.crt": stored["tls.crt"]} if _load(stored.get("tls.crt", "")) else {}
    if successor:
        is_trusted = stored["next.crt"] in registered_bundle
        if not serving or (is_trusted and now >= successor.not_valid_before_utc + CLOCK_SKEW + HANDOVER):
            return {"tls.crt": stored["next.crt"], "tls.key": stored["next.key"], **retired}
    elif not serving:
        return issue("tls", host, now) | retired
    elif now >= serving.not_valid_after_utc - RENEW_BEFORE_END:
        return dict(stored) | issue("next", host, now)
    return dict(stored)


def bundle(stored: Mapping[str, str]) -> str:
    """What the API server is told to trust."""
    return "".join(text for role in _ROLES if _load(text := stored.get(f"{role}.crt", "")))


def pair_expiry(stored: Mapping[str, str]) -> datetime | None:
    """When the certificate to serve expires; None unless it and its key are whole and belong together."""
    certificate = _paired(stored, "tls")
    return certificate.not_valid_after_utc if certificate else None


def issue(role: str, host: str, now: datetime) -> dict[str, str]:
    key = ec.generate_private_key(ec.SECP256R1())
    serial = x509.random_serial_number()
    # Two anchors with one subject confuse some verifiers.
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, f"outroute webhook {serial % 2**32:08x}")])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), serial, now - CLOCK_SKEW, now + LIFETIME)
        .add_extension(x509.SubjectAlternativeName([_general_name(host)]), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return {f"{role}.crt": certificate.public_bytes(pem).decode(), f"{role}.key": private.decode()}


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _load(text: str) -> x509.Certificate | None:
    try:
        return x509.load_pem_x509_certificate(text.encode())
    except ValueError:
        return None


def _paired(stored: Mapping[str, str], role: str) -> x509.Certificate | None:
    certificate = _load(stored.get(f"{role}.crt", ""))
    try:
        key = serialization.load_pem_private_key(stored.get(f"{role}.key", "").encode(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return None
    return certificate if certificate and key.public_key() == certificate.public_key() else None


def _usable(stored: Mapping[str, str], role: str, host: str, now: datetime) -> x509.Certificate | None:
    certificate = _paired(stored, role)
    if certificate is None or not certificate.not_valid_before_utc <= now < certificate.not_valid_after_utc:
        return None
    lists = [each.value for each in certificate.extensions if isinstance(each.value, x509.SubjectAlternativeName)]
    return certificate if any(_general_name(host) in names for names in lists) else None
