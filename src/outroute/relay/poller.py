"""Learn that a socket which would have blocked is ready again."""

import asyncio
import select
import time
from collections.abc import Callable

Callback = Callable[[], object]
Arm = Callable[[int, Callback], None]


class Poller:
    """Each callback runs once, and may find the socket not ready after all. This one works on any system."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self._deadlines: dict[asyncio.Future[None], float] = {}

    def when_readable(self, fd: int, callback: Callback) -> None:
        self.loop.add_reader(fd, _once, self.loop.remove_reader, fd, callback)

    def when_writable(self, fd: int, callback: Callback) -> None:
        self.loop.add_writer(fd, _once, self.loop.remove_writer, fd, callback)

    def forget(self, fd: int) -> None:
        """Call it just before the socket is closed."""
        self.loop.remove_reader(fd)
        self.loop.remove_writer(fd)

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


class EdgePoller(Poller):
    """Linux: a socket is registered once for its life, where the loop spends several system calls on each wait."""

    def __init__(self) -> None:
        super().__init__()
        self._epoll = select.epoll()
        # A key says that the socket is registered for that direction.
        self._readers: dict[int, Callback | None] = {}
        self._writers: dict[int, Callback | None] = {}
        self.loop.add_reader(self._epoll.fileno(), self._dispatch)

    def when_readable(self, fd: int, callback: Callback) -> None:
        if fd not in self._readers:
            self._epoll.register(fd, select.EPOLLIN | select.EPOLLET)
        self._readers[fd] = callback

    def when_writable(self, fd: int, callback: Callback) -> None:
        if fd not in self._writers:
            change = self._epoll.modify if fd in self._readers else self._epoll.register
            change(fd, select.EPOLLIN | select.EPOLLOUT | select.EPOLLET)
            self._readers.setdefault(fd, None)
        self._writers[fd] = callback

    def forget(self, fd: int) -> None:
        self._readers.pop(fd, None)
        self._writers.pop(fd, None)

    def _dispatch(self) -> None:
        readers, writers = self._readers, self._writers
        for fd, events in self._epoll.poll(0, 256):
            # An error or a hang-up wakes both sides.
            if events & ~select.EPOLLOUT and (callback := readers.get(fd)):
                readers[fd] = None
                self._run(callback)
            if events & ~select.EPOLLIN and (callback := writers.get(fd)):
                writers[fd] = None
                self._run(callback)

    def _run(self, callback: Callback) -> None:
        try:
            callback()
        except Exception as error:
            # An edge comes only once, so one connection's bug must not lose the others' events.
            self.loop.call_exception_handler({"message": "a socket's callback failed", "exception": error})
