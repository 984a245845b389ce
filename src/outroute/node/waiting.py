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
        last, since = None, 0.0
        while True:
            seen, now = observe(), time.monotonic()
            if seen and seen == last:
                if now - since >= self.settle:
                    return True
            elif now > deadline and not (seen and since == 0.0):
                return False
            elif seen:
                since = now
            last = seen
            time.sleep(_POLL_SECONDS)
