"""Argo CD keeps repositories in labelled Secrets. A `proxy` there replaces the variables (util/proxy/proxy.go)."""

from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.calls.call import Call
from outroute.cluster.calls.own_proxy import own_route
from outroute.cluster.calls.references import Block, Values
from outroute.cluster.calls.service_names import call_from_pod
from outroute.cluster.hooks import Hook
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process
from outroute.programs.model import OwnProxy
from outroute.routing.destination import Destination

_OWN = OwnProxy(url="proxy", no_proxy="noProxy")


def _calls(process: Process, calls: list[Call], inventory: Inventory) -> list[Call]:
    declared = list(_repository_calls(process, inventory))
    labels = {call.label for call in declared}
    return [call for call in calls if call.label not in labels] + declared


def _repository_calls(process: Process, inventory: Inventory) -> Iterator[Call]:
    values = Values(process, inventory)
    for secret in inventory.by_kind.get("Secret", ()):
        if secret.labels.get("argocd.argoproj.io/secret-type") not in ("repository", "repo-creds"):
            continue
        entries = secret.entries()
        url = entries.get("url", "").replace("oci://", "https://")
        if "@" not in url.partition(":")[0] and (to := Destination.parse_or_none(url)):
            call = call_from_pod(to, "source fetches", inventory.facts, secret.location)
            own = own_route(_OWN, values, Block(entries, entries, secret.location, "secret", is_file=True))
            yield replace(call, source="configured", symptom="ComparisonError", own=own)


HOOK = Hook(calls=_calls)
