"""A vCenter that is trusted by its thumbprint, and called through a proxy.

govmomi checks a thumbprint in its own TLS dialer, which Go's transport uses only for direct connections.
"""

from collections.abc import Iterator

from outroute.analysis.findings import Finding
from outroute.analysis.model import Analysis
from outroute.cluster.calls.known import CLOUD_API
from outroute.cluster.cloud.thumbprints import pinned_servers


def thumbprint_ignored(analysis: Analysis) -> Iterator[Finding]:
    if "vsphere" not in analysis.inventory.facts.cloud:
        return
    # The relay is a proxy too, whichever way it then sends the call.
    flows = [
        (caller.component, flow)
        for caller in analysis.callers
        for flow in (check.flow for check in caller.checks)
        if flow.call.purpose == CLOUD_API and (flow.decision.route == "proxy" or caller.routing.relay)
    ]
    pinned = pinned_servers(analysis.inventory) if flows else {}
    for component, flow in flows:
        for host in (each.host for each in flow.call.destinations if each.host in pinned):
            yield Finding(
                "thumbprint-ignored",
                "warning",
                component,
                f"{host} is trusted by its thumbprint, which is not checked on a call through a proxy or the relay.",
                "Name the vCenter's CA with `caFile` (`ca-file` in INI), or let the call go direct, with no relay.",
                flow.call.label,
                pinned[host],
                "x509: certificate signed by unknown authority",
            )
