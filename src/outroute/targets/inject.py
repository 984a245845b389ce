"""Run every editor over a stream of manifests, and gather what they want."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from outroute.analysis.findings import Finding
from outroute.cluster.effective.containers import container_settings
from outroute.cluster.made_pods import MadeWorkload
from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Process
from outroute.cluster.releases import APPLICATION, HELM_RELEASE
from outroute.cluster.workloads import Workload
from outroute.formats.untyped import mapping_at, text_at
from outroute.location import Location
from outroute.plan.model import Plan
from outroute.plan.overlay import written_processes
from outroute.programs.model import Form
from outroute.routing.variables import names_a_proxy
from outroute.targets import kapp
from outroute.targets.editing import Edit, Object
from outroute.targets.gitops.editor import edit_release
from outroute.targets.output import Materials
from outroute.targets.pods import PodOptions, is_support_object, mutate_pod, support_references
from outroute.targets.pods.made import maker_notes, mutate_resource
from outroute.targets.provisioners import EDITORS, editor_of

Identity = tuple[str, str, str]
NAMESPACE_RULE = "namespace-assumed"
_POD_FORMS = (Form.POD, Form.STATIC_POD)
_HELM_HOOK = "helm.sh/hook"


@dataclass
class Injection:
    changes: dict[int, Object | None] = field(default_factory=dict)  # By place in the stream; None drops one.
    added: list[Object] = field(default_factory=list)
    set_aside: list[Object] = field(default_factory=list)  # Support objects that were kept out of the stream.
    secrets: list[Callable[[], Object]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)  # The plan's, which stop nothing.
    unreached: list[str] = field(default_factory=list)  # The scoped components that no object in the stream is for.

    def make_secrets(self) -> list[Object]:
        """This reads the credentials."""
        return list({identity_of(secret): secret for secret in (make() for make in self.secrets)}.values())


def inject(
    stream: Sequence[Manifest], plan: Plan, materials: Materials, options: PodOptions, *, support_apart: bool = False
) -> Injection:
    """`stream` is among the plan's sources. With `support_apart`, no ConfigMap of the pods' is added to it."""
    result = Injection()
    if not any((manifest.group, manifest.kind) in EDITORS for manifest in stream):
        result.unreached = [name for name, grant in plan.grants.items() if grant.form not in _POD_FORMS]
    places = {id(manifest): index for index, manifest in enumerate(stream)}
    wanted: dict[Identity, Object] = {}
    unwanted: set[Identity] = set()
    for manifest, edit in _edits(places, plan, materials, options, support_apart):
        if edit.changed is not None:
            result.changes[places[id(manifest)]] = edit.changed
        wanted |= {identity_of(item): _beside(manifest, item) for item in edit.added}
        unwanted.update(edit.dropped)
        result.secrets += [partial(_made_beside, manifest, make) for make in edit.secrets]
        result.notes += [note for note in edit.notes if note not in result.notes]
        result.findings += edit.findings
    judged = _as_written(plan, places, result.changes)
    names = {workload.name for workload in plan.planner.inventory.workloads if id(workload.manifest) in places}
    result.findings += judged.refusals(g for g in plan.grants.values() if g.workload and g.workload.name in names)
    result.warnings = judged.warnings(result.findings, result.unreached)
    if any((manifest.group, manifest.kind) in (HELM_RELEASE, APPLICATION) for manifest in stream):
        # The plan has not seen their pods.
        result.warnings = [finding for finding in result.warnings if finding.rule != "scope-matches-nothing"]
    if support_apart:
        apart = [key for key, item in wanted.items() if is_support_object(Manifest(item, Location("")))]
        result.set_aside = [wanted.pop(key) for key in apart]
    present = set()
    for index, manifest in enumerate(stream):
        present.add(identity := identity_of(manifest.data))
        if identity in wanted:
            if (updated := _updated(manifest.data, wanted[identity])) != manifest.data:
                result.changes[index] = updated
        elif identity in unwanted:
            result.changes[index] = None
    result.added = [item for identity, item in wanted.items() if identity not in present]
    return result


def _as_written(plan: Plan, places: dict[int, int], changes: dict[int, Object | None]) -> Plan:
    """The plan, judged on the pods that will be printed."""
    inventory = plan.planner.inventory
    written: list[Process] = []
    for workload in inventory.workloads:
        if id(workload.manifest) in places:
            data = changes.get(places[id(workload.manifest)]) or workload.manifest.data
            written += written_processes(workload, data, plan.planner)
    return plan.as_written(lambda process: bool(process.workload and id(process.workload.manifest) in places), written)


def _edits(
    places: dict[int, int], plan: Plan, materials: Materials, options: PodOptions, support_apart: bool
) -> Iterator[tuple[Manifest, Edit]]:
    """The inventory holds only what belongs to the chosen cluster, so the objects of others pass through."""
    inventory = plan.planner.inventory
    manifests = [manifest for manifest in inventory.manifests if id(manifest) in places]
    workloads = [workload for workload in inventory.workloads if id(workload.manifest) in places]
    support = {identity_of(manifest.data) for manifest in manifests if is_support_object(manifest)}
    for workload in workloads:
        if isinstance(workload, MadeWorkload):
            edit = mutate_resource(workload, plan.planner, materials, options)
        else:
            edit = mutate_pod(workload, plan.planner, materials, options)
            edit.notes += maker_notes(workload, plan.planner)
        references = ((kind, workload.manifest.namespace, name) for kind, name in support_references(workload))
        edit.dropped += [item for item in references if item in support and item[0] == "ConfigMap"]
        if edit.added and not support_apart:
            edit.findings += _hook_findings(workload)
        if workload.is_static and workload.component and workload.name not in plan.grants and not edit.changed:
            edit.findings += _leak_findings(workload)
        yield workload.manifest, edit
    yield from _kapp_edits(manifests, workloads, plan, materials)
    for manifest in manifests:
        if editor := editor_of(manifest):
            yield manifest, editor(manifest, plan, materials)
        elif (manifest.group, manifest.kind) in (HELM_RELEASE, APPLICATION):
            yield manifest, edit_release(manifest, plan, materials, options)
    if workloads:
        yield workloads[0].manifest, Edit(findings=list(_namespace_findings(workloads, plan)))


def _namespace_findings(workloads: list[Workload], plan: Plan) -> Iterator[Finding]:
    """Charts seldom state a namespace, and Helm does not tell a post-renderer the release's."""
    stated = (scope.stated.workloads for scope in plan.planner.scopes)
    bare = next((w for w in workloads if not text_at(w.manifest.data, "metadata", "namespace")), None)
    if bare and any(pods and set(pods.namespaces) - {"default"} for pods in stated):
        message = "It names no namespace, so it is judged as if it were in `default`."
        fix = "Say where it will be applied, with --namespace."
        yield Finding(NAMESPACE_RULE, "warning", bare.name, message, fix, location=bare.manifest.location)


