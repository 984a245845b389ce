"""Proxy addresses and credentials as a policy states them."""

import re
from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import quote

from outroute.redaction import Password
from outroute.routing.destination import Destination, bracketed

KEYTAB_MARK = "keytab:"


@dataclass(frozen=True, slots=True)
class Credentials:
    user: str
    password: Password
    scheme: str = "basic"
    keytab: bytes = field(default=b"", repr=False)  # Kerberos keys, in place of the password.

    @property
    def file_text(self) -> str:
        """As a relay is given them. A keytab goes as text, so that it travels wherever a password does."""
        return f"{KEYTAB_MARK}{self.user}\n{b64encode(self.keytab).decode()}\n" if self.keytab else f"{self.pair}\n"

    @property
    def pair(self) -> str:
        """user:password, with nothing escaped."""
        return f"{self.user}:{self.password.reveal()}"

    @property
    def basic_token(self) -> str:
        """What follows `Basic` in a Proxy-Authorization header."""
        return b64encode(self.pair.encode(errors="replace")).decode()

    @property
    def userinfo(self) -> str:
        return f"{quote(self.user, safe='')}:{quote(self.password.reveal(), safe='')}"


@dataclass(frozen=True, slots=True)
class Proxy:
    server: Destination

    @classmethod
    def parse(cls, text: str) -> "Proxy":
        """Raises ValueError with the cause and the fix. The message holds no part of credentials."""
        text = text.strip()
        if "@" in text:
            host = Destination.parse_or_none(text.rpartition("@")[2])
            scheme = "https" if text.lower().startswith("https://") else "http"
            bare = Destination(scheme, host.host, host.written_port).url if host else "http://HOST:PORT"
            raise ValueError(
                f"holds credentials. Write `{bare}`, put user:password in a file, "
                "and name it with `credentials: {file: proxy-login}`"
            )
        if "$" in text or "{{" in text:
            raise ValueError("holds a variable, and variables are never expanded; write the proxy's address")
        if "://" not in text:
            text = f"http://{text}"
        if not re.fullmatch(r"\w+://[^\s/?#\\]*/?", text):
            raise ValueError("must be just a host and a port, like http://proxy.corp.example:3128")
        server = Destination.parse(text)
        if server.written_port == 0:
            raise ValueError("has port 0; write the port that the proxy listens on")
        return cls(server)

    def url(self, credentials: Credentials | None = None) -> str:
        # The port is always written: without one curl 7 dials 1080, and others 80.
        userinfo = f"{credentials.userinfo}@" if credentials else ""
        return f"{self.server.scheme}://{userinfo}{bracketed(self.server.host)}:{self.server.port}"


@dataclass(frozen=True, slots=True)
class Proxies:
    """The proxy for http URLs and the one for https URLs. Neither stands in for the other."""

    http: Proxy | None = None
    https: Proxy | None = None
    fallbacks: tuple[Proxy, ...] = ()  # For either, in order.

    def for_scheme(self, scheme: str) -> Proxy | None:
        return self.https if scheme == "https" else self.http

    @property
    def has_tls(self) -> bool:
        return any(proxy and proxy.server.scheme == "https" for proxy in (self.http, self.https, *self.fallbacks))

    def __bool__(self) -> bool:
        return bool(self.http or self.https)
