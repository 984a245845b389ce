"""The HTTPS server of the webhooks, and the plain one for probes and metrics."""

import asyncio
import json
import logging
import socket
import ssl
import tempfile
import time
from collections.abc import Callable, Mapping

from aiohttp import web

from outroute.errors import InputError
from outroute.formats.prometheus import CONTENT_TYPE
from outroute.formats.untyped import mapping_at, text_at
from outroute.operator.core.admission import Answer, admit_pod, admit_policy, without_settings
from outroute.operator.core.policies import Policies
from outroute.operator.core.registration import MUTATE_PATH, VALIDATE_PATH
from outroute.operator.core.settings import Settings
from outroute.operator.metrics import Metrics

log = logging.getLogger(__name__)

# A review holds an object and its old version, of up to 3 MB each.
_MAX_BODY = 7 * 2**20


def bind(host: str, port: int) -> socket.socket:
    """Claim an address at once, so that a clash is an error at the start. "" is every address of both families."""
    try:
        family = socket.AF_INET6 if ":" in host or (not host and socket.has_dualstack_ipv6()) else socket.AF_INET
        listener = socket.socket(family)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if family == socket.AF_INET6:
            listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        listener.bind((host, port))
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}; name another with --listen") from None
    return listener


class Servers:
    def __init__(self, settings: Settings, metrics: Metrics, refresh_gauges: Callable[[], None]) -> None:
        self.policies = Policies()
        self.is_ready = False
        self._settings, self._metrics, self._refresh_gauges = settings, metrics, refresh_gauges
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._pem = ""
        self._runners: list[web.AppRunner] = []

    def use_certificate(self, stored: Mapping[str, str]) -> None:
        """For new connections. The listener and the open ones go on."""
        if (pem := stored["tls.key"] + stored["tls.crt"]) != self._pem:
            with tempfile.NamedTemporaryFile("w") as file:
                file.write(pem)
                file.flush()
                self._tls.load_cert_chain(file.name)
            self._pem = pem

    async def serve(self, listener: socket.socket, *, with_webhooks: bool) -> None:
        application = web.Application(client_max_size=_MAX_BODY)
        application.add_routes([web.get(path, self._probe) for path in ("/healthz", "/readyz")])
        application.add_routes([web.get("/metrics", self._show_metrics)])
        if with_webhooks:
            application.add_routes([web.post(path, self._admit) for path in (MUTATE_PATH, VALIDATE_PATH)])
        runner = web.AppRunner(application, access_log=None, shutdown_timeout=2)
        await runner.setup()
        self._runners.append(runner)
        await web.SockSite(runner, listener, ssl_context=self._tls if with_webhooks else None, backlog=1024).start()

    async def close(self) -> None:
        await asyncio.gather(*(runner.cleanup() for runner in self._runners))

    async def _admit(self, http: web.Request) -> web.Response:
        started = time.perf_counter()
        try:
            request = mapping_at(json.loads(await http.read()), "request")
        except (ValueError, RecursionError):
            request = {}
        if not (uid := text_at(request, "uid")):
            return web.Response(status=400, text="this is not an AdmissionReview\n")
        is_pod = http.path == MUTATE_PATH
        try:
            if is_pod:
                answer = admit_pod(request, self.policies, self._settings)
            else:
                # A whole plan takes a while in a large cluster, and pods must not wait for it.
                answer = await asyncio.to_thread(admit_policy, request, self.policies, self._settings)
        except Exception:
            log.exception("an admission request failed")
            reasons = ["the operator failed on this object, and left it as it is; see its log"]
            answer = without_settings("error", reasons, request, self.policies) if is_pod else Answer("error", reasons)
        if is_pod and (answer.result in ("refused", "reported") or answer.overrides) and not request.get("dryRun"):
            log.info("%s", answer.refusal or ": ".join(answer.warnings[:2]))
        body = json.dumps(answer.review(uid)).encode()
        self._metrics.count("admissions_total", webhook="pods" if is_pod else "policies", result=answer.result)
        self._metrics.observe_admission(time.perf_counter() - started)
        return web.Response(body=body, content_type="application/json")

    async def _probe(self, http: web.Request) -> web.Response:
        """Neither depends on the API server being up: a replica that has a plan goes on serving it."""
        if http.path == "/readyz" and not self.is_ready:
            return web.Response(status=503, text="waiting for the cluster's objects and the certificate\n")
        return web.Response(text="ok\n")

    async def _show_metrics(self, _: web.Request) -> web.Response:
        self._refresh_gauges()
        return web.Response(text=self._metrics.text(), headers={"Content-Type": CONTENT_TYPE})
