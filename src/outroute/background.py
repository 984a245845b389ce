"""Work that runs beside the loop's main task."""

import asyncio
import contextlib
import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future
from typing import Any, TypeVar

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


async def end_tasks(tasks: "Collection[asyncio.Task[Any]]") -> None:
    """Cancel until they have ended. Once is not enough: a cancellation that comes just as something else completes
    is lost in Python 3.11's `wait_for`, and in the cancel scopes of an HTTP client."""
    while running := [task for task in tasks if task.cancel()]:
        await asyncio.wait(running, timeout=0.1)
