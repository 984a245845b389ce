"""Calls that fetch things: images, packages and installers."""

from collections.abc import Iterator
from dataclasses import replace

from outroute.cluster.calls.call import Call, Side, auto_word_for, call_anywhere, call_to
from outroute.cluster.facts import Facts
from outroute.routing.destination import Destination

IMAGE_PULLS = "image pulls"
CNI_CALLS = "CNI plugin's API calls"
CNI_FAILS = "pods stay in ContainerCreating"


def runtime_calls(runtime: str, facts: Facts) -> Iterator[Call]:
    symptom = "ImagePullBackOff"
    for registry, origin in facts.registries.items():
        yield replace(call_anywhere(registry, IMAGE_PULLS, facts, origin), symptom=symptom)
    if not facts.registries:
        yield replace(outside_example("registry.k8s.io", IMAGE_PULLS), symptom=symptom)
    for server, origin in facts.api_servers[runtime].items() if runtime in facts.api_servers else ():
        needs = auto_word_for(server, facts) or "kubernetesAPI"
        yield call_to(server, CNI_CALLS, Side.CLUSTER, needs, origin, CNI_FAILS)


def outside_example(host: str, purpose: str) -> Call:
    return replace(call_to(Destination("https", host), purpose, Side.OUTSIDE), is_example=True)


def package_calls(facts: Facts) -> Iterator[Call]:
    yield outside_example("dl.k8s.io", "packages")


def shell_calls(facts: Facts) -> Iterator[Call]:
    yield outside_example("dl.k8s.io", "downloads")
    for endpoint, origin in facts.control_plane_endpoint.items():
        yield replace(call_to(endpoint, "kubectl", Side.CLUSTER, "controlPlane", origin), is_optional=True)
