"""Facts from Kubernetes' own objects."""

from typing import Any

from outroute.cluster.facts import Backend, Facts, Node, Rank, Service, add_ranges, parse_version
from outroute.cluster.manifest import Manifest
from outroute.formats.untyped import dig, list_at, port_at, text_at, texts_at
from outroute.location import Location
from outroute.programs.catalog import BUILT_IN
from outroute.routing.destination import Destination, parse_address


def read_node(facts: Facts, manifest: Manifest) -> None:
    data, origin = manifest.data, manifest.location
    addresses = tuple(
        (text_at(item, "type"), destination.host)
        for item in list_at(data, "status", "addresses")
        if (destination := Destination.parse_or_none(dig(item, "address")))
    )
    port = port_at(data, "status", "daemonEndpoints", "kubeletEndpoint", "Port") or 10250
    provider_id = text_at(data, "spec", "providerID")
    facts.nodes[manifest.name] = Node(manifest.name, addresses, origin, port, provider_id)
    ranges = dig(data, "spec", "podCIDRs") or dig(data, "spec", "podCIDR")
    add_ranges(facts.pod_cidrs, ranges, origin.at("spec", "podCIDR"), Rank.PARTIAL)

    version = text_at(data, "status", "nodeInfo", "kubeletVersion")
    facts.version.add(parse_version(version), origin, Rank.PARTIAL)
    distribution = next((name for name in BUILT_IN.distributions if f"+{name}" in version), None)
    facts.installer.add(distribution, origin)
    runtime = text_at(data, "status", "nodeInfo", "containerRuntimeVersion").partition(":")[0]
    for name in (distribution or "kubelet", *(p.name for p in BUILT_IN.runtimes.values() if p.runtime == runtime)):
        facts.components.setdefault(name, origin)
        facts.running.add(name)
    if (cloud := provider_id.partition("://")[0]) not in ("", "kind", *BUILT_IN.distributions, provider_id):
        facts.cloud.add(cloud, origin.at("spec", "providerID"))


def read_service(facts: Facts, manifest: Manifest) -> None:
    texts = texts_at(manifest.data, "spec", "clusterIPs") or [text_at(manifest.data, "spec", "clusterIP")]
    facts.services[manifest.namespace, manifest.name] = Service(
        tuple(filter(None, map(parse_address, texts))),
        manifest.location.at("spec", "clusterIP"),
        text_at(manifest.data, "spec", "externalName"),
        tuple(filter(None, (port_at(port, "port") for port in list_at(manifest.data, "spec", "ports")))),
        texts[0] == "None",
    )


def read_service_cidr(facts: Facts, manifest: Manifest) -> None:
    add_ranges(facts.service_cidrs, dig(manifest.data, "spec", "cidrs"), manifest.location.at("spec", "cidrs"))


def read_endpoint_slice(facts: Facts, manifest: Manifest) -> None:
    hosts = [host for item in list_at(manifest.data, "endpoints") for host in texts_at(item, "addresses")]
    service = text_at(manifest.labels, "kubernetes.io/service-name")
    _add_endpoints(facts, manifest, service, hosts, port_at(manifest.data, "ports", 0, "port"))


def read_endpoints(facts: Facts, manifest: Manifest) -> None:
    for subset in list_at(manifest.data, "subsets"):
        hosts = [text_at(item, "ip") for item in list_at(subset, "addresses")]
        _add_endpoints(facts, manifest, manifest.name, hosts, port_at(subset, "ports", 0, "port"))


def _add_endpoints(facts: Facts, manifest: Manifest, service: str, hosts: list[str], port: int | None) -> None:
    found = [Destination("https", host.lower(), port) for host in hosts if parse_address(host)]
    facts.endpoints.setdefault((manifest.namespace, service), []).extend(found)
    if (manifest.namespace, service) == ("default", "kubernetes"):
        for destination in found:
            facts.advertise_addresses.add(destination, manifest.location)


def read_webhooks(facts: Facts, manifest: Manifest) -> None:
    for index, webhook in enumerate(list_at(manifest.data, "webhooks")):
        origin = manifest.location.at("webhooks", index, "clientConfig")
        facts.webhooks += _backend(text_at(webhook, "name"), dig(webhook, "clientConfig"), origin)


def read_conversion_webhook(facts: Facts, manifest: Manifest) -> None:
    path = ("spec", "conversion", "webhook", "clientConfig")
    facts.webhooks += _backend(manifest.name, dig(manifest.data, *path), manifest.location.at(*path))


def read_api_service(facts: Facts, manifest: Manifest) -> None:
    origin = manifest.location.at("spec", "service")
    facts.aggregated_apis += _backend(manifest.name, dig(manifest.data, "spec"), origin)


def _backend(name: str, config: Any, origin: Location) -> list[Backend]:
    if service := text_at(config, "service", "name"):
        namespace = text_at(config, "service", "namespace") or "default"
        return [Backend(name, origin, (namespace, service), port_at(config, "service", "port") or 443)]
    url = Destination.parse_or_none(dig(config, "url"))
    return [Backend(name, origin, url=url)] if url else []
