"""The relay as a process: start, signals, readiness and the drain."""

import asyncio
import contextlib
import gc
import os
import resource
import signal
import socket
import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import uvloop

from outroute.relay import lean
from outroute.relay.access import Access, parse_access
from outroute.relay.limits import Limits
from outroute.relay.listener import Listener, listen
from outroute.relay.log import Log
from outroute.relay.reloading import Reloader
from outroute.relay.settings import Settings, Source
from outroute.relay.state import Relay
from outroute.routing.destination import bracketed

_TICK_SECONDS = 0.25
# For the loop, name lookups, reloads, pipes and health checks.
_OWN_DESCRIPTORS = 48


@dataclass(frozen=True)
class Options:
    listen: str | None
    allowed: Sequence[str]
    limits: Limits
    share_port: bool = False
    portable: bool = False


def run_relay(source: Source, options: Options, *, may_reload_in_child: bool) -> None:
    """Returns once a signal has stopped it. Raises InputError if it cannot start."""
    reloader = Reloader(source)
    loaded = reloader.load()
    access = parse_access(options.listen or f"127.0.0.1:{loaded.port}", options.allowed)
    descriptor = listen(access, share_port=options.share_port).detach()
    if may_reload_in_child and lean.is_possible():
        lean.become_lean(descriptor, reloader, access, loaded, options)
    serve(descriptor, reloader, access, loaded, options)


def serve(descriptor: int, reloader: Reloader, access: Access, loaded: Settings, options: Options) -> None:
    """`descriptor` is that of the listening socket."""
    sock, log = socket.socket(fileno=descriptor), Log(loaded.scope)
    sock.setblocking(False)
    try:
        uvloop.run(_serve(sock, replace(access, port=sock.getsockname()[1]), loaded, reloader, options, log))
    finally:
        log.close()


async def _serve(
    sock: socket.socket, access: Access, loaded: Settings, reloader: Reloader, options: Options, log: Log
) -> None:
    loop = asyncio.get_running_loop()
    loop.set_exception_handler(lambda _, context: _report_bug(log, context))
    relay = Relay(loaded.rules(), access, _within_descriptors(options.limits), log, portable=options.portable)
    listener = Listener(relay, sock)
    stopping, asked_to_reload = asyncio.Event(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stopping.set)
    loop.add_signal_handler(signal.SIGHUP, asked_to_reload.set)
    chores = [loop.create_task(_keep_time(relay)), loop.create_task(reloader.follow(relay, asked_to_reload))]
    # What the start has made stays for good, so the collector need not walk it again.
    gc.collect()
    gc.freeze()
    log.say(f"listening on {bracketed(access.host)}:{access.port}")
    log.say(loaded.summary)
    for note in loaded.notes:
        log.say(f"note: {note}")
    if relay.limits != options.limits:
        log.say(f"note: its descriptors allow {relay.limits.connections} connections; raise `ulimit -n` for more")
    _notify_systemd("READY=1")

    await stopping.wait()
    _notify_systemd("STOPPING=1")
    await _drain(relay, listener)
    for chore in chores:
        chore.cancel()


async def _keep_time(relay: Relay) -> None:
    while True:
        await asyncio.sleep(_TICK_SECONDS)
        relay.sweep()


async def _drain(relay: Relay, listener: Listener) -> None:
    relay.is_draining = True
    listener.stop()
    relay.log.say(f"draining: {relay.connections} open, for at most {relay.limits.drain:g} seconds")
    deadline = time.monotonic() + relay.limits.drain
    while relay.connections and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
    relay.log.say(f"stopped: {relay.connections} cut off")
    for tunnel in list(relay.tunnels.open):
        tunnel.close(reset=True)


def _within_descriptors(limits: Limits) -> Limits:
    """Raise the process's limit as far as it goes, and take no more clients than fit in it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # Two sockets each, and a pipe while a reader lags.
    wanted = 4 * limits.connections + _OWN_DESCRIPTORS
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with contextlib.suppress(OSError, ValueError):
            raised = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
            soft = raised
        if (fitting := max((soft - _OWN_DESCRIPTORS) // 2, 1)) < limits.connections:
            return replace(limits, connections=fitting)
    return limits


def _notify_systemd(state: str) -> None:
    """sd_notify(3)."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock:
            sock.setblocking(False)
            sock.sendto(state.encode(), f"\0{address[1:]}" if address.startswith("@") else address)


def _report_bug(log: Log, context: dict[str, Any]) -> None:
    """The place and the kind, without the text, which could quote a request."""
    error = context.get("exception")
    frames = traceback.extract_tb(error.__traceback__) if error else []
    places = " < ".join(f"{frame.filename.rpartition('/')[2]}:{frame.lineno}" for frame in reversed(frames))
    log.say(f"internal error, please report it: {type(error).__name__} at {places or context.get('message')}")
