"""Static pod manifests, edited in place: a scoped pod gets its settings, and the rest of the control plane none."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from outroute.analysis.analyze import analyze
from outroute.analysis.findings import Finding
from outroute.analysis.flows import Flow
from outroute.cluster.calls.call import Side
from outroute.cluster.effective.node import static_pod_directories, static_pods
from outroute.cluster.manifest import embedded_documents
from outroute.cluster.tree import Tree
from outroute.cluster.workloads import Workload
from outroute.errors import InputError
from outroute.formats.splice import splice
from outroute.formats.untyped import list_at, text_at
from outroute.plan.checks import grant_findings
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.routing.variables import is_proxy_variable
from outroute.targets.editing import Object
from outroute.targets.output import File
from outroute.targets.pods.named_lists import with_items

# RKE2 writes these afresh at each start, from the variables of its own service.
_GENERATED = "/var/lib/rancher/"


@dataclass
class PodEdits:
    grants: list[Grant] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def edit_static_pods(plan: Plan, tree: Tree) -> PodEdits:
    edits = PodEdits(findings=list(_unreadable_manifests(tree)))
    first_paths: dict[str, str] = {}
    cleaned: list[Workload] = []
    for path, pod in static_pods(tree, plan.planner.catalog):
        grant = plan.planner.grant_workload(pod)
        if (
            pod.opts_out
            or pod.manifest.kind != "Pod"
            or not (grant or (pod.component and pod.component.names_its_pods))
        ):
            continue
        if path.startswith(_GENERATED):
            edits.notes += [f"RKE2 writes the manifest of {pod.name} itself; put `rke2` in the scope."] if grant else []
            continue
        if first_paths.setdefault(pod.name, path) != path:
            edits.findings.append(_second_manifest(pod, first_paths[pod.name]))
        if grant:
            edits.grants.append(grant)
            edits.findings += [finding for finding in grant_findings(grant) if finding.severity == "error"]
        changed = _with_variables(pod.manifest.data, grant.env() if grant else {})
        if changed == pod.manifest.data:
            continue
        if grant is None:
            cleaned.append(pod)
        edits.files.append(File(path, _spliced(tree, path, pod, changed), is_shared=True))
    flows = analyze(plan.planner.inventory, plan.planner).flows if cleaned else []
    edits.findings += dict.fromkeys(f for pod in cleaned for f in _calls_that_need_the_leak(pod, flows, plan))
    if edits.files:
        edits.notes.append("An upgrade rewrites static pods. `render --target kubeadm` makes the patches that last.")
    return edits


def _spliced(tree: Tree, path: str, pod: Workload, changed: Object) -> str:
    text = tree.read(path) or ""
    body = text.removeprefix("\ufeff")
    documents = [data for data, _ in embedded_documents(body, path)]
    if documents != [pod.manifest.data]:
        raise InputError("holds more than one Pod, and the kubelet reads only one; split it", tree.locate(path))
    return text.removesuffix(body) + splice(body, [changed], file=tree.locate(path).file).text


def _with_variables(pod: Object, env: dict[str, str]) -> Object:
    wanted = [{"name": name, "value": value} for name, value in env.items()]

    def rebuilt(container: Object) -> Object:
        names = (text_at(variable, "name") for variable in list_at(container, "env"))
        return with_items(container, "env", wanted, list(filter(is_proxy_variable, names)))

    spec = dict(pod["spec"])
    for group in ("initContainers", "containers"):
        if containers := list_at(spec, group):
            spec[group] = [rebuilt(each) if isinstance(each, dict) else each for each in containers]
    return pod | {"spec": spec}


def _calls_that_need_the_leak(pod: Workload, flows: list[Flow], plan: Plan) -> Iterator[Finding]:
    """Outside calls that go through the leaked proxy today, unless the policy says that they can go direct."""
    is_direct_allowed = plan.planner.policy.spec.cluster.direct_egress == "allowed"
    for flow in flows:
        call = flow.call
        if flow.component != pod.name or call.side is Side.CLUSTER or flow.expectation.route == "direct":
            continue
        if flow.decision.route in ("proxy", "unknown"):
            yield Finding(
                "leak-in-use",
                "warning" if is_direct_allowed else "error",
                pod.name,
                f"It is in no scope, so it would lose its proxy, which the call to {call.label} ({call.purpose}) uses.",
                f"Add `{pod.name}` to a scope; or, if that call works without the proxy, add its host to noProxy.",
                call.label,
                pod.manifest.location,
            )


def _unreadable_manifests(tree: Tree) -> Iterator[Finding]:
    pods = dict(static_pods(tree))
    for directory in static_pod_directories(tree):
        for path in (f"{directory}/{name}" for name in tree.names(directory) if not name.startswith(".")):
            if path not in pods and (tree.is_unreadable(path) or "_proxy" in (tree.read(path) or "").lower()):
                message = "This file cannot be read as a Pod, so any proxy variables in it stay."
                fix = "Run as root, and check that it is valid YAML."
                yield Finding("manifest-unreadable", "warning", "kubelet", message, fix, location=tree.locate(path))


def _second_manifest(pod: Workload, first: str) -> Finding:
    message = f"This file and {first} both describe it, and the kubelet runs every file that is not hidden."
    fix = "Move the backup out of the folder."
    return Finding("second-manifest", "warning", pod.name, message, fix, location=pod.manifest.location)
