"""The fixes to a live cluster as commands, each aimed at whatever would otherwise undo it."""

import base64
import json
import re
import shlex
from collections.abc import Iterator
from typing import Any

from outroute.cluster.inventory import Inventory
from outroute.cluster.manifest import Manifest
from outroute.cluster.workloads import Workload, workload_of
from outroute.formats.untyped import dig, list_at, mapping_at, text_at
from outroute.formats.yaml_documents import dump_documents
from outroute.location import KeyPath, Location
from outroute.redaction import MASK, mask_text, printable
from outroute.routing.variables import is_proxy_variable

_FLUX_HELM, _FLUX_KUSTOMIZE = "helm.toolkit.fluxcd.io", "kustomize.toolkit.fluxcd.io"
_HELM_RELEASE = "meta.helm.sh/release-name"
_HOLDS_A_SETTING = re.compile(
    r"(?:https?|all|non?)[._-]?prox|proxy(?:_?url|\.https?|\.exclude)?$|opt(?:ion)?s$", re.IGNORECASE
)
_Change = tuple[Any, Manifest, Any]  # An object as it is, as it is to be, and the patch between the two.


def live_commands(old: str, new: str, source: str, inventory: Inventory) -> Iterator[str]:
    """The texts have an object to a line, and `source` is `<context NAME>`. Yields the lines of a shell script."""
    kubectl = ["kubectl", "--context", source.removeprefix("<context ").removesuffix(">")]
    releases: dict[tuple[str, str], list[_Change]] = {}
    for before, after in zip(old.split("\n"), new.split("\n"), strict=True):
        if before == after:
            continue
        manifest = Manifest(json.loads(after), Location(source))
        workload = workload_of(manifest, inventory.catalog)
        patch = _patch(json.loads(before), manifest.data, by_name=workload is not None)
        if _changes_a_secret_file(manifest, patch):
            what = f"Secret {manifest.namespace}/{manifest.name}"
            yield printable(f"# The change is in a file in {what}, which is not shown. Save the Secret as YAML,")
            yield "# and run `outroute audit --fix` with that among the sources."
        elif name := manifest.labels.get(f"{_FLUX_HELM}/name"):
            namespace = manifest.labels.get(f"{_FLUX_HELM}/namespace", manifest.namespace)
            releases.setdefault((namespace, name), []).append((json.loads(before), manifest, patch))
        elif reason := _made_elsewhere(manifest, workload):
            yield from _comments(reason, _chart_values(workload) or _as_object(manifest, patch))
        else:
            yield from _command(kubectl, manifest, "strategic" if workload else "merge", patch)
    for (namespace, name), changes in releases.items():
        yield from _for_helm_release(kubectl, namespace, name, changes, inventory)


def _changes_a_secret_file(manifest: Manifest, patch: Any) -> bool:
    """A patch would repeat the whole file, with whatever else it holds."""
    values = mapping_at(patch, "data").values() if manifest.kind == "Secret" else ()
    return any(b"\n" in base64.b64decode(value).strip() for value in values if value)


def _patch(old: Any, new: Any, *, by_name: bool) -> Any:
    """A merge patch. In a pod's spec, containers and variables are merged by their names."""
    if isinstance(old, dict) and isinstance(new, dict):
        changed = {
            key: _patch(old.get(key), value, by_name=by_name) for key, value in new.items() if old.get(key) != value
        }
        return changed | dict.fromkeys(old.keys() - new.keys())
    if by_name and isinstance(old, list) and isinstance(new, list) and all(text_at(item, "name") for item in old + new):
        before, after = ({item["name"]: item for item in items} for items in (old, new))
        changed = {name: item for name, item in after.items() if item != before.get(name)}
        items = [{"name": name} | _patch(before.get(name, {}), item, by_name=True) for name, item in changed.items()]
        return items + [{"name": name, "$patch": "delete"} for name in before if name not in after]
    return new


def _as_object(manifest: Manifest, patch: dict[str, Any]) -> dict[str, Any]:
    head = {"apiVersion": manifest.data.get("apiVersion"), "kind": manifest.kind}
    return head | {"metadata": {"name": manifest.name, "namespace": manifest.namespace}} | patch


def _made_elsewhere(manifest: Manifest, workload: Workload | None) -> str:
    """Where to make the change, if a patch to the object itself would fail or be overwritten."""
    notes, what = mapping_at(manifest.data, "metadata", "annotations"), f"{manifest.kind} {manifest.name}"
    owners = [each for each in list_at(manifest.data, "metadata", "ownerReferences") if dig(each, "controller")]
    if workload and workload.is_static:
        return f"{workload.name} is a static pod. On its node, run `outroute audit --root / --fix`, which does this:"
    if application := str(notes.get("argocd.argoproj.io/tracking-id", "")).partition(":")[0]:
        return f"Argo CD would undo a patch to {what}. Put this into the source of Application {application}:"
    if name := manifest.labels.get(f"{_FLUX_KUSTOMIZE}/name"):
        return f"Flux would undo a patch to {what}. Put this into the source of Kustomization {name}:"
    if release := notes.get(_HELM_RELEASE):
        return f"Helm would undo a patch to {what}. Add this to release {release}, and upgrade it:"
    if owners:
        owner = f"{text_at(owners[0], 'kind')} {text_at(owners[0], 'name')}"
        return f"{owner} makes {what}, and would undo a patch. Have it make this change:"
    if manifest.kind in ("Pod", "Job"):
        return f"The variables of {what} cannot be patched. Create it anew with this change:"
    return ""


