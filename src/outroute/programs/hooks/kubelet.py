"""The kubelet, whose calls depend on its version and its flags."""

from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.calls.call import Call, call_into
from outroute.cluster.calls.known import has_metadata_service, metadata_call
from outroute.cluster.discovery.kubeadm import add_own_node
from outroute.cluster.facts import Facts
from outroute.cluster.hooks import Hook
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process
from outroute.cluster.tree import host_name
from outroute.formats.command_line import comma_list, parse_flags
from outroute.programs.hooks.runtime import cni_api_servers, cni_calls, cni_etcd_servers


def _over_http(call: Call) -> Call:
    return replace(call, destinations=tuple(replace(each, scheme="http") for each in call.destinations))


def _learn(facts: Facts, process: Process) -> None:
    flags = parse_flags(process.arguments)
    name = flags.get("hostname-override", host_name(process.tree).lower() if process.tree else "")
    add_own_node(facts, name, comma_list(flags.get("node-ip")), process.location)


def _calls(process: Process, calls: list[Call], inventory: Inventory) -> Iterator[Call]:
    facts, flags, tree = inventory.facts, parse_flags(process.arguments), process.tree
    yield from calls
    for network, origin in facts.pod_cidrs.items():
        if facts.at_least((1, 14)) is False:
            yield _over_http(call_into(network, 80, "HTTP probes", "pods", origin, "pods restart or stay unready"))
        elif facts.at_least((1, 26)) is False:
            yield replace(_over_http(call_into(network, 80, "lifecycle hooks", "pods", origin)), is_optional=True)
    if tree and flags.get("network-plugin") == "cni" and "remote" not in flags.values():
        # Until 1.24 the kubelet held Docker's runtime shim, and started the plugins itself.
        yield from cni_calls([*cni_api_servers(tree), *cni_etcd_servers(tree)], facts)
    if "image-credential-provider-config" in flags and has_metadata_service(facts):
        yield replace(metadata_call(), purpose="image credential plugin", is_optional=True)


HOOK = Hook(learn=_learn, calls=_calls)
