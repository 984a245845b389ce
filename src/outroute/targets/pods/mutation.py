"""Bring one pod template into line with the policy."""

import json
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import Any

from outroute.cluster.record import RECORD_ANNOTATION, Claim, Record, record_of
from outroute.cluster.workloads import CLIENT_ANNOTATION, SIDECAR, Workload
from outroute.errors import InputError
from outroute.formats.untyped import list_at, mapping_at, text_at
from outroute.location import KeyPath, Location
from outroute.plan.checks import grant_findings
from outroute.plan.grants import Grant
from outroute.plan.planner import Planner
from outroute.targets.editing import Edit, Object
from outroute.targets.output import Materials
from outroute.targets.pods.named_lists import settled, with_items, with_value
from outroute.targets.pods.resources import relay_resources
from outroute.targets.pods.sidecar import (
    CREDENTIALS_VOLUME,
    DEFAULT_IMAGE,
    POLICY_VOLUME,
    port_notes,
    relay_container,
    relay_volumes,
    sidecar_findings,
    windows_findings,
)
from outroute.targets.pods.support import CA_CONFIG_MAP, support_objects
from outroute.targets.pods.trust import CA_MOUNT, CA_VOLUME, stores_named_by, trust_findings, trust_variables
from outroute.targets.pods.trust_stores import TRUST_STORES
from outroute.targets.pods.variables import (
    Outcome,
    grant_variables,
    own_settings_findings,
    switch_findings,
    with_variables,
    without_claim,
)

OWN_VOLUMES = (CA_CONFIG_MAP, POLICY_VOLUME, CREDENTIALS_VOLUME, *(store.name for store in TRUST_STORES))
_GROUPS = ("initContainers", "containers")


@dataclass(frozen=True)
class PodOptions:
    image: str = ""  # The relay's. Left empty, a sidecar that is there already keeps its own.
    replace: bool = False  # Whether a container's own proxy settings give way.
    # Any text that changes with the credentials and tells nothing of them. Pods with older ones are then stale.
    credentials_revision: str = ""
    by_webhook: bool = False


def mutate_pod(workload: Workload, planner: Planner, materials: Materials, options: PodOptions) -> Edit:
    """Raises InputError for a pod that is malformed. An error among the findings means: do not use the change."""
    earlier = record_of(workload)
    grant = planner.grant_workload(workload)
    edit = Edit(findings=[] if grant else list(windows_findings(workload, planner)))
    if grant is None and earlier is None:
        return edit
    _check_shape(workload)
    if grant is None:
        spec, record = _rebuilt_spec(workload, earlier, {}, None, []), None
    else:
        spec, record = _Mutation(workload, grant, planner, materials, options, earlier, edit).run()
    annotations = with_value(workload.annotations, RECORD_ANNOTATION, record and record.text())
    template = workload.template | {"spec": spec}
    if annotations != workload.annotations:
        metadata = with_value(mapping_at(template, "metadata"), "annotations", annotations)
        template = with_value(template if "metadata" in template else {"metadata": {}} | template, "metadata", metadata)
    if template != workload.template:
        edit.changed = _with_template(workload.manifest.data, workload.template_path, template)
    return edit


