"""Accept clients, within the limits, and turn the others away with a reason."""

import asyncio
import contextlib
import errno
import os
import socket
from typing import Any

from outroute.errors import InputError
from outroute.relay.access import Access, plain_address
from outroute.relay.channel import READ_BYTES, Channel
from outroute.relay.dialing import family_of
from outroute.relay.failures import Failure, cause_of, is_exhaustion, overloaded
from outroute.relay.session import Session, not_admitted
from outroute.relay.state import Relay
from outroute.routing.destination import bracketed

_BACKLOG = 4096
_ACCEPTS_PER_TURN = 64
_MOST_SURPLUS = 16
_PAUSE_SECONDS = 0.1
_FIXES = {
    errno.EADDRINUSE: "stop what listens there, or choose another port with --listen or `relayPort`",
    errno.EADDRNOTAVAIL: "give --listen an address of this machine",
}


def listen(access: Access, *, share_port: bool) -> socket.socket:
    try:
        address = (access.host, access.port)
        sock = socket.create_server(address, family=family_of(access.host), backlog=_BACKLOG, reuse_port=share_port)
    except OSError as error:
        fix = _FIXES.get(error.errno or 0, "choose another --listen")
        raise InputError(f"cannot listen on {bracketed(access.host)}:{access.port}: {cause_of(error)}; {fix}") from None
    sock.setblocking(False)
    # Accepted sockets inherit these.
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    if not access.is_shared:
        # Loopback has no congestion, and where BBR is the default its pacing costs a quarter of the throughput.
        with contextlib.suppress(OSError, AttributeError):
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, b"reno")
    return sock


class Listener:
    def __init__(self, relay: Relay, sock: socket.socket) -> None:
        self._relay, self._socket, self._family = relay, sock, int(sock.family)
        # `accept` itself spends longer on wrapping the descriptor than the kernel does on the connection.
        self._accept_descriptor: Any = sock._accept  # type: ignore[attr-defined]
        self._loop = asyncio.get_running_loop()
        self._tasks: dict[Session, asyncio.Task[None]] = {}
        self._surplus: dict[Session, asyncio.Task[None]] = {}
        # Given up when descriptors run out, so that a client can still be told.
        self._reserve = _spare_descriptor()
        self._resume()

    def stop(self) -> None:
        """Serve those who are waiting, take no more, and close the connections that have nothing under way."""
        self._accept(_BACKLOG)
        self._loop.remove_reader(self._socket.fileno())
        self._socket.close()
        for session, task in self._tasks.items():
            if session.is_between_requests:
                task.cancel()

    def _resume(self) -> None:
        if self._socket.fileno() >= 0:
            self._loop.add_reader(self._socket.fileno(), self._accept)

    def _accept(self, most: int = _ACCEPTS_PER_TURN) -> None:
        relay = self._relay
        for _ in range(most):
            try:
                client, host, port = self._next_client()
            except BlockingIOError:
                return None
            except OSError as error:
                if is_exhaustion(error):
                    return self._shed(overloaded(cause_of(error)))
                continue  # That one client has gone already.
            # This machine may always ask for /healthz, so its requests are judged one by one.
            if not (relay.access.admits(host) or plain_address(host).is_loopback):
                self._turn_away(client, host, port, not_admitted(host))
            elif relay.connections >= relay.limits.connections:
                self._take_surplus(Session(relay, Channel(client, relay.poller), host, port, is_surplus=True))
                return None  # So that it is heard before others push it out.
            else:
                session = Session(relay, Channel(client, relay.poller), host, port)
                relay.sessions += 1
                self._tasks[session] = self._loop.create_task(self._serve(session))
        return None

    def _take_surplus(self, session: Session) -> None:
        """A full relay is still healthy, so it reads what a few more clients ask. The oldest makes room."""
        if len(self._surplus) >= _MOST_SURPLUS:
            oldest = next(iter(self._surplus))
            self._surplus.pop(oldest).cancel()
            oldest.turn_away()
        task = self._surplus[session] = self._loop.create_task(session.run())
        task.add_done_callback(lambda _: self._surplus.pop(session, None))

    def _next_client(self) -> tuple[socket.SocketType, str, int]:
        fd, address = self._accept_descriptor()
        client = socket.SocketType(self._family, socket.SOCK_STREAM, 0, fd)
        client.setblocking(False)
        return client, address[0], address[1]

    async def _serve(self, session: Session) -> None:
        try:
            await session.run()
        finally:
            self._relay.sessions -= 1
            del self._tasks[session]

    def _turn_away(self, client: socket.SocketType, host: str, port: int, failure: Failure) -> None:
        self._relay.record(f"{bracketed(host)}:{port}", b"", None, failure)
        with contextlib.suppress(OSError):
            client.send(failure.response())
            client.shutdown(socket.SHUT_WR)
            client.recv(READ_BYTES)  # Unread bytes would turn the close into a reset.
        client.close()

    def _shed(self, failure: Failure) -> None:
        if self._reserve is not None:
            os.close(self._reserve)
        try:
            self._turn_away(*self._next_client(), failure)
        except BlockingIOError:
            pass
        except OSError:
            # The socket stays readable, so without a pause the loop would spin.
            self._loop.remove_reader(self._socket.fileno())
            self._loop.call_later(_PAUSE_SECONDS, self._resume)
        self._reserve = _spare_descriptor()


def _spare_descriptor() -> int | None:
    try:
        return os.open(os.devnull, os.O_RDONLY)
    except OSError:
        return None
