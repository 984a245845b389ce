"""Keep a wrong password from locking the account.

To a proxy every connection is another try, and a wrong password and a locked account get the same 407. So only as
many tries are under way as were accepted in the last second, at least one; and after a refusal there are none.
"""

import asyncio
import time
from collections import deque

from outroute.authentication.handshake import pause_after
from outroute.routing.destination import Destination

_RECENT_SECONDS = 1
_MOST_AT_ONCE = 4096
# A refusal comes soon, so a try that stays unanswered for this long waits for its destination.
_SILENT_SECONDS, _SILENT_SECONDS_AT_FIRST = 1, 5
_DENIED_SECONDS = 600
_REMEMBERED_DESTINATIONS = 1024


class Paused(Exception):
    """The password was refused, and is not tried again yet."""


class LockoutGuard:
    def __init__(self) -> None:
        self._under_way: dict[object, float] = {}  # When each try began, the oldest first.
        self._waiting: deque[tuple[asyncio.Future[None], object, float]] = deque()
        self._recent: deque[float] = deque(maxlen=_MOST_AT_ONCE)
        self._accepted: set[Destination] = set()
        # Squid also says 407 where a rule keeps this user from one destination.
        self._denied: dict[Destination, float] = {}
        self._is_doubted = False
        self._paused_until, self._pauses = 0.0, 0

    @property
    def seconds_paused(self) -> float:
        return max(self._paused_until - time.monotonic(), 0)

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting)

    def check(self, destination: Destination) -> None:
        """Raises Paused if the password must not be sent for this destination."""
        if (self._paused_until or self._denied) and (
            time.monotonic() < max(self._paused_until, self._denied.get(destination, 0))
        ):
            raise Paused

    async def begin(self, attempt: object, deadline: float) -> None:
        """Wait for a turn, which `end` gives back. Raises TimeoutError."""
        if not self._waiting and self._has_room(now := time.monotonic()):
            self._under_way[attempt] = now
        else:
            turn = asyncio.get_running_loop().create_future()
            self._waiting.append((turn, attempt, deadline))
            await turn

    def end(self, attempt: object) -> None:
        self._under_way.pop(attempt, None)
        now = time.monotonic()
        while self._waiting and (now < self._paused_until or self._has_room(now)):
            turn, waiting, _ = self._waiting.popleft()
            if not turn.done():
                self._under_way[waiting] = now
                turn.set_result(None)

    def note_accepted(self, destination: Destination) -> None:
        if len(self._accepted) >= _REMEMBERED_DESTINATIONS:
            self._accepted.clear()
        self._accepted.add(destination)
        if not self._paused_until or not self.seconds_paused:
            self._recent.append(time.monotonic())
            self._is_doubted, self._paused_until, self._pauses = False, 0, 0

    def note_refused(self, destination: Destination) -> bool:
        """Whether that starts a pause."""
        now = time.monotonic()
        self._recent.clear()
        self._denied = {denied: until for denied, until in self._denied.items() if until > now}
        if self.seconds_paused or destination in self._denied:
            return False
        if self._accepted and destination not in self._accepted and not self._is_doubted:
            self._denied[destination], self._is_doubted = now + _DENIED_SECONDS, True
            return False
        self._pauses, self._is_doubted = self._pauses + 1, True
        self._paused_until = now + pause_after(self._pauses)
        return True

    def sweep(self) -> None:
        now, is_trusted = time.monotonic(), bool(self._accepted) and not self._is_doubted
        patience = _SILENT_SECONDS if is_trusted else _SILENT_SECONDS_AT_FIRST
        for attempt in [attempt for attempt, began in self._under_way.items() if began < now - patience]:
            del self._under_way[attempt]
            if is_trusted:
                self._recent.extend([now, now])
        while self._waiting and self._waiting[0][2] < now:
            if not (turn := self._waiting.popleft()[0]).done():
                turn.set_exception(TimeoutError())
        self.end(None)

    def _has_room(self, now: float) -> bool:
        while self._recent and self._recent[0] < now - _RECENT_SECONDS:
            self._recent.popleft()
        return len(self._under_way) < (len(self._recent) or 1)
