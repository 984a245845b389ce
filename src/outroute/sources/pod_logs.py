"""Read the end of some pods' logs from a running cluster."""

from urllib.parse import quote

from outroute.cluster.activity import Message, Owner
from outroute.cluster.reduction import Reduction
from outroute.cluster.workloads import workload_of
from outroute.formats.prose import counted, some_of
from outroute.location import Location
from outroute.sources.kubectl import Connection, Kubectl, Refusal

MOST_LOGS, TAIL_LINES, MOST_BYTES = 50, 500, 2**19
_PODS_OF_A_WORKLOAD = 2


def read_pod_logs(
    kubectl: Kubectl, connection: Connection, found: Reduction, skipped: list[str], notes: list[str]
) -> None:
    logs = _wanted_logs(connection.pod_logs, found, skipped)
    if len(logs) > MOST_LOGS:
        skipped.append(f"the logs of {len(logs) - MOST_LOGS:,} more containers: name workloads with --pod-logs")
    refused: dict[str, list[str]] = {}
    read = 0
    for owner, pod, container in logs[:MOST_LOGS]:
        name = f"{owner[0]}/{pod}"
        connection.progress(f"Reading the log of {name}")
        path = f"/api/v1/namespaces/{quote(owner[0], safe='')}/pods/{quote(pod, safe='')}/log"
        try:
            text = kubectl.text(path, container=container, tailLines=TAIL_LINES, limitBytes=MOST_BYTES)
        except Refusal as refusal:
            refused.setdefault(refusal.reason, []).append(name)
            continue
        read += 1
        location = Location(kubectl.origin.file, subject=f"the log of {name}, container {container}")
        found.activity.messages.append(Message(text, location, printed_by=owner))
    notes.append(f"The last {TAIL_LINES} lines of {counted(read, 'container log')}.")
    for reason, names in refused.items():
        skipped.append(f"the logs of {some_of(list(dict.fromkeys(names)))}: the API server said {reason}")


def _wanted_logs(names: tuple[str, ...], found: Reduction, skipped: list[str]) -> list[tuple[Owner, str, str]]:
    """Each by its workload, pod and container."""
    workloads = filter(None, map(workload_of, found.manifests))
    containers = {(each.manifest.namespace, each.owner): each.containers for each in workloads}
    pods: dict[Owner, list[str]] = {}
    for name in dict.fromkeys(names):
        matching = [
            (owner, pod)
            for (namespace, pod), owner in found.activity.owners.items()
            if name in (namespace, f"{namespace}/{pod}", "/".join(owner))
        ]
        if not matching:
            skipped.append(f"the logs of {name}: no such namespace, workload or pod was seen")
        for owner, pod in matching:
            pods.setdefault(owner, []).append(pod)
    return [
        (owner, pod, container.name)
        for owner, own in pods.items()
        for pod in list(dict.fromkeys(own))[:_PODS_OF_A_WORKLOAD]
        for container in containers.get(owner, ())
    ]
