"""The relay as a pod's first native sidecar."""

from collections.abc import Iterator

from outroute import __version__
from outroute.analysis.findings import Finding
from outroute.cluster.facts import Facts
from outroute.cluster.workloads import SIDECAR, Workload
from outroute.formats.untyped import dig, text_at
from outroute.plan.grants import Grant
from outroute.plan.planner import Planner
from outroute.plan.pod_relays import runs_on_windows, uses_host_network
from outroute.targets.editing import Object
from outroute.targets.pods.support import (
    CREDENTIALS_DIRECTORY,
    POLICY_DIRECTORY,
    POLICY_KEY,
    relay_config_name,
    secret_name,
)
from outroute.targets.pods.trust import CA_MOUNT

POLICY_VOLUME, CREDENTIALS_VOLUME = "outroute-relay-policy", "outroute-relay-login"
# Under `localhost/`, so that no public registry is ever asked for it.
DEFAULT_IMAGE = f"localhost/outroute:{__version__}"
_NONROOT_USER = 65532
_NATIVE_SIDECARS_SINCE = (1, 29)


def relay_volumes(grant: Grant) -> list[Object]:
    volumes: list[Object] = [{"name": POLICY_VOLUME, "configMap": {"name": relay_config_name(grant.scope)}}]
    if grant.scope.credentials:
        volumes.append({"name": CREDENTIALS_VOLUME, "secret": {"secretName": secret_name(grant.scope)}})
    return volumes


def relay_container(grant: Grant, workload: Workload, image: str, resources: Object, *, has_ca: bool) -> Object:
    address = f"127.0.0.1:{grant.relay_port}"
    arguments = ["relay", f"{POLICY_DIRECTORY}/{POLICY_KEY}", "--scope", grant.scope.name, "--listen", address]
    # During a rolling update, two pods of one workload may meet on a node.
    arguments += ["--share-port"] if uses_host_network(workload) else []
    mounts = [{"name": POLICY_VOLUME, "mountPath": POLICY_DIRECTORY, "readOnly": True}]
    if grant.scope.credentials:
        mounts.append({"name": CREDENTIALS_VOLUME, "mountPath": CREDENTIALS_DIRECTORY, "readOnly": True})
    # The kubelet's own probes dial the pod's address, on which the relay does not listen.
    # It listens once it has read its policy, and the kernel's table shows that without a second interpreter.
    check = {"command": ["grep", "-qE", f"(0100007F|7F000001):{grant.relay_port:04X} 0+:0+ 0A", "/proc/net/tcp"]}
    return {
        "name": SIDECAR,
        "image": image,
        "args": arguments,
        "restartPolicy": "Always",
        "startupProbe": {"exec": check, "periodSeconds": 1, "timeoutSeconds": 10, "failureThreshold": 120},
        "resources": resources,
        "securityContext": _security_context(workload),
        "volumeMounts": mounts + ([CA_MOUNT] if has_ca else []),
    }


def _security_context(workload: Workload) -> Object:
    """What the `restricted` standard asks. The user is the image's or the platform's, unless the pod says root."""
    context = {
        "runAsNonRoot": True,
        "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": True,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    return context | ({"runAsUser": _NONROOT_USER} if dig(workload.spec, "securityContext", "runAsUser") == 0 else {})


def sidecar_findings(grant: Grant, workload: Workload, image: str, facts: Facts) -> Iterator[Finding]:
    where = workload.manifest.location
    if facts.at_least(_NATIVE_SIDECARS_SINCE) is False:
        message = "Its relay runs as a native sidecar, which Kubernetes enables from 1.29 on."
        fix = f"Upgrade the cluster, or give scope `{grant.scope.name}` a `noProxy` list in place of the relay."
        yield Finding("sidecar-unsupported", "error", grant.component, message, fix, location=where)
    if image == DEFAULT_IMAGE:
        message = f"No image was named for its relay, so the pod starts only on nodes that hold {image}."
        fix = "Build the image from the Containerfile, push it, and name it with --image."
        yield Finding("relay-image-unset", "warning", grant.component, message, fix, location=where)
    is_cloud_controller = workload.component is not None and workload.component.name.endswith("-ccm")
    if is_cloud_controller and _uses_cluster_dns(workload):
        message = "It resolves names through the cluster's DNS, which on a new cluster starts only after it."
        fix = "Set `dnsPolicy: Default` in its pod spec, or name the proxy by its address."
        proxies = (grant.scope.proxies.http, grant.scope.proxies.https)
        if any(proxy and not proxy.server.address for proxy in proxies):
            yield Finding("relay-needs-cluster-dns", "warning", grant.component, message, fix, location=where)


def port_notes(grant: Grant, workload: Workload) -> Iterator[str]:
    """A derived port differs from workload to workload in any run. A stated one does only within one run."""
    if uses_host_network(workload) and grant.relay_port == grant.scope.stated.relay_port:
        yield (
            f"{grant.component} takes relayPort {grant.relay_port} on its node. When you inject other host-network "
            "pods of this scope, give this one with -f, so that they get other ports."
        )


def windows_findings(workload: Workload, planner: Planner) -> Iterator[Finding]:
    scope = runs_on_windows(workload) and planner.scope_of_workload(workload)
    if scope and scope.relay_port:
        message = f"It runs on Windows, where the relay does not, so it gets nothing from scope `{scope.name}`."
        fix = "If it needs the proxy, select it in an earlier scope that has a `noProxy` list in place of the relay."
        yield Finding(
            "sidecar-unsupported", "warning", workload.name, message, fix, location=workload.manifest.location
        )


def _uses_cluster_dns(workload: Workload) -> bool:
    policy = text_at(workload.spec, "dnsPolicy") or "ClusterFirst"
    return policy == "ClusterFirstWithHostNet" or (policy == "ClusterFirst" and not uses_host_network(workload))
