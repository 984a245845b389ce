"""Cluster API's bootstrap configuration: files and commands that run before kubeadm."""

import re
import shlex
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

from outroute.analysis.findings import Finding, Severity
from outroute.cluster.discovery.cluster_api import CONFIG_PATHS, LATE_ENDPOINT
from outroute.cluster.discovery.kubeadm import SECTIONS
from outroute.cluster.manifest import Manifest
from outroute.cluster.workloads import INJECT_ANNOTATION
from outroute.formats.untyped import dig, list_at, mapping_at, text_at
from outroute.plan.model import Plan
from outroute.programs.model import Form
from outroute.routing.variables import is_proxy_variable
from outroute.targets import machine
from outroute.targets.editing import Edit, Object, check_shape, put
from outroute.targets.limits import is_barred
from outroute.targets.node import steps_after
from outroute.targets.node.relay import relay_notes
from outroute.targets.output import Materials
from outroute.targets.provisioners import bootstrap_files as bootstrap
from outroute.targets.provisioners.bootstrap_files import PATCHES, BootstrapFile
from outroute.targets.provisioners.class_patches import patch_findings
from outroute.targets.provisioners.file_entries import CONTENT_LIMIT, file_entry, joined_entries, users_entries
from outroute.targets.provisioners.first_boot import BOUND_AT_FIRST_BOOT, SCRIPT, first_boot_script

# The operator reads these from the Cluster once it is applied, when no placeholder is left in it.
_IN_A_CLUSTER = ("controlPlane", "kubernetesAPI", "services", "pods", "clusterDNS")
_PHASES = ("initConfiguration", "joinConfiguration")
_EFFECTS = {
    "KubeadmControlPlane": "Applied to a running cluster, this edit replaces every control-plane machine.",
    "KubeadmConfigTemplate": "This edit reaches no existing machine. To replace them, give the template a new name "
    "and point the MachineDeployment at it.",
    "KubeadmControlPlaneTemplate": "This template cannot change in place. Give it a new name and point the "
    "ClusterClass at it, which replaces every control-plane machine.",
    "KubeadmConfig": "This edit reaches no existing machine.",
}


def edit_bootstrap(manifest: Manifest, plan: Plan, materials: Materials) -> Edit:
    return _Editor(manifest, plan, materials).edit()


def report_other_provider(manifest: Manifest, plan: Plan, materials: Materials) -> Edit:
    if not (grants := bootstrap.bootstrap_grants(plan)):
        return Edit()
    message = f"{manifest.kind} {manifest.name} is not kubeadm's, so it stays as it is, and its machines get nothing."
    fix = "Add to it the output of `outroute render`, with `--target node` or `--target talos`."
    return Edit(
        findings=[Finding("platform-limit", "warning", grants[0].component, message, fix, None, manifest.location)]
    )


