"""Move bytes both ways between two connections, never reading faster than the other end takes."""

import os
import time
from collections.abc import Callable

from outroute.relay.channel import Channel
from outroute.relay.metrics import Metrics
from outroute.relay.pipes import PIPE_BYTES, Pipe, Pipes

# Once one end has gone, how long the other may leave its last bytes unread. It may be stuck writing.
_LAST_WORDS_SECONDS = 2
# Until a read is this large, copying is cheaper than a pipe.
_BULK_BYTES = 16 * 2**10


class Tunnels:
    """The open tunnels. They run on callbacks, since a task for each would be most of their memory."""

    def __init__(self, pipes: Pipes | None, metrics: Metrics) -> None:
        self.pipes, self.metrics = pipes, metrics
        self.open: set[Tunnel] = set()
        self.ending: set[Tunnel] = set()  # Those of them that have lost one end.
        self.now = time.monotonic()  # As of the last sweep.

    def start(self, client: Channel, server: Channel) -> None:
        """Takes over both channels, with whatever is queued in them."""
        tunnel = Tunnel(self, client, server)
        self.open.add(tunnel)
        for pump in tunnel.pumps:
            pump.push()

    def sweep(self, idle_timeout: float) -> None:
        now = time.monotonic()
        # A tunnel's time is that of the sweep before its last byte, so one interval is added.
        then, self.now = self.now, now
        for tunnel in [tunnel for tunnel in self.ending if tunnel.active_at < then - _LAST_WORDS_SECONDS]:
            tunnel.close(reset=True)
        for tunnel in [tunnel for tunnel in self.open if tunnel.active_at < then - idle_timeout]:
            self.metrics.idle_closed += 1
            tunnel.close(reset=True)


class Tunnel:
    __slots__ = ("active_at", "is_broken", "owner", "pumps")

    def __init__(self, owner: Tunnels, client: Channel, server: Channel) -> None:
        self.owner, self.active_at, self.is_broken = owner, owner.now, False
        pipes = None if server.tls else owner.pipes
        self.pumps: tuple[_Pump, ...] = (
            _Pump(self, server, client, pipes, owner.metrics.add_received),
            _Pump(self, client, server, pipes, owner.metrics.add_sent),
        )

    def close(self, *, reset: bool) -> None:
        self.owner.open.discard(self)
        self.owner.ending.discard(self)
        for pump in self.pumps:
            pump.release()
            pump.source.close(reset=reset)
        self.pumps = ()


class _Pump:
    """One direction of a tunnel."""

    __slots__ = ("at_end", "count", "in_pipe", "is_bulk", "is_done", "pipe", "pipes", "sink", "source", "tunnel")

    def __init__(
        self, tunnel: Tunnel, source: Channel, sink: Channel, pipes: Pipes | None, count: Callable[[int], None]
    ) -> None:
        self.tunnel, self.source, self.sink, self.pipes, self.count = tunnel, source, sink, pipes, count
        self.pipe: Pipe | None = None
        self.in_pipe = 0
        self.at_end = self.is_bulk = self.is_done = False

    def pull(self) -> None:
        """One move at each turn, so that a fast tunnel starves no other."""
        tunnel = self.tunnel
        try:
            size = self._fetch()
        except OSError:
            tunnel.close(reset=True)
            return
        if size:
            self.count(size)
        elif size == 0:
            if tunnel.is_broken or self._is_last():
                tunnel.close(reset=tunnel.is_broken)
                return
            self.at_end = True
        self.push()

    def push(self) -> None:
        if self.is_done:
            return
        tunnel, source, sink = self.tunnel, self.source, self.sink
        tunnel.active_at = tunnel.owner.now
        try:
            is_delivered = self._deliver()
        except OSError as error:
            # The sink may have sent its last words before it went, so the other direction goes on.
            tunnel.is_broken |= isinstance(error, ConnectionResetError | TimeoutError)
            tunnel.owner.ending.add(tunnel)
            self._finish()
            return
        if not is_delivered:
            sink.poller.when_writable(sink.fd, self.push)
        elif self.at_end:
            self._finish()
        elif source.tls and source.tls.is_ended:
            self.pull()  # That end came inside TLS, so the socket will not tell of it.
        else:
            source.poller.when_readable(source.fd, self.pull)

    def _fetch(self) -> int | None:
        """How many bytes were taken from the source: None if it has none now, and 0 at its end."""
        pipes = self.pipes
        pipe = pipes.take() if self.is_bulk and pipes and not self.source.poller.is_congested else None
        if pipes is None or pipe is None:
            data = self.source.read()
            if data:
                self.sink.queue(data)
                self.is_bulk = len(data) >= _BULK_BYTES
            return None if data is None else len(data)
        try:
            self.in_pipe = os.splice(self.source.fd, pipe[1], PIPE_BYTES, None, None, os.SPLICE_F_NONBLOCK)
            return self.in_pipe
        except BlockingIOError:
            return None
        finally:
            if self.in_pipe:
                self.pipe = pipe
            else:
                pipes.give_back(pipe)

    def _deliver(self) -> bool:
        """Whether the sink has taken all that was fetched."""
        if self.pipe is None:
            return self.sink.end_writing() if self.at_end else self.sink.flush()
        try:
            while self.in_pipe:
                self.in_pipe -= os.splice(self.pipe[0], self.sink.fd, self.in_pipe, None, None, os.SPLICE_F_NONBLOCK)
        except BlockingIOError:
            return False
        self._return_pipe()
        return True

    def _is_last(self) -> bool:
        """Whether the other direction is over, so that closing says all that a half-close would."""
        first, second = self.tunnel.pumps
        return (first.is_done or second.is_done) and self.sink.tls is None

    def _finish(self) -> None:
        self.release()
        first, second = self.tunnel.pumps
        if first.is_done and second.is_done:
            self.tunnel.close(reset=self.tunnel.is_broken)

    def release(self) -> None:
        self.is_done = True
        self._return_pipe()

    def _return_pipe(self) -> None:
        if self.pipe and self.pipes:
            self.pipes.give_back(self.pipe, is_empty=not self.in_pipe)
        self.pipe = None
