"""The catalog of outbound calls, made concrete from a cluster's facts."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from outroute.cluster.calls.api_server import api_server_calls
from outroute.cluster.calls.call import Call
from outroute.cluster.calls.cloud import cloud_calls
from outroute.cluster.calls.cluster_clients import (
    controller_calls,
    etcd_calls,
    in_cluster_calls,
    kubeconfig_calls,
    node_agent_calls,
)
from outroute.cluster.calls.downloads import outside_example, package_calls, runtime_calls, shell_calls
from outroute.cluster.components import COMPONENTS, DISTRIBUTIONS, RUNTIMES
from outroute.cluster.discovery.flags import in_tree_provider
from outroute.cluster.facts import Facts
from outroute.cluster.workloads import Workload

Calls = Callable[[Facts], Iterable[Call]]

# These ran the cloud provider's code themselves, until Kubernetes 1.31.
IN_TREE_HOSTS = ("kubelet", "kube-apiserver", "kube-controller-manager")


def _distribution_calls(name: str, facts: Facts) -> Iterator[Call]:
    """A server embeds the control plane, and an agent calls a server."""
    if facts.api_servers.get(name):
        yield from kubeconfig_calls(name, facts)
    if facts.flag(name, "role") != "agent":
        yield from api_server_calls(facts)


def _own_cloud_calls(facts: Facts) -> Iterator[Call]:
    return cloud_calls(facts.cloud.first or "", facts)


_CALLS: dict[str, tuple[Calls, ...]] = {
    **{runtime: (partial(runtime_calls, runtime),) for runtime in RUNTIMES},
    **{name: (partial(_distribution_calls, name),) for name in DISTRIBUTIONS},
    "kubelet": (node_agent_calls,),
    "kube-apiserver": (api_server_calls,),
    "kube-controller-manager": (partial(controller_calls, "kube-controller-manager"),),
    "kube-scheduler": (partial(controller_calls, "kube-scheduler"),),
    "kube-proxy": (partial(kubeconfig_calls, "kube-proxy"),),
    "etcd": (etcd_calls,),
    "coredns": (in_cluster_calls,),
    "apt": (package_calls,),
    "dnf": (package_calls,),
    "shell": (shell_calls,),
    "systemd": (lambda _: [outside_example("dl.k8s.io", "any service's downloads")],),
    "bootstrap": (lambda _: [outside_example("dl.k8s.io", "first-boot downloads")],),
    "kubeadm": (partial(kubeconfig_calls, "kubeadm"),),
    "protokube": (_own_cloud_calls,),
    "dns-controller": (_own_cloud_calls,),
    "cloud-provider": (in_cluster_calls, _own_cloud_calls),
    "kops-controller": (in_cluster_calls, _own_cloud_calls),
    "kapp-controller": (
        in_cluster_calls,
        lambda _: [outside_example("github.com", "git, image and chart fetches")],
    ),
    **{c.name: (in_cluster_calls, partial(cloud_calls, c.cloud)) for c in COMPONENTS.values() if c.cloud},
}


def component_calls(name: str, facts: Facts) -> list[Call]:
    calls = [call for source in _CALLS[name] for call in source(facts)]
    if cloud := in_tree_cloud(name, facts):
        calls += cloud_calls(cloud, facts)
    return distinct(calls)


def workload_calls(workload: Workload | None, facts: Facts) -> list[Call]:
    """What a pod calls, as far as the catalog can tell. None stands for a pod that has not been seen."""
    if workload and workload.component:
        return component_calls(workload.component.name, facts)
    if workload is None:
        return [replace(call, is_optional=True) for call in in_cluster_calls(facts)]
    return list(in_cluster_calls(facts)) if workload.has_token else []


def in_tree_cloud(name: str, facts: Facts) -> str | None:
    """The cloud whose provider this component runs itself."""
    return in_tree_provider(facts.flag(name, "cloud-provider")) if name in IN_TREE_HOSTS else None


def distinct(calls: Iterable[Call]) -> list[Call]:
    first_of_each: dict[tuple[str, str], Call] = {}
    for call in calls:
        first_of_each.setdefault((call.purpose, call.label), call)
    return list(first_of_each.values())
