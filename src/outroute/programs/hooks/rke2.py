"""RKE2: as k3s, but it pulls its own runtime, and starts static pods that may have variables of their own."""

from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.calls.call import Call, configured_call
from outroute.cluster.hooks import Hook
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process, Setting, unseen_process
from outroute.programs.catalog import Catalog
from outroute.programs.hooks.containerd import containerd_mirrors
from outroute.programs.hooks.k3s import (
    distribution_calls,
    distribution_options,
    is_server,
    learn_from_distribution,
    start_distribution,
)
from outroute.programs.hooks.runtime import is_mirrored
from outroute.programs.images import registry_of
from outroute.programs.model import Form
from outroute.routing.variables import is_proxy_variable

_IMAGES = "/var/lib/rancher/rke2/agent/images"
_PODS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "etcd")


def _pods_with_extra_env(process: Process, catalog: Catalog) -> Iterator[Process]:
    """`process` is RKE2 itself. Each pod gets its variables, and then those of its `COMPONENT-extra-env`."""
    if process.tree is None or not is_server(process):
        return
    options = distribution_options(process.tree, process)
    for component in _PODS:
        stated, origin = options.get(f"{component}-extra-env", ([], process.location))
        lines = (str(line).partition("=") for line in (stated if isinstance(stated, list) else [stated]))
        if own := {name: Setting(value, origin) for name, _, value in lines if is_proxy_variable(name)}:
            inherited = {name: replace(s, inherited_from="rke2") for name, s in process.settings.items()}
            pod = unseen_process(catalog.components[component], origin, inherited | own)
            yield replace(pod, form=Form.STATIC_POD, tree=process.tree)


def _start(process: Process, inventory: Inventory) -> list[Process]:
    server, runtime = start_distribution(process, inventory)
    pods = _pods_with_extra_env(server, inventory.catalog)
    return [server, runtime, *(pod for pod in pods if pod.component not in inventory.seen_components)]


def _calls(process: Process, calls: list[Call], inventory: Inventory) -> list[Call]:
    own_pods = [pod.component for pod in _pods_with_extra_env(process, inventory.catalog)]
    calls = distribution_calls(
        process, inventory, runs_api_server=is_server(process) and "kube-apiserver" not in own_pods
    )
    if (tree := process.tree) is None or tree.names(_IMAGES):
        return calls
    # RKE2 itself pulls the image that holds containerd, unless it lies on the disk.
    stated, origin = distribution_options(tree, process).get("system-default-registry", (None, process.location))
    registry = registry_of(f"{stated or 'docker.io'}/rancher/rke2-runtime")
    if not registry or is_mirrored(registry, containerd_mirrors(tree)):
        return calls
    symptom = "RKE2 does not start after an install or upgrade"
    pull = configured_call(registry, "pull of rke2-runtime", inventory.facts, origin, symptom)
    return [*calls, replace(pull, is_optional=True)]


HOOK = Hook(learn=learn_from_distribution, start=_start, calls=_calls)
