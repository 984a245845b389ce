"""Bring a HelmRelease or an Application into line with the policy: by values if they can say it, else by patches."""

import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace

from outroute.analysis.findings import Finding
from outroute.cluster.manifest import Manifest
from outroute.cluster.record import RECORD_ANNOTATION, Claim, Record, record_of
from outroute.cluster.releases import INSTANCE_LABEL, Release, releases_of
from outroute.cluster.workloads import CLIENT_ANNOTATION, INJECT_ANNOTATION, Container, Workload
from outroute.formats.untyped import dig, list_at, mapping_at
from outroute.plan.model import Plan, plan_of_one
from outroute.plan.overlay import written_processes
from outroute.programs.model import Program
from outroute.routing.clients.java import TOOL_OPTIONS
from outroute.targets.editing import Edit, Object, put
from outroute.targets.gitops.fields import claims_of, own_patches, put_claims, put_patches, put_values, values_of
from outroute.targets.gitops.patches import (
    change_patch,
    first_container_patches,
    patch,
    target_of,
    written_variables,
)
from outroute.targets.gitops.values import Place, places_of, proxy_settings_in, shared_env
from outroute.targets.output import Materials
from outroute.targets.pods import PodOptions, mutate_pod
from outroute.targets.pods.variables import without_claim

_CONTAINER = "outroute-first"
_NAME_LABEL = "app.kubernetes.io/name"
_RENDERED = "Give the rendered manifests with -f (from `helm template` or `kustomize build`), or use --live"
_PLUGIN = "Render it with outroute's Argo CD plugin, or run the operator."


@dataclass(frozen=True)
class _StandIn(Workload):
    """A pod of a chart that has not been rendered."""

    program: Program | None = None

    def program_of(self, container: Container) -> Program | None:
        return self.program if container.name == _CONTAINER else None


def edit_release(manifest: Manifest, plan: Plan, materials: Materials, options: PodOptions) -> Edit:
    edit, data, earlier = Edit(), deepcopy(manifest.data), claims_of(manifest)
    claims: dict[str, Claim] = {}
    for release in releases_of(manifest):
        editor = _ReleaseEditor(manifest, release, plan, materials, options, edit)
        claims |= editor.run(data, earlier)
    put_claims(manifest, data, claims)
    edit.changed = None if data == manifest.data else data
    edit.findings = list({(f.rule, f.component, f.message): f for f in edit.findings}.values())
    return edit


