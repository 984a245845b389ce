"""The `kubeadm` target: configuration and patches for init, join and upgrade."""

import shlex
from copy import deepcopy
from typing import Any

from outroute.cluster.discovery.kubeadm import CONTROL_PLANE, SECTIONS
from outroute.cluster.manifest import embedded_documents
from outroute.formats.untyped import list_at, text_at
from outroute.formats.yaml_documents import dump_documents
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.programs.model import Form
from outroute.routing.variables import COMMON_VARIABLES, is_proxy_variable
from outroute.targets.editing import put
from outroute.targets.output import HEADER, PRIVATE, File, Materials, Output

CONFIG, UPGRADE_CONFIG, PATCHES = "kubeadm-config.yaml", "upgrade-config.yaml", "patches"
KEPT_PATCHES = "/etc/kubernetes/outroute/patches"
_V1BETA3, _V1BETA4 = "kubeadm.k8s.io/v1beta3", "kubeadm.k8s.io/v1beta4"
_CLEAN = "outroute exec POLICY --component kubeadm --"
_ADD_ONS = {"kube-proxy": "daemonset", "coredns": "deployment"}

Document = dict[str, Any]


def render_kubeadm(plan: Plan, materials: Materials) -> Output:
    static = {grant.component: grant for grant in static_grants(plan)}
    add_ons = [grant for name in _ADD_ONS if (grant := plan.grants.get(name)) and grant.form is Form.POD]
    patchable = [grant for grant in add_ons if not (grant.credentials or grant.relay_port)]
    output = Output(findings=plan.refusals([*static.values(), *patchable]))

    documents = _given_documents(plan)
    is_v1beta4 = _uses_v1beta4(plan, documents)
    if not documents:
        output.notes.append(f"No kubeadm configuration was given with -f, so merge {CONFIG} into yours.")
    documents = _completed(documents, _V1BETA4 if is_v1beta4 else _V1BETA3)
    directory = _point_at_patches(documents)
    cluster = next((document for document in documents if document["kind"] == "ClusterConfiguration"), None)
    # kubeadm stores extraEnvs in the cluster, so they outlive upgrades and reach joining nodes.
    has_extra_envs = is_v1beta4 and cluster is not None
    if cluster and has_extra_envs:
        output.notes += _set_extra_envs(cluster, static)
    elif static and cluster:
        output.notes.append("The settings are in the patches. With v1beta4 (1.31 on) kubeadm would remember them.")
    # kubeadm's configuration may hold a bootstrap token.
    output.files.append(File(CONFIG, HEADER + dump_documents(*documents), PRIVATE))
    for name in dict.fromkeys((*CONTROL_PLANE, *static)):
        env = static[name].env() if name in static else {}
        patch = pod_patch(name, {} if has_extra_envs else env, _leakable_names(plan, env))
        output.files.append(File(f"{PATCHES}/{name}-outroute+strategic.yaml", HEADER + dump_documents(patch)))

    verb = "init" if any(document["kind"] == "InitConfiguration" for document in documents) else "join"
    output.steps.append(f"{_CLEAN} kubeadm {verb} --config {CONFIG}")
    _add_upgrade(output, directory, is_v1beta4)
    _add_add_ons(output, plan, add_ons, patchable)
    if any(grant.relay_port or plan.planner.policy.spec.trusted_ca for grant in static.values()):
        output.notes.append("A static pod uses its node's relay and trust store, so install `--target node` first.")
    reached = [*static.values(), *add_ons, *filter(None, [plan.grants.get("kubeadm")])]
    output.leave(plan.other_than(reached), "Use `--target node` for nodes, and `outroute inject` for pods.")
    return output


def static_grants(plan: Plan) -> list[Grant]:
    """The pods that kubeadm writes."""
    return [grant for name in SECTIONS if (grant := plan.grants.get(name)) and grant.form is Form.STATIC_POD]


def _leakable_names(plan: Plan, wanted: dict[str, str]) -> list[str]:
    """A patch deletes by exact name, so these are the usual names and any that have leaked here before."""
    leaked = [name for p in plan.planner.inventory.processes for name in p.settings if is_proxy_variable(name)]
    return [name for name in dict.fromkeys((*COMMON_VARIABLES, *sorted(leaked))) if name not in wanted]


def pod_patch(container: str, env: dict[str, str], deleted: list[str]) -> Document:
    """A strategic patch, since a JSON patch replaces the whole list, or fails where nothing leaked."""
    variables = _env_list(env) + [{"name": name, "$patch": "delete"} for name in deleted]
    return {"spec": {"containers": [{"name": container, "env": variables}]}}


def _env_list(env: dict[str, str]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in env.items()]


