"""The `talos` target: machine configuration patches."""

from outroute.cluster.discovery.kubeadm import CONTROL_PLANE, SECTIONS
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
# What `machine.env` reaches. bootstrap stands for Talos' own downloads.
_RECIPIENTS = ("containerd", "kubelet", "etcd", "bootstrap")
_ABSENT = ("apt", "dnf", "shell", "systemd", "kubeadm", "docker", "crio")


def render_talos(plan: Plan, materials: Materials) -> Output:
    shared = [grant for name, grant in plan.grants.items() if name in _RECIPIENTS]
    static = [grant for name, grant in plan.grants.items() if name in CONTROL_PLANE]
    readers = "the machine configuration, and in the environment of each system service"
    output = Output(findings=plan.refusals(shared + static) + machine.embedding_refusals(shared, materials, readers))
    if is_barred(output.findings):
        return output
    options = []
    if documents := _machine_documents(plan, shared, materials, output):
        mode = PRIVATE if shared and shared[0].scope.credentials else 0o644
        output.files.append(File(EVERY_MACHINE, HEADER + dump_documents(*documents), mode))
        options.append(f"--config-patch @{EVERY_MACHINE}")
    if static:
        cluster = {SECTIONS[grant.component][0]: {"env": grant.env()} for grant in static}
        output.files.append(File(CONTROL_PLANE_ONLY, HEADER + dump_documents({"cluster": cluster})))
        options.append(f"--config-patch-control-plane @{CONTROL_PLANE_ONLY}")
    for grant in (grant for grant in static if grant.relay_port):
        output.findings.append(limit(grant, "Talos cannot run the relay.", "Drop `only` and `relay` from the scope."))
    if options:
        output.steps.append(f"talosctl gen config CLUSTER ENDPOINT {' '.join(options)}")
        output.notes.append("On a running machine use `talosctl patch machineconfig`; new variables need a reboot.")
    if absent := [grant for name, grant in plan.grants.items() if name in _ABSENT]:
        output.notes.append(f"Talos has no {', '.join(grant.component for grant in absent)}.")
    output.leave(plan.other_than(shared + static + absent), "Use `outroute inject` for pods.")
    return output


def _machine_documents(plan: Plan, grants: list[Grant], materials: Materials, output: Output) -> list[Object]:
    if not grants:
        return []
    setting = one_setting(plan, grants, "Talos' `machine.env`", _RECIPIENTS)
    output.findings += setting.findings
    scope = setting.grant.scope
    credentials = materials.read_credentials(scope.credentials) if scope.credentials else None
    documents: list[Object] = [{"machine": {"env": GO.variables(scope.proxies, setting.words, credentials)}}]
    if plan.planner.policy.spec.trusted_ca:
        certificates = "".join(materials.read_certificates())
        documents.append({"apiVersion": "v1alpha1", "kind": "TrustedRootsConfig", "name": "outroute"})
        documents[-1]["certificates"] = certificates
    return documents
