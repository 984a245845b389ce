"""One replica of the operator: it watches and serves always, and writes while it leads."""

import asyncio
import gc
import logging
import signal
import socket
import sys
import time
from contextlib import suppress

import uvloop

from outroute.background import end_tasks
from outroute.operator.api import Api, ApiError, connect
from outroute.operator.controller import Controller
from outroute.operator.core import certificates
from outroute.operator.core.observed import Observed
from outroute.operator.core.policies import Policies, evaluate_policies
from outroute.operator.core.queries import wanted_queries
from outroute.operator.core.resources import SECRET
from outroute.operator.core.settings import TLS_SECRET, Settings
from outroute.operator.core.slimming import manifest_of
from outroute.operator.lease import Election
from outroute.operator.metrics import Metrics
from outroute.operator.servers import Servers, bind
from outroute.operator.watches import Watches
from outroute.operator.writer import Writer
from outroute.redaction import mask_text

log = logging.getLogger(__name__)

Address = tuple[str, int]

# Changes that come in a burst share a pass.
_GATHER_SECONDS = 0.05
# At rest a pass is needed only to see the certificate grow old.
_RETRY_SECONDS, _REST_SECONDS = 1.0, 60.0
# The time that a Service takes to stop sending calls to a pod that is ending.
_DRAIN_SECONDS = 3.0


class Replica:
    def __init__(self, api: Api, settings: Settings, lease_seconds: int) -> None:
        self._api, self._settings, self._metrics = api, settings, Metrics()
        self._changed, self._decided = asyncio.Event(), asyncio.Event()
        self._watches = Watches(api, self._changed.set, self._metrics)
        self._election = Election(api, settings.namespace, lease_seconds, self._decided.set)
        writer = Writer(api, self._metrics, lambda: self._election.is_leader)
        self._controller = Controller(api, writer, settings, self._metrics)
        self._servers = Servers(settings, self._metrics, self._refresh_gauges)
        self._latest: tuple[Observed, Policies] | None = None

    async def run(self, webhooks: socket.socket, probes: socket.socket | None) -> None:
        """Until SIGTERM or SIGINT."""
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        if probes:
            await self._servers.serve(probes, with_webhooks=False)
        async with asyncio.TaskGroup() as group:
            following = group.create_task(self._follow(webhooks))
            leading = [group.create_task(self._election.run()), group.create_task(self._control())]
            await stop.wait()
            await end_tasks(leading)
            with suppress(ApiError, TimeoutError):
                await asyncio.wait_for(self._election.resign(), 2)
            await asyncio.sleep(0 if self._settings.webhook_url else _DRAIN_SECONDS)
            await end_tasks([following])
        await self._servers.close()
        await self._watches.close()
        await self._api.close()

    async def _follow(self, listener: socket.socket) -> None:
        """Keep the policies in force current, and start serving once there is one."""
        self._changed.set()
        while True:
            await self._changed.wait()
            self._changed.clear()
            started = time.monotonic()
            if self._watches.keep(wanted_queries(self._watches.snapshot(), self._settings)):
                observed = self._watches.snapshot()
                try:
                    policies = await asyncio.to_thread(
                        evaluate_policies, observed, self._settings, self._servers.policies
                    )
                except Exception:
                    log.exception("planning failed, so the last plan stays in force")
                    self._metrics.count("reconciles_total", result="failed")
                else:
                    self._servers.policies = policies
                    await self._serve_with_certificate(observed, listener)
                    self._latest = observed, policies
                    self._decided.set()
            await _pause_after(started)

    async def _serve_with_certificate(self, observed: Observed, listener: socket.socket) -> None:
        secret = observed.get(SECRET, self._settings.namespace, TLS_SECRET)
        stored = manifest_of(secret).entries() if secret else {}
        if not (expiry := certificates.pair_expiry(stored)):
            return
        self._servers.use_certificate(stored)
        self._metrics.set("certificate_expiry_timestamp_seconds", int(expiry.timestamp()))
        if not self._servers.is_ready:
            await self._servers.serve(listener, with_webhooks=True)
            self._servers.is_ready = True
            log.info("serving the webhooks on port %d", listener.getsockname()[1])

    async def _control(self) -> None:
        is_at_rest = True
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._decided.wait(), _REST_SECONDS if is_at_rest else _RETRY_SECONDS)
            self._decided.clear()
            started, is_at_rest = time.monotonic(), True
            if self._latest and self._election.is_leader:
                try:
                    is_at_rest = await self._controller.run_once(*self._latest)
                    self._metrics.count("reconciles_total", result="done")
                except Exception:
                    log.exception("a pass of the controller failed")
                    self._metrics.count("reconciles_total", result="failed")
            await _pause_after(started)

    def _refresh_gauges(self) -> None:
        self._metrics.set("leader", int(self._election.is_leader))
        if not self._election.is_leader:
            self._controller.clear_gauges()


async def _pause_after(started: float) -> None:
    """The longer a pass takes, the longer the next one waits, so that constant change cannot crowd out the webhook."""
    await asyncio.sleep(min(max(_GATHER_SECONDS, time.monotonic() - started), 0.3))


class _MaskingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return mask_text(super().format(record))


def run_operator(settings: Settings, webhooks: Address, probes: Address | None, lease_seconds: int) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_MaskingFormatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("outroute").setLevel(logging.INFO)
    api, listeners = connect(), (bind(*webhooks), probes and bind(*probes))
    log.info("starting in namespace %s, against %s", settings.namespace, api.server)
    # The webhook shares the interpreter with the thread that plans, and with the collector. Neither may hold it long.
    sys.setswitchinterval(0.0002)
    gc.freeze()
    uvloop.run(Replica(api, settings, lease_seconds).run(*listeners))
