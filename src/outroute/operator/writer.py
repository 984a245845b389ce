"""Carry out the leader's writes: each one once, and one that is turned down only after a pause."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection
from datetime import UTC, datetime
from functools import partial

from outroute.formats.untyped import mapping_at, text_at
from outroute.operator.api import Api, ApiError
from outroute.operator.core.observed import MANAGED_LABEL
from outroute.operator.core.resources import EVENT, POLICY, RESTARTABLE, Key, Object
from outroute.operator.core.settings import NAME
from outroute.operator.core.wanted import HOLDERS, Event, Write
from outroute.operator.metrics import Metrics

log = logging.getLogger(__name__)

RESTART_ANNOTATION = "outroute.dev/restarted-for"
# How long a write waits for the watch to show it, and a refused one before it is tried again.
_ECHO_SECONDS, _REFUSAL_SECONDS = 5.0, 10.0
_AT_ONCE = 8


class Writer:
    def __init__(self, api: Api, metrics: Metrics, may_write: Callable[[], bool]) -> None:
        self.failures: dict[Key, str] = {}
        self._api, self._metrics, self._may_write = api, metrics, may_write
        # By object: the resourceVersion that the last write started from, and until when to hold back its like.
        self._held: dict[Key, tuple[str, float]] = {}
        self._slots = asyncio.Semaphore(_AT_ONCE)

    def forget_all_but(self, outstanding: Collection[Key]) -> None:
        self.failures = {key: reason for key, reason in self.failures.items() if key in outstanding}
        self._held = {key: held for key, held in self._held.items() if key in outstanding}

    def has_succeeded(self, key: Key) -> bool:
        """Whether the last attempt on an object that is still outstanding went through."""
        return key in self._held and key not in self.failures

    async def attempt(self, verb: str, key: Key, base: Object | None, call: Callable[[], Awaitable[object]]) -> bool:
        """`base` is the object as it was observed. Returns whether the call was made, and succeeded."""
        version = text_at(base, "metadata", "resourceVersion")
        held_version, until = self._held.get(key, ("", 0))
        if version == held_version and time.monotonic() < until:
            return False
        async with self._slots:
            if not self._may_write():
                return False
            try:
                was_needed = await call() is not False
            except ApiError as error:
                self._metrics.count("writes_total", verb=verb, result="failed")
                self._note_failure(verb, key, version, error)
                return False
        self.failures.pop(key, None)
        self._held[key] = version, time.monotonic() + _ECHO_SECONDS
        if was_needed:
            self._metrics.count("writes_total", verb=verb, result="done")
            log.info("%s %s", verb, key)
        return was_needed

    def _note_failure(self, verb: str, key: Key, version: str, error: ApiError) -> None:
        if error.status == 409 or (error.status == 404 and version):
            return  # It has changed meanwhile, and the watch will say how.
        if error.status in (0, 401, 429, 503):
            log.warning("cannot %s %s, and will retry: %s", verb, key, error)
            return
        if self.failures.get(key) != str(error):
            log.error("cannot %s %s: %s", verb, key, error)
        self.failures[key], self._held[key] = str(error), (version, time.monotonic() + _REFUSAL_SECONDS)

    async def write(self, write: Write) -> bool:
        key, data = write.key, write.data
        path = HOLDERS[key.kind].path(key.namespace, key.name)
        calls: dict[str, Callable[[], Awaitable[object]]] = {
            "create": partial(self._create, key, data),
            "update": partial(self._api.replace, path, data),
            "delete": partial(self._api.delete, path, text_at(data, "metadata", "resourceVersion")),
        }
        return await self.attempt(write.verb, key, data, calls[write.verb])

    async def _create(self, key: Key, data: Object) -> bool:
        resource = HOLDERS[key.kind]
        # The watch shows only the operator's own objects, so ask before taking a name.
        found = await self._api.find(resource.path(key.namespace, key.name))
        if found is None:
            await self._api.create(resource.path(key.namespace), data)
        elif MANAGED_LABEL not in mapping_at(found, "metadata", "labels"):
            raise ApiError(403, "it exists and is not the operator's; delete it, and the operator makes its own")
        return found is None

    async def write_status(self, resource: Object, status: Object) -> bool:
        key = Key.of(resource)
        call = partial(self._api.replace, POLICY.path(name=key.name) + "/status", resource | {"status": status})
        return await self.attempt("update", key, resource, call)

    async def restart(self, workload: Key, digest: str) -> bool:
        """Once for each change of settings, so that pods which come back stale are never restarted in a loop."""
        path = RESTARTABLE[workload.kind].path(workload.namespace, workload.name)

        async def call() -> bool:
            try:
                found = await self._api.find(path)
            except ApiError as error:
                fix = "it is stale, but restarts need the chart's value `rbac.restarts=true`"
                raise ApiError(403, fix) if error.status == 403 else error from None
            annotations = mapping_at(found, "spec", "template", "metadata", "annotations")
            if found is None or annotations.get(RESTART_ANNOTATION) == digest:
                return False
            await self._api.merge(
                path, {"spec": {"template": {"metadata": {"annotations": {RESTART_ANNOTATION: digest}}}}}
            )
            return True

        return await self.attempt("restart", workload, None, call)

    async def emit(self, event: Event) -> None:
        policy, now = event.policy, datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        name, uid = policy["metadata"]["name"], policy["metadata"]["uid"]
        data = {
            "metadata": {"name": f"{name[:200]}.{time.time_ns():x}"},
            "involvedObject": {"apiVersion": POLICY.api_version, "kind": POLICY.kind, "name": name, "uid": uid},
            "type": event.type,
            "reason": event.reason,
            "message": event.message,
            "source": {"component": NAME},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
        if event.type == "Warning":
            log.warning("%s %s: %s", POLICY.kind, name, event.message)
        try:
            await self._api.create(EVENT.path("default"), data)
            self._metrics.count("writes_total", verb="event", result="done")
        except ApiError as error:
            self._metrics.count("writes_total", verb="event", result="failed")
            log.warning("cannot record an Event: %s", error)
