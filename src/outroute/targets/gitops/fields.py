"""Read and write the values, the patches and outroute's annotation in a HelmRelease or an Application.

The `put_` functions change `data`, which is a copy of the manifest's.
"""

import json
from copy import deepcopy
from typing import Any

from outroute.cluster.manifest import Manifest
from outroute.cluster.record import Claim
from outroute.cluster.releases import Release
from outroute.errors import InputError
from outroute.formats.splice import splice
from outroute.formats.untyped import dig, list_at, mapping_at, text_at, texts_at
from outroute.formats.yaml_documents import dump_documents
from outroute.targets.editing import Object, check_shape, load_mapping, put
from outroute.targets.gitops.patches import (
    is_ours,
)

# Which variables in the values are outroute's. Patches are known by their first line.
VALUES_ANNOTATION = "outroute.dev/values"
_FORMAT = 1


def claims_of(manifest: Manifest) -> dict[str, Claim]:
    """By the chart's name and the path in its values."""
    path = ("metadata", "annotations", VALUES_ANNOTATION)
    try:
        record = json.loads(text_at(manifest.data, *path) or json.dumps({"format": _FORMAT}))
    except (ValueError, RecursionError):
        record = None
    if dig(record, "format") != _FORMAT:
        message = "is damaged, or was written by a later outroute; upgrade, or start again from the original manifest"
        raise InputError(message, manifest.location.at(*path))
    return {
        key: Claim(tuple(texts_at(held, "added")), tuple(texts_at(held, "merged")))
        for key, held in mapping_at(record, "values").items()
    }


def put_claims(manifest: Manifest, data: Object, claims: dict[str, Claim]) -> None:
    record = {key: {part: names for part, names in vars(claim).items() if names} for key, claim in claims.items()}
    text = json.dumps({"format": _FORMAT, "values": record}, separators=(",", ":")) if claims else ""
    if text or VALUES_ANNOTATION in mapping_at(data, "metadata", "annotations"):
        check_shape(manifest, ("metadata", "annotations"), dict)
        put(data, ("metadata", "annotations", VALUES_ANNOTATION), text)


def own_patches(manifest: Manifest, release: Release) -> list[Object]:
    held = list_at(manifest.data, *release.patches) if release.patches else []
    return list(filter(is_ours, [*held, *(e for item in held for e in list_at(item, "kustomize", "patches"))]))


def values_of(manifest: Manifest, release: Release) -> Object:
    held = dig(manifest.data, *release.values) if release.values else None
    where = manifest.location.at(*release.values)
    if isinstance(held, str) and release.values[-2:] == ("helm", "values"):
        return load_mapping(held, where)
    if not isinstance(held, dict | None):
        raise InputError("must be a mapping; if it is a template, render it first", where)
    return deepcopy(held or {})


def put_values(manifest: Manifest, release: Release, data: Object, values: Object) -> None:
    *top, key = release.values
    old = dig(data, *release.values)
    new: Any = values
    if isinstance(old, str) and values:
        has_values = load_mapping(old, manifest.location)
        new = splice(old, [values], file=manifest.location.file).text if has_values else old + dump_documents(values)
    if top == ["spec"]:
        put(data, ("spec", str(key)), new)
    else:
        source = dig(data, *top[:-1])
        put(source, ("helm", str(key)), new, keep="chart" not in source)


def put_patches(manifest: Manifest, release: Release, data: Object, patches: list[Object]) -> None:
    *top, key = release.patches
    old = dig(data, *release.patches)
    if not isinstance(old, list | None):
        raise InputError("must be a list", manifest.location.at(*release.patches))
    if top != ["spec"]:
        kept = [entry for entry in old or () if not is_ours(entry)]
        put(dig(data, *top[:-1]), ("kustomize", str(key)), kept + patches, keep=1)
        return
    renderers = []
    for renderer in old or ():
        entries = list_at(renderer, "kustomize", "patches")
        if any(map(is_ours, entries)):
            put(renderer, ("kustomize", "patches"), [entry for entry in entries if not is_ours(entry)])
        renderers += [renderer] if renderer else []
    put(data, ("spec", str(key)), renderers + ([{"kustomize": {"patches": patches}}] if patches else []))
