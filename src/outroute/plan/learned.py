"""The `only` list that access logs suggest."""

import json
from collections.abc import Collection

from outroute.analysis.model import Analysis
from outroute.analysis.observed import ENDINGS
from outroute.cluster.calls.call import Side
from outroute.formats.prose import counted, some_of
from outroute.redaction import printable


def proxied_hosts(analysis: Analysis, origins: Collection[str] | None = None) -> dict[str, list[str]]:
    """The outside hosts that logs show at the proxy, each with what shows it. `origins` narrows the callers."""
    hosts: dict[str, list[str]] = {}
    seen = set()
    for each, call in analysis.observed.calls.items():
        name = each.origin.name
        if not each.error and (origins is None or name in origins):
            seen.add(name)
            if each.route == "proxy" and call.side is not Side.CLUSTER:
                ending = f", {each.failures:,} {ENDINGS[each.failure]}" if each.failure else ""
                reason = f"{name}: {counted(each.count, 'request')}{ending}"
                hosts.setdefault(call.destinations[0].host.rstrip("."), []).append(reason)
    # A log misses what a program seldom does.
    for flow in analysis.flows:
        call = flow.call
        is_due = flow.decision.route == "proxy" and call.side is not Side.CLUSTER and not call.is_example
        for destination in call.destinations if is_due and flow.component in seen else ():
            hosts.setdefault(destination.host.rstrip("."), [f"{flow.component}: {call.purpose}, though not in a log"])
    return dict(sorted(hosts.items()))


def only_lines(hosts: dict[str, list[str]]) -> list[str]:
    return ["only:", *(f"  - {json.dumps(host)}  # {printable(some_of(why, 3, '; '))}" for host, why in hosts.items())]