def _given_documents(plan: Plan) -> list[Document]:
    """kubeadm's files among the sources, or else the configuration that it stored in the cluster."""
    manifests = plan.planner.inventory.manifests
    groups = ("kubeadm.k8s.io", "kubelet.config.k8s.io", "kubeproxy.config.k8s.io")
    given = [
        m.data for m in manifests if m.group in groups and m.kind not in ("UpgradeConfiguration", "ResetConfiguration")
    ]
    stored = [
        document
        for manifest in manifests
        if (manifest.kind, manifest.name) == ("ConfigMap", "kubeadm-config")
        for document, _ in embedded_documents(manifest.entries().get("ClusterConfiguration"), manifest.location.file)
        if text_at(document, "kind") == "ClusterConfiguration"
    ]
    return deepcopy(list({document["kind"]: document for document in given or stored}.values()))


def _uses_v1beta4(plan: Plan, documents: list[Document]) -> bool:
    versions = {text_at(document, "apiVersion") for document in documents}
    if any(version.startswith("kubeadm.") for version in versions):
        return _V1BETA4 in versions
    return plan.planner.facts.at_least((1, 31)) is not False


def _completed(documents: list[Document], api_version: str) -> list[Document]:
    kinds = {document["kind"] for document in documents}
    if "JoinConfiguration" in kinds and not kinds & {"InitConfiguration", "ClusterConfiguration"}:
        return documents
    missing = [kind for kind in ("InitConfiguration", "ClusterConfiguration") if kind not in kinds]
    return documents + [{"apiVersion": api_version, "kind": kind} for kind in missing]


def _point_at_patches(documents: list[Document]) -> str:
    """kubeadm reads one folder of patches, so one that the user has already named stays."""
    directory = next(filter(None, (text_at(document, "patches", "directory") for document in documents)), PATCHES)
    for document in documents:
        if document["kind"] in ("InitConfiguration", "JoinConfiguration"):
            document["patches"] = {"directory": text_at(document, "patches", "directory") or directory}
    return directory


def _set_extra_envs(cluster: Document, grants: dict[str, Grant]) -> list[str]:
    """Returns what the user should be told."""
    notes = []
    for name, path in SECTIONS.items():
        old = list_at(cluster, *path, "extraEnvs")
        new = [variable for variable in old if not is_proxy_variable(text_at(variable, "name"))]
        if name in grants:
            new += _env_list(grants[name].env())
        elif new != old:
            notes.append(f"{name} is in no scope, so its proxy variables were taken out of `extraEnvs`.")
        if not (name == "etcd" and text_at(cluster, "etcd", "external", "endpoints", 0)):
            put(cluster, (*path, "extraEnvs"), new)
    return notes


def _add_upgrade(output: Output, directory: str, is_v1beta4: bool) -> None:
    """kubeadm forgets patches, and an upgrade rewrites the manifests from the upgrading shell's variables."""
    # An upgrade takes only an absolute path.
    kept = directory if directory.startswith("/") else KEPT_PATCHES
    output.steps.insert(0, f"install -D -m 644 -t {shlex.quote(kept)} {PATCHES}/*")
    option = f"--patches {shlex.quote(kept)}"
    if is_v1beta4:
        patches = {"patches": {"directory": kept}}
        upgrade = {"apiVersion": _V1BETA4, "kind": "UpgradeConfiguration", "apply": patches, "node": patches}
        output.files.append(File(UPGRADE_CONFIG, HEADER + dump_documents(upgrade)))
        option = f"--config {UPGRADE_CONFIG}"
    if directory not in (PATCHES, kept):
        output.notes.append(f"Copy the files in {PATCHES}/ to {directory}, which your configuration already names.")
    output.notes.append("Run the commands from the output folder, on each control-plane node.")
    output.notes.append(f"At each upgrade: {_CLEAN} kubeadm upgrade apply VERSION {option} (or `upgrade node`).")


def _add_add_ons(output: Output, plan: Plan, add_ons: list[Grant], patchable: list[Grant]) -> None:
    for grant in add_ons:
        name, kind = grant.component, _ADD_ONS[grant.component]
        if grant not in patchable:
            output.notes.append(f"Not reached by this target: {name}, which needs a Secret or a relay. Use `inject`.")
            continue
        env = grant.env()
        patch = {"spec": {"template": pod_patch(name, env, _leakable_names(plan, env))}}
        output.files.append(File(f"addons/{name}.yaml", HEADER + dump_documents(patch)))
        output.steps.append(f"kubectl -n kube-system patch {kind} {name} --patch-file addons/{name}.yaml")
        output.notes.append(f"kubeadm rewrites {name} at each upgrade, so patch it again afterwards.")
