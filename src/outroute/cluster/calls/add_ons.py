"""The calls of well-known add-ons, whose destinations stand in other objects than their own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from outroute.cluster.calls.api_server import kubelet_calls
from outroute.cluster.calls.call import Call
from outroute.cluster.calls.cloud import cloud_calls, metadata_call
from outroute.cluster.calls.named import call_from_pod
from outroute.cluster.facts import Facts
from outroute.cluster.images import repository_of
from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Process
from outroute.formats.untyped import dig, list_at
from outroute.location import KeyPath
from outroute.routing.destination import Destination

_FLUX_SOURCES = ("GitRepository", "HelmRepository", "OCIRepository")
_ARTIFACT: KeyPath = ("status", "artifact", "url")
# By the program's name: the purpose, and the kinds and field that hold the URL.
_URL_FIELDS: dict[str, tuple[str, tuple[str, ...], KeyPath]] = {
    "source-controller": ("source fetches", _FLUX_SOURCES, ("spec", "url")),
    "kustomize-controller": ("artifact downloads", ("GitRepository", "OCIRepository"), _ARTIFACT),
    "helm-controller": ("artifact downloads", ("HelmChart",), _ARTIFACT),
    "cert-manager-controller": ("ACME", ("Issuer", "ClusterIssuer"), ("spec", "acme", "server")),
    "argocd-repo-server": ("source fetches", ("Application",), ("spec", "source", "repoURL")),
}
KINDS = frozenset({"App", *(kind for _, kinds, _ in _URL_FIELDS.values() for kind in kinds)})
_CLOUD_CLIENTS = ("cluster-autoscaler", "aws-load-balancer-controller", "amazon-k8s-cni", "karpenter")


def add_on_calls(process: Process, objects: Sequence[Manifest], facts: Facts) -> Iterator[Call]:
    """`objects` are those of `KINDS`."""
    assert process.container is not None
    image = repository_of(process.container.image).rpartition("/")[2]
    for name in {image, process.container.name} & _URL_FIELDS.keys():
        purpose, kinds, path = _URL_FIELDS[name]
        for manifest in objects:
            if manifest.kind in kinds:
                yield from _call(dig(manifest.data, *path), purpose, facts, manifest, path)
    if image == "metrics-server":
        symptom = "kubectl top: metrics not available"
        yield from (replace(call, purpose="node metrics", symptom=symptom) for call in kubelet_calls(facts))
    if image in _CLOUD_CLIENTS and facts.cloud.first in ("aws", "azure"):
        yield from (replace(call, is_optional=True) for call in cloud_calls(facts.cloud.first, facts))
    elif "AWS_REGION" in process.settings and facts.cloud.first == "aws" and not _has_aws_login(process):
        yield replace(metadata_call(), is_optional=True)


def _has_aws_login(process: Process) -> bool:
    return any(name in process.settings for name in ("AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE"))


def kapp_fetches(objects: Sequence[Manifest], facts: Facts) -> Iterator[Call]:
    for app in (manifest for manifest in objects if manifest.kind == "App"):
        for index in range(len(list_at(app.data, "spec", "fetch"))):
            for keys in (("git", "url"), ("http", "url"), ("helmChart", "repository", "url")):
                path: KeyPath = ("spec", "fetch", index, *keys)
                yield from _call(dig(app.data, *path), "fetches", facts, app, path)


def _call(url: object, purpose: str, facts: Facts, manifest: Manifest, path: KeyPath) -> Iterator[Call]:
    if (
        isinstance(url, str)
        and "://" in url
        and (found := Destination.parse_or_none(url.replace("oci://", "https://")))
    ):
        call = call_from_pod(found, purpose, facts, manifest.location.at(*path))
        yield replace(call, symptom=f"the {manifest.kind} never becomes ready")
