"""The `openshift` target: the cluster-wide Proxy, and the same for the installer."""

import re
from collections.abc import Iterator

from outroute.analysis.findings import Finding
from outroute.cluster.discovery.kubeadm import CONTROL_PLANE
from outroute.cluster.manifest import Manifest
from outroute.formats.command_line import comma_list
from outroute.formats.prose import some_of
from outroute.formats.untyped import text_at
from outroute.formats.yaml_documents import dump_documents
from outroute.plan.grants import Grant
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
_BUNDLE_NAMESPACE, _BUNDLE_KEY = "openshift-config", "ca-bundle.crt"
_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_DOMAIN = re.compile(rf"(?=.{{1,253}}$){_LABEL}(\.{_LABEL})*")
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
    for host in dict.fromkeys(p.server.host for p in proxies.values() if p and not p.server.address):
        if not _DOMAIN.fullmatch(host):
            message = f"OpenShift refuses the proxy's name `{host}`, which is not a DNS-1123 name."
            output.findings.append(limit(setting.grant, message, "Name the proxy by its address, or by another name."))
    found = plan.planner.inventory.by_kind.get("Proxy", ())
    if present := next((manifest for manifest in found if manifest.group == "config.openshift.io"), None):
        output.findings += _present_findings(present, spec, setting.grant)

    install: Object = {"proxy": dict(spec)}
    objects: list[Object] = []
    if plan.planner.policy.spec.trusted_ca:
        install["additionalTrustBundle"] = bundle = "".join(materials.read_certificates())
        data = {_BUNDLE_KEY: _with_present_bundle(bundle, present, plan, setting.grant, output)}
        metadata = {"name": _BUNDLE, "namespace": _BUNDLE_NAMESPACE}
        objects.append({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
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
    words = []
    for entry in setting.entries:
        if entry.network is None and not _DOMAIN.fullmatch(entry.name):
            message = f"OpenShift's noProxy takes only DNS-1123 names, so `{entry}` is left out."
            output.findings.append(limit(setting.grant, message, "Write a domain above it, or its address."))
        elif entry.port:
            message = f"OpenShift's noProxy takes no port, so `{entry}` is left out."
            fix = f"Write `{entry.host_text}`, which covers every port."
            output.findings.append(limit(setting.grant, message, fix))
        else:
            words.append(entry.host_text)
    return ",".join(dict.fromkeys(words))


def _present_findings(present: Manifest, spec: Object, grant: Grant) -> Iterator[Finding]:
    """What applying does to the Proxy that the cluster has."""
    words = comma_list(spec.get("noProxy"))
    if words and (lost := [w for w in comma_list(text_at(present.data, "spec", "noProxy")) if w not in words]):
        message = f"The cluster's Proxy loses {some_of(lost)} from its noProxy."
        fix = "Add to the policy's noProxy those that you need."
        yield Finding("own-settings-replaced", "warning", grant.component, message, fix, location=present.location)
    for key in ("httpProxy", "httpsProxy", "noProxy"):
        if text_at(present.data, "spec", key) and key not in spec:
            message = f"The cluster's Proxy has `{key}`, which the policy lacks and `oc apply` may leave in place."
            fix = "Remove it with `oc edit proxy cluster`, or state it in the policy."
            yield Finding("hand-made-stays", "warning", grant.component, message, fix, location=present.location)


def _with_present_bundle(bundle: str, present: Manifest | None, plan: Plan, grant: Grant, output: Output) -> str:
    """A Proxy names one ConfigMap, so the CAs in the one that it names now go into outroute's."""
    if present is None:
        output.notes.append(
            "`trustedCA` replaces the one that the cluster's Proxy names. To keep those CAs, give the Proxy and that "
            "ConfigMap with -f."
        )
    if not (present and (name := text_at(present.data, "spec", "trustedCA", "name"))):
        return bundle
    holder = plan.planner.inventory.store.get(("ConfigMap", _BUNDLE_NAMESPACE, name))
    if holder is None:
        message = f"The cluster trusts the CAs in ConfigMap {_BUNDLE_NAMESPACE}/{name}, which is not among the sources."
        output.findings.append(limit(grant, message, "Give it with -f, and they are kept."))
        return bundle
    theirs = text_at(holder.data, "data", _BUNDLE_KEY).replace(bundle, "").strip()
    return f"{theirs}\n{bundle}" if theirs else bundle
