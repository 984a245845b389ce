"""The files of a Cluster API machine, and the Secret that carries them."""

from dataclasses import dataclass, replace

from outroute.analysis.findings import Finding
from outroute.cluster.effective.machines import OWN_PATCH_SUFFIX
from outroute.cluster.effective.units import OWN_DIRECTORY
from outroute.formats.yaml_documents import dump_documents
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.programs.model import Form
from outroute.redaction import Password
from outroute.routing.proxies import Credentials
from outroute.targets.editing import Object
from outroute.targets.kubeadm import pod_patch, static_grants
from outroute.targets.machine import machine_files, machine_grants
from outroute.targets.output import HEADER, File, Materials
from outroute.targets.pods.support import to_base64
from outroute.targets.provisioners.first_boot import BOUND_AT_FIRST_BOOT, with_stand_ins, without_subdomains

# On a Cluster. It names the policy from which the operator writes that cluster's Secret.
POLICY_ANNOTATION = "outroute.dev/policy"
CLUSTER_LABEL = "cluster.x-k8s.io/cluster-name"
# Without it, `clusterctl move` leaves behind a Secret that has no owner.
_MOVE_LABEL = "clusterctl.cluster.x-k8s.io/move"
PATCHES = f"{OWN_DIRECTORY}/patches"
SECRET_SUFFIX = "-outroute"
_MARK = "outroutetrial"
# apt keeps credentials with a space in another file, so both kinds are tried. A URL escapes the brace.
_TRIAL_CREDENTIALS = (Credentials("user", Password(f"{_MARK}{{")), Credentials("user", Password(f"{_MARK}{{ x")))


@dataclass(frozen=True)
class BootstrapFile:
    file: File  # With trial credentials, so that the real ones need not be read.
    key: str = ""  # In the Secret. It follows the usual path, wherever one kind of machine takes the file.
    holds_credentials: bool = False
    # The password stands in it unescaped, where Jinja could read it as code, so it travels as base64.
    is_encoded: bool = False


def bootstrap_grants(plan: Plan, *, is_control_plane: bool = True) -> list[Grant]:
    grants = [grant for grant in machine_grants(plan) if grant.form is not Form.STATIC_POD]
    return grants + static_grants(plan) if is_control_plane else grants


def bootstrap_refusals(plan: Plan) -> list[Finding]:
    """Why no machine should boot with these settings."""
    return plan.refusals(bootstrap_grants(plan), BOUND_AT_FIRST_BOOT)


def bootstrap_files(plan: Plan, materials: Materials, *, is_control_plane: bool = True) -> list[BootstrapFile]:
    """Which files there are does not depend on the password, so a new one needs no new machine template."""
    late = with_stand_ins(plan)
    grants = bootstrap_grants(late, is_control_plane=is_control_plane)
    found: dict[str, BootstrapFile] = {}
    for credentials in _TRIAL_CREDENTIALS:
        for file in _files(late, grants, _with_credentials(materials, credentials)):
            if file.path not in found or _MARK in file.content:
                key = file.path.removeprefix(f"{OWN_DIRECTORY}/").lstrip("/").replace("/", "_")
                found[file.path] = BootstrapFile(file, key, _MARK in file.content, f"{_MARK}{{" in file.content)
    return list(found.values())


def _with_credentials(materials: Materials, credentials: Credentials) -> Materials:
    return replace(materials, read_credentials=lambda _: credentials)


def _files(plan: Plan, grants: list[Grant], materials: Materials) -> list[File]:
    patches = [
        File(f"{PATCHES}/{grant.component}{OWN_PATCH_SUFFIX}", HEADER + dump_documents(_patch(grant)))
        for grant in grants
        if grant.form is Form.STATIC_POD
    ]
    return [without_subdomains(file) for file in machine_files(plan, grants, materials) + patches]


def _patch(grant: Grant) -> Object:
    return pod_patch(grant.component, grant.env(), [])


def secret_name(cluster: str) -> str:
    return cluster + SECRET_SUFFIX


def bootstrap_secret(plan: Plan, materials: Materials, cluster: str, namespace: str | None) -> Object:
    """The Secret that a workload cluster's bootstrap `files` refer to. It holds every one of them."""
    late = with_stand_ins(plan)
    contents = {file.path: file.content for file in _files(late, bootstrap_grants(late), materials)}
    data = {}
    for entry in bootstrap_files(plan, materials):
        content = contents.get(entry.file.path, HEADER)
        data[entry.key] = to_base64(to_base64(content) if entry.is_encoded else content)
    labels = {CLUSTER_LABEL: cluster, _MOVE_LABEL: ""}
    metadata = {"name": secret_name(cluster), "namespace": namespace, "labels": labels}
    metadata = {key: value for key, value in metadata.items() if value}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": "Opaque", "data": data}
