"""Traffic that must come through a fault untouched."""

import contextlib
import os
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.relay.harness import echoes


@contextlib.contextmanager
def bystanders(relay, *targets, pause=0.005):
    """Checks random bytes through a long tunnel to each echoing target, and through ever new ones."""
    is_over = threading.Event()

    def watch(target, lasting):
        with lasting:
            while True:
                is_last = is_over.wait(pause)
                assert echoes(lasting, os.urandom(200_000))
                with relay.tunnel(target) as fresh:
                    assert echoes(fresh, os.urandom(1000))
                if is_last:
                    return

    with ThreadPoolExecutor(len(targets)) as pool:
        try:
            watchers = [pool.submit(watch, target, relay.tunnel(target)) for target in targets]
            yield
        finally:
            is_over.set()
        for watcher in watchers:
            watcher.result()
