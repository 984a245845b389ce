"""Which containers may act on the custom resources that no program's file describes."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Process
from outroute.formats.untyped import list_at, mapping_at, text_at, texts_at
from outroute.programs.images import repository_of

if TYPE_CHECKING:
    from outroute.cluster.inventory import Inventory

# Their objects describe machines, networks or outroute's own settings, and are read elsewhere if at all.
_NOT_CALLED_FROM = ("k8s.io", "cluster.x-k8s.io", "outroute.dev", "config.openshift.io", "istio.io", "cilium.io")
# With one of these the object stands for pods, and they make the calls.
_MAKES_PODS = frozenset(
    {"replicas", "instances", "image", "containers", "template", "podTemplate", "env", "steps", "templates", "values"}
)
_HELPERS = re.compile(
    r"webhook|admission|inject|cert-controller|exporter|rbac-proxy|apiserver|dashboard|-ui\b|redis|dex|reload"
)
_COMMON_LABELS = frozenset(
    {"io", "com", "dev", "org", "net", "sh", "app", "apps", "api", "cloud", "operator", "config", "toolkit", "example"}
)


def is_custom(manifest: Manifest) -> bool:
    group = manifest.group
    return "." in group and not (group in _NOT_CALLED_FROM or group.endswith(tuple(f".{g}" for g in _NOT_CALLED_FROM)))


def custom_resources(inventory: "Inventory") -> Iterator[Manifest]:
    # Nearly all objects are Kubernetes' own, and their API versions are few.
    verdicts: dict[str, bool] = {}
    for manifest in inventory.manifests:
        if isinstance(version := manifest.data.get("apiVersion"), str):
            if version not in verdicts:
                verdicts[version] = is_custom(manifest)
            if verdicts[version]:
                yield manifest


def controllers_by_group(inventory: "Inventory") -> Iterator[tuple[list[Manifest], list[Process]]]:
    """The objects of each API group, and its likely controllers: by their roles, or else by their images' names."""
    by_group: dict[str, list[Manifest]] = {}
    for manifest in custom_resources(inventory):
        if not _MAKES_PODS.intersection(mapping_at(manifest.data, "spec")):
            by_group.setdefault(manifest.group, []).append(manifest)
    if not by_group:
        return
    programs = {id(p.program): p.program for p in inventory.processes if p.program}.values()
    described = {(part.group, part.kind) for program in programs for part in program.resources}
    described |= {(part.group, part.kind) for program in programs for part in program.pods}
    candidates = [p for p in inventory.processes if _may_be_a_controller(p)]
    accounts = _accounts_by_group(inventory)
    for group, manifests in by_group.items():
        objects = [manifest for manifest in manifests if (group, manifest.kind) not in described]
        permitted = [p for p in candidates if _account_of(p) in accounts.get(group, ())]
        if objects and (controllers := _named_after(group, permitted or candidates) or permitted):
            yield objects, controllers


def _may_be_a_controller(process: Process) -> bool:
    container, workload = process.container, process.workload
    if not (container and workload) or container.is_init or (process.program and process.program.resources):
        return False
    return workload.manifest.kind not in ("Job", "CronJob") and not _HELPERS.search(
        f"{workload.owner} {container.name}"
    )


def _named_after(group: str, processes: list[Process]) -> list[Process]:
    """Those whose image has most of the group's words, with an operator or a controller first."""
    words = [word for word in group.split(".") if word not in _COMMON_LABELS and len(word) > 2]
    scores = [
        sum(word in repository_of(p.container.image).partition("/")[2] for word in words) if p.container else 0
        for p in processes
    ]
    most = max(scores, default=0)
    best = [process for process, score in zip(processes, scores, strict=True) if score and score == most]
    return sorted(best, key=lambda process: not re.search("operator|controller|manager", process.component))


def _account_of(process: Process) -> tuple[str, str]:
    assert process.workload
    return process.workload.manifest.namespace, text_at(process.workload.spec, "serviceAccountName") or "default"


def _accounts_by_group(inventory: "Inventory") -> dict[str, set[tuple[str, str]]]:
    """The service accounts that may write the status of a group's objects."""
    groups = {
        (role.kind, role.name): {
            group
            for rule in list_at(role.data, "rules")
            if any(name.endswith(("/status", "*")) for name in texts_at(rule, "resources"))
            and {"update", "patch", "*"}.intersection(texts_at(rule, "verbs"))
            for group in texts_at(rule, "apiGroups")
        }
        for kind in ("Role", "ClusterRole")
        for role in inventory.by_kind.get(kind, ())
    }
    accounts: dict[str, set[tuple[str, str]]] = {}
    for binding in (each for kind in ("RoleBinding", "ClusterRoleBinding") for each in inventory.by_kind.get(kind, ())):
        role = (text_at(binding.data, "roleRef", "kind"), text_at(binding.data, "roleRef", "name"))
        for group in groups.get(role, ()):
            accounts.setdefault(group, set()).update(
                (text_at(subject, "namespace") or binding.namespace, text_at(subject, "name"))
                for subject in list_at(binding.data, "subjects")
            )
    return accounts
