"""The `talos` target: machine configuration patches."""

import re

from outroute.analysis.findings import Finding
from outroute.cluster.discovery.kubeadm import CONTROL_PLANE, SECTIONS
from outroute.formats.untyped import text_at
from outroute.formats.yaml_documents import dump_documents
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.routing.clients.go import GO
from outroute.targets import machine
from outroute.targets.editing import Object
from outroute.targets.limits import is_barred, limit
from outroute.targets.one_setting import one_setting
from outroute.targets.output import HEADER, PRIVATE, File, Materials, Output

EVERY_MACHINE, CONTROL_PLANE_ONLY = "machine.yaml", "control-plane.yaml"
CONTROL_PLANE_DOCUMENTS = "control-plane-1.14.yaml"
# What `machine.env` reaches. bootstrap stands for Talos' own downloads.
_RECIPIENTS = ("containerd", "kubelet", "etcd", "bootstrap")
_ABSENT = ("apt", "dnf", "shell", "systemd", "kubeadm", "docker", "crio")
# From 1.14 on: each component's document, and whether its pod mounts the machine's CAs. No field adds a volume.
_DOCUMENTS = {
    "kube-apiserver": ("KubeAPIServerConfig", True),
    "kube-controller-manager": ("KubeControllerManagerConfig", False),
    "kube-scheduler": ("KubeSchedulerConfig", False),
}
_ROOTS = {"hostPath": "/etc/ssl/certs", "mountPath": "/etc/ssl/certs", "readonly": True}


def render_talos(plan: Plan, materials: Materials) -> Output:
    shared = [grant for name, grant in plan.grants.items() if name in _RECIPIENTS]
    static = [grant for name, grant in plan.grants.items() if name in CONTROL_PLANE]
    readers = "the machine configuration, and in the environment of each system service"
    output = Output(findings=plan.refusals(shared + static) + machine.embedding_refusals(shared, materials, readers))
    if is_barred(output.findings):
        return output
    documents = [_environment(plan, shared, materials, output)] if shared else []
    if plan.planner.policy.spec.trusted_ca and (shared or static):
        roots = {"name": "outroute", "certificates": "".join(materials.read_certificates())}
        documents.append(_document("TrustedRootsConfig", roots))
    options = []
    if documents:
        mode = PRIVATE if shared and shared[0].scope.credentials else 0o644
        output.files.append(File(EVERY_MACHINE, HEADER + dump_documents(*documents), mode))
        options.append(f"--config-patch @{EVERY_MACHINE}")
    if static:
        options.append(f"--config-patch-control-plane @{_add_control_plane(plan, static, output)}")
    for grant in (grant for grant in static if grant.relay_port):
        output.findings.append(limit(grant, "Talos cannot run the relay.", "Drop `only` and `relay` from the scope."))
    if options:
        output.steps.append(f"talosctl gen config CLUSTER ENDPOINT {' '.join(options)}")
        output.notes.append("On a running machine use `talosctl patch machineconfig`; new variables need a reboot.")
    if absent := [grant for name, grant in plan.grants.items() if name in _ABSENT]:
        output.notes.append(f"Talos has no {', '.join(grant.component for grant in absent)}.")
    output.leave(plan.other_than(shared + static + absent), "Use `outroute inject` for pods.")
    return output


def _document(kind: str, fields: Object) -> Object:
    return {"apiVersion": "v1alpha1", "kind": kind} | fields


def _environment(plan: Plan, grants: list[Grant], materials: Materials, output: Output) -> Object:
    setting = one_setting(plan, grants, "Talos' `machine.env`", _RECIPIENTS)
    output.findings += setting.findings
    scope = setting.grant.scope
    credentials = materials.read_credentials(scope.credentials) if scope.credentials else None
    return {"machine": {"env": GO.variables(scope.proxies, setting.words, credentials)}}


def _add_control_plane(plan: Plan, grants: list[Grant], output: Output) -> str:
    """Writes both forms, since an upgraded machine keeps the older. Returns the one for a new configuration."""
    has_ca = plan.planner.policy.spec.trusted_ca is not None
    volumes = {"extraVolumes": [_ROOTS]} if has_ca else {}
    cluster = {SECTIONS[grant.component][0]: {"env": grant.env()} | volumes for grant in grants}
    documents = [_document(_DOCUMENTS[grant.component][0], {"env": grant.env()}) for grant in grants]
    output.files.append(File(CONTROL_PLANE_ONLY, HEADER + dump_documents({"cluster": cluster})))
    output.files.append(File(CONTROL_PLANE_DOCUMENTS, HEADER + dump_documents(*documents)))
    output.notes.append(
        f"A configuration made by Talos 1.14 or later has a {documents[0]['kind']}, and takes only "
        f"{CONTROL_PLANE_DOCUMENTS}. An older one takes only {CONTROL_PLANE_ONLY}."
    )
    if has_ca:
        output.notes.append(
            f"{CONTROL_PLANE_ONLY} mounts the machine's CAs into the control plane's pods. Talos appends to lists, "
            "so take `extraVolumes` out of it before you patch a machine a second time."
        )
    if _newest_version(plan) < (1, 14):
        return CONTROL_PLANE_ONLY
    for grant in (grant for grant in grants if has_ca and not _DOCUMENTS[grant.component][1]):
        message = "From Talos 1.14 on, nothing mounts the machine's CAs into its pod, so it does not trust the CA."
        fix = "Have the proxy pass its calls without inspecting them, or take it out of its scope."
        output.findings.append(Finding("ca-not-trusted", "warning", grant.component, message, fix))
    return CONTROL_PLANE_DOCUMENTS


def _newest_version(plan: Plan) -> tuple[int, int]:
    nodes = plan.planner.inventory.by_kind.get("Node", ())
    found = (re.match(r"Talos \(v(\d+)\.(\d+)", text_at(node.data, "status", "nodeInfo", "osImage")) for node in nodes)
    return max(((int(match[1]), int(match[2])) for match in found if match), default=(0, 0))
