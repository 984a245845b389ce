"""Whether this machine is part of the cluster that the sources describe."""

import socket
from ipaddress import ip_network

from outroute.cluster.facts import Facts
from outroute.probe.attempts import is_metadata
from outroute.routing.destination import Network, parse_address


def has_cluster_address(facts: Facts) -> bool:
    hosts = [server.host for server in facts.advertise_addresses]
    hosts += [host for node in facts.nodes.values() for _, host in node.addresses]
    addresses = [address for host in hosts if (address := parse_address(host))]
    return any(map(_has_address_in, (*facts.node_cidrs, *facts.pod_cidrs, *map(ip_network, addresses))))


def _has_address_in(network: Network) -> bool:
    """Connecting a UDP socket sends nothing, and shows which address this machine would send from."""
    target = str(network[min(1, network.num_addresses - 1)])
    if is_metadata(target):
        return False
    try:
        with socket.socket(socket.AF_INET if network.version == 4 else socket.AF_INET6, socket.SOCK_DGRAM) as unused:
            unused.connect((target, 9))
            own = parse_address(unused.getsockname()[0])
    except OSError:
        return False
    return own is not None and own in network
