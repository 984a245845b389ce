"""What can be wrong around a relay, or missing from `auto:cloudAPI`."""

from collections.abc import Iterator

from outroute.cluster.components import Form
from outroute.cluster.facts import Facts, Rank
from outroute.cluster.findings import Finding, Severity
from outroute.plan.grants import Grant
from outroute.plan.pod_relays import uses_host_network
from outroute.plan.scopes import ResolvedScope

# By cloud: how much it matters, the hosts that its config cannot tell, and what to add.
_UNTOLD: dict[str, tuple[Severity, str, str]] = {
    "openstack": (
        "warning",
        "Nova, Neutron, Octavia, Barbican and Cinder, whose addresses come from Keystone's catalog",
        "the hosts that `openstack catalog list` shows, or their domain",
    ),
    "vsphere": (
        "info",
        "the ESX hosts, which a storage driver may call for files on a datastore",
        "their domain or range, such as `.esx.corp.example`",
    ),
    "azure": (
        "info",
        "storage accounts, which Azure Files and unmanaged disks call",
        "the cloud's storage domain, such as `.core.windows.net`",
    ),
    "aws": (
        "info",
        "services besides EC2, load balancing, KMS and STS, such as Route 53, S3 or EFS",
        "their hosts, or `.amazonaws.com`",
    ),
}


def cloud_api_findings(scope: ResolvedScope, component: str, facts: Facts) -> Iterator[Finding]:
    field, entries = ("only", scope.only) if scope.only is not None else ("noProxy", scope.bypass)
    derived = next((item for item in entries.resolved if item.word == "cloudAPI"), None)
    if derived is None or facts.cloud_api.rank is Rank.STATED:
        return
    # An entry of the user's own in `only` may well be the missing one.
    may_be_added = field == "only" and any(not item.word for item in entries.resolved)
    for cloud in facts.cloud:
        if cloud in _UNTOLD:
            severity, untold, cure = _UNTOLD[cloud]
            yield Finding(
                "cloud-api-incomplete",
                "info" if may_be_added else severity,
                component,
                f"auto:cloudAPI cannot list {untold}.",
                f"If they go the same way, make sure that the `{field}` of scope `{scope.name}` has {cure}.",
                location=derived.origin,
            )


def relay_reach_findings(grant: Grant) -> Iterator[Finding]:
    pod = grant.workload
    if grant.relay_port and grant.form is Form.STATIC_POD and pod and not uses_host_network(pod):
        yield Finding(
            "relay-unreachable",
            "error",
            grant.component,
            "It is a static pod with a network of its own, so it cannot reach the relay on the node's loopback.",
            "Set `hostNetwork: true` in its manifest.",
            location=pod.manifest.location,
        )
