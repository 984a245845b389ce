"""The static pods that RKE2 starts with proxy variables of their own."""

from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.components import Form
from outroute.cluster.discovery.node_files import distribution_options
from outroute.cluster.effective.distributions import is_server
from outroute.cluster.process import Process, Setting
from outroute.routing.variables import is_proxy_variable

_PODS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "etcd")


def pods_with_extra_env(process: Process) -> Iterator[Process]:
    """`process` is RKE2 itself. Each pod gets its variables, and then those of its `COMPONENT-extra-env`."""
    if process.tree is None or not is_server(process):
        return
    options = distribution_options(process.tree, process)
    for component in _PODS:
        stated, origin = options.get(f"{component}-extra-env", ([], process.location))
        lines = (str(line).partition("=") for line in (stated if isinstance(stated, list) else [stated]))
        if own := {name: Setting(value, origin) for name, _, value in lines if is_proxy_variable(name)}:
            inherited = {name: replace(s, inherited_from="rke2") for name, s in process.settings.items()}
            yield Process(component, Form.STATIC_POD, inherited | own, origin, tree=process.tree)