def _chart_values(workload: Workload | None) -> dict[str, Any] | None:
    """The values that give the pods of a known Helm chart the proxy variables which they are to have."""
    if workload is None or not dig(workload.manifest.data, "metadata", "annotations", _HELM_RELEASE):
        return None
    label = str(workload.manifest.labels.get("helm.sh/chart") or workload.manifest.labels.get("chart"))
    for container in workload.containers:
        program = workload.program_of(container)
        variables = [each for each in list_at(container.data, "env") if is_proxy_variable(text_at(each, "name"))]
        for chart in program.charts if program and variables else ():
            has_form = chart.env_form == "list" or (chart.env_form == "map" and all("value" in v for v in variables))
            if chart.env and has_form and label.startswith(f"{chart.name}-"):
                values: Any = variables if chart.env_form == "list" else {v["name"]: v["value"] for v in variables}
                for key in reversed(chart.env.split(".")):
                    values = {key: values}
                return dict(values)
    return None


def _leaves(data: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _leaves(item, (*path, key))
    else:
        yield path, data


def _is_a_setting(values: Any, path: KeyPath) -> bool:
    """By its name, since another value may have the same text, such as `localhost`."""
    holder = dig(values, *path[:-1])
    names = [key for key in path if isinstance(key, str) and key != "value"][-2:]
    if path[-1:] == ("value",):
        names.append(text_at(holder, "name") or text_at(holder, "key"))
    return bool(_HOLDS_A_SETTING.search(".".join(filter(None, names))))


def _value_changes(release: Manifest, changes: list[_Change]) -> list[dict[str, Any]]:
    """A JSON patch, if the release's own values hold every text that changes. That works with any chart."""
    swaps: dict[Any, Any] = {}
    for before, manifest, _ in changes:
        old, new = dict(_leaves(before)), dict(_leaves(manifest.data))
        if old.keys() != new.keys():
            return []
        swaps |= {old[path]: value for path, value in new.items() if value != old[path]}
    values = dig(release.data, "spec", "values")
    found = [(path, text) for path, text in _leaves(values) if text and text in swaps and _is_a_setting(values, path)]
    pointers = ("/".join(str(key).replace("~", "~0").replace("/", "~1") for key in path) for path, _ in found)
    steps = [
        {"op": "replace", "path": f"/spec/values/{pointer}", "value": swaps[text]}
        for pointer, (_, text) in zip(pointers, found, strict=True)
    ]
    return steps if {text for _, text in found} == swaps.keys() else []


def _for_helm_release(
    kubectl: list[str], namespace: str, name: str, changes: list[_Change], inventory: Inventory
) -> Iterator[str]:
    renderer = {"kustomize": {"patches": [_post_render_patch(_as_object(*change[1:])) for change in changes]}}
    seen = (m for m in inventory.by_kind.get("HelmRelease", ()) if (m.namespace, m.name) == (namespace, name))
    release = next(seen, None)
    reason = f"Flux would undo a patch to what HelmRelease {namespace}/{name} makes."
    if release is None or _made_elsewhere(release, None):
        yield from _comments(f"{reason} Add this to it, where it is kept:", {"spec": {"postRenderers": [renderer]}})
        return
    yield printable(f"# {reason} So this patches the release.")
    if steps := _value_changes(release, changes):
        yield from _command(kubectl, release, "json", steps)
    elif list_at(release.data, "spec", "postRenderers"):
        step = {"op": "add", "path": "/spec/postRenderers/-", "value": renderer}
        yield from _command(kubectl, release, "json", [step])
    else:
        yield from _command(kubectl, release, "merge", {"spec": {"postRenderers": [renderer]}})


def _post_render_patch(patch: dict[str, Any]) -> dict[str, Any]:
    """By a target without a namespace, since a chart often renders none."""
    target = {"kind": patch["kind"], "name": patch["metadata"]["name"]}
    return {"target": target, "patch": json.dumps(_masked(patch | {"metadata": {"name": target["name"]}}))}


def _command(kubectl: list[str], manifest: Manifest, kind: str, patch: Any) -> Iterator[str]:
    text = json.dumps(_masked(patch, is_secret=manifest.kind == "Secret"))
    namespace = ["-n", manifest.namespace] if dig(manifest.data, "metadata", "namespace") else []
    resource = ".".join(filter(None, (manifest.kind.lower(), manifest.group)))
    command = printable(
        shlex.join([*kubectl, *namespace, "patch", resource, manifest.name, "--type", kind, "-p", text])
    )
    if MASK in command:
        yield f"# Put the password where {MASK} stands, and run:"
    yield f"# {command}" if MASK in command else command


def _comments(reason: str, data: dict[str, Any]) -> Iterator[str]:
    yield printable(f"# {reason}")
    text = dump_documents(_masked(data, is_secret=data.get("kind") == "Secret"))
    yield from (printable(f"#   {line}") for line in text.splitlines())


def _masked(value: Any, *, is_secret: bool = False) -> Any:
    if is_secret and mapping_at(value, "data"):
        # As plain text, which can be read and masked.
        plain = {key: text and base64.b64decode(text).decode(errors="replace") for key, text in value["data"].items()}
        value = {key: item for key, item in value.items() if key != "data"} | {"stringData": plain}
    if isinstance(value, dict):
        return {key: _masked(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_masked, value))
    return mask_text(value) if isinstance(value, str) else value
