"""What the API server calls. Each kind shows the proxy another sort of host, so each needs its own entry."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from outroute.cluster.calls.call import Call, Side, call_anywhere, call_to, configured_call
from outroute.cluster.calls.known import calls_into, kubelet_calls
from outroute.cluster.facts import Backend, Facts
from outroute.cluster.hooks import Hook
from outroute.routing.destination import Destination

_WEBHOOK_FAILS = "failed calling webhook: Forbidden"
_AGGREGATION_FAILS = "the APIService shows FailedDiscoveryCheck, and calls to it ServiceUnavailable"
_POD_PROXY_FAILS = "error trying to reach service: Forbidden"


@lru_cache(maxsize=4)
def api_server_calls(facts: Facts) -> list[Call]:
    """Every control-plane node shares them, and there may be one to each of thousands of nodes."""
    return list(_api_server_calls(facts))


def _api_server_calls(facts: Facts) -> Iterator[Call]:
    yield from _webhooks(facts)
    for backend in facts.aggregated_apis:
        yield from _by_address(facts, backend, "aggregated API", _AGGREGATION_FAILS)
    if not facts.aggregated_apis:
        yield from _by_address(facts, None, "aggregated APIs", _AGGREGATION_FAILS)
    yield from kubelet_calls(facts)
    yield from calls_into(facts.pod_cidrs, "pod addresses", 443, "pod and service proxy", "pods", _POD_PROXY_FAILS)
    for server, origin in facts.etcd_servers.items():
        # gRPC reads HTTPS_PROXY even without TLS.
        yield call_to(Destination("https", server.host, server.port), "etcd", Side.CLUSTER, "controlPlane", origin)
    issuer = facts.flags.get("kube-apiserver", {}).get("oidc-issuer-url")
    if issuer and (destination := Destination.parse_or_none(issuer[0])):
        yield configured_call(destination, "OIDC issuer", facts, issuer[1])


def _webhooks(facts: Facts) -> Iterator[Call]:
    # From 1.37 a Service webhook is dialled by address, and `.svc` no longer helps.
    gates = facts.flag("kube-apiserver", "feature-gates").replace(" ", "")
    by_address = facts.at_least((1, 37)) and "WebhookRoundTripLoadBalancing=false" not in gates
    for hook in facts.webhooks:
        if hook.url:
            yield configured_call(hook.url, "URL webhook", facts, hook.origin, _WEBHOOK_FAILS)
        elif by_address:
            yield from _by_address(facts, hook, "webhook", _WEBHOOK_FAILS)
        elif hook.service and (named := Destination.parse_or_none("{1}.{0}.svc".format(*hook.service))):
            destination = replace(named, written_port=hook.port)
            yield call_to(destination, "webhook", Side.CLUSTER, "clusterDNS", hook.origin, _WEBHOOK_FAILS)
    if any(hook.service for hook in facts.webhooks):
        return
    if by_address:
        yield from _by_address(facts, None, "webhooks", _WEBHOOK_FAILS)
    else:
        example = (Destination("https", "any-service.any-namespace.svc"),)
        yield Call("webhooks", Side.CLUSTER, example, "*.svc", "clusterDNS", None, _WEBHOOK_FAILS, is_example=True)


def _by_address(facts: Facts, backend: Backend | None, purpose: str, symptom: str) -> Iterator[Call]:
    """A call to a Service's cluster IP, or with aggregator routing to its pods."""
    key = backend.service if backend and backend.service else ("", "")
    port = backend.port if backend else 443
    service = facts.services.get(key)
    if facts.flag("kube-apiserver", "enable-aggregator-routing") == "true":
        needs, ranges, label = "pods", facts.pod_cidrs, "pod addresses"
        known = facts.endpoints.get(key, [])
    else:
        needs, ranges, label = "services", facts.service_cidrs, "Service addresses"
        known = [Destination("https", str(address), port) for address in (service.addresses[:1] if service else ())]
    if backend and service and (external := Destination.parse_or_none(service.external_name)):
        yield call_anywhere(replace(external, written_port=port), purpose, facts, backend.origin)
    elif backend and known:
        yield from (call_to(each, purpose, Side.CLUSTER, needs, backend.origin, symptom) for each in known)
    else:
        for call in calls_into(ranges, label, port, purpose, needs, symptom):
            yield replace(call, origin=backend.origin) if backend else call


HOOK = Hook(calls=lambda process, calls, inventory: [*api_server_calls(inventory.facts), *calls])
