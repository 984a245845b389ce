"""What k3s and RKE2 do to their variables before their embedded parts see them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from outroute.cluster.calls.call import Call
from outroute.cluster.calls.known import kubeconfig_calls
from outroute.cluster.discovery.flags import add_api_servers
from outroute.cluster.discovery.kubeadm import add_own_node
from outroute.cluster.facts import Fact, Facts, Rank, add_destinations, add_domain, add_ranges
from outroute.cluster.hooks import Hook
from outroute.cluster.inventory import Inventory
from outroute.cluster.manifest import embedded_documents
from outroute.cluster.process import Process, Setting
from outroute.cluster.tree import Tree, host_name
from outroute.formats.command_line import comma_list, parse_flags
from outroute.formats.untyped import mapping_at
from outroute.location import Location
from outroute.programs.hooks.containerd import learn_from_containerd
from outroute.programs.hooks.kube_apiserver import api_server_calls
from outroute.programs.images import registry_of
from outroute.routing.destination import Destination


def is_server(process: Process) -> bool:
    """Whether a k3s or RKE2 unit runs the control plane."""
    return "agent" not in process.arguments[1:2] and not process.unit.endswith("-agent")


def server_bypass(env: Mapping[str, str | None], facts: Facts) -> str:
    """A server merges both spellings of the list, and adds the cluster's names and ranges but not its nodes."""
    words = comma_list([env.get("NO_PROXY"), env.get("no_proxy")])
    words += [".svc", *(f".{domain}" for domain in facts.dns_domain)]
    words += [str(network) for network in (*facts.pod_cidrs, *facts.service_cidrs)]
    return ",".join(dict.fromkeys(words))


def start_distribution(process: Process, inventory: Inventory) -> list[Process]:
    """The distribution's own process, and the containerd that it starts."""
    assert process.program and process.program.embeds
    embedded = process.program.embeds
    own = {name: setting for name, setting in process.settings.items() if not name.startswith(embedded.prefix)}
    lists = [name for name in ("NO_PROXY", "no_proxy") if name in own]
    if is_server(process) and all(own[name].value is not None for name in lists):
        written = own[lists[0]] if lists else Setting("", process.location)
        merged = server_bypass(process.env, inventory.facts)
        own.pop("no_proxy", None)
        own["NO_PROXY"] = replace(written, value=merged, written=written.text, written_name=[*lists, ""][0])
    settings = {name: replace(s, inherited_from=s.inherited_from or process.component) for name, s in own.items()}
    planned_scope = process.planned_scope
    for name, setting in process.settings.items():
        if name.startswith(embedded.prefix):
            settings[name.removeprefix(embedded.prefix)] = replace(setting, written_name=name)
            planned_scope = setting.planned_scope or planned_scope
    program = inventory.catalog.components[embedded.name]
    runtime = replace(process, component=program.name, program=program, settings=settings)
    return [
        replace(process, settings=own),
        replace(runtime, embedded_in=process.component, planned_scope=planned_scope),
    ]


def learn_from_distribution(facts: Facts, process: Process) -> None:
    name, tree = process.component, process.tree
    assert tree is not None
    learn_from_containerd(facts, process)
    facts.installer.add(name, process.location)
    facts.components.setdefault(name, process.location)
    facts.components.setdefault("containerd", process.location)
    options = distribution_options(tree, process)

    def option(key: str) -> tuple[Any, Location]:
        return options.get(key, (None, process.location))

    if is_server(process) or not facts.flag(name, "role"):
        facts.flags[name] = {"role": ("server" if is_server(process) else "agent", process.location)}
    if is_server(process):
        default = Location(f"{name}'s default")
        add_ranges(facts.pod_cidrs, "10.42.0.0/16", default, Rank.DEFAULT)
        add_ranges(facts.service_cidrs, "10.43.0.0/16", default, Rank.DEFAULT)
    add_ranges(facts.pod_cidrs, *option("cluster-cidr"))
    add_ranges(facts.service_cidrs, *option("service-cidr"))
    add_domain(facts.dns_domain, str(option("cluster-domain")[0] or ""), option("cluster-domain")[1])
    for key, path in (("system-default-registry", "/pause"), ("pause-image", "")):
        if isinstance(image := option(key)[0], str):
            facts.registries.add(registry_of(image + path), option(key)[1])
    stores, origin = option("datastore-endpoint")
    add_destinations(facts.etcd_servers, [url for url in comma_list(stores) if url.startswith("http")], origin)
    arguments, origin = option("kube-apiserver-arg")
    for argument in arguments if isinstance(arguments, list) else filter(None, [arguments]):
        flag, _, value = str(argument).lstrip("-").partition("=")
        facts.flags.setdefault("kube-apiserver", {})[flag] = (value or "true", origin)
    add_destinations(facts.control_plane_endpoint, *option("server"))
    servers: Fact[Destination] = Fact()
    add_destinations(servers, *option("server"))
    add_api_servers(facts, name, servers.items(), tree)
    add_own_node(
        facts,
        str(option("node-name")[0] or host_name(tree).lower()),
        comma_list(option("node-ip")[0]),
        option("node-ip")[1],
    )


def distribution_options(tree: Tree, process: Process) -> dict[str, tuple[Any, Location]]:
    """The configuration file, then its parts, then the command line."""
    main = f"/etc/rancher/{process.component}/config.yaml"
    options = {
        key: (value, origin.at(key))
        for path in (main, *(f"{main}.d/{name}" for name in tree.names(f"{main}.d")))
        for config, origin in embedded_documents(tree.read(path), tree.locate(path).file)
        for key, value in mapping_at(config).items()
    }
    if url := process.settings.get(f"{process.component.upper()}_URL"):
        options["server"] = (url.value, url.origin)
    return options | {key: (value, process.location) for key, value in parse_flags(process.arguments).items()}


def distribution_calls(process: Process, inventory: Inventory, *, runs_api_server: bool) -> list[Call]:
    """A server embeds the control plane, and an agent calls a server."""
    facts = inventory.facts
    calls = (
        list(kubeconfig_calls(process.component, facts, process.tree))
        if facts.api_servers.get(process.component)
        else []
    )
    return calls + api_server_calls(facts) if runs_api_server else calls


HOOK = Hook(
    learn=learn_from_distribution,
    start=start_distribution,
    calls=lambda process, calls, inventory: distribution_calls(process, inventory, runs_api_server=is_server(process)),
)
