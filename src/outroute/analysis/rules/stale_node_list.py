"""A bypass list that names the nodes one by one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from outroute.analysis.callers import BypassList, Caller
from outroute.analysis.clients import Clients
from outroute.analysis.corrections import shown, subject_of, with_list
from outroute.analysis.evidence import network_of
from outroute.analysis.intended_entries import intended_entries, words_for
from outroute.analysis.model import Analysis
from outroute.analysis.rules.rule import Cause
from outroute.cluster.calls.call import auto_word_for
from outroute.cluster.facts import Facts
from outroute.routing.destination import Destination, Network, parse_address
from outroute.routing.entries import Entry, EntrySet, Kind

# So many listed addresses that no node has yet show a range written out for a client that takes none.
_SPARE_ADDRESSES = 4


def stale_node_list(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    for bypass in caller.lists:
        key = (stale_node_list, bypass.text, caller.routing.clients)
        if key not in analysis.memo:
            analysis.memo[key] = _loose_node(bypass, caller.routing.clients, analysis.facts)
        node, better = analysis.memo[key]
        if not node:
            continue
        yield Cause(
            f"{subject_of(caller, bypass.names)} lists nodes one by one, such as {shown(node)}, "
            "so it goes stale when a node joins.",
            replace(
                with_list(caller, bypass, [*bypass.words, *better]),
                before="List the nodes' network; check that this is it.",
            )
            if better
            else "This client takes no ranges: use the relay, or write the list from the Node objects.",
            bypass.setting.origin,
            symptom="kubectl logs fails for pods on a new node",
            is_inherited=bool(bypass.setting.inherited_from),
        )


def _loose_node(bypass: BypassList, clients: Clients, facts: Facts) -> tuple[str, list[str]]:
    """A node that only its own entry covers, if there are several, and the entries that would cover all."""
    node_hosts = facts.node_hosts()
    listed = [Destination("https", word) for word in bypass.words if word in node_hosts]
    if len(listed) < 2:
        return "", []
    hosts = {node.host for node in listed}
    wider = EntrySet(entry for entry in intended_entries(bypass.text) if entry.host_text not in hosts)
    written_out = _written_out_networks(bypass.words, facts)
    loose = [node for node in listed if not wider.match(node) and network_of(node.address) not in written_out]
    # The control plane's machines are few, and are listed for their own sake.
    if len(loose) < 2 or all(auto_word_for(node, facts) == "controlPlane" for node in loose):
        return "", []
    domains = {node.host.partition(".")[2] for node in loose if not node.address} - {""}
    better = [*map(Entry.for_network, node_ranges(facts)), *(Entry(Kind.SUBDOMAINS, name) for name in sorted(domains))]
    return loose[-1].host, words_for(better, clients)


def _written_out_networks(words: Sequence[str], facts: Facts) -> set[Network | None]:
    spare = Counter(network_of(parse_address(word)) for word in words if word not in facts.node_hosts())
    return {network for network, count in spare.items() if network and count >= _SPARE_ADDRESSES}


def node_ranges(facts: Facts) -> list[Network]:
    """The nodes' networks, or else the /24s and /64s that their addresses lie in."""
    hosts = (host for node in facts.nodes.values() for kind, host in node.addresses if kind == "InternalIP")
    guessed = filter(None, map(network_of, map(parse_address, hosts)))
    return list(facts.node_cidrs) or list(dict.fromkeys(guessed))
