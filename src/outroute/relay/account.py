"""The relay's account at the upstream proxy."""

from outroute.authentication import authenticator_for
from outroute.relay.lockout import LockoutGuard
from outroute.routing.proxies import Credentials


class Account:
    """It outlives a reload that changes neither the credentials nor the proxies, and with it a refusal does."""

    def __init__(self, credentials: Credentials) -> None:
        self.credentials = credentials
        self.authenticator = authenticator_for(credentials)
        # A proxy never sees a Kerberos password, so its refusals count against nothing.
        self.guard = None if credentials.scheme == "kerberos" else LockoutGuard()
        # NTLM and Kerberos authenticate the connection, and Basic each request.
        self.binds_connection = credentials.scheme != "basic"
