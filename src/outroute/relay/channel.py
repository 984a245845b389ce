"""One non-blocking connection, with or without TLS."""

import asyncio
import contextlib
import socket
import struct
import time

from outroute.relay.poller import Poller
from outroute.relay.tls import Tls

READ_BYTES = 64 * 2**10
# What is read may have to wait for a stalled peer, so this bounds the memory of each further one.
_CONGESTED_READ_BYTES = 8 * 2**10
# A peer that is always ready must still let the other connections have their turn.
_READS_PER_TURN = 16
_LINGER_SECONDS = 2
_RESET = struct.pack("ii", 1, 0)


class Channel:
    __slots__ = ("_reads", "fd", "poller", "socket", "tls", "unsent")

    def __init__(self, sock: socket.SocketType, poller: Poller) -> None:
        self.socket, self.fd, self.poller = sock, sock.fileno(), poller
        self.tls: Tls | None = None
        self.unsent = b""  # As it goes on the wire.
        self._reads = 0

    def read(self) -> bytes | None:
        """None while there is nothing to read, and empty at the end."""
        size = _CONGESTED_READ_BYTES if self.poller.is_congested else READ_BYTES
        try:
            if self.tls is None:
                return self.socket.recv(size)
            while not self.tls.is_ended and (received := self.socket.recv(size)):
                if data := self.tls.decrypt(received):
                    return data
        except BlockingIOError:
            return None
        return b""

    def queue(self, data: bytes) -> None:
        self.unsent += self.tls.encrypt(data) if self.tls and data else data

    def flush(self) -> bool:
        """Whether all that was queued is sent."""
        try:
            while self.unsent:
                self.unsent = self.unsent[self.socket.send(self.unsent) :]
        except BlockingIOError:
            return False
        return True

    def end_writing(self) -> bool:
        """Half-close. If that returns False, call it again once the socket is writable."""
        if self.tls:
            self.unsent += self.tls.farewell()
        if is_flushed := self.flush():
            self.socket.shutdown(socket.SHUT_WR)
        return is_flushed

    async def receive(self, deadline: float) -> bytes:
        self._reads += 1
        if self._reads % _READS_PER_TURN == 0:
            await asyncio.sleep(0)
        while (data := self.read()) is None:
            await self.poller.wait(self.poller.when_readable, self.fd, deadline)
        return data

    async def send(self, data: bytes, patience: float) -> None:
        """Returns once the kernel has it all. `patience` is the longest wait without progress."""
        self.queue(data)
        del data
        while not self.flush():
            await self.poller.wait(self.poller.when_writable, self.fd, time.monotonic() + patience)

    async def start_tls(self, tls: Tls, deadline: float) -> None:
        received = b""
        while True:
            is_done, reply = tls.shake_hands(received)
            await self.send(reply, deadline - time.monotonic())
            if is_done:
                self.tls = tls
                return
            if not (received := await self.receive(deadline)):
                raise ConnectionResetError

    async def linger(self) -> None:
        """Read on for a moment: to close on unread bytes is to reset, which can destroy the last answer."""
        deadline = time.monotonic() + _LINGER_SECONDS
        with contextlib.suppress(OSError):
            self.end_writing()
            while await self.receive(deadline) and time.monotonic() < deadline:
                pass

    def close(self, *, reset: bool = False) -> None:
        """A reset tells the peer that what it got is not the whole."""
        if self.fd < 0:
            return
        self.poller.forget(self.fd)
        self.fd = -1
        try:
            if reset:
                self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET)
        except OSError:
            pass
        self.socket.close()
