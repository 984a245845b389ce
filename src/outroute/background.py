"""Run blocking work beside the loop."""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T]) -> "asyncio.Future[T]":
    """On a thread of its own: in a pool, stuck work would hold up other work, and the exit too."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        # The loop may have ended meanwhile.
        with contextlib.suppress(RuntimeError):
            try:
                result = work()
            except Exception as error:
                outcome.set_exception(error)
            else:
                outcome.set_result(result)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(outcome)