class _ReleaseEditor:
    def __init__(
        self, manifest: Manifest, release: Release, plan: Plan, materials: Materials, options: PodOptions, edit: Edit
    ) -> None:
        self.manifest, self.release, self.planner = manifest, release, plan.planner
        self.materials, self.options, self.edit = materials, options, edit
        self.charts = self.planner.catalog.of_chart(release.chart)
        self.rendered = [w for w in self.planner.inventory.workloads if release.owns(w, manifest)]
        self.name = f"{release.namespace}/{release.name}"

    def run(self, data: Object, earlier: dict[str, Claim]) -> dict[str, Claim]:
        """Changes `data`, and returns the claims on its values."""
        written = values_of(self.manifest, self.release)
        values, old_patches = deepcopy(written), own_patches(self.manifest, self.release)
        old_variables = [variable for entry in old_patches for variable in written_variables(entry)]
        if not self.rendered and any(dig(entry, "target", "name") for entry in old_patches):
            message = "Its patches were made from its rendered manifests, and would lose what those showed."
            finding = Finding("release-unseen", "error", self.name, message, f"{_RENDERED}.")
            self.edit.findings.append(replace(finding, location=self.manifest.location))
        for name in re.findall(r"configMap:\s+name: (outroute-\S+)", "".join(e["patch"] for e in old_patches)):
            self.edit.dropped.append(("ConfigMap", self.release.namespace, name))
        for place in (place for _, chart in self.charts for place in places_of(chart)):
            if (claim := earlier.get(self._key(place))) and place.is_readable(values):
                old_variables += [variable for variable in place.read(values) if variable["name"] in claim.added]
                place.write(values, list_at(without_claim({"env": place.read(values)}, claim), "env"))
        claims: dict[str, Claim] = {}
        patches: list[Object] = []
        if self._is_reached() and not self._keeps_own(values):
            if by_values := self._by_values(values, written, earlier):
                values, claims = by_values
            elif self.release.patches:
                patches = list(self._exact_patches(old_variables) if self.rendered else self._blind_patches())
            else:
                self._cannot_patch()
        if values != written:
            put_values(self.manifest, self.release, data, values)
        if self.release.patches:
            put_patches(self.manifest, self.release, data, patches)
        if (claims or patches) and self.release.is_remote:
            self.edit.notes.append(
                f"{self.name} is installed in another cluster. The policy and its facts must be that cluster's, "
                "and any ConfigMap or Secret written for it must be applied there."
            )
        return claims

    def _key(self, place: Place) -> str:
        return f"{self.release.chart}:{place.key}"

    def _warn(self, rule: str, message: str, fix: str) -> None:
        self.edit.findings.append(Finding(rule, "warning", self.name, message, fix, location=self.manifest.location))

    def _stand_in(self, program: Program | None, env: list[Object], claim: Claim | None = None) -> Workload:
        """It has the labels that charts give by convention, or else those of the rendered pod of its program."""
        real = next((w for w in self.rendered if program in map(w.program_of, w.containers)), None)
        labels = real.labels if real else {INSTANCE_LABEL: self.release.name, _NAME_LABEL: self.release.chart}
        stated = mapping_at(self.manifest.data, "metadata", "annotations") | (real.annotations if real else {})
        annotations = {key: stated[key] for key in (INJECT_ANNOTATION, CLIENT_ANNOTATION) if key in stated}
        annotations |= {RECORD_ANNOTATION: Record("", "", {_CONTAINER: claim}).text()} if claim else {}
        template = {
            "metadata": {"labels": labels, "annotations": annotations},
            "spec": {"containers": [{"name": _CONTAINER, "env": env}]},
        }
        metadata = {"name": self.release.name, "namespace": self.release.namespace}
        data = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": {"template": template}}
        where = replace(self.manifest.location, known_line=self.manifest.location.line, find_line=None)
        return _StandIn(Manifest(data, where), ("spec", "template"), self.planner.catalog, program)

    def _programs(self) -> list[Program | None]:
        return [program for program, _ in self.charts] or [None]

    def _is_reached(self) -> bool:
        pods = self.rendered or [self._stand_in(program, []) for program in self._programs()]
        if self._stand_in(None, []).opts_out:
            return False
        is_reached = any(map(self.planner.scope_of_workload, pods))
        for scope in () if self.rendered or is_reached else self.planner.scopes:
            if (stated := scope.stated.workloads) and self.release.namespace in (
                stated.namespaces or [self.release.namespace]
            ):
                message = f"Scope `{scope.name}` selects pods by labels, and those of this release cannot be seen."
                self._warn("release-not-edited", message, f"If the scope is meant for it: {_RENDERED}.")
        return is_reached

    def _keeps_own(self, values: Object) -> bool:
        """Half of each set would suit neither. Only `_by_values` can replace those that it knows."""
        own = next(proxy_settings_in(values), None)
        if own and not self.options.replace:
            fix = "Remove them, or have them replaced (`inject --replace`)."
            self._warn("own-settings-kept", f"Its values set their own proxy ({own}), so it is left as it is.", fix)
        return bool(own) and not self.options.replace

    def _mutated(self, workload: Workload, into: Edit) -> Workload:
        """The workload as it should be. What it needs, and what is wrong with it, goes `into` that edit."""
        edit = mutate_pod(workload, self.planner, self.materials, self.options)
        data = edit.changed or workload.manifest.data
        if grant := self.planner.grant_workload(workload):
            judged = plan_of_one(self.planner, grant, written_processes(workload, data, self.planner))
            edit.findings += judged.refusals([grant])
            if grant.is_in_config:
                message = f"{workload.name} takes its proxy from its own configuration, which no release sets."
                fix = "Pipe its manifests through `outroute inject`, or run the operator."
                edit.findings.append(Finding("config-not-edited", "warning", workload.name, message, fix))
        _gather(into, edit)
        return replace(workload, manifest=replace(workload.manifest, data=data))

    def _by_values(
        self, bare: Object, written: Object, earlier: dict[str, Claim]
    ) -> tuple[Object, dict[str, Claim]] | None:
        """None unless the values can carry all that each of the chart's programs should get."""
        shown = {w.program_of(container) for w in self.rendered for container in w.containers}
        # A chart that runs none of the programs only has the name of the known one.
        if not (self.charts and self.release.values) or (shown and shown.isdisjoint(self._programs())):
            return None
        values, edit = deepcopy(bare), Edit()
        wanted: dict[str, list[tuple[Place, list[Object], Claim | None]]] = {}
        for program, chart in self.charts:
            places = [place for place in places_of(chart) if self._can_write(place, written)]
            # Values for the proxy that are in use already would beat, or clash with, `env`.
            for place in sorted(places, key=lambda each: not (each.is_dedicated and each.read(bare))):
                pod = self._stand_in(program, place.read(written), earlier.get(self._key(place)))
                after = self._mutated(pod, attempt := Edit())
                env, record = list_at(after.spec, "containers", 0, "env"), record_of(after)
                if after.spec.keys() == {"containers"} and place.takes(env):
                    wanted.setdefault(place.key, []).append((place, env, record.claims[_CONTAINER] if record else None))
                    _gather(edit, attempt)
                    break
            else:
                if self.planner.scope_of_workload(self._stand_in(program, [])):
                    return None
        claims = {}
        for (place, env, claim), *others in wanted.values():
            if any(other_claim != claim for _, _, other_claim in others):
                return None
            if (joined := shared_env([env, *(other for _, other, _ in others)])) is None:
                return None
            if claim:
                place.write(values, joined)
                names = {variable["name"] for variable in place.read(values)}
                claims[self._key(place)] = replace(claim, added=tuple(filter(names.__contains__, claim.added)))
        _gather(self.edit, edit)
        self._warn_of_services(bool(claims))
        return values, claims

    def _can_write(self, place: Place, values: Object) -> bool:
        if not place.is_readable(values):
            return False
        hides_a_list = place.is_list and self.release.has_other_values and dig(values, *place.key.split(".")) is None
        beaten = (f"{name}.".replace("[", ".") for name in self.release.parameters)
        return not hides_a_list and not any(name.startswith(f"{path}.") for name in beaten for path in place.paths)

    def _exact_patches(self, old_variables: list[Object]) -> Iterator[Object]:
        for workload in (_with_record(workload, old_variables) for workload in self.rendered):
            after = self._mutated(workload, self.edit)
            if body := change_patch(workload.manifest, after.manifest.data, workload):
                yield patch(target_of(workload.manifest), body)

    def _blind_patches(self) -> Iterator[Object]:
        pods = [self._stand_in(program, []) for program in self._programs()]
        if len({self.planner.scope_of_workload(pod) for pod in pods}) > 1:
            message = "Its programs are not all in one scope, and its values cannot tell them apart."
            self._warn("release-not-edited", message, f"{_RENDERED}.")
            return
        pod = pods[0] if len(pods) == 1 or pods[0].component else self._stand_in(None, [])
        if body := change_patch(pod.manifest, self._mutated(pod, self.edit).manifest.data, pod):
            yield from first_container_patches(body)
            message = (
                "Its pods cannot be seen, so the patches reach only the first container of each, replace variables "
                "of the same names, and leave out the short names of its Services."
            )
            self._warn("release-unseen", message, f"{_RENDERED}.")

    def _warn_of_services(self, is_written: bool) -> None:
        scopes = (self.planner.scope_of_workload(self._stand_in(program, [])) for program in self._programs())
        if is_written and not self.rendered and any(s and "clusterDNS" in s.component_bypass.asked for s in scopes):
            message = "Its Services cannot be seen, so a call to one by its short name may go to the proxy."
            self._warn("release-unseen", message, f"{_RENDERED}.")

    def _cannot_patch(self) -> None:
        if not self.release.values:
            message = "Its source does not say that it is built with kustomize, so it is left as it is."
            fix = f"If it is, add `kustomize: {{}}` to the source. {_PLUGIN}"
        else:
            why = "its values cannot carry these settings" if self.charts else "its values are not known"
            message, fix = f"Argo CD cannot patch a chart, and {why}. It is left as it is.", _PLUGIN
            if self.charts and self.release.has_other_values:
                paths = ", ".join(dict.fromkeys(chart.env for _, chart in self.charts if chart.env))
                fix = f"A list here would hide the one in `valueFiles`: move {paths} here, even if empty. Or: {fix}"
        self._warn("release-not-edited", message, fix)


def _with_record(workload: Workload, ours: list[Object]) -> Workload:
    """A running pod that got these variables from values, or from patches made unseen, has no record of that."""
    names, claims = {variable["name"] for variable in ours}, {}
    proxies = [v for v in ours if v["name"] == TOOL_OPTIONS or v["name"].upper() in ("HTTP_PROXY", "HTTPS_PROXY")]
    for container in workload.containers:
        if any(variable in proxies for variable in list_at(container.data, "env")):
            claims[container.name] = Claim(tuple(sorted(names)))
    if not claims or record_of(workload):
        return workload
    data = deepcopy(workload.manifest.data)
    put(
        dig(data, *workload.template_path),
        ("metadata", "annotations", RECORD_ANNOTATION),
        Record("", "", claims).text(),
    )
    return replace(workload, manifest=replace(workload.manifest, data=data))


def _gather(into: Edit, edit: Edit) -> None:
    into.added += edit.added
    into.secrets += edit.secrets
    into.notes += edit.notes
    into.findings += edit.findings
