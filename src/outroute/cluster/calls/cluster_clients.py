"""The calls of programs that are clients of the cluster: its own controllers, the kubelet, and pods."""

from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.calls.call import SERVICE_HOST, Call, Side, call_into, call_to, unknown_call
from outroute.cluster.facts import Fact, Facts
from outroute.routing.destination import Destination

API = "Kubernetes API"
_API_FAILS = 'Forbidden, which reads like an RBAC error, or "Proxy Authentication Required"'


def kubeconfig_calls(component: str, facts: Facts) -> Iterator[Call]:
    """The API server in the component's kubeconfig; unseen, the ones that kubeadm may write there."""
    servers = facts.api_servers.get(component) or Fact()
    likely = facts.control_plane_endpoint.items()
    if component != "kube-proxy" or not likely:
        # On a control-plane node kubeadm points these at the local API server.
        likely += facts.advertise_addresses.items()
    for server, origin in servers.items() or likely:
        yield call_to(server, API, Side.CLUSTER, "controlPlane", origin, _API_FAILS)
    if not (servers or likely):
        yield unknown_call("the control plane endpoint", API, "controlPlane", symptom=_API_FAILS)


def controller_calls(component: str, facts: Facts) -> Iterator[Call]:
    yield from kubeconfig_calls(component, facts)
    if not (facts.api_servers.get(component) or facts.advertise_addresses):
        for network, origin in facts.node_cidrs.items():
            yield replace(call_into(network, 6443, "local API server", "nodes", origin, _API_FAILS), is_optional=True)


def node_agent_calls(facts: Facts) -> Iterator[Call]:
    yield from kubeconfig_calls("kubelet", facts)
    for network, origin in facts.pod_cidrs.items():
        if facts.at_least((1, 14)) is False:
            yield _over_http(call_into(network, 80, "HTTP probes", "pods", origin, "pods restart or stay unready"))
        elif facts.at_least((1, 26)) is False:
            yield replace(_over_http(call_into(network, 80, "lifecycle hooks", "pods", origin)), is_optional=True)


def _over_http(call: Call) -> Call:
    return replace(call, destinations=tuple(replace(each, scheme="http") for each in call.destinations))


def etcd_calls(facts: Facts) -> Iterator[Call]:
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


def in_cluster_calls(facts: Facts) -> Iterator[Call]:
    """A pod dials the API by the address in KUBERNETES_SERVICE_HOST, which no name in a list can match."""
    addresses = facts.api_service_addresses()[:1]
    for address, origin in addresses:
        yield call_to(Destination("https", str(address), 443), API, Side.CLUSTER, "kubernetesAPI", origin, _API_FAILS)
    if not addresses:
        yield unknown_call(f"{SERVICE_HOST}:443", API, "kubernetesAPI", symptom=_API_FAILS)
