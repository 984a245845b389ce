"""Learn when a socket is ready."""

import asyncio
import select
import time
from collections.abc import Callable

_MOST_FULL_BUFFERS = 16

Callback = Callable[[], object]
Arm = Callable[[int, Callback], None]


class Poller:
    """Each callback runs once, and may find the socket not ready after all. This one works on any system."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self._deadlines: dict[asyncio.Future[None], float] = {}
        self._writers: dict[int, Callback] = {}

    @property
    def is_congested(self) -> bool:
        """Whether so many peers are slow to read that no more full buffers may be set aside."""
        return len(self._writers) > _MOST_FULL_BUFFERS

    def when_readable(self, fd: int, callback: Callback) -> None:
        self.loop.add_reader(fd, _once, self.loop.remove_reader, fd, callback)

    def when_writable(self, fd: int, callback: Callback) -> None:
        self._writers[fd] = callback
        self.loop.add_writer(fd, _once, self._remove_writer, fd, callback)

    def _remove_writer(self, fd: int) -> None:
        self._writers.pop(fd, None)
        self.loop.remove_writer(fd)

    def forget(self, fd: int) -> None:
        """Call it just before the socket is closed."""
        self.loop.remove_reader(fd)
        self._remove_writer(fd)

    async def wait(self, arm: Arm, fd: int, deadline: float) -> None:
        """`arm` is `when_readable` or `when_writable`. Raises TimeoutError at the first `expire` after `deadline`."""
        future: asyncio.Future[None] = self.loop.create_future()
        arm(fd, lambda: None if future.done() else future.set_result(None))
        self._deadlines[future] = deadline
        try:
            await future
        finally:
            del self._deadlines[future]

    def expire(self) -> None:
        """One sweep now and then is much cheaper than a timer for each wait."""
        now = time.monotonic()
        for future, deadline in self._deadlines.items():
            if deadline <= now and not future.done():
                future.set_exception(TimeoutError())


def _once(remove: Callable[[int], object], fd: int, callback: Callback) -> None:
    remove(fd)
    callback()


class EpollPoller(Poller):
    """Linux. The loop spends several system calls on each wait; here a socket stays registered between waits."""

    def __init__(self) -> None:
        super().__init__()
        self._epoll = select.epoll()
        self._readers: dict[int, Callback] = {}
        self._registered: dict[int, int] = {}
        self.loop.add_reader(self._epoll.fileno(), self._dispatch)

    def when_readable(self, fd: int, callback: Callback) -> None:
        self._readers[fd] = callback
        if not self._registered.get(fd, 0) & select.EPOLLIN:
            self._register(fd)

    def when_writable(self, fd: int, callback: Callback) -> None:
        self._writers[fd] = callback
        if not self._registered.get(fd, 0) & select.EPOLLOUT:
            self._register(fd)

    def forget(self, fd: int) -> None:
        self._readers.pop(fd, None)
        self._writers.pop(fd, None)
        self._registered.pop(fd, None)

    def _register(self, fd: int) -> None:
        """Ask for just what somebody waits for."""
        wanted = select.EPOLLIN * (fd in self._readers) | select.EPOLLOUT * (fd in self._writers)
        if wanted:
            (self._epoll.modify if fd in self._registered else self._epoll.register)(fd, wanted)
            self._registered[fd] = wanted
        elif self._registered.pop(fd, 0):
            self._epoll.unregister(fd)

    def _dispatch(self) -> None:
        """If a callback raises, the events after it come again."""
        readers, writers = self._readers, self._writers
        for fd, events in self._epoll.poll(0, 256):
            is_awaited = False
            # An error or a hang-up wakes both sides.
            if events & ~select.EPOLLOUT and fd in readers:
                is_awaited = True
                readers.pop(fd)()
            if events & ~select.EPOLLIN and fd in writers:
                is_awaited = True
                writers.pop(fd)()
            if not is_awaited:
                self._register(fd)
