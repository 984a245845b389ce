"""Follow the policy and its files. New rules apply to new requests, and no open connection is touched."""

import asyncio
import contextlib
import os
import time
from collections.abc import Iterable
from functools import partial

from outroute.background import in_background
from outroute.errors import InputError
from outroute.relay.rules import Rules
from outroute.relay.settings import Settings, Source
from outroute.relay.state import Relay

_POLL_SECONDS = 0.4
# For sources that no file's change announces, and after a failure that may have been passing.
_REFRESH_SECONDS = 60

Snapshot = dict[str, tuple[int, ...]]


def snapshot(paths: Iterable[str]) -> Snapshot:
    """`stat` follows links, so a ConfigMap's swap of its `..data` link shows as a change of the file."""
    return {path: _identity(path) for path in paths}


def _identity(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)  # noqa: PTH116 (pathlib would add to the memory of every sidecar)
    except (OSError, ValueError):
        return ()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Reloader:
    """Polls, which unlike inotify works across links, mounts and systems."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._loaded_from: Snapshot = {}
        self._loaded_at = 0.0
        self._complaint = ""

    def load(self) -> Settings:
        """The files are looked at first, so that a change during the load is not missed."""
        started = time.time_ns()
        self._loaded_from, self._loaded_at = snapshot(self._paths()), time.monotonic()
        loaded = self.source.load()
        # The load has shown these files to matter. One that is younger than the load is read again.
        for path, identity in snapshot(self._paths() - self._loaded_from.keys()).items():
            self._loaded_from[path] = identity if identity and identity[-1] < started else ()
        return loaded

    def _paths(self) -> frozenset[str]:
        inside = [
            os.path.join(folder, name)  # noqa: PTH118
            for top in self.source.folders
            for folder, _, names in os.walk(top)
            if "/." not in folder.removeprefix(top)
            for name in names
            if not name.startswith(".")
        ]
        return self.source.paths.union(inside)

    async def follow(self, relay: Relay, asked: asyncio.Event) -> None:
        """`asked` is set for a reload at once, which also lets refused credentials be tried again."""
        before = self._loaded_from
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(asked.wait(), _POLL_SECONDS)
            now = snapshot(self._paths())
            # A file that is still changing may be half written.
            has_changed, before = now != self._loaded_from and now == before, now
            is_due = time.monotonic() > self._loaded_at + _REFRESH_SECONDS
            if has_changed or asked.is_set():
                earlier = None if asked.is_set() else relay.rules
                asked.clear()
                await self._reload(relay, earlier, quietly=False)
            elif is_due and now == self._loaded_from and (self.source.needs_refresh or relay.metrics.is_stale):
                await self._reload(relay, relay.rules, quietly=True)

    async def _reload(self, relay: Relay, earlier: Rules | None, *, quietly: bool) -> None:
        """`quietly` says nothing unless something is different."""
        try:
            loaded = await in_background(self.load)
            rules = await in_background(partial(loaded.rules, earlier))
        except Exception as error:
            # Only an InputError's text is known to hold no password.
            complaint = "; ".join(map(str, error.problems)) if isinstance(error, InputError) else type(error).__name__
            relay.metrics.reloads["failed"] += 1
            relay.metrics.is_stale = True
            if not quietly or complaint != self._complaint:
                relay.log.say(f"error: reload failed, so the old policy stays in use: {complaint}")
            self._complaint = complaint
            return
        if not quietly or relay.metrics.is_stale or not rules.routes_like(relay.rules):
            for line in (*(f"note: {note}" for note in loaded.notes), f"reloaded: {loaded.summary}"):
                relay.log.say(line)
        relay.rules, relay.metrics.is_stale, self._complaint = rules, False, ""
        relay.failover.keep_only(rules.upstreams)
        relay.metrics.reloads["ok"] += 1
