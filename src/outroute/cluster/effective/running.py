"""Every program of a cluster, with its settings after its own configuration has had its say."""

from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.components import DISTRIBUTIONS, Form
from outroute.cluster.effective.containers import Store
from outroute.cluster.effective.distributions import embedded_parts
from outroute.cluster.effective.docker import with_daemon_settings
from outroute.cluster.effective.kapp import CONFIG_NAME, FETCHER, fetches_in_sidecar, kapp_config, with_kapp_config
from outroute.cluster.effective.machines import described_processes
from outroute.cluster.effective.rke2_pods import pods_with_extra_env
from outroute.cluster.facts import Facts
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process
from outroute.routing.variables import is_proxy_variable


def running_processes(inventory: Inventory, facts: Facts) -> list[Process]:
    """A program that was seen itself is not also taken from the object that describes it."""
    store = inventory.store
    seen = {process.component for process in inventory.processes}
    seen |= {workload.component.name for workload in inventory.workloads if workload.component}
    described = [p for p in described_processes(inventory.manifests, store, facts) if _adds_to(p, seen)]
    if "kapp-controller" not in seen:
        configs = [m for key, m in store.items() if key[2] == CONFIG_NAME and m is kapp_config(key[1], store)]
        described += [
            with_kapp_config(Process("kapp-controller", Form.POD, {}, m.location, spec=m), m) for m in configs
        ]
    processes = [*inventory.processes, *described]
    shells = {id(process.tree): process for process in processes if process.component == "shell"}
    finals = [final for process in processes for final in _final(process, shells.get(id(process.tree)), store, facts)]
    servers = (process for process in finals if process.component == "rke2")
    return finals + [pod for server in servers for pod in pods_with_extra_env(server) if pod.component not in seen]


def _adds_to(described: Process, seen: set[str]) -> bool:
    # A bootstrap template stands for machines still to come, whatever today's nodes have.
    is_template = described.form is Form.UNIT and described.spec is not None and "Kubeadm" in described.spec.kind
    return is_template or described.component not in seen


def _final(process: Process, shell: Process | None, store: Store, facts: Facts) -> Iterator[Process]:
    workload = process.workload
    if process.component in DISTRIBUTIONS:
        yield from embedded_parts(process, facts)
    elif process.component == "docker" and process.tree:
        yield with_daemon_settings(process, process.tree)
    elif process.component in ("apt", "dnf") and shell:
        # Run by hand or with sudo, they get the variables of /etc/environment.
        inherited = {n: replace(s, inherited_from="shell") for n, s in shell.settings.items() if is_proxy_variable(n)}
        yield replace(process, settings=inherited | dict(process.settings))
    elif process.component == "kapp-controller" and workload and process.container:
        config = kapp_config(workload.manifest.namespace, store)
        fetches = process.container.name == FETCHER or not any(c.name == FETCHER for c in workload.containers)
        if config and fetches and fetches_in_sidecar(workload) and process.container.name != FETCHER:
            # The manifest leaves the sidecar out, but this version always has one.
            yield process
            yield with_kapp_config(replace(process, workload=None, container=None, spec=config), config)
        else:
            yield with_kapp_config(process, config) if config and fetches else process
    else:
        yield process