class _Editor:
    def __init__(self, manifest: Manifest, plan: Plan, materials: Materials) -> None:
        self.manifest, self.plan, self.materials = manifest, plan, materials
        self.path = CONFIG_PATHS[manifest.group, manifest.kind]
        for key in ("files", "preKubeadmCommands"):
            check_shape(manifest, (*self.path, key), list)
        for phase in _PHASES:
            check_shape(manifest, (*self.path, phase, "patches"), dict)
        self.config = mapping_at(manifest.data, *self.path)
        self.is_control_plane = "ControlPlane" in manifest.kind or "clusterConfiguration" in self.config
        self.is_ignition = self.config.get("format") == "ignition"
        self.result = Edit()
        self.grants = bootstrap.bootstrap_grants(plan, is_control_plane=self.is_control_plane)
        if str(dig(manifest.data, "metadata", "annotations", INJECT_ANNOTATION)).lower() == "false":
            self.grants = []
        elif self.grants and _is_windows(self.config):
            message = (
                f"{manifest.kind} {manifest.name} is for Windows, which outroute cannot configure. It gets nothing."
            )
            fix = f'Set its proxy yourself. The annotation `{INJECT_ANNOTATION}: "false"` ends this warning.'
            self._find("platform-limit", "warning", self.grants[0].component, message, fix)
            self.grants = []
        self.static = [grant for grant in self.grants if grant.form is Form.STATIC_POD]

        clusters = [m for m in plan.planner.inventory.manifests if (m.group, m.kind) == ("cluster.x-k8s.io", "Cluster")]
        named = [cluster.name for cluster in clusters] + [text_at(manifest.labels, bootstrap.CLUSTER_LABEL)]
        self.cluster = next(filter(None, named), manifest.name)
        self.has_operator = any(dig(m.data, "metadata", "annotations", bootstrap.POLICY_ANNOTATION) for m in clusters)

    def edit(self) -> Edit:
        self.result.findings += self.plan.refusals(
            self.grants, _IN_A_CLUSTER if self.has_operator else BOUND_AT_FIRST_BOOT
        )
        if is_barred(self.result.findings):
            return self.result
        files = self._files()
        changed = deepcopy(self.manifest.data)
        self._put(changed, ("files",), self._entries(files))
        self._put(changed, ("preKubeadmCommands",), self._commands(files))
        self._point_at_patches(changed)
        self.result.findings += self._limits()
        if files:
            self.result.findings += self._overriding(files, changed)
        if changed != self.manifest.data:
            self.result.changed = changed
            self._note(_EFFECTS[self.manifest.kind])
        self._offer_secret(files)
        self.result.notes += relay_notes(self.grants)
        return self.result

    def _put(self, changed: Object, path: tuple[str, ...], value: Any) -> None:
        """v1beta1 requires the configuration even if it is empty, and v1beta2 refuses an empty one."""
        is_v1beta1 = text_at(changed, "apiVersion").endswith("/v1beta1")
        put(changed, (*self.path, *path), value, keep=len(self.path) if is_v1beta1 else 0)

    def _note(self, text: str) -> None:
        self.result.notes.append(f"{self.manifest.kind} {self.manifest.name}: {text}")

    def _files(self) -> list[BootstrapFile]:
        """Each file at its place on this kind of machine."""
        if not self.grants:
            return []
        files = []
        for entry in bootstrap.bootstrap_files(self.plan, self.materials, is_control_plane=self.is_control_plane):
            path = entry.file.path
            if path.startswith(f"{PATCHES}/"):
                paths = [folder.rstrip("/") + path.removeprefix(PATCHES) for folder in self._patch_directories()]
            else:
                paths = [machine.for_flatcar(path) if self.is_ignition else path]
            files += [replace(entry, file=replace(entry.file, path=path)) for path in paths]
        if script := first_boot_script([entry.file for entry in files]):
            files.append(BootstrapFile(script))
            if LATE_ENDPOINT in script.content and not self.has_operator:
                self._note("The control plane endpoint is not known yet, so each machine fills it in at first boot.")
        return files

    def _patch_directories(self) -> list[str]:
        """kubeadm reads one folder of patches, so one that the user has named stays."""
        return list(dict.fromkeys(text_at(self.config, phase, "patches", "directory") or PATCHES for phase in _PHASES))

    def _entries(self, files: list[BootstrapFile]) -> list[Any]:
        secret = bootstrap.secret_name(self.cluster)
        ours = [
            file_entry(file, secret if self._is_in_secret(file) else None, may_gzip=not self.is_ignition)
            for file in files
        ]
        entries, clashes = joined_entries(list(users_entries(list_at(self.config, "files"))), ours)
        for path in clashes:
            message = f"Cluster API takes one entry for {path}, and yours cannot be added to."
            fix = "Remove your entry, or take the component that needs this file out of its scope."
            self._find("platform-limit", "error", self.grants[0].component, message, fix)
        paths = {file.file.path for file in files}
        for entry in (entry for entry in entries if text_at(entry, "path") in paths):
            if len(text_at(entry, "content")) > CONTENT_LIMIT:
                message = f"{entry['path']} takes more than the {CONTENT_LIMIT:,} characters that Cluster API allows."
                fix = "State ranges in place of single addresses, or let the operator write the files' Secret."
                self._find("list-too-long", "error", self.grants[0].component, message, fix)
            if self.is_ignition and entry.get("append") and entry in ours:
                message = f"Under Ignition, Cluster API cannot append to {entry['path']}, and replaces it."
                fix = "Take the component that needs this file out of its scope, unless the image's file is empty."
                self._find("platform-limit", "warning", self.grants[0].component, message, fix)
        return entries

    def _is_in_secret(self, file: BootstrapFile) -> bool:
        return bool(file.key) and (file.holds_credentials or self.has_operator)

    def _commands(self, files: list[BootstrapFile]) -> list[Any]:
        """Ours come first, since the user's may download. They export nothing: kubeadm shares this shell."""
        theirs = machine.without_marked(list_at(self.config, "preKubeadmCommands"))
        first = [f"sh {SCRIPT}" for entry in files if entry.file.path == SCRIPT]
        # Some providers run these under `set -e`, where a service that the image lacks would end the boot.
        steps = steps_after(entry.file for entry in files)
        first += [f"{step} || true" if step.startswith("systemctl try-restart") else step for step in steps]
        first += machine.download_functions(self.grants)
        if self.static and self.plan.planner.facts.at_least((1, 22)) is False:
            first.append(_kubeadm_with_patches(self._patch_directories()[0]))
        last = machine.unset_commands(self.plan, theirs) if self.grants else []
        if last and any(map(machine.sets_a_proxy, theirs)):
            self._note("Its own commands export proxy variables. A last command now unsets them before kubeadm runs.")
        return machine.marked(first) + theirs + machine.marked(last)

    def _point_at_patches(self, changed: Object) -> None:
        has_field = self.plan.planner.facts.at_least((1, 22)) is not False
        for phase in _PHASES:
            if text_at(self.config, phase, "patches", "directory") in ("", PATCHES):
                self._put(changed, (phase, "patches", "directory"), PATCHES if self.static and has_field else "")

    def _offer_secret(self, files: list[BootstrapFile]) -> None:
        name = bootstrap.secret_name(self.cluster)
        if self.has_operator and files:
            self._note(f"Its files come from Secret {name}, which the operator writes once the endpoint is known.")
        elif any(entry.holds_credentials for entry in files):
            namespace = text_at(self.manifest.data, "metadata", "namespace")
            self.result.secrets.append(
                partial(bootstrap.bootstrap_secret, self.plan, self.materials, self.cluster, namespace)
            )
            self._note(
                f"Secret {name} is copied into each new machine's user data; a new password reaches no existing one."
            )

    def _find(self, rule: str, severity: Severity, component: str, message: str, fix: str) -> None:
        location = self.manifest.location.at(*self.path)
        self.result.findings.append(Finding(rule, severity, component, message, fix, location=location))

    def _overriding(self, files: list[BootstrapFile], changed: Object) -> Iterator[Finding]:
        """The user's own files, and a ClusterClass's patches."""
        theirs = machine.plain_files(users_entries(list_at(self.config, "files")), "content")
        where = self.manifest.location.at(*self.path, "files")
        yield from machine.own_file_findings(self.plan, self.grants, theirs, (entry.file for entry in files), where)
        fields: list[tuple[str, ...]] = [("files",), ("preKubeadmCommands",)]
        fields += [(phase, "patches", "directory") for phase in _PHASES if self.static]
        written = [(*self.path, *field) for field in fields if dig(changed, *self.path, *field)]
        classes = self.plan.planner.inventory.by_kind.get("ClusterClass", [])
        yield from patch_findings(self.manifest, written, classes, self.grants[0].component)
        if self.manifest.kind == "KubeadmControlPlaneTemplate" and not classes:
            self._note("Its ClusterClass's patches may replace this edit. Pass that too, and they are checked.")

    def _limits(self) -> Iterator[Finding]:
        here = self.manifest.location.at(*self.path)
        yield from machine.download_findings(self.grants)
        if self.static and self.plan.planner.facts.at_least((1, 19)) is False:
            message = "kubeadm before 1.19 takes no patches, and an export would reach the whole control plane."
            fix = "Upgrade Kubernetes, or take the component out of its scope."
            yield Finding("platform-limit", "error", self.static[0].component, message, fix, location=here)
        if "kubeadm" in self.plan.grants:
            message = "It gets no proxy here, since it would copy the variables into the control plane."
            fix = "Take `kubeadm` out of its scope. Cluster API gives it a version, so it downloads nothing."
            yield Finding("platform-limit", "warning", "kubeadm", message, fix, location=here)
        for name, section in SECTIONS.items():
            own = [
                text_at(each, "name") for each in list_at(self.config, "clusterConfiguration", *section, "extraEnvs")
            ]
            if self.grants and any(map(is_proxy_variable, own)):
                message = "It has proxy variables of its own in `extraEnvs`, which this edit leaves in place."
                fix = "Remove them, so that the policy alone decides."
                where = here.at("clusterConfiguration", *section, "extraEnvs")
                yield Finding("unscoped-settings", "warning", name, message, fix, location=where)


def _is_windows(config: Object) -> bool:
    socket = text_at(config, "joinConfiguration", "nodeRegistration", "criSocket")
    paths = (text_at(entry, "path") for entry in list_at(config, "files"))
    return socket.startswith("npipe:") or any(re.match(r"[A-Za-z]:[/\\]", path) for path in paths)


def _kubeadm_with_patches(directory: str) -> str:
    """Before 1.22 only a flag names the patches, and Cluster API passes none. Its command runs in this shell."""
    flagged = f'command kubeadm "$@" --experimental-patches {shlex.quote(directory)}'
    cases = f"'init --config'* | 'join --config'*) {flagged} ;; *) command kubeadm \"$@\" ;;"
    return f'kubeadm() {{ case "$*" in {cases} esac; }}'
