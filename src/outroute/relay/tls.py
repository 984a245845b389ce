"""TLS to an https:// upstream, as a codec between plain bytes and the wire's. No I/O."""

import contextlib
import ssl

_RECORD_BYTES = 2**14


class Tls:
    def __init__(self, context: ssl.SSLContext, host: str) -> None:
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._session = context.wrap_bio(self._incoming, self._outgoing, server_hostname=host.removesuffix("."))
        self.is_ended = False

    def shake_hands(self, received: bytes) -> tuple[bool, bytes]:
        """Whether the handshake is done, and what to send."""
        self._incoming.write(received)
        try:
            self._session.do_handshake()
        except ssl.SSLWantReadError:
            return False, self._outgoing.read()
        return True, self._outgoing.read()

    def encrypt(self, data: bytes) -> bytes:
        self._session.write(data)
        return self._outgoing.read()

    def decrypt(self, received: bytes) -> bytes:
        """All that can be read so far, so that no whole record is ever left behind."""
        self._incoming.write(received)
        pieces = []
        try:
            while piece := self._session.read(_RECORD_BYTES):
                pieces.append(piece)
            self.is_ended = True
        except ssl.SSLZeroReturnError:
            self.is_ended = True
        except ssl.SSLWantReadError:
            pass
        return b"".join(pieces)

    def farewell(self) -> bytes:
        """The alert that ends this direction. The other one stays open."""
        with contextlib.suppress(ssl.SSLWantReadError):
            self._session.unwrap()
        return self._outgoing.read()
