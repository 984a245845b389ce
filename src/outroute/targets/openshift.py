"""The `openshift` target: the cluster-wide Proxy, and the same for the installer."""

from outroute.cluster.discovery.kubeadm import CONTROL_PLANE
from outroute.formats.yaml_documents import dump_documents
from outroute.plan.model import Plan
from outroute.policy.values import CLUSTER_WORDS
from outroute.programs.catalog import BUILT_IN, CLOUD_GROUP
from outroute.routing.entries import Kind
from outroute.targets import machine
from outroute.targets.editing import Object
from outroute.targets.limits import is_barred, limit
from outroute.targets.one_setting import OneSetting, one_setting
from outroute.targets.output import HEADER, PRIVATE, File, Materials, Output

MANIFESTS, INSTALL_CONFIG = "proxy.yaml", "install-config/proxy.yaml"
_BUNDLE = "outroute-ca"
_RECIPIENTS = ("crio", "kubelet", *CONTROL_PLANE, "cloud-provider")
# containerd is not there, but a policy that names it means image pulls.
_REACHED = (*_RECIPIENTS, *BUILT_IN.groups[CLOUD_GROUP], "containerd", "bootstrap", "systemd")


def render_openshift(plan: Plan, materials: Materials) -> Output:
    grants = [grant for name, grant in plan.grants.items() if name in _REACHED]
    readers = "the Proxy object, which many service accounts can read"
    # OpenShift adds the cluster's own destinations itself, so no fact about them is needed.
    output = Output(
        findings=plan.refusals(grants, CLUSTER_WORDS) + machine.embedding_refusals(grants, materials, readers)
    )
    output.bound_later = CLUSTER_WORDS
    output.leave(plan.other_than(grants), "Use `outroute inject` for pods.")
    if not grants or is_barred(output.findings):
        return output
    setting = one_setting(plan, grants, "OpenShift's Proxy", _RECIPIENTS, adds_cluster_entries=True)
    output.findings += setting.findings
    scope = setting.grant.scope
    credentials = materials.read_credentials(scope.credentials) if scope.credentials else None
    proxies = {"httpProxy": scope.proxies.http, "httpsProxy": scope.proxies.https}
    spec: Object = {key: proxy.url(credentials) for key, proxy in proxies.items() if proxy}
    if no_proxy := _no_proxy(setting, output):
        spec["noProxy"] = no_proxy
    if scope.proxies.http and scope.proxies.http.server.scheme != "http":
        output.findings.append(limit(setting.grant, "OpenShift's httpProxy must be http://.", "Name a plain port."))

    install: Object = {"proxy": dict(spec)}
    objects: list[Object] = []
    if plan.planner.policy.spec.trusted_ca:
        install["additionalTrustBundle"] = bundle = "".join(materials.read_certificates())
        metadata = {"name": _BUNDLE, "namespace": "openshift-config"}
        objects.append(
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"ca-bundle.crt": bundle}}
        )
        spec["trustedCA"] = {"name": _BUNDLE}
    objects.append(
        {"apiVersion": "config.openshift.io/v1", "kind": "Proxy", "metadata": {"name": "cluster"}, "spec": spec}
    )
    mode = PRIVATE if credentials else 0o644
    output.files.append(File(MANIFESTS, HEADER + dump_documents(*objects), mode))
    output.files.append(File(INSTALL_CONFIG, HEADER + dump_documents(install), mode))
    output.steps.append(f"oc apply -f {MANIFESTS}")
    output.notes.append(
        f"Applying it reboots every node. For a new cluster, merge {INSTALL_CONFIG} into yours instead."
    )
    output.notes.append("OpenShift adds the cluster's own destinations; `status.noProxy` shows the whole list.")
    return output


def _no_proxy(setting: OneSetting, output: Output) -> str:
    """Its validation takes domains, addresses and ranges, or a lone `*`."""
    if any(entry.kind is Kind.EVERYTHING for entry in setting.entries):
        return "*"
    for entry in (entry for entry in setting.entries if entry.port):
        message = f"OpenShift's noProxy takes no port, so `{entry}` is left out."
        output.findings.append(limit(setting.grant, message, f"Write `{entry.host_text}`, which covers every port."))
    return ",".join(dict.fromkeys(entry.host_text for entry in setting.entries if not entry.port))
