"""What `inject` would change, as a kustomize Component."""

from collections import Counter
from collections.abc import Sequence

from outroute.cluster.manifest import Manifest
from outroute.cluster.workloads import workload_of
from outroute.errors import InputError
from outroute.formats.untyped import without
from outroute.formats.yaml_documents import dump_documents
from outroute.location import Location
from outroute.targets.editing import Object
from outroute.targets.gitops.patches import change_patch, patch, target_of
from outroute.targets.inject import Injection
from outroute.targets.output import HEADER
from outroute.targets.pods import is_support_object

_GENERATORS = {"ConfigMap": "configMapGenerator", "Secret": "secretGenerator"}


def component_text(stream: Sequence[Manifest], result: Injection, added: Sequence[Object]) -> str:
    """One kustomization.yaml. `added` are the objects that it must also make."""
    component: Object = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}
    made = [Manifest(item, Location("")) for item in added]
    namesakes = Counter((manifest.kind, manifest.name) for manifest in (*stream, *made))

    def target(manifest: Manifest) -> Object:
        is_ambiguous = namesakes[manifest.kind, manifest.name] > 1 and manifest.data["metadata"].get("namespace")
        return target_of(manifest) | ({"namespace": manifest.namespace} if is_ambiguous else {})

    patches = []
    for index, manifest in enumerate(stream):
        changed = result.changes.get(index)
        if is_support_object(manifest):
            continue  # An earlier version of this Component made it.
        if index in result.changes and changed is None:
            head = {key: manifest.data[key] for key in ("apiVersion", "kind")}
            patches.append(patch(target(manifest), head | {"metadata": {"name": manifest.name}, "$patch": "delete"}))
        elif body := change_patch(manifest, changed, workload_of(manifest)):
            patches.append(patch(target(manifest), body))
    # One file can hold no `resources`, and a generator's literals no bytes. So each is made empty, and then filled.
    for manifest in made:
        if manifest.kind not in _GENERATORS:
            raise InputError(f"a Component cannot add the {manifest.kind} {manifest.name}; leave out --component")
        metadata = manifest.data["metadata"]
        names = {key: metadata[key] for key in ("name", "namespace") if key in metadata}
        component.setdefault(_GENERATORS[manifest.kind], []).append(
            names | {"options": {"disableNameSuffixHash": True}}
        )
        patches.append(patch(target(manifest), manifest.data | {"metadata": without(metadata, "namespace")}))
    return HEADER + dump_documents(component | {"patches": patches})
