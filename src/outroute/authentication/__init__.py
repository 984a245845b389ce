"""Authenticate to a proxy with Basic, NTLM or Kerberos. The relay and `probe` share this."""

from importlib.util import find_spec

from outroute.authentication.handshake import Authenticator, Basic
from outroute.errors import InputError
from outroute.routing.proxies import Credentials

# By scheme, which is also the name of its extra.
_LIBRARIES = {"ntlm": ("spnego",), "kerberos": ("spnego", "gssapi", "krb5")}


def check_installed(scheme: str) -> None:
    if not all(map(find_spec, _LIBRARIES.get(scheme, ()))):
        raise InputError(f"`scheme: {scheme}` needs an extra: pip install 'outroute[{scheme}]'")


def authenticator_for(credentials: Credentials) -> Authenticator:
    """Raises InputError if the scheme's extra is missing. Nothing is contacted yet."""
    check_installed(credentials.scheme)
    try:
        if credentials.scheme == "ntlm":
            from outroute.authentication.ntlm import Ntlm

            return Ntlm(credentials)
        if credentials.scheme == "kerberos":
            from outroute.authentication.kerberos import Kerberos

            return Kerberos(credentials)
    except ImportError as error:
        raise InputError(f"the extra `{credentials.scheme}` does not load ({error}); install it again") from None
    return Basic(credentials)
