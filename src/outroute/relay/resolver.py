"""Host names to addresses, by the system's resolver."""

import asyncio
import socket
import time
from functools import partial

from outroute.background import in_background
from outroute.relay.failures import overloaded

# The system's resolver tells no time to live, so an answer is kept just long enough to serve a burst.
_KEPT_SECONDS = 5
_MAX_KEPT = 1024
_MAX_LOOKUPS = 128


class Resolver:
    def __init__(self) -> None:
        self._known: dict[str, tuple[float, list[str]]] = {}
        self._lookups: dict[str, asyncio.Future[list[str]]] = {}

    async def addresses(self, host: str, deadline: float) -> list[str]:
        """Raises OSError, which is TimeoutError at the deadline."""
        now = time.monotonic()
        if (known := self._known.get(host)) and known[0] > now:
            return known[1]
        if host not in self._lookups:
            if len(self._lookups) >= _MAX_LOOKUPS:
                raise overloaded("too many DNS lookups are unanswered")
            self._lookups[host] = in_background(partial(_look_up, host))
            self._lookups[host].add_done_callback(partial(self._remember, host))
        lookup = self._lookups[host]
        await asyncio.wait([lookup], timeout=deadline - now)
        if not lookup.done():
            raise TimeoutError
        return lookup.result()

    def _remember(self, host: str, lookup: "asyncio.Future[list[str]]") -> None:
        del self._lookups[host]
        if not lookup.cancelled() and lookup.exception() is None:
            if len(self._known) >= _MAX_KEPT:
                self._known.clear()
            self._known[host] = (time.monotonic() + _KEPT_SECONDS, lookup.result())


def _look_up(host: str) -> list[str]:
    # As bytes, which spares loading a codec when descriptors may have run out.
    found = socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))
