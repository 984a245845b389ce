"""What k3s and RKE2 do to their variables before their embedded parts see them."""

from collections.abc import Mapping
from dataclasses import replace

from outroute.cluster.facts import Facts
from outroute.cluster.process import Process, Setting
from outroute.formats.command_line import comma_list

RUNTIME_PREFIX = "CONTAINERD_"


def is_server(process: Process) -> bool:
    """Whether a k3s or RKE2 unit runs the control plane."""
    return "agent" not in process.arguments[1:2] and not process.unit.endswith("-agent")


def server_bypass(env: Mapping[str, str | None], facts: Facts) -> str:
    """A server merges both spellings of the list, and adds the cluster's names and ranges but not its nodes."""
    words = comma_list([env.get("NO_PROXY"), env.get("no_proxy")])
    words += [".svc", *(f".{domain}" for domain in facts.dns_domain)]
    words += [str(network) for network in (*facts.pod_cidrs, *facts.service_cidrs)]
    return ",".join(dict.fromkeys(words))


def embedded_parts(process: Process, facts: Facts) -> tuple[Process, Process]:
    """The distribution's own process, and the containerd that it starts."""
    own = {name: setting for name, setting in process.settings.items() if not name.startswith(RUNTIME_PREFIX)}
    lists = [name for name in ("NO_PROXY", "no_proxy") if name in own]
    if is_server(process) and all(own[name].value is not None for name in lists):
        written = own[lists[0]] if lists else Setting("", process.location)
        merged = server_bypass(process.env, facts)
        own.pop("no_proxy", None)
        own["NO_PROXY"] = replace(written, value=merged, written=written.text, written_name=[*lists, ""][0])
    runtime = {name: replace(s, inherited_from=s.inherited_from or process.component) for name, s in own.items()}
    for name, setting in process.settings.items():
        if name.startswith(RUNTIME_PREFIX):
            runtime[name.removeprefix(RUNTIME_PREFIX)] = replace(setting, written_name=name)
    return replace(process, settings=own), replace(process, component="containerd", settings=runtime)
