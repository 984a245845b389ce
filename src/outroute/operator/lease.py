"""Leader election on a Lease. Every replica serves the webhooks, but only the leader writes."""

import asyncio
import logging
import secrets
import socket
import time
from collections.abc import Callable
from datetime import UTC, datetime

from outroute.formats.untyped import dig, mapping_at, text_at
from outroute.operator.api import Api, ApiError
from outroute.operator.core.resources import LEASE, NAMESPACE, Object
from outroute.operator.core.settings import NAME

log = logging.getLogger(__name__)


class Election:
    """Clocks are never compared: a Lease has expired once this replica has seen it unchanged for its duration."""

    def __init__(self, api: Api, namespace: str, seconds: int, on_elected: Callable[[], None]) -> None:
        self.identity = f"{socket.gethostname()}_{secrets.token_hex(4)}"
        self._api, self._namespace, self._seconds, self._on_elected = api, namespace, seconds, on_elected
        self._path = LEASE.path(namespace, NAME)
        self._leads_until = 0.0
        self._seen_version, self._seen_at = "", 0.0

    @property
    def is_leader(self) -> bool:
        return time.monotonic() < self._leads_until

    async def run(self) -> None:
        logged, led = "", False
        while True:
            try:
                await asyncio.wait_for(self._contend(), self._seconds / 2)
                logged = ""
            except (ApiError, TimeoutError) as error:
                is_lost_race = isinstance(error, ApiError) and error.status == 409
                if not is_lost_race and logged != str(error):
                    log.warning("cannot hold the Lease, and will retry: %s", logged := str(error) or "timed out")
            if led != (led := self.is_leader):
                log.info("%s %s", self.identity, "is the leader" if led else "is no longer the leader")
            await asyncio.sleep(self._seconds / 5 if led else min(1, self._seconds / 5))

    async def resign(self) -> None:
        """Spare the other replica the wait."""
        self._leads_until = 0
        lease = await self._api.find(self._path)
        if lease and text_at(lease, "spec", "holderIdentity") == self.identity:
            await self._api.replace(self._path, lease | {"spec": lease["spec"] | {"holderIdentity": ""}})

    async def _contend(self) -> None:
        lease = await self._api.find(self._path)
        started = time.monotonic()
        if lease and not self._is_free(lease, started):
            self._leads_until = 0
            return
        spec = mapping_at(lease, "spec")
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        if spec.get("holderIdentity") != self.identity:
            transitions = spec.get("leaseTransitions", 0) + 1 if lease else 0
            spec |= {"holderIdentity": self.identity, "acquireTime": now, "leaseTransitions": transitions}
        spec |= {"leaseDurationSeconds": self._seconds, "renewTime": now}
        if lease:
            await self._api.replace(self._path, lease | {"spec": spec})
        else:
            await self._create({"metadata": {"name": NAME}, "spec": spec})
        was_leader = self.is_leader
        # It stops writing well before any other replica may start.
        self._leads_until = started + self._seconds * 2 / 3
        if not was_leader:
            self._on_elected()

    def _is_free(self, lease: Object, now: float) -> bool:
        if (version := text_at(lease, "metadata", "resourceVersion")) != self._seen_version:
            self._seen_version, self._seen_at = version, now
        has_expired = now - self._seen_at > (dig(lease, "spec", "leaseDurationSeconds") or self._seconds)
        return has_expired or text_at(lease, "spec", "holderIdentity") in ("", self.identity)

    async def _create(self, lease: Object) -> None:
        try:
            await self._api.create(LEASE.path(self._namespace), lease)
        except ApiError as error:
            if error.status != 404:
                raise
            # Only an operator outside the cluster can find its own namespace missing.
            await self._api.create(NAMESPACE.path(), {"metadata": {"name": self._namespace}})
            log.info("created the namespace %s", self._namespace)
            await self._api.create(LEASE.path(self._namespace), lease)
