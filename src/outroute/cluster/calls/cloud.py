"""The calls of cloud controllers and storage drivers."""

from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.calls.call import METADATA_ADDRESS, Call, Side, call_anywhere, call_to, unknown_call
from outroute.cluster.facts import Facts
from outroute.routing.destination import Destination

CLOUD_API = "cloud API"
# vSphere has no metadata service, and OpenStack's current code reaches it without the proxy.
_ASKS_METADATA = ("aws", "azure")


def cloud_calls(cloud: str, facts: Facts) -> Iterator[Call]:
    symptom = "nodes stay uninitialized, or volumes pending"
    for destination, origin in facts.cloud_api.items():
        # Never in-cluster, even when vCenter sits in the nodes' own range.
        side = Side.OUTSIDE if call_anywhere(destination, CLOUD_API, Facts()).side is Side.OUTSIDE else Side.SITE
        yield call_to(destination, CLOUD_API, side, "cloudAPI", origin, symptom)
    if not facts.cloud_api:
        yield unknown_call("the cloud API", CLOUD_API, "cloudAPI", Side.OUTSIDE, symptom)
    if cloud in _ASKS_METADATA:
        yield metadata_call()


def metadata_call() -> Call:
    call = call_to(Destination("http", METADATA_ADDRESS), "instance metadata", Side.CLUSTER, "metadata")
    return replace(call, symptom="no cloud identity, or the proxy machine's own")
