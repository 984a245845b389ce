"""The policy's own facts, laid over the discovered ones."""

from dataclasses import replace

from outroute.cluster.facts import Facts, Rank, add_destinations, add_domain, add_ranges
from outroute.location import Location
from outroute.policy.model import ClusterFacts
from outroute.policy.values import is_placeholder


def with_stated_facts(discovered: Facts, stated: ClusterFacts, origin: Location) -> Facts:
    def known(*texts: str) -> list[str]:
        # A placeholder states nothing, so it must not push aside what was discovered.
        return [text for text in texts if not is_placeholder(text)]

    facts = replace(
        discovered,
        service_cidrs=discovered.service_cidrs.copy(),
        pod_cidrs=discovered.pod_cidrs.copy(),
        node_cidrs=discovered.node_cidrs.copy(),
        dns_domain=discovered.dns_domain.copy(),
        control_plane_endpoint=discovered.control_plane_endpoint.copy(),
        cloud_api=discovered.cloud_api.copy(),
    )
    add_ranges(facts.service_cidrs, known(*stated.service_cidrs), origin.at("serviceCIDRs"), Rank.STATED)
    add_ranges(facts.pod_cidrs, known(*stated.pod_cidrs), origin.at("podCIDRs"), Rank.STATED)
    add_ranges(facts.node_cidrs, known(*stated.node_cidrs), origin.at("nodeCIDRs"), Rank.STATED)
    add_destinations(facts.cloud_api, known(*stated.cloud_api), origin.at("cloudAPI"), Rank.STATED)
    endpoint = known(stated.control_plane_endpoint)
    add_destinations(facts.control_plane_endpoint, endpoint, origin.at("controlPlaneEndpoint"), Rank.STATED, 6443)
    if known(stated.dns_domain) or facts.dns_domain.rank is Rank.DEFAULT:
        add_domain(facts.dns_domain, stated.dns_domain, origin.at("dnsDomain"), Rank.STATED)
    return facts
