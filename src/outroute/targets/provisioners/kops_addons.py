"""The cloud controller and storage driver that kops generates, and gives no proxy.

No ordinary pod runs before that controller does, so no webhook can help. A hook on each control-plane
machine sets their variables as soon as kops has created them.
"""

from dataclasses import dataclass, field

from outroute.analysis.findings import Finding
from outroute.cluster.discovery.kops import ADDON_DIRECTORY, generated_addons
from outroute.cluster.manifest import Manifest
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.targets.limits import limit
from outroute.targets.output import HEADER, File

SCRIPT = f"{ADDON_DIRECTORY}/set-proxy.sh"
_WORKLOADS = {
    "aws-ccm": ("daemonset/aws-cloud-controller-manager",),
    "aws-csi": ("deployment/ebs-csi-controller", "daemonset/ebs-csi-node"),
}
_PREAMBLE = """set -e
PATH=$PATH:/opt/kops/bin:/home/kubernetes/bin
export KUBECONFIG=/var/lib/kubectl/kubeconfig
"""


@dataclass
class Addons:
    grants: list[Grant] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def reach_addons(manifest: Manifest, plan: Plan) -> Addons:
    addons, commands = Addons(), ""
    for name in generated_addons(manifest):
        title = " and ".join(each.partition("/")[2] for each in _WORKLOADS.get(name, ())) or name
        grant = plan.planner.grant_component(name)
        if grant is None:
            if plan.planner.policy.spec.cluster.direct_egress != "allowed":
                message = f"kops generates {title} and gives it no proxy, so its cloud API calls go direct."
                fix = "Add `cloud-provider` to a scope, or state `spec.cluster.directEgress: allowed`."
                addons.findings.append(
                    Finding("outside-call-direct", "warning", name, message, fix, None, manifest.location)
                )
            continue
        if finding := _obstacle(grant, title):
            addons.findings.append(finding)
            continue
        path = f"{ADDON_DIRECTORY}/{name}.env"
        addons.grants.append(plan.grants.get(name) or plan.grants.get("cloud-provider") or grant)
        addons.files.append(File(path, HEADER + "".join(f"{key}={value}\n" for key, value in grant.env().items())))
        commands += "".join(f"kubectl -n kube-system set env {each} --env - <{path}\n" for each in _WORKLOADS[name])
    if commands:
        addons.files.append(File(SCRIPT, f"#!/bin/sh\n{HEADER}{_PREAMBLE}{commands}", 0o755))
    return addons


def _obstacle(grant: Grant, title: str) -> Finding | None:
    afterwards = "Once the API answers, pipe `kubectl -n kube-system get KIND NAME -o yaml` through `outroute inject`."
    if grant.component not in _WORKLOADS:
        return limit(grant, f"kops generates {title}, and nothing in a Cluster reaches it.", afterwards, is_error=False)
    if grant.relay_port or grant.credentials:
        need = "the relay" if grant.relay_port else "a Secret"
        return limit(grant, f"kops generates {title}, and a hook cannot give it {need}.", afterwards, is_error=False)
    return None
