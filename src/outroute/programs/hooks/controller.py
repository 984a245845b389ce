"""The controller manager and the scheduler, which kubeadm points at their own node's API server."""

from dataclasses import replace

from outroute.cluster.calls.call import Call
from outroute.cluster.calls.known import API
from outroute.cluster.hooks import Hook
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process


def _calls(process: Process, calls: list[Call], inventory: Inventory) -> list[Call]:
    local = {str(address) for address in inventory.facts.advertise_addresses}
    if not local or inventory.facts.api_servers.get(process.component):
        return calls
    return [replace(c, is_optional=True) if c.purpose == API and c.label not in local else c for c in calls]


HOOK = Hook(calls=_calls)
