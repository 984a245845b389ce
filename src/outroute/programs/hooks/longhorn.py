"""Longhorn's backups take their endpoint and their proxy from the target's Secret (engineapi/backups.go)."""

import re
from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.calls.call import Call
from outroute.cluster.calls.own_proxy import own_route
from outroute.cluster.calls.references import Block, Values
from outroute.cluster.calls.service_names import call_from_pod
from outroute.cluster.hooks import Hook
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process
from outroute.formats.untyped import text_at
from outroute.programs.model import OwnProxy
from outroute.routing.destination import Destination

_OWN = OwnProxy(
    http="HTTP_PROXY",
    https="HTTPS_PROXY",
    no_proxy="NO_PROXY",
    ignores_variables=True,
    advice="Add the keys HTTP_PROXY, HTTPS_PROXY and NO_PROXY to the Secret that holds the target's credentials.",
)
_TARGET = re.compile(r"s3://([\w.-]+)@([\w-]+)")


def _backup_calls(process: Process, inventory: Inventory) -> Iterator[Call]:
    values = Values(process, inventory)
    for target in inventory.by_kind.get("BackupTarget", ()):
        bucket = _TARGET.match(text_at(target.data, "spec", "backupTargetURL"))
        holder = Block(target.data, target.data, target.location, "field")
        for secret in values.blocks("secret:spec.credentialSecret", holder) if bucket else ():
            url = text_at(secret.data, "AWS_ENDPOINTS") or (bucket and f"{bucket[1]}.s3.{bucket[2]}.amazonaws.com")
            if to := Destination.parse_or_none(url):
                call = call_from_pod(to, "backups", inventory.facts, secret.location, target.namespace)
                yield replace(call, source="configured", symptom="backups fail", own=own_route(_OWN, values, secret))


def _calls(process: Process, calls: list[Call], inventory: Inventory) -> list[Call]:
    return [*calls, *_backup_calls(process, inventory)] if "daemon" in process.arguments else calls


HOOK = Hook(calls=_calls)
