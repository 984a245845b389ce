"""A kops Cluster and its InstanceGroups.

File assets give a service exactly its own settings, and the API server has a field for its own.
Everything else can be reached only by `egressProxy`, which reaches far more than a scope may name.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace

from outroute.analysis.findings import Finding
from outroute.cluster.discovery.kops import ADDON_DIRECTORY, EGRESS_COMPONENTS, egress_path
from outroute.cluster.manifest import Manifest
from outroute.formats.command_line import comma_list
from outroute.formats.prose import listed
from outroute.formats.untyped import dig, list_at, text_at
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.programs.model import Form
from outroute.targets import machine
from outroute.targets.editing import Edit, Object, check_shape, put
from outroute.targets.limits import credentials_refusals, is_barred, limit
from outroute.targets.node.ca_stores import install_script
from outroute.targets.node.relay import relay_notes
from outroute.targets.one_setting import one_setting
from outroute.targets.output import HEADER, File, Materials
from outroute.targets.provisioners import kops_addons, kops_egress

_PREFIX = "outroute-"
_SERVICES = ("containerd", "kubelet")  # The ones that every kops machine has.
_API_SERVER_ENV = ("spec", "kubeAPIServer", "env")
_API_SERVER_RECORD = ("metadata", "annotations", "outroute.dev/api-server-env")
_HOST_CERTIFICATE_USERS = ("etcd", "kops-controller")
# By a word in an image's name.
_READ_ONLY_IMAGES = {"flatcar": "Flatcar", "cos-cloud/": "Container-Optimized OS", "bottlerocket": "Bottlerocket"}
_NO_CREDENTIALS = "kops has no field for the proxy's password, and a Cluster is no place for one."
_NO_CREDENTIALS_FIX = "Have the proxy admit the nodes by address, and give this scope that proxy with no `credentials`."
_ROLL = "Run `kops update cluster` and `kops rolling-update cluster`; this edit replaces every machine."


def edit_cluster(manifest: Manifest, plan: Plan, materials: Materials) -> Edit:
    check_shape(manifest, egress_path(manifest), dict)
    for path in (("spec", "fileAssets"), ("spec", "hooks"), _API_SERVER_ENV):
        check_shape(manifest, path, list)
    grants = _reachable(plan)
    addons = kops_addons.reach_addons(manifest, plan)
    edit = Edit(
        findings=plan.refusals(grants + addons.grants)
        + credentials_refusals(grants, _NO_CREDENTIALS, _NO_CREDENTIALS_FIX)
    )
    if is_barred(edit.findings):
        return edit
    changed = deepcopy(manifest.data)
    services = [grant for grant in grants if grant.form is Form.UNIT]
    shared = [grant for grant in grants if grant.form is not Form.UNIT]
    has_own_egress = bool(kops_egress.users_egress(manifest).get("httpProxy"))
    api_server = None
    if [grant.component for grant in shared] == ["kube-apiserver"] and not has_own_egress:
        # The field came with kops 1.31, which every Kubernetes from 1.31 on needs.
        api_server = shared.pop() if plan.planner.facts.at_least((1, 31)) and not shared[0].relay_port else None
    edit.findings += _set_api_server(changed, api_server)
    if not shared and has_own_egress:
        # The cluster may depend on the egressProxy that it has, so that is mended rather than removed.
        shared = [grant for grant in services if not grant.relay_port][:1]
    guarded = {unit: names for unit, names in plan.guarded_units.items() if unit in _SERVICES}
    if shared:
        recipients = [name for name in EGRESS_COMPONENTS if name not in ("docker", "protokube", *guarded)]
        recipients.remove("apt" if "dnf" in plan.grants else "dnf")
        setting = one_setting(plan, shared, "kops' egressProxy", recipients)
        kops_egress.write_egress(manifest, changed, setting, edit)
        services = [grant for grant in services if grant.scope is not setting.grant.scope]
    else:
        kops_egress.restore_egress(manifest, changed)
        edit.findings += kops_egress.kept_findings(manifest) if has_own_egress else _first_download(plan, grants)

    files = machine.machine_files(replace(plan, guarded_units=guarded), services, materials)
    files = [file for file in files if not machine.is_certificate(file)]
    theirs = machine.plain_files(list_at(manifest.data, "spec", "fileAssets"), "content")
    edit.findings += machine.own_file_findings(
        plan, services, theirs, files, manifest.location.at("spec", "fileAssets")
    )
    if plan.planner.policy.spec.trusted_ca:
        edit.findings += _trust_findings(manifest, grants + addons.grants)
    _replace_own(changed, "fileAssets", [_asset(file) for file in files + addons.files])
    _replace_own(changed, "hooks", [_addon_hook()] if addons.files else [])
    if grants or addons.grants:
        edit.findings += addons.findings
        edit.notes += _notes(manifest, plan, services, addons)
    else:
        edit.findings += [finding for finding in addons.findings if finding.rule == "platform-limit"]
    if changed != manifest.data:
        edit.changed = changed
        edit.notes.append(f"Cluster {manifest.name}: {_ROLL}")
    return edit


def edit_instance_group(manifest: Manifest, plan: Plan, materials: Materials) -> Edit:
    """The CA goes into user data, since a file asset comes too late for nodeup's own download.

    A boothook runs before all else there. A cloud-config part would replace the `ca_certs` of the user's own, and
    on several systems cloud-init skips that module.
    """
    check_shape(manifest, ("spec", "additionalUserData"), list)
    edit, grants, parts = Edit(), _reachable(plan), []
    if plan.planner.policy.spec.trusted_ca and grants:
        image = text_at(manifest.data, "spec", "image").lower()
        if system := next((name for word, name in _READ_ONLY_IMAGES.items() if word in image), None):
            message = f"InstanceGroup {manifest.name} runs {system}, where kops cannot add a trusted CA."
            edit.findings.append(limit(grants[0], message, "Build the CA into the image.", is_error=False))
        else:
            script = f"#!/bin/sh\n{HEADER}{install_script(materials.read_certificates())}"
            parts = [{"name": f"{_PREFIX}ca.sh", "type": "text/cloud-boothook", "content": script}]
    changed = deepcopy(manifest.data)
    _replace_own(changed, "additionalUserData", parts)
    if changed != manifest.data:
        edit.changed = changed
        edit.notes.append(f"InstanceGroup {manifest.name}: this edit replaces its machines.")
    return edit


def _trust_findings(manifest: Manifest, grants: Sequence[Grant]) -> Iterator[Finding]:
    """The pods that kops generates with the roots of their own image."""
    names = [grant.component for grant in grants]
    mountable = [name for name in names if name in _HOST_CERTIFICATE_USERS]
    if mountable and dig(manifest.data, "spec", "useHostCertificates") is not True:
        message = f"Without `useHostCertificates`, the CA does not reach the pods of {listed(mountable)}."
        fix = "Set `spec.useHostCertificates: true`, on an image with its bundle in /etc/ssl/certs, such as Ubuntu."
        yield Finding("ca-not-trusted", "warning", mountable[0], message, fix, location=manifest.location.at("spec"))
    if others := [grant.component for grant in grants if grant.form is Form.POD and grant.component not in mountable]:
        message = f"Nothing in a kops Cluster takes the CA into the pods of {listed(others)}."
        fix = "Have the proxy pass their calls to the cloud's API without inspecting them."
        yield Finding("ca-not-trusted", "warning", others[0], message, fix, location=manifest.location)


def _reachable(plan: Plan) -> list[Grant]:
    return [grant for name, grant in plan.grants.items() if name in EGRESS_COMPONENTS]


def _replace_own(changed: Object, key: str, ours: Sequence[Object]) -> None:
    theirs = [item for item in list_at(changed, "spec", key) if not text_at(item, "name").startswith(_PREFIX)]
    put(changed, ("spec", key), [*theirs, *ours])


def _set_api_server(changed: Object, grant: Grant | None) -> list[Finding]:
    ours = comma_list(text_at(changed, *_API_SERVER_RECORD))
    env = grant.env() if grant else {}
    names = [text_at(each, "name") for each in list_at(changed, *_API_SERVER_ENV)]
    theirs = [each for each in list_at(changed, *_API_SERVER_ENV) if text_at(each, "name") not in (*ours, *env)]
    put(changed, _API_SERVER_ENV, theirs + [{"name": name, "value": value} for name, value in env.items()])
    put(changed, _API_SERVER_RECORD, ",".join(env))
    if not (grant and (replaced := [name for name in names if name in env and name not in ours])):
        return []
    message = f"`kubeAPIServer.env` had its own {', '.join(replaced)}, which the policy's settings replace."
    return [Finding("own-settings-replaced", "warning", grant.component, message, "Check that the policy says it all.")]


def _asset(file: File) -> Object:
    """nodeup writes file assets before it starts any service, so nothing needs a restart."""
    name = file.path.removeprefix("/etc/outroute/").removeprefix("/etc/systemd/system/").strip("/").replace("/", "-")
    roles = {"roles": ["ControlPlane"]} if file.path.startswith(ADDON_DIRECTORY) else {}
    return {"name": _PREFIX + name, "path": file.path, **roles, "mode": f"{file.mode:04o}", "content": file.content}


def _addon_hook() -> Object:
    # Not `oneshot`: nodeup would wait for it, and it waits for the API.
    service = (
        f"Type=simple\nRemainAfterExit=yes\nRestart=on-failure\nRestartSec=10\nExecStart=/bin/sh {kops_addons.SCRIPT}\n"
    )
    return {"name": f"{_PREFIX}addons.service", "roles": ["ControlPlane"], "manifest": service}


def _first_download(plan: Plan, grants: Sequence[Grant]) -> list[Finding]:
    egress = plan.planner.policy.spec.cluster.direct_egress
    if not grants or egress == "allowed":
        return []
    message = "The scope is kept narrow, without egressProxy, so nodeup, packages and kops' controllers get no proxy."
    fix = "If machines have no other way out, add `bootstrap` to the scope, which sets egressProxy for all of them."
    return [limit(grants[0], message, fix, is_error=egress == "none")]


def _notes(manifest: Manifest, plan: Plan, services: Sequence[Grant], addons: kops_addons.Addons) -> list[str]:
    notes = relay_notes(services)
    if addons.files:
        notes.append("A hook gives the cloud controller and EBS CSI driver their variables once kops creates them.")
    if names := [name for name in ("kube-proxy", "coredns") if name in plan.grants]:
        notes.append(f"kops generates {' and '.join(names)}, and nothing in a Cluster gives them a proxy.")
    has_groups = any(other.kind == "InstanceGroup" for other in plan.planner.inventory.manifests)
    if plan.planner.policy.spec.trusted_ca and not has_groups:
        notes.append("The trusted CA goes into each InstanceGroup, so pass those through inject too.")
    return [f"Cluster {manifest.name}: {note}" for note in notes]
