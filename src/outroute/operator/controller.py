"""One pass of the leader: make the cluster as `reconcile` wants it."""

import asyncio
import time
from datetime import UTC, datetime
from functools import partial

from outroute.formats.prose import some_of
from outroute.formats.untyped import dig
from outroute.operator.api import Api
from outroute.operator.core import certificates
from outroute.operator.core.observed import Observed
from outroute.operator.core.policies import Policies
from outroute.operator.core.reconcile import reconcile
from outroute.operator.core.registration import is_registered, registered_bundle, webhook_configurations
from outroute.operator.core.resources import MUTATING, SECRET, Key, Object
from outroute.operator.core.settings import NAME, TLS_SECRET, Settings
from outroute.operator.core.slimming import manifest_of
from outroute.operator.core.wanted import Event, Wanted, writes_for
from outroute.operator.metrics import Metrics
from outroute.operator.writer import Writer
from outroute.policy.in_cluster import GOVERNING_NAME

# A restart waits for its settings to hold still, which also lets every replica's webhook learn them.
RESTART_SETTLE_SECONDS, RESTART_GAP_SECONDS = 3.0, 1.0
_GAUGES = {"pending_entries": "pending", "misrouted_calls": "misrouted", "stale_workloads": "staleWorkloads"}


class Controller:
    def __init__(self, api: Api, writer: Writer, settings: Settings, metrics: Metrics) -> None:
        self._api, self._writer, self._settings, self._metrics = api, writer, settings, metrics
        self._stale_since: dict[tuple[Key, str], float] = {}
        self._restarted: set[tuple[Key, str]] = set()
        self._next_restart = 0.0

    async def run_once(self, observed: Observed, policies: Policies) -> bool:
        """Returns whether nothing was left to do."""
        unregistered = await self._keep_webhooks(observed, policies)
        # Ready must not be reported before the API server has been told to call the webhooks.
        awaits_webhooks = any(key not in self._writer.failures for key in unregistered)
        failures = dict(self._writer.failures)
        wanted = await asyncio.to_thread(reconcile, observed, policies, self._settings, failures, datetime.now(UTC))
        writes = list(writes_for(wanted, observed))
        done = await asyncio.gather(*map(self._writer.write, writes))
        outstanding = unregistered + [write.key for write in writes]
        for verb in ("create", "update", "delete"):
            keys = [write.key for write, is_done in zip(writes, done, strict=True) if is_done and write.verb == verb]
            await self._tell(policies, wanted, f"{verb.title()}d", keys)
        if not unregistered:
            outstanding += await self._restart(wanted, policies, {write.key.namespace for write in writes})
        self._writer.forget_all_but({*outstanding, *(Key.of(state.resource) for state in policies.states.values())})
        if awaits_webhooks or failures != self._writer.failures:
            return False  # The statuses are out of date already.
        return await self._keep_statuses(policies, wanted) and not outstanding

    async def _keep_webhooks(self, observed: Observed, policies: Policies) -> list[Key]:
        """The certificate, and then the configurations that trust it. Returns what is not yet seen to be right."""
        namespace = self._settings.namespace
        secret = observed.get(SECRET, namespace, TLS_SECRET)
        stored = manifest_of(secret).entries() if secret else {}
        trusted = registered_bundle(observed.get(MUTATING, "", NAME))
        entries = certificates.rotated(stored, self._settings.webhook_host, trusted, datetime.now(UTC))
        if entries != stored:
            new: Object = {"metadata": {"name": TLS_SECRET}, "type": "kubernetes.io/tls"}
            data = (secret or new) | {"data": {}, "stringData": entries}
            path = SECRET.path(namespace, TLS_SECRET if secret else "")
            call = partial(self._api.replace if secret else self._api.create, path, data)
            key = Key(SECRET.kind, namespace, TLS_SECRET)
            await self._writer.attempt("update" if secret else "create", key, secret, call)
            return [key]
        outstanding = []
        for resource, data in webhook_configurations(
            self._settings, certificates.bundle(stored), policies.options
        ).items():
            found = observed.get(resource, "", NAME)
            if not is_registered(data, found):
                outstanding.append(Key.of(data))
                call = partial(self._api.apply, resource.path(name=NAME), data)
                await self._writer.attempt("apply", Key.of(data), found, call)
        return outstanding

    async def _restart(self, wanted: Wanted, policies: Policies, held_up: set[str]) -> list[Key]:
        """At most one workload, and none in a namespace whose objects are not yet right. Returns those still due."""
        now = time.monotonic()
        self._stale_since = {item: self._stale_since.get(item, now) for item in wanted.restarts.items()}
        self._restarted &= self._stale_since.keys()
        due = [item for item in self._stale_since if item not in self._restarted]
        for key, digest in due:
            is_settled = now >= max(self._stale_since[key, digest] + RESTART_SETTLE_SECONDS, self._next_restart)
            if is_settled and key.namespace not in held_up:
                if await self._writer.restart(key, digest):
                    self._next_restart = now + RESTART_GAP_SECONDS
                    await self._tell(policies, wanted, "Restarted", [key])
                if self._writer.has_succeeded(key):
                    self._restarted.add((key, digest))
        return [key for key, digest in due if (key, digest) not in self._restarted]

    async def _keep_statuses(self, policies: Policies, wanted: Wanted) -> bool:
        is_at_rest = True
        self.clear_gauges()
        for name, status in wanted.statuses.items():
            self._metrics.set("policy_ready", int(status["conditions"][0]["status"] == "True"), policy=name)
            for gauge, count in _GAUGES.items():
                self._metrics.set(gauge, dig(status, "counts", count) or 0, policy=name)
        for name, status in wanted.statuses.items():
            resource = policies.states[name].resource
            if resource.get("status") != status:
                is_at_rest = False
                if await self._writer.write_status(resource, status):
                    for event in wanted.events[name]:
                        await self._writer.emit(event)
        return is_at_rest

    def clear_gauges(self) -> None:
        for gauge in ("policy_ready", *_GAUGES):
            self._metrics.clear(gauge)

    async def _tell(self, policies: Policies, wanted: Wanted, reason: str, keys: list[Key]) -> None:
        for name, state in policies.states.items():
            if own := [str(key) for key in keys if wanted.authors.get(key, GOVERNING_NAME) == name]:
                await self._writer.emit(Event(state.resource, "Normal", reason, f"{reason} {some_of(own)}."))
