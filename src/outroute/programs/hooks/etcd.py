"""etcd, which calls its peers."""

from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.calls.call import Call, Side, call_into, call_to, unknown_call
from outroute.cluster.discovery.flags import learn_from_flags
from outroute.cluster.facts import Facts
from outroute.cluster.hooks import Hook
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process


def _peer_calls(facts: Facts) -> Iterator[Call]:
    peers = facts.etcd_peers.items() or [
        (replace(server, written_port=2380), origin) for server, origin in facts.advertise_addresses.items()
    ]
    symptom = "etcd members cannot reach each other"
    for peer, origin in peers:
        yield call_to(peer, "etcd peers", Side.CLUSTER, "controlPlane", origin, symptom)
    if not peers:
        yield from (
            call_into(n, 2380, "etcd peers", "nodes", origin, symptom) for n, origin in facts.node_cidrs.items()
        )
    if not (peers or facts.node_cidrs):
        yield unknown_call("node addresses", "etcd peers", "nodes", symptom=symptom)


def _learn(facts: Facts, process: Process) -> None:
    if setting := process.settings.get("ETCD_INITIAL_CLUSTER"):
        learn_from_flags(facts, process.component, {"initial-cluster": setting.value or ""}, process.location)


def _calls(process: Process, calls: list[Call], inventory: Inventory) -> list[Call]:
    peers = list(_peer_calls(inventory.facts))
    # A lone member has no peer yet.
    return [replace(peers[0], is_optional=True)] if len(peers) == 1 and not peers[0].is_example else peers


HOOK = Hook(learn=_learn, calls=_calls)
