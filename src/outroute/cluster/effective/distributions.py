"""What k3s and RKE2 do to their variables before their embedded parts see them."""

from collections.abc import Mapping

from outroute.cluster.facts import Facts
from outroute.formats.command_line import comma_list

RUNTIME_PREFIX = "CONTAINERD_"


def server_bypass(env: Mapping[str, str | None], facts: Facts) -> str:
    """A server merges both spellings of the list, and adds the cluster's names and ranges but not its nodes."""
    words = comma_list([env.get("NO_PROXY"), env.get("no_proxy")])
    words += [".svc", *(f".{domain}" for domain in facts.dns_domain)]
    words += [str(network) for network in (*facts.pod_cidrs, *facts.service_cidrs)]
    return ",".join(dict.fromkeys(words))
