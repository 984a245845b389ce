"""Wait for something to come up, and to stay up."""

import time
from collections.abc import Callable
from dataclasses import dataclass

_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Patience:
    timeout: float  # How long it may take to come up.
    settle: float  # How long it must then stay up.

    def wait_until_steady(self, observe: Callable[[], object]) -> bool:
        """`observe` gives something false while it is down, and otherwise what tells one run from the next."""
        deadline = time.monotonic() + self.timeout
        while True:
            run = observe()
            if run and self._lasts(run, observe):
                return True
            if time.monotonic() > deadline:
                return False
            time.sleep(_POLL_SECONDS)

    def _lasts(self, run: object, observe: Callable[[], object]) -> bool:
        end = time.monotonic() + self.settle
        while time.monotonic() < end:
            time.sleep(_POLL_SECONDS)
            if observe() != run:
                return False
        return True
