"""The proxy settings among the sources that decided no route, so that a report can name them."""

from collections.abc import Iterator

from outroute.analysis.model import Analysis
from outroute.analysis.variables import proxies_in
from outroute.cluster.effective.units import is_own_path
from outroute.cluster.effective.unread import shell_profiles
from outroute.cluster.manifest import Manifest
from outroute.cluster.proxy_values import ProxyValue
from outroute.formats.prose import some_of
from outroute.formats.untyped import list_at, text_at
from outroute.routing.variables import names_a_proxy

_MOST_OBJECTS = 20


def unread_settings(analysis: Analysis) -> Iterator[str]:
    inventory = analysis.inventory
    origins = (s.origin for c in analysis.callers for s in c.settings.values()) if inventory.proxy_values else ()
    read = {(origin.file, origin.subject.partition(", file ")[0]) for origin in origins}
    read |= {(p.spec.location.file, p.spec.location.subject) for p in analysis.processes if p.spec and not p.workload}
    unread = [
        _sentence(manifest, values)
        for manifest, values in inventory.proxy_values
        if (manifest.location.file, manifest.location.subject) not in read
    ]
    yield from unread[:_MOST_OBJECTS]
    if len(unread) > _MOST_OBJECTS:
        yield f"The effect of the proxy settings in {len(unread) - _MOST_OBJECTS:,} more objects."
    stated = (
        c.component
        for c in analysis.callers
        for call in c.calls
        if call.stated_route and call.stated_route.route == "unknown"
    )
    if names := list(dict.fromkeys(stated)):
        yield f"Which calls of {some_of(names)} follow a proxy setting of the program's own."
    wanted = (
        (c.process.workload.manifest.namespace, text_at(volume, "configMap", "name"))
        for c in analysis.callers
        if c.env and c.process.workload and proxies_in(c.env)
        for volume in list_at(c.process.workload.spec, "volumes")
    )
    if absent := [
        f"{namespace}/{name}"
        for namespace, name in dict.fromkeys(wanted)
        if name and not name.startswith("outroute-") and ("ConfigMap", namespace, name) not in inventory.store
    ]:
        yield f"The calls that the mounted ConfigMaps {some_of(absent)} may name."
    profiles = (
        path for tree in inventory.trees for path, variables in shell_profiles(tree) if names_a_proxy(variables)
    )
    if paths := [path for path in dict.fromkeys(profiles) if not is_own_path(path)]:
        yield f"The commands that get a proxy from {some_of(paths)}: any in a login shell, such as kubeadm."


def _sentence(manifest: Manifest, values: list[ProxyValue]) -> str:
    names = some_of(list(dict.fromkeys(value.name for value in values)), 3)
    holder = manifest.location.subject if manifest.name else manifest.location.file
    return f"The effect of the proxy settings in {holder} ({names}), at {values[0].origin.place}."