def _kapp_edits(
    manifests: list[Manifest], workloads: list[Workload], plan: Plan, materials: Materials
) -> Iterator[tuple[Manifest, Edit]]:
    planner = plan.planner
    controller = kapp.kapp_controller(planner)
    config = kapp.find_config(manifests, controller)
    in_use = kapp.find_config(planner.inventory.manifests, controller)
    anchor = config or next((workload.manifest for workload in workloads if workload.name == kapp.COMPONENT), None)
    grant = kapp.kapp_grant(planner)
    if anchor is None:
        return
    if grant and in_use and (config is None or config.kind != in_use.kind):
        message = f"It reads {in_use.kind} {in_use.name}, which is not among the manifests and so stays as it is."
        fix = "Pipe that object through `outroute inject` too."
        finding = Finding("config-not-edited", "warning", kapp.COMPONENT, message, fix, location=in_use.location)
        yield anchor, Edit(findings=[finding])
        return
    edit = kapp.edit_kapp_config(config, planner, materials)
    if grant:
        edit.findings += plan.refusals([grant])
        if grant.relay_port and not any(workload.name == kapp.COMPONENT for workload in workloads):
            edit.notes.append("kapp-controller now points at a relay sidecar: pipe its Deployment through too.")
    yield anchor, edit


def _leak_findings(workload: Workload) -> Iterator[Finding]:
    """The plan counts on these being taken out, which is the work of other targets."""
    for container in workload.containers:
        settings = container_settings(container, workload.manifest.namespace, {})
        if names_a_proxy({name: setting.value for name, setting in settings.items()}):
            message = "It is in no scope, but has proxy settings, which inject leaves in place."
            fix = "Take them out with `outroute apply` on its node."
            yield Finding("unscoped-settings", "warning", workload.name, message, fix, location=container.location)


def _hook_findings(workload: Workload) -> Iterator[Finding]:
    if "pre-" in text_at(workload.manifest.data, "metadata", "annotations", _HELM_HOOK):
        yield Finding(
            "hook-runs-first",
            "warning",
            workload.name,
            "Helm runs this hook before it applies the ConfigMaps that the hook's pod now mounts.",
            "Write them to a file with --support-out, and apply that before the chart.",
            location=workload.manifest.location,
        )


def identity_of(data: Object) -> Identity:
    namespace = text_at(data, "metadata", "namespace") or "default"
    return text_at(data, "kind"), namespace, text_at(data, "metadata", "name")


def _beside(manifest: Manifest, item: Object) -> Object:
    """Beside an object that names no namespace, so that both land wherever they are applied."""
    if text_at(manifest.data, "metadata", "namespace") or identity_of(item)[1] != manifest.namespace:
        return item
    return item | {"metadata": {key: value for key, value in item["metadata"].items() if key != "namespace"}}


def _made_beside(manifest: Manifest, make: Callable[[], Object]) -> Object:
    return _beside(manifest, make())


def _updated(old: Object, new: Object) -> Object:
    """Helm, kustomize and the API server keep their own notes in an object's metadata."""
    before, wanted = mapping_at(old, "metadata"), mapping_at(new, "metadata")
    joined = {key: mapping_at(before, key) | wanted[key] for key in ("labels", "annotations") if key in wanted}
    return new | {"metadata": before | joined}
