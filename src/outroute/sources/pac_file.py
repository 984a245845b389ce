"""Read a PAC file, as a node of the cluster would see it."""

import json

from outroute.analysis.rules.stale_node_list import node_ranges
from outroute.cluster.facts import Facts
from outroute.formats.pac import PacScript
from outroute.plan.pac_draft import PacDraft, draft_from_pac
from outroute.routing.destination import Address, parse_address
from outroute.sources.files import display_name, read_binary

_MAX_BYTES = 2**20  # As in browsers.
_NO_NODE = "192.0.2.1"  # Reserved for documentation, so no site's rule names it.


def read_pac(path: str, client_address: Address | None, facts: Facts) -> PacDraft:
    data = read_binary(path, limit=_MAX_BYTES)
    # Their comments are often in a Windows code page, which browsers accept.
    text = data.decode(json.detect_encoding(data), errors="replace")
    nodes = filter(None, (parse_address(host) for node in facts.nodes.values() for _, host in node.addresses))
    ranges = (next(iter(network.hosts())) for network in node_ranges(facts))
    address = str(client_address or next(nodes, None) or next(ranges, _NO_NODE))
    return draft_from_pac(PacScript(text, display_name(path), address), address)
