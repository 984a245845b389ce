"""The calls of well-known add-ons, whose destinations stand in other objects than their own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from outroute.cluster.calls.add_on_objects import PROGRAMS, calls_from_objects
from outroute.cluster.calls.api_server import kubelet_calls
from outroute.cluster.calls.call import Call, call_into
from outroute.cluster.calls.cloud import cloud_calls, metadata_call
from outroute.cluster.calls.named import call_from_pod
from outroute.cluster.facts import Facts
from outroute.cluster.images import repository_of
from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Process
from outroute.formats.command_line import parse_flags
from outroute.routing.destination import Destination

_CLOUD_CLIENTS = ("cluster-autoscaler", "aws-load-balancer-controller", "amazon-k8s-cni", "karpenter")
_AWS_SIGNS = ("AWS_REGION", "AWS_DEFAULT_REGION")
_AWS_LOGINS = ("AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_FULL_URI")
# These reach their peers by pod address.
_POD_DIALLERS = ("longhorn-manager", "longhorn-instance-manager")
_ARGO_CLIENTS = ("argocd-server", "argocd-application-controller", "argocd-applicationset-controller")
_ARGO_REPO_SERVER = Destination("https", "argocd-repo-server", 8081)


def add_on_calls(process: Process, objects: Sequence[Manifest], facts: Facts) -> Iterator[Call]:
    """`objects` are those that tell add-ons where to call."""
    assert process.container is not None
    image = repository_of(process.container.image).rpartition("/")[2]
    program = next(iter(process.arguments), "").rpartition("/")[2]
    for name in sorted({image, program, process.container.name} & PROGRAMS):
        yield from calls_from_objects(name, objects, facts)
    if image == "metrics-server":
        symptom = "kubectl top: metrics not available"
        yield from (replace(call, purpose="node metrics", symptom=symptom) for call in kubelet_calls(facts))
    if image in _POD_DIALLERS and {"daemon", "instance-manager"}.intersection(process.arguments):
        symptom = "volumes do not attach, and replicas fault"
        yield from (call_into(n, 8500, "instance managers", "pods", at, symptom) for n, at in facts.pod_cidrs.items())
    if program in _ARGO_CLIENTS and not _names_its_repo_server(process):
        call = call_from_pod(_ARGO_REPO_SERVER, "default repo server", facts, process.location)
        yield replace(call, symptom="rpc error: code = Unavailable", is_optional=True)
    if image in _CLOUD_CLIENTS and facts.cloud.first in ("aws", "azure"):
        yield from (replace(call, is_optional=True) for call in cloud_calls(facts.cloud.first, facts))
    elif facts.cloud.first == "aws" and _uses_the_node_role(process, image):
        yield replace(metadata_call(), is_optional=True)
    elif token := process.settings.get("AWS_WEB_IDENTITY_TOKEN_FILE"):
        region = next(filter(None, map(process.env.get, _AWS_SIGNS)), None)
        if sts := Destination.parse_or_none(f"sts.{region}.amazonaws.com" if region else "sts.amazonaws.com"):
            call = call_from_pod(sts, "assuming its role", facts, token.origin)
            yield replace(call, symptom="WebIdentityErr", is_optional=True)


def _names_its_repo_server(process: Process) -> bool:
    is_set = any(name.endswith("_REPO_SERVER") and setting.value for name, setting in process.settings.items())
    return is_set or "repo-server" in parse_flags(process.arguments)


def _uses_the_node_role(process: Process, image: str) -> bool:
    has_sdk = image == "aws-cli" or "--provider=aws" in process.arguments or any(map(process.settings.get, _AWS_SIGNS))
    return has_sdk and not any(map(process.settings.get, _AWS_LOGINS))
