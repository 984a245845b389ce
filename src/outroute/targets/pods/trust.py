"""How each client is made to trust one more CA while it keeps the public roots."""

from collections.abc import Iterator

from outroute.analysis.findings import Finding, Severity
from outroute.cluster.workloads import Workload
from outroute.formats.untyped import list_at, text_at
from outroute.plan.grants import Grant
from outroute.plan.pod_relays import runs_on_windows
from outroute.targets.editing import Object
from outroute.targets.pods.support import CA_CONFIG_MAP, CA_DIRECTORY, CA_FILE

CA_VOLUME: Object = {"name": CA_CONFIG_MAP, "configMap": {"name": CA_CONFIG_MAP}}
CA_MOUNT: Object = {"name": CA_CONFIG_MAP, "mountPath": CA_DIRECTORY, "readOnly": True}
DIRECTORIES_VARIABLE = "SSL_CERT_DIR"
ALL_DIRECTORIES = f"{CA_DIRECTORY}:/etc/ssl/certs:/etc/pki/tls/certs"

# Go and OpenSSL read these folders as well as their own bundle. SSL_CERT_FILE would replace that bundle.
_FOLDERS = {DIRECTORIES_VARIABLE: ALL_DIRECTORIES}
_NODE = {"NODE_EXTRA_CA_CERTS": CA_FILE}
_VARIABLES = {
    **dict.fromkeys(("go", "curl", "dotnet", "vector", "urllib", "aiohttp", "ruby"), _FOLDERS),
    "node": _NODE,
    "default": _FOLDERS | _NODE,
}
_BUNDLE = "a bundle that holds both the public roots and"
_FIXES = {
    "fluent": "Set the output's `tls.ca_file` to",
    "java": "At start-up, copy the image's cacerts, and `keytool -importcert` into the copy",
    "requests": f"Point REQUESTS_CA_BUNDLE at {_BUNDLE}",
    "botocore": f"Point AWS_CA_BUNDLE at {_BUNDLE}",
    "httpx": f"Point SSL_CERT_FILE at {_BUNDLE}",
    "wget": "Pass --ca-certificate with",
}


def _family(grant: Grant) -> str:
    """`curl` for curl-8, `requests` for python-requests."""
    return grant.client.id.removeprefix("python-").partition("-")[0]


def trust_variables(grant: Grant, workload: Workload) -> dict[str, str]:
    if workload.is_static or runs_on_windows(workload):
        return {}
    return _VARIABLES.get(_family(grant.beside or grant), {})


def trust_findings(grant: Grant, workload: Workload) -> Iterator[Finding]:
    severity: Severity = "warning"
    client = _family(grant)
    if workload.is_static:
        paths = (text_at(volume, "hostPath", "path") for volume in list_at(workload.spec, "volumes"))
        severity = "info" if any(path.startswith(("/etc/ssl", "/etc/pki")) for path in paths) else "warning"
        message = "A static pod cannot mount a ConfigMap, so it trusts the CA only through the node's trust store."
        fix = "Install the CA with `outroute apply`, and mount the node's /etc/ssl/certs, as kubeadm does."
    elif runs_on_windows(workload):
        message = "Programs on Windows read its certificate store, and no variable adds a CA to that."
        fix = f"Import {CA_FILE} when the container starts, or build the CA into the image."
    elif client == "default":
        severity = "info"
        message = "The CA is added for Go, Node and OpenSSL. Java, requests, botocore and wget have no way to add one."
        fix = f"Name the `client` of scope `{grant.scope.name}` to be told which applies."
    elif client in _VARIABLES:
        return
    else:
        message = f"No variable adds a CA to {client} without taking away the public roots, so it is only mounted."
        fix = f"{_FIXES.get(client, 'Make the image trust')} {CA_FILE}."
    yield Finding("ca-not-trusted", severity, grant.component, message, fix, location=workload.manifest.location)
