"""A machine's first boot. Where its commands are seen, each curl or wget among them is a process."""

from collections.abc import Iterable

from outroute.cluster.calls.call import Call
from outroute.cluster.calls.named import download_calls
from outroute.cluster.hooks import Hook
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process


def _calls(process: Process, calls: list[Call], inventory: Inventory) -> Iterable[Call]:
    return download_calls(process, inventory.facts) if process.arguments else calls


HOOK = Hook(calls=_calls)
