"""The relay's log, on standard error. A reader that stalls costs lines, and never traffic."""

import contextlib
import os
import select
import threading
import time
from collections import deque

from outroute.redaction import printable
from outroute.relay.failures import Failure
from outroute.relay.rules import Route

_MAX_WAITING_LINES = 10_000
_BATCH_SECONDS = 0.02


class Log:
    def __init__(self, scope: str, fd: int = 2) -> None:
        self._scope, self._second, self._scope_and_time = scope, 0, ""
        self.dropped = 0
        self._fd = fd
        self._lines: deque[str] = deque()
        self._has_lines, self._is_closing = threading.Event(), threading.Event()
        self._writer = threading.Thread(target=self._write_forever, daemon=True)
        self._writer.start()

    def say(self, text: str) -> None:
        self._add(printable(text))

    def request(self, client: str, method: bytes, route: Route | None, status: int, failure: Failure | None) -> None:
        """A URL's path and query are left out, since they may hold tokens."""
        if (second := int(time.time())) != self._second:
            now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))
            self._second, self._scope_and_time = second, f" scope={self._scope} time={now}"
        fields = route.log_fields if route else ""
        line = f"client={client} method={method[:32].decode() or '-'} status={status}{fields}{self._scope_and_time}"
        self._add(f'{line} error="{failure.phrase}"' if failure else line)

    def close(self) -> None:
        self._is_closing.set()
        self._has_lines.set()
        self._writer.join(timeout=2)

    def _add(self, line: str) -> None:
        if len(self._lines) >= _MAX_WAITING_LINES:
            self.dropped += 1
            return
        self._lines.append(line)
        if not self._has_lines.is_set():
            self._has_lines.set()

    def _write_forever(self) -> None:
        while self._lines or not self._is_closing.is_set():
            self._has_lines.wait()
            self._has_lines.clear()
            self._write("".join([f"{self._lines.popleft()}\n" for _ in range(len(self._lines))]).encode())
            if self._is_closing.wait(_BATCH_SECONDS):
                self._has_lines.set()

    def _write(self, data: bytes) -> None:
        with contextlib.suppress(OSError):
            while data:
                try:
                    data = data[os.write(self._fd, data) :]
                except BlockingIOError:
                    select.select([], [self._fd], [])