class _Mutation:
    """The change to a pod that is in a scope."""

    def __init__(
        self,
        workload: Workload,
        grant: Grant,
        planner: Planner,
        materials: Materials,
        options: PodOptions,
        earlier: Record | None,
        edit: Edit,
    ) -> None:
        self.workload, self.grant, self.planner, self.materials = workload, grant, planner, materials
        self.options, self.earlier, self.edit = options, earlier, edit
        self.has_ca = bool(materials.read_certificates())
        self.outcomes: dict[str, Outcome] = {}

    def run(self) -> tuple[Object, Record | None]:
        workload, grant, edit = self.workload, self.grant, self.edit
        edit.findings += [finding for finding in grant_findings(grant) if finding.severity == "error"]
        if not grant.is_in_config:
            self._set_variables()
        claims = {name: outcome.claim for name, outcome in self.outcomes.items() if outcome.claim != Claim()}
        if not claims and not (grant.is_in_config and grant.relay_port):
            return _rebuilt_spec(workload, self.earlier, self.outcomes, None, []), None
        if self.has_ca and claims:
            edit.findings += [finding for part in grant.parts for finding in trust_findings(part, workload)]
        sidecar, volumes = None, []
        if workload.is_static:
            if grant.relay_port:
                edit.notes.append(f"{grant.component} uses the relay of its node: run `outroute apply` there first.")
        else:
            support = support_objects(grant.scope, workload.manifest.namespace, self.materials)
            edit.added, edit.secrets = support.added, support.secrets
            sidecar = self._sidecar() if grant.relay_port else None
            volumes = (relay_volumes(grant) if sidecar else []) + ([CA_VOLUME] if self.has_ca else [])
        record = Record(grant.scope.name, self._digest(sidecar), claims, self.options.by_webhook)
        named = {store for outcome in self.outcomes.values() for store in stores_named_by(outcome.data, outcome.claim)}
        for store in filter(named.__contains__, TRUST_STORES):
            edit.added.append(store.config_map(workload.manifest.namespace, self.materials))
            volumes.append(store.volume)
        return _rebuilt_spec(workload, self.earlier, self.outcomes, sidecar, volumes), record

    def _set_variables(self) -> None:
        claims = self.earlier.claims if self.earlier else {}
        merge = partial(with_variables, namespace=self.workload.manifest.namespace, store=self.planner.inventory.store)
        for container in self.workload.containers:
            if container.name != SIDECAR:
                earlier = claims.get(container.name, Claim())
                grant = self.grant.containers[container.name]
                trust = trust_variables(grant, self.workload) if self.has_ca else {}
                outcome = merge(container, grant_variables(grant), trust, earlier, replaces=self.options.replace)
                self.outcomes[container.name] = outcome
                self.edit.findings += own_settings_findings(grant, container, outcome)
                self.edit.findings += switch_findings(grant, container, self.planner.inventory.store)

    def _sidecar(self) -> Object:
        old_image = next((c.image for c in self.workload.containers if c.name == SIDECAR), "")
        image = self.options.image or old_image or DEFAULT_IMAGE
        self.edit.findings += sidecar_findings(self.grant, self.workload, image, self.planner.facts)
        self.edit.notes += port_notes(self.grant, self.workload)
        resources, clashes = relay_resources(self.workload, self.planner.inventory)
        self.edit.findings += clashes
        return relay_container(self.grant, self.workload, image, resources, has_ca=self.has_ca)

    def _digest(self, sidecar: Object | None) -> str:
        credentials = self.options.credentials_revision if self.grant.scope.credentials else ""
        relay = sidecar and [sidecar["image"], sidecar["args"]]
        # What depends on the container is left out, since the operator forgets that of running pods. So a new
        # Service makes no pod stale either.
        common = self.planner.grant_any_pod(self.grant.scope, self.grant.component)
        client = self.workload.annotations.get(CLIENT_ANNOTATION)
        parts = [grant_variables(common), client, relay, [item["data"] for item in self.edit.added], credentials]
        return sha256(json.dumps(parts).encode()).hexdigest()[:16]


def _rebuilt_spec(
    workload: Workload,
    earlier: Record | None,
    outcomes: dict[str, Outcome],
    sidecar: Object | None,
    volumes: list[Object],
) -> Object:
    """A container without an outcome goes back to what it was."""

    def rebuilt(container: Object) -> Object:
        name = text_at(container, "name")
        claim = earlier.claims.get(name, Claim()) if earlier else Claim()
        outcome = outcomes.get(name) or Outcome(without_claim(container, claim))
        mounts = [CA_MOUNT] if CA_VOLUME in volumes and outcome.claim != Claim() else []
        mounts += [store.mount for store in stores_named_by(outcome.data, outcome.claim)]
        return with_items(outcome.data, "volumeMounts", mounts, owned_volumes)

    spec = workload.spec
    owned_volumes = OWN_VOLUMES if earlier else ()
    old_sidecar = next((c for c in list_at(spec, "initContainers") if c["name"] == SIDECAR), None)
    for group in _GROUPS:
        old = list_at(spec, group)
        new = [rebuilt(c) for c in old if c is not old_sidecar or not (earlier or sidecar)]
        if sidecar and group == "initContainers":
            new.insert(0, settled(old_sidecar, sidecar))
        if new != old:
            spec = with_value(spec, group, new)
    return with_items(spec, "volumes", volumes, owned_volumes)


def _with_template(data: Object, path: KeyPath, template: Object) -> Object:
    return data | {str(path[0]): _with_template(data[str(path[0])], path[1:], template)} if path else template


def _check_shape(workload: Workload) -> None:
    """What is about to be edited must be what Kubernetes would take, or the edit might lose it."""
    where = workload.manifest.location.at(*workload.template_path)
    metadata = workload.template.get("metadata")
    for value, path in ((metadata, ()), (mapping_at(metadata).get("annotations"), ("annotations",))):
        if not isinstance(value, dict | None):
            raise InputError("must be a mapping", where.at("metadata", *path))
    for key in (*_GROUPS, "volumes"):
        _check_named_list(workload.spec.get(key), where.at("spec", key))
    names = set()
    for container in workload.containers:
        if container.name in names:
            raise InputError("has the name of another container of the pod; rename one", container.location)
        names.add(container.name)
        for key in ("env", "volumeMounts"):
            _check_named_list(container.data.get(key), container.location.at(key))


def _check_named_list(items: Any, where: Location) -> None:
    if not isinstance(items, list | None):
        raise InputError("must be a list, each item with a `name`", where)
    for index, item in enumerate(items or ()):
        if not text_at(item, "name"):
            raise InputError("needs a `name`, in quotes if it looks like a number or a yes or no", where.at(index))
