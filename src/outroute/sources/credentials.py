"""The proxy's credentials, from a file's text, a keytab or a Secret."""

import base64

from outroute.cluster.manifest import Manifest
from outroute.errors import InputError
from outroute.formats.untyped import text_at
from outroute.location import Location
from outroute.policy.model import CredentialsRef
from outroute.redaction import Password
from outroute.routing.proxies import KEYTAB_MARK, Credentials

_KEYTAB_VERSIONS = (b"\x05\x01", b"\x05\x02")


def parse_credentials(text: str, origin: Location, stated: CredentialsRef) -> Credentials:
    """`user:password`. Only line ends are trimmed, since a password may start or end with a space."""
    first, _, rest = text.partition("\n")
    if stated.scheme == "kerberos" and first.startswith(KEYTAB_MARK) and rest.strip():
        return keytab_credentials(first.removeprefix(KEYTAB_MARK).strip(), _from_base64(rest), origin)
    user, colon, password = text.strip("\r\n").partition(":")
    if not (user and colon):
        raise InputError("must hold one line, user:password, with nothing escaped", origin)
    return _with_password(user, password, origin, stated)


def credentials_in_secret(secret: Manifest, stated: CredentialsRef) -> Credentials:
    entries, is_kerberos = secret.entries(), stated.scheme == "kerberos"
    principal = (stated.principal or entries.get("principal")) if is_kerberos else None
    user = (principal or entries.get("username", "")).rstrip("\r\n")
    if is_kerberos and "keytab" in entries:
        return keytab_credentials(user, _from_base64(text_at(secret.data, "data", "keytab")), secret.location)
    if not user or "password" not in entries:
        keytab = "the key `keytab`, or " if is_kerberos else ""
        raise InputError(f"needs {keytab}the keys `username` and `password`", secret.location)
    return _with_password(user, entries["password"].rstrip("\r\n"), secret.location, stated)


def keytab_credentials(principal: str | None, keytab: bytes, origin: Location) -> Credentials:
    if not keytab.startswith(_KEYTAB_VERSIONS):
        raise InputError("is not a keytab; copy it again in binary, and check it with `klist -k`", origin)
    if not (principal and principal.isprintable()):
        raise InputError("holds a keytab, so the policy needs `credentials.principal`", origin)
    return Credentials(principal, Password(""), "kerberos", keytab)


def _with_password(user: str, password: str, origin: Location, stated: CredentialsRef) -> Credentials:
    user = stated.principal or user
    if ":" in user:
        raise InputError("has a colon in the user name, which Basic authentication cannot carry", origin)
    if any(ord(letter) < 0x20 or letter == "\x7f" for letter in user + password):
        raise InputError("holds more than one line, or a control character; keep just user:password", origin)
    if stated.scheme == "kerberos" and "\\" in user:
        raise InputError("has DOMAIN\\user, which Kerberos does not know; write user@REALM", origin)
    if stated.scheme != "basic" and not password:
        raise InputError("has an empty password", origin)
    return Credentials(user, Password(password), stated.scheme)


def _from_base64(text: str) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError:
        return b""
