"""Which Secrets bear on routes. A live cluster is asked for these and no others."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from outroute.cluster.manifest import Manifest
from outroute.cluster.membership import bootstrap_secrets
from outroute.cluster.workloads import Container, Workload, workload_of
from outroute.formats.untyped import list_at, text_at

Name = tuple[str, str]  # Namespace and name.

_ABOUT_PROXY = re.compile(r"proxy|outroute", re.IGNORECASE)
_SETTING = re.compile(r"(?:^|_)(?:https?|all|no)_proxy$|java.*_opt|jvm.*_(?:opt|arg)", re.IGNORECASE)
_CLOUD_CONFIG = re.compile(r"conf|cloud|azure", re.IGNORECASE)
_EXPANSION = re.compile(r"\$\(([^)]*)\)")


@dataclass
class SecretReferences:
    wanted: set[Name] = field(default_factory=set)
    # Looked for by a well-known name, so it is no loss if they do not exist.
    customary: set[Name] = field(default_factory=set)
    # Taken whole with `envFrom`, under a name that says nothing of a proxy.
    passed_over: set[Name] = field(default_factory=set)


def secret_references(manifests: Iterable[Manifest]) -> SecretReferences:
    found = SecretReferences()
    for manifest in manifests:
        found.wanted.update(name for name in bootstrap_secrets(manifest) if _ABOUT_PROXY.search(name[1]))
        if workload := workload_of(manifest):
            _add_workload(found, workload)
    found.passed_over -= found.wanted
    return found


def _add_workload(found: SecretReferences, workload: Workload) -> None:
    namespace, component = workload.manifest.namespace, workload.component
    for container in workload.containers:
        found.wanted.update((namespace, name) for name in _behind_settings(container) if name)
        for source in list_at(container.data, "envFrom"):
            if name := text_at(source, "secretRef", "name"):
                (found.wanted if _ABOUT_PROXY.search(name) else found.passed_over).add((namespace, name))
    if component and component.cloud:
        for volume in list_at(workload.spec, "volumes"):
            for source in (volume, *list_at(volume, "projected", "sources")):
                name = text_at(source, "secret", "secretName") or text_at(source, "secret", "name")
                # Not its certificates and keys.
                if name and _CLOUD_CONFIG.search(f"{text_at(volume, 'name')} {name}"):
                    found.wanted.add((namespace, name))
        if component.cloud == "azure":
            found.customary.add(("kube-system", "azure-cloud-provider"))
    if component and component.config_object:
        found.customary.add((namespace, component.config_object))


def _behind_settings(container: Container) -> Iterator[str]:
    """The Secrets that proxy variables come from, directly or through `$(NAME)`, which looks only backwards."""
    expanded: set[str] = set()
    for variable in reversed(list_at(container.data, "env")):
        name = text_at(variable, "name")
        if name in expanded or _SETTING.search(name):
            expanded.update(_EXPANSION.findall(text_at(variable, "value")))
            yield text_at(variable, "valueFrom", "secretKeyRef", "name")
